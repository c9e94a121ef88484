"""What a tenant was asked. `Sim-Primary` and `/_sim/` requests are not logged."""

from collections.abc import Mapping
from dataclasses import dataclass

from entra_sim.core.http import Api
from entra_sim.core.store import Change


@dataclass(frozen=True, slots=True)
class Record:
    """One request."""

    time: float
    method: str
    path: str  # decoded, without the query
    status: int  # 0 when the connection was dropped
    faults: tuple[str, ...]
    api: Api
    query: Mapping[str, str]
    body: bytes
    error: str | None  # the code and message of an error reply
    changes: tuple[Change, ...]
    skipped: float  # how far the clock had been advanced by then
    request_id: str = ""  # as the reply's header gives it
    client_request_id: str | None = None
    items: tuple["Record", ...] = ()  # of a `$batch`

    @property
    def fault(self) -> str | None:
        """The last fault that the request met, which is the one that shaped the reply."""
        return self.faults[-1] if self.faults else None


class Log(list[Record]):
    """A tenant's requests, oldest first. It has the items of a `$batch` in that one's place."""


class RoundTrips(list[Record]):
    """The same as they travelled, so a `$batch` is one entry."""
