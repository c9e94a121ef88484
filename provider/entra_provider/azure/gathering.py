"""Collects the questions that tasks ask at about the same time, so that one request can answer many.

A question joins only a gathering that has yet to send anything. So no answer is older than its question, and two
reads that one task makes in a row, which must agree, are never answered by the same round trip.
"""

import asyncio
import contextvars
from collections import Counter
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from entra_provider.azure.deadline import DEADLINES, Slots, monotonic
from entra_provider.azure.exchange import RECORDINGS
from entra_provider.azure.wire import MAX_REQUESTS_AT_ONCE

Q = TypeVar("Q")
A = TypeVar("A")

CROWD = MAX_REQUESTS_AT_ONCE + 1
"""With so many questions open at once, it pays to wait for more. Fewer could each have a connection."""
CROWDED_FOR_S = 1.0
GATHER_S = 0.015
REJOIN_S = 0.05
"""Longer than the pause between two agreeing reads. So two crowds that poll one list in turn become one."""


@dataclass(eq=False)
class Asker(Generic[Q, A]):
    question: Q
    context: contextvars.Context = field(default_factory=contextvars.copy_context)
    answer: asyncio.Future[A | None] = field(default_factory=asyncio.Future)

    @property
    def is_waiting(self) -> bool:
        """False once it has an answer, or has timed out or been cancelled."""
        return not self.answer.done()

    def give(self, answer: A | Exception | None) -> None:
        if self.is_waiting and isinstance(answer, Exception):
            self.answer.set_exception(answer)
        elif self.is_waiting:
            self.answer.set_result(answer)  # type: ignore[arg-type]  # it is no exception here


Serve = Callable[[list[Asker[Q, A]]], Awaitable[None]]
"""Gives the askers their answers. One that it leaves out gets None, or the exception that it raises."""


@dataclass
class _Gathering:
    askers: dict[Asker[Any, Any], None] = field(default_factory=dict)
    """An ordered set."""
    closed: asyncio.Event = field(default_factory=asyncio.Event)
    task: asyncio.Task[None] = field(init=False)


class Gatherer:
    few = 5
    """So many members are asked about, or added, one by one. For more, it pays to deal with their list."""

    def __init__(self, slots: Slots) -> None:
        self.least_pages: Counter[Hashable] = Counter()
        """Of each long list, as far as it has been read."""
        self._slots = slots
        self._open: dict[Hashable, _Gathering] = {}
        self._latest: dict[Hashable, asyncio.Task[None]] = {}
        self._questions = 0
        self._crowded_until = -1.0

    async def ask(
        self, topic: Hashable, question: Q, serve: Serve[Q, A], *, in_turn: bool = False
    ) -> A | None:
        """None means that the caller has to make its own request. The first asker's `serve` answers for all.

        With `in_turn`, a gathering stays open until the last one on its topic has ended.
        """
        gathering = self._open.get(topic) or self._begin(topic, serve, in_turn)
        asker: Asker[Q, A] = Asker(question)
        gathering.askers[asker] = None
        self._questions += 1
        if self._questions >= CROWD:
            self._crowded_until = monotonic() + CROWDED_FOR_S
        try:
            with self._slots.waiting():
                await gathering.closed.wait()
            return await asker.answer
        finally:
            self._questions -= 1
            self._leave(topic, gathering, asker)

    def _begin(self, topic: Hashable, serve: Serve[Q, A], in_turn: bool) -> _Gathering:
        gathering = self._open[topic] = _Gathering()
        work = self._run(topic, gathering, serve, self._latest.get(topic))
        gathering.task = asyncio.create_task(work)
        if in_turn:
            self._latest[topic] = gathering.task
        return gathering

    def _leave(self, topic: Hashable, gathering: _Gathering, asker: Asker[Any, Any]) -> None:
        del gathering.askers[asker]
        if not asker.answer.cancel() and not asker.answer.cancelled():
            asker.answer.exception()  # or asyncio would log one that came just as the asker was cancelled
        if not gathering.askers:
            self._close(topic, gathering)
            gathering.task.cancel()

    def _close(self, topic: Hashable, gathering: _Gathering) -> None:
        gathering.closed.set()
        if self._open.get(topic) is gathering:
            del self._open[topic]

    async def _run(
        self, topic: Hashable, gathering: _Gathering, serve: Serve[Q, A], earlier: asyncio.Task[None] | None
    ) -> None:
        if earlier and not earlier.done():
            await asyncio.wait([earlier])
            await self._wait_if_crowded(REJOIN_S)
        await asyncio.sleep(0)  # for the tasks that woke together with the first asker
        await self._wait_if_crowded(GATHER_S)
        await self._slots.until_one_is_free()
        self._close(topic, gathering)
        askers, outcome = list(gathering.askers), None
        _act_for(askers)
        try:
            await serve(askers)
        except Exception as error:
            outcome = error
        for asker in askers:
            asker.give(outcome)

    async def _wait_if_crowded(self, seconds: float) -> None:
        if monotonic() < self._crowded_until:
            await asyncio.sleep(seconds)


def _act_for(askers: list[Asker[Any, Any]]) -> None:
    """From here on, this task's time in queues is theirs, and their errors can name its requests."""
    contexts = [asker.context for asker in askers]
    DEADLINES.set(frozenset(each for context in contexts for each in context.get(DEADLINES, ())))
    recordings = {id(each): each for context in contexts for each in context.get(RECORDINGS, ())}
    RECORDINGS.set(tuple(recordings.values()))
