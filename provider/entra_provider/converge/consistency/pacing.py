"""What all the waits of one process share: how much evidence a result needs, whose turn it is, and whether to stop."""

import asyncio
import contextlib
import math
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from random import Random

from entra_provider.azure.deadline import Queue, monotonic
from entra_provider.azure.errors import Problem
from entra_provider.converge.secrecy import Report
from entra_provider.endpoints.limits import WRITES, Limit, Quota
from entra_provider.endpoints.paced import WaitingReads

GRACE_S = 3.0
"""How long after a cancel a request that is under way may take. Its reply says what state must have."""
SHARE_OF_BURST = 0.9
"""Of a quota. The rest allows for requests that arrive closer together than they were sent."""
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
        self._full_at: dict[Quota, float] = {}
        """When each will have refilled, after all that has drawn on it or waits to."""
        self._queues: defaultdict[Limit | Quota, Queue] = defaultdict(Queue)
        self._offbeat_s = self.random.uniform(0, 8)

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

    def until_beat(self, least_s: float, spread_s: float) -> float:
        """The seconds of a pause that is `least_s` long, and up to `spread_s` longer.

        Waits of about one length end on the same beat, so that a thousand members of a group poll with one request.
        Each process has its own beat, so that two which collided do not collide again.
        """
        now, beat = monotonic() + self._offbeat_s, 2.0 ** math.floor(math.log2(spread_s))
        return math.ceil((now + least_s) / beat) * beat - now

    @contextlib.asynccontextmanager
    async def turn(
        self, title: str, report: Report, method: str, limits: Sequence[Limit | Quota]
    ) -> AsyncIterator[None]:
        """Waits until each limit allows one more request. After a cancel, only reads and deletes go on, at once."""
        may_have_waited = False
        async with contextlib.AsyncExitStack() as turns:
            for limit in limits:
                if isinstance(limit, Quota):
                    may_have_waited |= await self._draw_on(limit, method != "GET", report)
                else:
                    may_have_waited = True
                    await turns.enter_async_context(self._turn_under(limit, report))
            if may_have_waited and self.is_cancelled and method in ("POST", "PUT", "PATCH"):
                raise Problem(f"{title}: the run was cancelled. Run the command again when you wish.")
            yield

    async def follow_waiting_writes(self, report: Report) -> None:
        """Returns when the writes to the directory that now wait for the quota have had their turn."""
        await self._draw_on(WRITES, 0, report)

    async def _draw_on(self, quota: Quota, requests: int, report: Report) -> bool:
        """Returns whether it had to wait."""
        now = monotonic()
        refill_s = requests * quota.seconds / quota.requests
        full_at = self._full_at[quota] = max(self._full_at.get(quota, now), now) + refill_s
        if (seconds := full_at - now - quota.seconds * SHARE_OF_BURST) <= 0:
            return False
        report.status(_WAITING_FOR_A_TURN.format(quota.service))
        with self._queues[quota].waiting():
            await self.sleep(self.until_beat(seconds, 1))
        return True

    @contextlib.asynccontextmanager
    async def _turn_under(self, limit: Limit, report: Report) -> AsyncIterator[None]:
        """First come, first served. The period counts from the reply, since we cannot know when a request arrived."""
        if limit not in self._turns:
            self._turns[limit] = asyncio.Queue()
            for _ in range(limit.requests):
                self._turns[limit].put_nowait(monotonic())
        turns, queue = self._turns[limit], limit.shared.queue if limit.shared else self._queues[limit]
        if turns.empty():
            report.status(_WAITING_FOR_A_TURN.format(limit.service))
        with queue.waiting():
            free_at = await turns.get()
        try:
            with queue.waiting():
                await self._until_allowed(limit, free_at, report)
            yield
        except BaseException as error:
            queue.note_turn(error)
            raise
        else:
            queue.note_turn(None)
        finally:
            turns.put_nowait(monotonic() + limit.seconds)
            if limit.shared:
                limit.shared.note_reply()

    async def _until_allowed(self, limit: Limit, free_at: float, report: Report) -> None:
        if free_at > monotonic():
            report.status(_WAITING_FOR_A_TURN.format(limit.service))
            await self.sleep(free_at - monotonic())
        while limit.shared and not (self.is_cancelled or limit.shared.take()):
            report.status(_WAITING_FOR_A_TURN.format(limit.service))
            # Chance decides between the processes that wait, or a busy one would keep the others out.
            await self.sleep(limit.shared.left() + limit.shared.gap_s * self.random.uniform(0.01, 0.05))

    async def sleep(self, seconds: float) -> None:
        """Wakes early if the run is cancelled."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._cancelled.wait()
