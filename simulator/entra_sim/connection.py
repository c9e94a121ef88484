"""HTTP/1.1 over one socket.

This sits on h11 rather than on a web framework, because a framework cannot hang up without replying, which is
how a reply is lost, and because it would take longer to import than the rest of the simulator.
"""

import asyncio
import logging
import socket
from collections.abc import Callable
from functools import partial
from http.client import responses
from typing import cast

import h11

from entra_sim.core.http import ConnectionDropped, Response, reply
from entra_sim.simulator import Simulator

_MAX_BODY_BYTES = 4 * 1024 * 1024  # the limit of both Graph and Resource Manager

_log = logging.getLogger(__name__)


class Connection(asyncio.Protocol):
    def __init__(self, sim: Simulator, open_transports: set[asyncio.Transport]) -> None:
        self._sim = sim
        self._open_transports = open_transports
        self._http = h11.Connection(h11.SERVER)
        self._body = bytearray()
        self._is_on_the_way = False
        """A request or its reply is, so the next request on this connection has to wait."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._open_transports.add(self._transport)
        # Otherwise a reply can wait 40 ms for the client to acknowledge the end of the handshake.
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def connection_lost(self, exc: Exception | None) -> None:
        self._open_transports.discard(self._transport)

    def data_received(self, data: bytes) -> None:
        self._http.receive_data(data)
        self._read_on()

    def _read_on(self) -> None:
        try:
            while not (self._is_on_the_way or self._transport.is_closing()):
                if not self._consume(self._http.next_event()):
                    return
        except h11.RemoteProtocolError as error:
            self._send(_failure(error.error_status_hint, "BadRequest", str(error)), keep_open=False)

    def _consume(self, event: object) -> bool:
        """Returns whether more events may follow without more data."""
        match event:
            case h11.Request():
                self._request = event
                self._body.clear()
                if self._http.they_are_waiting_for_100_continue:
                    self._write(h11.InformationalResponse(status_code=100, headers=[]))
            case h11.Data():
                self._body += event.data
                if len(self._body) > _MAX_BODY_BYTES:
                    raise h11.RemoteProtocolError("The request body is over 4 MB.", error_status_hint=413)
            case h11.EndOfMessage():
                self._travel(self._serve)
            case _:
                return False
        return True

    @property
    def _headers(self) -> dict[str, str]:
        return {name.decode(): value.decode("latin-1") for name, value in self._request.headers}

    def _travel(self, on_arrival: Callable[[], None]) -> None:
        """A request arrives even if its client has gone meanwhile, as that of a killed run does."""

        def arrive() -> None:
            self._is_on_the_way = False
            on_arrival()
            self._read_on()

        if seconds := self._sim.one_way_s(self._headers):
            self._is_on_the_way = True
            asyncio.get_running_loop().call_later(seconds, arrive)
        else:
            on_arrival()

    def _serve(self) -> None:
        try:
            self._travel(partial(self._send, self._answer(), head=self._request.method == b"HEAD"))
        except ConnectionDropped:
            self._travel(self._transport.abort)

    def _answer(self) -> Response:
        headers = self._headers
        origin = f"https://{headers['host']}" if "host" in headers else ""
        method, target = self._request.method.decode(), self._request.target.decode()
        try:
            return self._sim.handle(method, origin + target, headers, bytes(self._body))
        except ConnectionDropped:
            raise
        except Exception as error:
            # 501, because a client would retry a 500 and hide the bug.
            _log.exception("The simulator failed on %s %s", method, target)
            return _failure(501, "SimulatorBug", repr(error))

    def _send(self, response: Response, *, head: bool = False, keep_open: bool = True) -> None:
        headers = [(name.encode(), value.encode()) for name, value in response.headers.items()]
        if response.status != 204:
            headers.append((b"Content-Length", b"%d" % len(response.body)))
        self._write(
            h11.Response(
                status_code=response.status, headers=headers, reason=responses.get(response.status, "")
            ),
            h11.Data(data=b"" if head else response.body),
            h11.EndOfMessage(),
        )
        if keep_open and self._http.our_state is h11.DONE and self._http.their_state is h11.DONE:
            self._http.start_next_cycle()
        else:
            self._transport.close()

    def _write(self, *events: h11.Event) -> None:
        if not self._transport.is_closing():
            self._transport.write(b"".join(self._http.send(event) or b"" for event in events))


def _failure(status: int, code: str, message: str) -> Response:
    return reply({"error": {"code": code, "message": message}}, status)
