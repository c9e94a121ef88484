"""One round trip to Graph or Resource Manager, with no judgement of what comes back."""

from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import httpx

from entra_provider.azure.clock import ServerClock
from entra_provider.azure.deadline import Slots, monotonic
from entra_provider.azure.errors import NO_REPLY, ApiError
from entra_provider.azure.exchange import Exchange
from entra_provider.azure.throttling import Throttle
from entra_provider.azure.tokens import Tokens

Json = dict[str, Any]

MAX_REQUESTS_AT_ONCE = 16

WRITES_SENT: ContextVar[list[bool] | None] = ContextVar("writes sent", default=None)
"""Each write that leaves is added to this list, and turns true when Azure accepts it."""

_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)


@dataclass(frozen=True)
class Upload:
    """A body that is not JSON."""

    content: bytes
    content_type: str


@dataclass(eq=False)
class Call:
    """A request that is to be sent, alone or in a batch."""

    url: str
    exchange: Exchange
    """Of the latest attempt."""
    throttle: Throttle = field(default_factory=Throttle)
    body: Json | Upload | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    writes_sent: list[bool] | None = None
    hidden: list[str] = field(default_factory=list)
    """The signatures and tokens that it has carried, which no error may quote."""
    sent_at: float | None = None

    @property
    def method(self) -> str:
        return self.exchange.method

    def note_sent(self, token: str) -> None:
        self.sent_at, self.exchange.was_sent = monotonic(), True
        self.hidden.insert(0, token)
        if self.writes_sent is not None:
            self.writes_sent.append(False)


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    """Found by names in lower case."""
    body: Any
    """None if it is not JSON."""
    text: str = ""
    """Only where it is not JSON."""

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300


class Wire:
    def __init__(
        self, url: str, client: httpx.AsyncClient, tokens: Tokens, clock: ServerClock, id_header: str
    ) -> None:
        self.url = url
        self.tokens = tokens
        self.slots = Slots(MAX_REQUESTS_AT_ONCE)
        self._client = client
        self._clock = clock
        self._id_header = id_header

    async def close(self) -> None:
        await self._client.aclose()

    async def round_trip(self, call: Call, token: str) -> Response:
        """The caller holds a slot."""
        ours = {"Authorization": f"Bearer {token}", self._id_header: call.exchange.client_request_id}
        headers, body, content = {**call.headers, **ours}, call.body, None
        if isinstance(body, Upload):
            headers["Content-Type"], content, body = body.content_type, body.content, None
        asked_at = monotonic()
        call.note_sent(token)
        try:
            response = await self._client.request(
                call.method, call.url, json=body, content=content, headers=headers, follow_redirects=False
            )
        except _NEVER_SENT as error:
            call.exchange.was_sent = False
            why = str(error) or type(error).__name__
            raise ApiError(NO_REPLY, "NotConnected", f"could not reach {self.url}: {why}") from None
        except httpx.RequestError as error:
            raise ApiError(NO_REPLY, "NoReply", f"the reply was lost ({type(error).__name__})") from None
        self._clock.note(response.headers.get("date", ""), asked_at)
        try:
            return Response(
                response.status_code, response.headers, response.json() if response.content else {}
            )
        except (ValueError, RecursionError):
            return Response(response.status_code, response.headers, None, response.text)
