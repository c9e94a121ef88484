"""How long an operation may take. Its time in a queue of ours does not count, as long as that queue moves.

PIM takes one write for a group at a time, so at 2 s each, the last of 400 eligibilities waits over 13 minutes for
its turn. That is no failure. But if Azure stops answering, all 400 must time out together, and not one by one.
"""

import asyncio
import contextlib
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextvars import ContextVar
from types import TracebackType

from entra_provider.azure.error_table import PASSING, classify
from entra_provider.azure.errors import ApiError


def monotonic() -> float:
    return asyncio.get_running_loop().time()


class Deadline:
    def __init__(self, operation: str, started: float, limit_s: float) -> None:
        self.operation = operation
        self.started = started
        self.limit_s = limit_s
        self._queues: Counter[Queue] = Counter()
        """Where it waits. The links of one resource share a deadline, and may each wait in another place."""
        self._queued_s = 0.0
        self._counted_until = started

    @property
    def spent(self) -> float:
        """With the time in queues."""
        return monotonic() - self.started

    @property
    def left(self) -> float:
        self._count_queued_time()
        return self.limit_s + self._queued_s - self.spent

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """Tells the queues that this task meets whose time they take."""
        token = DEADLINES.set(DEADLINES.get() | {self})
        try:
            yield
        finally:
            DEADLINES.reset(token)

    @contextlib.asynccontextmanager
    async def enforced(self, grace_s: float) -> AsyncIterator[None]:
        """Raises `TimeoutError` once it is overdue by the grace."""
        loop = asyncio.get_running_loop()
        timer: asyncio.TimerHandle

        def check() -> None:
            nonlocal timer
            if (left := self.left + grace_s) > 0.001:
                timer = loop.call_later(left, check)
            else:
                timeout.reschedule(loop.time())

        async with asyncio.timeout(None) as timeout:
            timer = loop.call_later(self.left + grace_s, check)
            try:
                with self.running():
                    yield
            finally:
                timer.cancel()

    def join(self, queue: "Queue") -> None:
        if not self._queues:
            self._counted_until = monotonic()
        self._queues[queue] += 1

    def leave(self, queue: "Queue") -> None:
        self._count_queued_time()
        self._queues[queue] -= 1
        if not self._queues[queue]:
            del self._queues[queue]

    def _count_queued_time(self) -> None:
        until = max([self._counted_until, *(queue.moved_until for queue in self._queues)])
        self._queued_s += until - self._counted_until
        self._counted_until = until


DEADLINES: ContextVar[frozenset[Deadline]] = ContextVar("deadlines", default=frozenset())


class Queue:
    """Knows whether one of our queues moves. It stalls when a turn ends without an answer, until one ends with one."""

    def __init__(self) -> None:
        self._stalled_at: float | None = None

    @property
    def moved_until(self) -> float:
        return monotonic() if self._stalled_at is None else self._stalled_at

    @contextlib.contextmanager
    def waiting(self) -> Iterator[None]:
        deadlines = DEADLINES.get()
        for deadline in deadlines:
            deadline.join(self)
        try:
            yield
        finally:
            for deadline in deadlines:
                deadline.leave(self)

    def note_turn(self, error: BaseException | None) -> None:
        """A refusal such as "already exists" is an answer too."""
        if error is None or (isinstance(error, ApiError) and classify(error).error_class not in PASSING):
            self._stalled_at = None
        elif self._stalled_at is None:
            self._stalled_at = monotonic()


class Slots(Queue):
    """Lets in so many tasks at a time, in the order in which they came. With one slot, it is a lock."""

    def __init__(self, count: int = 1) -> None:
        super().__init__()
        self._free = asyncio.Semaphore(count)

    @property
    def is_full(self) -> bool:
        return self._free.locked()

    async def __aenter__(self) -> None:
        with self.waiting() if self.is_full else contextlib.nullcontext():
            await self._free.acquire()

    async def __aexit__(
        self, _type: type[BaseException] | None, error: BaseException | None, _where: TracebackType | None
    ) -> None:
        self.note_turn(error)
        self._free.release()

    async def until_one_is_free(self) -> None:
        async with self._free:
            pass
