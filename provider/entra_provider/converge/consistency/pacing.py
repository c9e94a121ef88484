"""What all the waits of one process share: how much evidence a result needs, whose turn it is, and whether to stop."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from random import Random

from entra_provider.azure.errors import Problem
from entra_provider.converge.secrecy import Report
from entra_provider.endpoints.limits import Limit
from entra_provider.endpoints.paced import WaitingReads

GRACE_S = 3.0
"""How long after a cancel a request that is under way may take. Its reply says what state must have."""
_WAITING_FOR_A_TURN = "waiting for Azure's rate limit on {}"


@dataclass(frozen=True)
class Certainty:
    """How much evidence a result needs."""

    settle_s: float = 120
    """The oldest that a read is assumed to be. Microsoft's support has quoted 60 to 120 s for groups."""
    agreeing_reads: int = 3

    @property
    def conclusive_reads(self) -> int:
        """Of something that lags, where reads are the only evidence."""
        return 5 * self.agreeing_reads

    @classmethod
    def from_environment(cls, environ: Mapping[str, str]) -> "Certainty":
        return cls(
            _whole_number(environ, "ENTRA_SETTLE_SECONDS", int(cls.settle_s), 0, 86_400),
            _whole_number(environ, "ENTRA_AGREEING_READS", cls.agreeing_reads, 1, 100),
        )


def _whole_number(environ: Mapping[str, str], name: str, default: int, least: int, most: int) -> int:
    text = environ.get(name, "").strip() or str(default)
    if not (text.isdecimal() and least <= int(text) <= most):
        raise Problem(f"{name} is '{text}'. Set it to a whole number from {least} to {most}, or unset it.")
    return int(text)


class Pacing:
    def __init__(self, certainty: Certainty | None = None, seed: int | None = None) -> None:
        self.certainty = certainty or Certainty()
        self.random = Random(seed)
        self.has_seen_lag = False
        self.waiting_reads: WaitingReads = {}
        self._cancelled = asyncio.Event()
        self._operations: set[asyncio.Timeout] = set()
        self._turns: dict[Limit, asyncio.Queue[float]] = {}
        """For each request that a limit allows at once, when it may next be made."""

    @property
    def is_cancelled(self) -> bool:
        return self._cancelled.is_set()

    def cancel(self) -> None:
        """Ends each pause at once, and each operation when its grace has passed."""
        if not self.is_cancelled:
            self._cancelled.set()
            for operation in self._operations:
                operation.reschedule(asyncio.get_running_loop().time() + GRACE_S)

    @contextlib.asynccontextmanager
    async def operation(self) -> AsyncIterator[None]:
        """Raises `TimeoutError` if it is still running when a cancel's grace has passed."""
        async with asyncio.timeout(GRACE_S if self.is_cancelled else None) as timeout:
            self._operations.add(timeout)
            try:
                yield
            finally:
                self._operations.discard(timeout)

    @contextlib.asynccontextmanager
    async def turn(self, title: str, report: Report, method: str, limits: list[Limit]) -> AsyncIterator[None]:
        """Waits until each limit allows one more request. After a cancel, only reads and deletes go on, at once."""
        async with contextlib.AsyncExitStack() as turns:
            for limit in limits:
                await turns.enter_async_context(self._turn_under(limit, report))
            if self.is_cancelled and method in ("POST", "PUT", "PATCH"):
                raise Problem(f"{title}: the run was cancelled. Run the command again when you wish.")
            yield

    @contextlib.asynccontextmanager
    async def _turn_under(self, limit: Limit, report: Report) -> AsyncIterator[None]:
        """First come, first served. The period counts from the reply, since we cannot know when a request arrived."""
        now = asyncio.get_running_loop().time
        if limit not in self._turns:
            self._turns[limit] = asyncio.Queue()
            for _ in range(limit.requests):
                self._turns[limit].put_nowait(now())
        turns = self._turns[limit]
        if turns.empty():
            report.status(_WAITING_FOR_A_TURN.format(limit.service))
        free_at = await turns.get()
        try:
            if free_at > now():
                report.status(_WAITING_FOR_A_TURN.format(limit.service))
                await self.sleep(free_at - now())
            while limit.shared and not (self.is_cancelled or limit.shared.take()):
                report.status(_WAITING_FOR_A_TURN.format(limit.service))
                # Chance decides between the processes that wait, or a busy one would keep the others out.
                await self.sleep(limit.shared.left() + limit.shared.gap_s * self.random.uniform(0.01, 0.05))
            yield
        finally:
            turns.put_nowait(now() + limit.seconds)
            if limit.shared:
                limit.shared.note_reply()

    async def sleep(self, seconds: float) -> None:
        """Wakes early if the run is cancelled."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._cancelled.wait()
