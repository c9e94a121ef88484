"""Graph and Resource Manager as a kind sees them: a request that has a documented rate limit is sent in its turn."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager

from entra_provider.azure.errors import ApiError
from entra_provider.azure.exchange import note_in_recordings
from entra_provider.azure.pace import Pace
from entra_provider.azure.throttling import CONDITIONAL_ACCESS, service_of
from entra_provider.azure.transport import Api, Json, Reply, Upload, Wrapper
from entra_provider.endpoints.limits import Limit, Quota, limits_on, quotas_on

TakeTurn = Callable[[str, Sequence[Limit | Quota]], AbstractAsyncContextManager[None]]
"""Is given a request's method and limits. The waiting is the lifecycle's."""
WaitingReads = dict[str, asyncio.Future[Reply | ApiError | None]]
"""By address, the outcome of each read that waits for its turn. None if it was given up."""


class PacedApi(Wrapper):
    def __init__(self, api: Api, take_turn: TakeTurn) -> None:
        super().__init__(api)
        self._take_turn = take_turn

    def _limits_on(self, method: str, path: str) -> Sequence[Limit | Quota]:
        return limits_on(method, path)

    async def send(
        self, method: str, path: str, body: Json | Upload | None = None, prefer: str = "", /, **query: str
    ) -> Reply:
        if not (limits := self._limits_on(method, path)):
            return await self._api.send(method, path, body, prefer, **query)
        async with self._take_turn(method, limits):
            return await self._api.send(method, path, body, prefer, **query)


class PacedGraph(PacedApi):
    """Conditional access allows one request a second, so equal reads that wait for a turn are sent as one.

    A read joins only one that has yet to be sent. So no reply is older than the question, and two reads that must
    agree are still two requests.
    """

    def __init__(self, api: Api, take_turn: TakeTurn, pace: Pace, waiting: WaitingReads) -> None:
        super().__init__(api, take_turn)
        self._pace = pace
        self._waiting = waiting

    def _limits_on(self, method: str, path: str) -> Sequence[Limit | Quota]:
        if service_of(path) == CONDITIONAL_ACCESS:
            return [Limit(self.url, 1, 0, CONDITIONAL_ACCESS, self._pace)]
        return quotas_on(method, path)

    async def send(
        self, method: str, path: str, body: Json | Upload | None = None, prefer: str = "", /, **query: str
    ) -> Reply:
        if service_of(path) != CONDITIONAL_ACCESS:
            return await super().send(method, path, body, prefer, **query)
        self._pace.tenant = self._pace.tenant or f"{self.url} {(await self.caller()).tenant_id}"
        if method != "GET":
            return await super().send(method, path, body, prefer, **query)
        address = f"{path} {query}"
        while address in self._waiting:
            with self._pace.queue.waiting():
                outcome = await asyncio.shield(self._waiting[address])
            if outcome:
                return _as_our_own(outcome)
        return await self._read_for_all(address, path, query)

    async def _read_for_all(self, address: str, path: str, query: dict[str, str]) -> Reply:
        shared = self._waiting[address] = asyncio.get_running_loop().create_future()
        outcome: Reply | ApiError | None = None
        try:
            async with self._take_turn("GET", self._limits_on("GET", path)):
                del self._waiting[address]
                return (outcome := await self._api.send("GET", path, **query))
        except ApiError as error:
            outcome = error
            raise
        finally:
            if self._waiting.get(address) is shared:
                del self._waiting[address]
            shared.set_result(outcome)


def _as_our_own(outcome: Reply | ApiError) -> Reply:
    if outcome.request:
        note_in_recordings(outcome.request)  # so that this resource's error can name it too
    if isinstance(outcome, ApiError):
        raise outcome
    return outcome
