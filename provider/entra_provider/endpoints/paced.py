"""Resource Manager as a kind sees it: a request that has a documented rate limit is sent in its turn."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager

from entra_provider.azure.tokens import Caller
from entra_provider.azure.transport import Api, Json, Reply, Upload
from entra_provider.endpoints.limits import Limit, limits_on

TakeTurn = Callable[[str, list[Limit]], AbstractAsyncContextManager[None]]
"""Is given a request's method and limits. The waiting is the lifecycle's."""


class PacedApi(Api):
    """`get` and `list` go through `send`, so each page is paced too."""

    def __init__(self, api: Api, take_turn: TakeTurn) -> None:
        self.url = api.url
        self._api = api
        self._take_turn = take_turn

    async def caller(self) -> Caller:
        return await self._api.caller()

    async def send(
        self, method: str, path: str, body: Json | Upload | None = None, prefer: str = "", /, **query: str
    ) -> Reply:
        if not (limits := limits_on(method, path)):
            return await self._api.send(method, path, body, prefer, **query)
        async with self._take_turn(method, limits):
            return await self._api.send(method, path, body, prefer, **query)
