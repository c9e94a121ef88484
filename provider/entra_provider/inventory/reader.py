"""Reads lists with patience, many at a time, and keeps account of those that could not be read."""

import asyncio
import math
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Protocol, TypeVar

from entra_provider.azure.deadline import Deadline, monotonic
from entra_provider.azure.error_table import MAY_BE_LAG, PASSING, ErrorClass, classify
from entra_provider.azure.errors import ApiError, Problem
from entra_provider.azure.session import Azure, Connection
from entra_provider.azure.transport import Api, Json, Reply, Upload, Wrapper
from entra_provider.azure.wire import MAX_REQUESTS_AT_ONCE
from entra_provider.converge.consistency.pacing import Pacing
from entra_provider.converge.consistency.polling import Failure, Poller
from entra_provider.converge.secrecy import Report, Silent
from entra_provider.endpoints.paced import PacedApi, PacedGraph

T = TypeVar("T")
Item = TypeVar("Item")

PATIENCE_S = 300.0
"""For one page that Azure throttles or fails."""
SHORT_PATIENCE_S = 3.0
"""After a list of the same sort has timed out. An outage would otherwise cost five minutes for each group."""
_ID_OR_QUERY = re.compile(r"[0-9a-f-]{36}|\?.*")
_NO_LICENCE = "AadPremiumLicenseRequired"


@dataclass(frozen=True, order=True)
class Gap:
    """Something that could not be read, so nothing is known about it."""

    why: str
    """The cause and the cure."""
    what: str
    subject: str = ""
    """The id of the object that the list belongs to, if there is one."""


@dataclass(frozen=True)
class Wanted:
    what: str
    """Such as "the members of the group 'Operators'"."""
    permission: str
    """The least that allows it: a Graph permission or an Azure action."""
    subject: str = ""

    def cure_for(self, error: ApiError) -> str:
        rule = classify(error)
        if rule.error_class is ErrorClass.FORBIDDEN or error.status == 403:
            an_action = "an Azure role there that allows " if "/" in self.permission else ""
            return f"Give the signed-in principal {an_action}{self.permission}."
        if rule.error_class in MAY_BE_LAG:
            return "If it was deleted meanwhile, run the command again."
        return rule.cure or "Run the command again."


class Progress(Report, Protocol):
    def step(self, title: str, done: int, total: int) -> None: ...


class NoProgress(Silent):
    def step(self, title: str, done: int, total: int) -> None: ...


class Reader:
    def __init__(self, azure: Azure, pacing: Pacing, progress: Progress) -> None:
        self.azure = azure
        self.pacing = pacing
        self.progress = progress
        self.gaps: set[Gap] = set()
        self.unlicensed: set[str] = set()
        """The permissions of the lists that PIM has refused for want of a licence. They are not asked for again."""
        self._failing_routes: set[str] = set()

    async def read(self, wanted: Wanted, look: Callable[[Connection], Awaitable[T]]) -> T | None:
        """What `look` finds. None means a new entry in `gaps`, unless the permission is in `unlicensed`."""
        if wanted.permission in self.unlicensed:
            return None
        try:
            return await self._outlast_lag(wanted, look)
        except ApiError as error:
            if error.code == _NO_LICENCE:
                self.unlicensed.add(wanted.permission)
                return None
            # The message quotes the object, so a thousand refusals for one cause would all differ.
            is_refusal = classify(error).error_class is ErrorClass.FORBIDDEN
            answer = f"{error.status} {error.code}" if is_refusal else str(error).rstrip(".")
            why = f"Azure answered {answer}. {wanted.cure_for(error)}"
        except Failure as failure:
            why = f"It kept failing with {failure.last_seen.rstrip('.')}. Run the command again later."
        except Problem as problem:
            why = str(problem)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            why = f"Azure's reply had an unexpected form ({error!r}). Please report that."
        self.gaps.add(Gap(why, wanted.what, wanted.subject))
        return None

    async def each(self, title: str, items: Sequence[Item], visit: Callable[[Item], Awaitable[T]]) -> list[T]:
        """In the order of the items. Few are under way at once, so that none spends its patience in a queue."""
        results: dict[int, T] = {}
        waiting = iter(enumerate(items))

        async def work() -> None:
            for at, item in waiting:
                results[at] = await visit(item)
                self.progress.step(title, len(results), len(items))

        if items:
            self.progress.step(title, 0, len(items))
        await asyncio.gather(*(work() for _ in range(MAX_REQUESTS_AT_ONCE)))
        return [results[at] for at in range(len(items))]

    def poller(self, what: str, limit_s: float = math.inf) -> Poller:
        deadline = Deadline("read", monotonic(), limit_s)
        return Poller(self.pacing, deadline, self.progress, title=what, goal=what)

    async def _outlast_lag(self, wanted: Wanted, look: Callable[[Connection], Awaitable[T]]) -> T:
        """A group that one replica has just listed may be a 404 on the next."""
        azure, take_turn = self.azure, partial(self.pacing.turn, wanted.what, Silent())
        paced = PacedGraph(azure.graph, take_turn, azure.pace, self.pacing.waiting_reads)
        graph, arm = (
            _Retrying(api, partial(self.poller, wanted.what), self._failing_routes)
            for api in (paced, PacedApi(azure.arm, take_turn))
        )
        poller = self.poller(wanted.what)
        while True:
            try:
                return await look(_Patient(self.azure, graph, arm))
            except ApiError as error:
                may_pass = classify(error).error_class in (*MAY_BE_LAG, *PASSING)
                if not may_pass or poller.deadline.spent >= poller.window:
                    raise
                await poller.pause(str(error))


class _Retrying(Wrapper):
    """Repeats each page by itself. A list of fifty pages would never end if one 429 started it again."""

    def __init__(self, api: Api, new_poller: Callable[[float], Poller], failing_routes: set[str]) -> None:
        super().__init__(api)
        self._new_poller = new_poller
        self._failing_routes = failing_routes

    async def send(
        self, method: str, path: str, body: Json | Upload | None = None, prefer: str = "", /, **query: str
    ) -> Reply:
        assert method == "GET", "an inventory changes nothing"
        route = _ID_OR_QUERY.sub("", path)
        poller = self._new_poller(SHORT_PATIENCE_S if route in self._failing_routes else PATIENCE_S)
        try:
            reply = await self._until_answered(poller, path, query)
        except Failure:
            self._failing_routes.add(route)
            raise
        self._failing_routes.discard(route)
        return reply

    async def _until_answered(self, poller: Poller, path: str, query: dict[str, str]) -> Reply:
        while True:
            try:
                return await self._api.send("GET", path, **query)
            except ApiError as error:
                if classify(error).error_class not in PASSING:
                    raise
                await poller.back_off_or_raise(error)


@dataclass(frozen=True)
class _Patient:
    azure: Connection
    graph: Api
    arm: Api

    @property
    def now(self) -> float:
        return self.azure.now

    @property
    def random(self) -> Random:
        return self.azure.random
