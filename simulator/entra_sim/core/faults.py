"""The faults that every API shares, and the injector that decides when any fault fires."""

import difflib
import random
import re
from collections.abc import Collection
from dataclasses import dataclass

from entra_sim.core.evidence import Fault
from entra_sim.core.http import Request

_THROTTLING = "https://learn.microsoft.com/graph/throttling"

STALE_READ = Fault(
    "stale_read",
    "A read goes to a replica that lacks a recent write, and its answer differs from the primary's.",
    "documented",
    "https://learn.microsoft.com/entra/architecture/architecture",
    laggy=1.0,
)
STALE_REFERENCE = Fault(
    "stale_reference",
    "A write is refused because the replica that checks it lacks an object that it refers to.",
    "documented",
    "https://learn.microsoft.com/graph/api/group-post-members",
    laggy=1.0,
)
THROTTLED = Fault(
    "throttled",
    "429 although the caller is under quota, with `Retry-After` in whole seconds.",
    "documented",
    _THROTTLING,
    hostile=0.02,
    default_rate=0.25,
    realistic=0.005,
)
THROTTLED_FRACTIONAL = Fault(
    "throttled_fractional",
    "429 with a `Retry-After` such as 2.128.",
    "documented",
    _THROTTLING,
    hostile=0.01,
    default_rate=0.25,
)
THROTTLED_NO_RETRY_AFTER = Fault(
    "throttled_no_retry_after",
    "429 without `Retry-After`.",
    "documented",
    _THROTTLING,
    hostile=0.01,
    default_rate=0.25,
)
SERVER_ERROR = Fault(
    "server_error",
    "500, 502, 503 or 504 before the request has any effect.",
    "documented",
    "https://learn.microsoft.com/graph/errors",
    hostile=0.03,
    default_rate=0.25,
    realistic=0.002,
)
LOST_REPLY = Fault(
    "lost_reply",
    "A write is carried out, and the connection closes without a reply.",
    "guess",
    "byte5ai/omadia#916",
    hostile=0.04,
    default_rate=0.25,
)
LOST_REPLY_5XX = Fault(
    "lost_reply_5xx",
    "A write is carried out, and the reply is 500, 502, 503 or 504.",
    "guess",
    "https://learn.microsoft.com/graph/errors",
    hostile=0.04,
    default_rate=0.25,
)
EMPTY_PAGE = Fault(
    "empty_page",
    "A page of a list has no rows, only a link to the next page.",
    "documented",
    "https://learn.microsoft.com/graph/paging",
    hostile=0.1,
)

FAULTS = (
    STALE_READ,
    STALE_REFERENCE,
    THROTTLED,
    THROTTLED_FRACTIONAL,
    THROTTLED_NO_RETRY_AFTER,
    SERVER_ERROR,
    LOST_REPLY,
    LOST_REPLY_5XX,
    EMPTY_PAGE,
)


@dataclass
class _Injection:
    method: str | None
    path: re.Pattern[str]
    times: int

    def wants(self, request: Request) -> bool:
        if self.times <= 0 or self.method not in (None, request.method):
            return False
        if request.path.endswith("/$batch") and not self.path.pattern:
            return False  # "the next POST" means a write, and a batch may have only reads
        return self.path.search(request.path) is not None


class FaultInjector:
    """Stores each fault's rate, and the one-off injections that override it."""

    def __init__(self, known: Collection[str], chance: random.Random) -> None:
        self.rates: dict[str, float] = {}
        self._known = known
        self._chance = chance
        self._injections: dict[str, list[_Injection]] = {}

    def set_rate(self, name: str, rate: float) -> None:
        self._check(name)
        if not 0 <= rate <= 1:
            raise ValueError(f"The rate of {name} must be from 0 to 1, not {rate}.")
        self.rates[name] = rate

    def inject(self, name: str, method: str | None, path: str | None, times: int) -> None:
        self._check(name)
        injection = _Injection(method and method.upper(), re.compile(path or "", re.IGNORECASE), times)
        self._injections.setdefault(name, []).append(injection)

    def take_injection(self, fault: Fault, request: Request) -> bool:
        for injection in self._injections.get(fault.name, ()):
            if injection.wants(request):
                injection.times -= 1
                return True
        return False

    def roll(self, fault: Fault) -> bool:
        rate = self.rates.get(fault.name, 0.0)
        return rate >= 1 or (rate > 0 and self._chance.random() < rate)

    def _check(self, name: str) -> None:
        if name not in self._known:
            close = difflib.get_close_matches(name, list(self._known), n=3)
            hint = f"Did you mean {' or '.join(close)}?" if close else "`entra-sim faults` lists them."
            raise ValueError(f"There is no fault named {name!r}. {hint}")
