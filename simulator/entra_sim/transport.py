"""Connects an httpx client straight to a simulator, with no socket between them."""

import asyncio
from collections.abc import Callable, Mapping

import httpx

from entra_sim.core.http import ConnectionDropped, Response


class Transport(httpx.BaseTransport, httpx.AsyncBaseTransport):
    def __init__(
        self,
        handle: Callable[[str, str, Mapping[str, str], bytes], Response],
        one_way_s: Callable[[Mapping[str, str]], float],
    ) -> None:
        self._handle = handle
        self._one_way_s = one_way_s

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        return self._exchange(request, request.read())

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        body, one_way_s = await request.aread(), self._one_way_s(request.headers)
        await asyncio.sleep(one_way_s)
        response = self._exchange(request, body)
        await asyncio.sleep(one_way_s)
        return response

    def _exchange(self, request: httpx.Request, body: bytes) -> httpx.Response:
        try:
            response = self._handle(request.method, str(request.url), request.headers, body)
        except ConnectionDropped as dropped:
            message = "Server disconnected without sending a response."
            raise httpx.RemoteProtocolError(message, request=request) from dropped
        return httpx.Response(response.status, headers=response.headers, content=response.body)
