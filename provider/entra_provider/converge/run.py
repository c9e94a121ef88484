"""What all resources share during one `pulumi up`, `refresh` or `destroy`."""

import asyncio
import contextlib
import random
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from entra_provider.azure.errors import Problem
from entra_provider.azure.session import Azure
from entra_provider.converge.program.claims import Claims
from entra_provider.converge.program.stack import StackView

if TYPE_CHECKING:
    from entra_provider.converge.state.properties import Kind

GRACE_S = 3.0
"""How long after a cancel a request that is under way may take. Its reply says what state must hold."""


@dataclass(frozen=True)
class Certainty:
    """How much evidence a result needs."""

    settle_s: float = 120
    """The oldest that a read is assumed to be. Microsoft's support has quoted 60 to 120 s for groups."""
    agreeing_reads: int = 3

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


class Run:
    def __init__(
        self,
        connect: Callable[[], Awaitable[Azure]],
        kinds: Callable[[str], "Kind"],
        *,
        stack: StackView | None = None,
        tenant_id: str = "",
        certainty: Certainty | None = None,
        secrets: Sequence[str] = (),
        seed: int | None = None,
    ) -> None:
        self._connect = connect
        self._connecting: asyncio.Future[Azure] | None = None
        self.kinds = kinds
        self.stack = stack or StackView()
        self.tenant_id = tenant_id
        """The tenant that the settings name, if they do. It is known without a request."""
        self.certainty = certainty or Certainty()
        self.secrets = secrets
        """The credentials, which no message may show."""
        self.random = random.Random(seed)
        self.claims = Claims()
        self.locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.has_seen_lag = False
        self.removed: set[str] = set()
        """The keys and object ids of what this run has removed."""
        self.made: set[str] = set()
        """The ids of the objects that it has made."""
        self.found_gone: set[str] = set()
        """The keys of grants that its refresh found revoked."""
        self.said: set[str] = set()
        """The warnings that one run gives only once."""
        self.busy_until: dict[str, float] = {}
        """When this run finished writing each setting; infinity while it is at it."""
        self.cache: dict[str, Any] = {}
        """Answers that hold for the whole run, such as the id that a role's name stands for."""
        self._cancelled = asyncio.Event()
        self._operations: set[asyncio.Timeout] = set()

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

    async def sleep(self, seconds: float) -> None:
        """Wakes early if the run is cancelled."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._cancelled.wait()

    async def connect(self) -> Azure:
        if self._connecting is None or (self._connecting.done() and self._connecting.exception()):
            self._connecting = asyncio.ensure_future(self._connect())
        return await asyncio.shield(self._connecting)

    @property
    def azure(self) -> Azure:
        assert self._connecting, "the lifecycle connects before a resource makes a request"
        return self._connecting.result()
