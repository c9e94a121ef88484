"""What the lifecycle can learn about its stack, beyond the one resource that the engine hands it."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

from entra_provider.converge.program.manifest import Manifest
from entra_provider.converge.state.memory import Memory
from entra_provider.converge.state.record import KEY

M = TypeVar("M", bound=Memory)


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
        return self.urn.split("::", 3)[2].rpartition(":")[2]

    @property
    def title(self) -> str:
        return f"{self.kind} '{self.urn.split('::', 3)[3]}'"


@dataclass(frozen=True)
class Snapshot:
    resources: list[Stored] = field(default_factory=list)
    creating: list[str] = field(default_factory=list)
    """The URN of each create that has not returned: those under way, and those of runs that were killed."""

    def with_id(self, resource_id: str, kind: str | None = None) -> Stored | None:
        """Give the kind for an Azure id, since a `ResourceCheck` has the id of what it checks."""
        found = [
            each
            for each in self.resources
            if each.id.lower() == resource_id.lower() and kind in (None, each.kind)
        ]
        return min(found, key=lambda each: each.is_replaced, default=None)

    @property
    def live(self) -> list[Stored]:
        return [each for each in self.resources if not each.is_replaced]

    def memories(self, memory_type: type[M]) -> list[M]:
        return [memory_type.of(each.memory) for each in self.resources]

    def had_killed_create(self, urn: str) -> bool:
        """Ask during a create of this URN, which is itself among those that have not returned."""
        return self.creating.count(urn) > 1


class StackView:
    """The base class has no program and no state, as in a look-up. Under the engine, a subclass reads both."""

    def __init__(self) -> None:
        self._manifest = Manifest()

    def manifest(self) -> Manifest:
        """As far as the program has written it by now."""
        return self._manifest

    def announce(self, entry: dict[str, Any]) -> None:
        """Adds to the manifest, for this run's other provider processes."""
        self._manifest.read([entry])

    async def snapshot(self, urn: str) -> Snapshot | None:
        """The state of the stack that has this URN, or None if it cannot be read. It is slow, so ask rarely."""
        return None
