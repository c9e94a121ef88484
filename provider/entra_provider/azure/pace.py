"""The pace of conditional access, which allows a tenant one request a second from all its callers together.

https://learn.microsoft.com/graph/throttling-limits

One run is several processes: the program with its look-ups, and one for each provider. They take turns through a
file in the user's temporary folder, and so do other stacks and commands on the same machine.
"""

import asyncio
import contextlib
import hashlib
import math
import time
from collections.abc import Callable, Mapping

from filelock import FileLock

from entra_provider.azure.deadline import Queue
from entra_provider.azure.errors import Problem
from entra_provider.azure.private_folder import private_folder

RATE_VARIABLE = "ENTRA_CONDITIONAL_ACCESS_RATE"
SLOWEST_RATE, FASTEST_RATE = 0.1, 100


def gap_from(environ: Mapping[str, str]) -> float:
    """The seconds between two requests."""
    text = environ.get(RATE_VARIABLE, "").strip() or "1"
    with contextlib.suppress(ValueError):
        if SLOWEST_RATE <= float(text) <= FASTEST_RATE:
            return 1 / float(text)
    raise Problem(
        f"{RATE_VARIABLE} is '{text}'. Set it to a number of requests a second from {SLOWEST_RATE} to "
        f"{FASTEST_RATE}, or unset it."
    )


class Pace:
    """Among those who have this object."""

    def __init__(self, gap_s: float = 1) -> None:
        self.gap_s = gap_s
        self.tenant = ""
        """The cloud and the tenant, once a token has told that."""
        self.queue = Queue()
        self._free_at = -math.inf

    def left(self) -> float:
        """The seconds until the next turn."""
        return self._update(lambda left: left)

    def take(self) -> bool:
        return self._update(lambda left: left or self.gap_s) == 0

    def note_reply(self) -> None:
        """The gap counts from the reply, since we cannot know when the request arrived."""
        self._update(lambda left: max(left, self.gap_s))

    def _update(self, change: Callable[[float], float]) -> float:
        """Changes the seconds that are left, in one step. Returns what they were."""
        now = asyncio.get_running_loop().time()
        left = max(0.0, self._free_at - now)
        self._free_at = now + change(left)
        return left


class MachinePace(Pace):
    """Among this user's processes. Without the file it paces only its own, and Azure's 429 does the rest."""

    _is_shared = True

    def _update(self, change: Callable[[float], float]) -> float:
        if self._is_shared:
            with contextlib.suppress(OSError):
                return self._update_file(change)
        self._is_shared = False
        return super()._update(change)

    def _update_file(self, change: Callable[[float], float]) -> float:
        file = private_folder() / f"{hashlib.sha256(self.tenant.encode()).hexdigest()[:16]}.pace"
        with FileLock(f"{file}.lock", timeout=2, poll_interval=0.001):
            now, left = time.time(), 0.0
            with contextlib.suppress(FileNotFoundError, ValueError):
                left = float(file.read_text(encoding="utf-8")) - now
            # A turn that is further ahead than any gap comes from a clock that has since been set back.
            left = left if 0 < left <= 1 / SLOWEST_RATE else 0.0
            file.write_text(repr(now + change(left)), encoding="utf-8")
        return left
