"""What is remembered of one request and its reply, for errors and for the log. It has no body and no token."""

import contextlib
import re
import uuid
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

if TYPE_CHECKING:
    from entra_provider.azure.errors import ApiError

GRAPH_ID_HEADER = "client-request-id"
ARM_ID_HEADER = "x-ms-client-request-id"
"""Azure records the id that we send, so it finds a request whose reply was lost."""

HIDDEN = "[hidden]"
SHORTEST_SIGNATURE = 8
"""To hide a shorter value, such as the 100 of `$top=100`, would mangle a message."""

RECORDINGS: ContextVar[tuple[list["Exchange"], ...]] = ContextVar("recordings", default=())


@dataclass(eq=False)
class Exchange:
    method: str
    url: str
    client_request_id: str = field(default_factory=lambda: str(uuid.uuid4()))
    was_sent: bool = False
    status: int | None = None
    """None until there is a reply."""
    request_id: str | None = None
    correlation_id: str | None = None
    """Resource Manager's activity log is searched by this."""
    error: "ApiError | None" = None
    """Also for a success whose body reports a failure, such as PIM's 201 with the status `Failed`."""
    waiting_because: str = ""
    """Why a successful reply was not yet the one that we wanted."""
    batch_size: int | None = None
    """How many requests the `$batch` had in which it travelled."""

    @classmethod
    def begin(cls, method: str, url: str) -> "Exchange":
        exchange = cls(method, url)
        note_in_recordings(exchange)
        return exchange

    @property
    def path(self) -> str:
        return urlsplit(self.url).path

    @property
    def is_unanswered(self) -> bool:
        """It is under way, or we stopped waiting for it."""
        return self.was_sent and self.status is None and self.error is None

    def note_batch(self, batch: "Exchange", size: int) -> None:
        self.client_request_id, self.batch_size = batch.client_request_id, size

    def note_reply(self, status: int, headers: Mapping[str, str]) -> None:
        self.status = status
        self.request_id = _id_in(headers, "request-id") or _id_in(headers, "x-ms-request-id")
        self.correlation_id = _id_in(headers, "x-ms-correlation-request-id")

    def __str__(self) -> str:
        if not self.was_sent:
            return f"{self.method} {self.path} (not sent)"
        if self.request_id:
            known_as = f"request id {self.request_id}"
        elif self.correlation_id:
            known_as = f"correlation id {self.correlation_id}"
        else:
            known_as = f"client request id {self.client_request_id}"
        return f"{self.method} {self.path} ({self.status or 'no reply'}, {known_as})"


def note_in_recordings(exchange: Exchange) -> None:
    for each in RECORDINGS.get():
        each.append(exchange)


def _id_in(headers: Mapping[str, str], name: str) -> str | None:
    """A header that was sent twice arrives as a list. A proxy may put any text there."""
    found = re.match(r"[\w:.-]{1,100}", headers.get(name, ""), re.ASCII)
    return found[0] if found else None


class _Open(list[Exchange]):
    """Forgets a request some time after its reply, so that an operation of 50,000 requests does not hold them all."""

    _room = 100

    def append(self, exchange: Exchange) -> None:
        if len(self) >= self._room:
            self[:] = [each for each in self if each.status is None and each.error is None]
            self._room = 2 * len(self) + _Open._room
        super().append(exchange)


@contextlib.contextmanager
def recording(*, keeps_answered: bool = True) -> Iterator[list[Exchange]]:
    """Collects the requests of this task, and of the tasks that it starts."""
    exchanges: list[Exchange] = [] if keeps_answered else _Open()
    token = RECORDINGS.set((*RECORDINGS.get(), exchanges))
    try:
        yield exchanges
    finally:
        RECORDINGS.reset(token)


def without_signature(link: str) -> tuple[str, list[str]]:
    """A paging or polling link as it may be shown, and the values that were taken out.

    Resource Manager signs a polling link in its query. Links are opaque, so all but the API's version is hidden.
    """
    address, _, query = link.partition("#")[0].partition("?")
    options = query.split("&") if query else []
    shown = [option for option in options if re.fullmatch(r"api-version=[\w.-]+", option)]
    values = [option.split("=", 1)[-1] for option in options if option not in shown]
    query = "&".join([*shown, HIDDEN] if values else shown)
    spellings = {each for value in values for each in (value, unquote(value))}
    return (
        f"{address}?{query}" if query else address,
        sorted((each for each in spellings if len(each) >= SHORTEST_SIGNATURE), key=len, reverse=True),
    )
