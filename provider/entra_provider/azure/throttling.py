"""Obeys a 429. Each service has a quota of its own, so one that asks for a pause stops no other."""

import re
from collections import defaultdict
from collections.abc import Mapping

from entra_provider.azure.clock import http_time
from entra_provider.azure.deadline import monotonic
from entra_provider.azure.errors import ApiError
from entra_provider.azure.ids import IDENTITY_TYPE

LONGEST_RETRY_AFTER_S = 600.0
"""The most that Resource Manager's contract allows. To obey more would stall the whole run on one header."""
LONGEST_OWN_PAUSE_S = 60.0
"""Where Azure names no pause, or none that can be believed."""

CONDITIONAL_ACCESS = "conditional access"
INVITATIONS = "invitations"
THE_REST = ""
"""On Graph, that is the directory."""
_SERVICES = {
    CONDITIONAL_ACCESS: r"/identity/conditionalAccess/(policies|namedLocations)\b",
    INVITATIONS: r"/invitations\Z",
    "PIM": r"/privilegedAccess/|/role(Eligibility|Assignment)Schedule|/roleManagementPolic",
    "managed identities": rf"/providers/{IDENTITY_TYPE}(?!.*/providers/)",
}
_PATTERNS = {name: re.compile(pattern, re.IGNORECASE) for name, pattern in _SERVICES.items()}


def service_of(address: str) -> str:
    """`address` is a path or a whole URL."""
    path = address.partition("?")[0]
    return next((name for name, pattern in _PATTERNS.items() if pattern.search(path)), THE_REST)


class Throttle:
    """Pauses the requests of every resource to one service."""

    def __init__(self) -> None:
        self._until = 0.0
        self._own_pause = 0.0

    def refusal(self) -> ApiError | None:
        """What a request gets in place of being sent, during a pause."""
        left = self._until - monotonic()
        if left <= 0:
            return None
        # Rounding can leave 1e-16 s, and a sleep of that length ends before the clock has moved.
        return ApiError(429, "TooManyRequests", "Azure asked us to slow down", retry_after=max(left, 0.001))

    def pause(self, retry_after: float) -> float:
        now = monotonic()
        if now >= self._until:
            self._own_pause = min(2 * self._own_pause, LONGEST_OWN_PAUSE_S)
        self._own_pause = max(self._own_pause, 1.0)
        seconds = retry_after or self._own_pause
        self._until = max(self._until, now + seconds)
        return seconds

    def note_success(self) -> None:
        self._own_pause = 0.0


class Throttles:
    def __init__(self) -> None:
        self._by_service: defaultdict[str, Throttle] = defaultdict(Throttle)

    def on(self, url: str) -> Throttle:
        return self._by_service[service_of(url)]


def retry_after_in(headers: Mapping[str, str]) -> float:
    """In seconds, or 0 if there is none. A date is measured from the reply's own, not from our clock."""
    text = headers.get("retry-after", "0")
    try:
        seconds = float(text)
    except ValueError:
        until, now = http_time(text), http_time(headers.get("date", ""))
        seconds = until - now if until and now else 0
    if seconds > LONGEST_RETRY_AFTER_S:
        return LONGEST_OWN_PAUSE_S
    return seconds if seconds > 0 else 0
