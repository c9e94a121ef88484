"""Whose turn it is at conditional access, which allows a tenant one request a second from all its callers together.

https://learn.microsoft.com/graph/throttling-limits

One run is several processes: the program with its look-ups, and one for each provider. They take turns through a
small database in the user's temporary folder, and so do other stacks and commands on the same machine.
"""

import asyncio
import contextlib
import math
import time
from collections.abc import Callable, Mapping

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


class Turns:
    """Among those who have this object."""

    def __init__(self, gap_s: float = 1) -> None:
        self.gap_s = gap_s
        self.tenant = ""
        """The cloud and the tenant, once a token has told that."""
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


class MachineTurns(Turns):
    """Among this user's processes. Without the database it paces only its own, and Azure's 429 does the rest."""

    _is_shared = True

    def _update(self, change: Callable[[float], float]) -> float:
        try:
            import sqlite3  # not every build of Python has it
        except ImportError:
            return super()._update(change)
        if self._is_shared:
            with contextlib.suppress(OSError, sqlite3.Error):
                return self._update_shared(change)
        self._is_shared = False
        return super()._update(change)

    def _update_shared(self, change: Callable[[float], float]) -> float:
        import sqlite3

        with contextlib.closing(sqlite3.connect(private_folder() / "turns", timeout=2)) as table, table:
            table.executescript(
                "PRAGMA synchronous = OFF; BEGIN IMMEDIATE;"
                "CREATE TABLE IF NOT EXISTS turns (tenant TEXT PRIMARY KEY, free_at REAL)"
            )
            now = time.time()
            # A turn that is further ahead than any gap comes from a clock that has since been set back.
            table.execute(
                "DELETE FROM turns WHERE free_at NOT BETWEEN ? AND ?", (now, now + 1 / SLOWEST_RATE)
            )
            row = table.execute("SELECT free_at FROM turns WHERE tenant = ?", (self.tenant,)).fetchone()
            left = float(row[0] - now) if row else 0.0
            table.execute("REPLACE INTO turns VALUES (?, ?)", (self.tenant, now + change(left)))
        return left
