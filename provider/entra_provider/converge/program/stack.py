"""What the lifecycle can learn about its stack, beyond the one resource that the engine hands it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from entra_provider.azure.deadline import monotonic
from entra_provider.converge.consistency.turns import Turns
from entra_provider.converge.program.manifest import Manifest
from entra_provider.converge.state.memory import Memory
from entra_provider.converge.state.record import KEY

M = TypeVar("M", bound=Memory)


def kind_of(urn: str) -> str:
    return urn.split("::", 3)[2].rpartition(":")[2]


def title_of(urn: str) -> str:
    return f"{kind_of(urn)} '{urn.split('::', 3)[3]}'"


@dataclass(frozen=True)
class Stored:
    """One of our resources in the stack's state."""

    urn: str
    id: str
    values: dict[str, Any] = field(default_factory=dict)
    """Its declared values and outputs, less the secret ones."""
    is_replaced: bool = False
    """It was replaced, and waits to be deleted."""

    @property
    def record(self) -> dict[str, Any]:
        """Empty if the engine encrypted it."""
        record: dict[str, Any] = self.values.get(KEY, {})
        return record

    @property
    def memory(self) -> dict[str, Any]:
        memory: dict[str, Any] = self.record.get("memory", {})
        return memory

    @property
    def kind(self) -> str:
        return kind_of(self.urn)

    @property
    def title(self) -> str:
        return title_of(self.urn)


@dataclass(frozen=True)
class PendingCreate:
    """A create of one of our resources that has not returned: it is under way, or its run was killed."""

    urn: str
    props: dict[str, Any] | None
    """What the engine sent to it. None if some of that is encrypted."""


@dataclass(frozen=True)
class Snapshot:
    resources: list[Stored] = field(default_factory=list)
    pending: list[PendingCreate] = field(default_factory=list)
    dependents: dict[str, list[str]] = field(default_factory=dict)
    """By URN, the URNs of the resources that depend on it or are its children, of any provider."""

    def with_id(self, resource_id: str, kind: str | None = None) -> Stored | None:
        """Give the kind for an Azure id, since a `ResourceCheck` has the id of what it checks."""
        found = [
            each
            for each in self.resources
            if each.id.lower() == resource_id.lower() and kind in (None, each.kind)
        ]
        return min(found, key=lambda each: each.is_replaced, default=None)

    @property
    def creating(self) -> list[str]:
        """The URN of each pending create."""
        return [each.urn for each in self.pending]

    @property
    def live(self) -> list[Stored]:
        return [each for each in self.resources if not each.is_replaced]

    def memories(self, memory_type: type[M]) -> list[M]:
        return [memory_type.of(each.memory) for each in self.resources]


@dataclass(frozen=True)
class _Reading:
    began: float
    result: asyncio.Future[Snapshot | None]


class StackView:
    """The base class has no program and no state, as in a look-up. Under the engine, a subclass reads both."""

    def __init__(self) -> None:
        self._manifest = Manifest()
        self._readings: list[_Reading] = []
        self.turns = Turns()

    def manifest(self) -> Manifest:
        """As far as the program has written it by now."""
        return self._manifest

    @property
    def has_providers(self) -> bool:
        """As of the last look at the manifest, which each `check` takes. A group may ask for thousands of members."""
        return self._manifest.has_providers

    def announce(self, entry: dict[str, Any]) -> None:
        """Adds to the manifest, for this run's other provider processes."""
        self._manifest.read([entry])

    async def read_state(self, urn: str) -> Snapshot | None:
        """The state of the stack that has this URN, or None if it cannot be read."""
        return None

    async def snapshot(self, urn: str) -> Snapshot | None:
        """Reading state is slow, so the first reading serves the run. What changes later, this process did itself."""
        if not self._readings:
            self._begin_reading(urn)
        return await asyncio.shield(self._readings[0].result)

    async def decrypted_snapshot(self, urn: str) -> Snapshot | None:
        return None

    @property
    def snapshot_age_s(self) -> float:
        return monotonic() - self._readings[0].began

    async def pending_inputs(self, urn: str, is_wanted: Callable[[str], bool]) -> list[dict[str, Any]]:
        """Of the pending creates whose URN is wanted. Secrets are decrypted only if one of those has any."""

        def inputs_of(snapshot: Snapshot | None) -> list[dict[str, Any] | None]:
            return [each.props for each in snapshot.pending if is_wanted(each.urn)] if snapshot else []

        found = inputs_of(await self.snapshot(urn))
        if None in found:
            found = inputs_of(await self.decrypted_snapshot(urn)) or found
        return [props for props in found if props]

    async def had_killed_create(self, urn: str, began: float) -> bool:
        """Asked by a create that began at that time, and is itself among those that have not returned."""
        first = await self.snapshot(urn)
        if first is None or urn not in first.creating:
            return False
        if self._readings[-1].began <= began:
            self._begin_reading(urn)  # an earlier reading cannot tell whether the one that it lists is ours
        latest = await asyncio.shield(self._readings[-1].result)
        return latest is not None and latest.creating.count(urn) > 1

    async def dependents_of(self, urn: str) -> list[str]:
        """As state has them now. An earlier reading can only rule them out, since the run may have deleted them."""
        earlier = len(self._readings)
        await self.snapshot(urn)
        while True:
            count = len(self._readings)
            snapshot = await asyncio.shield(self._readings[-1].result)
            dependents = snapshot.dependents.get(urn, []) if snapshot else []
            if not dependents or count > earlier:
                return dependents
            if len(self._readings) == earlier:
                self._begin_reading(urn)

    def _begin_reading(self, urn: str) -> None:
        self._readings.append(_Reading(monotonic(), asyncio.ensure_future(self.read_state(urn))))


class StoredStack(StackView):
    """For a command, which has read the state already and runs no program."""

    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__()
        self._snapshot = snapshot

    async def read_state(self, urn: str) -> Snapshot:
        return self._snapshot
