"""What every ownership strategy does: acquire a thing, update it, plan its replacement and release it."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from entra_provider.azure.deadline import Deadline, monotonic
from entra_provider.converge.consistency.owed import owed_by_update
from entra_provider.converge.consistency.settling import Options, Settling
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.inputs import role_inputs
from entra_provider.converge.inspection import forecast, leftovers, preflight
from entra_provider.converge.inspection.forecast import Forecast
from entra_provider.converge.inspection.leftovers import Leftover
from entra_provider.converge.ownership.marker import Marker
from entra_provider.converge.program.claims import keys_of
from entra_provider.converge.resource import Observation, Resource
from entra_provider.values.model import IN_KEY, Values

R = TypeVar("R", bound=Resource)


@dataclass(frozen=True)
class Replacement:
    """What a diff found."""

    inputs: list[str]
    """The inputs that force it."""
    unknown: list[str]
    """The inputs whose values the preview does not know yet."""
    state: Values


class Ownership(ABC, Generic[R]):
    on_destroy: str
    """For the reference."""
    marker: Marker[Any] | None = None
    """How an entity is found without its id. Other kinds have none."""
    needs_subjects: ClassVar[bool] = False
    """Whether the thing cannot exist without its subjects. A grant cannot; a user can exist without a manager."""

    @abstractmethod
    async def acquire(self, wait: Wait, resource: R) -> Observation:
        """Creates or takes the thing, and returns the read that showed the desired values."""

    @abstractmethod
    async def release(self, resource: R, deadline: Deadline) -> None:
        """Pulumi's delete. What the program still declares under another name must stay."""

    async def update(self, wait: Wait, old: R, new: R) -> Observation:
        # After a create that did not finish, state has what was asked for and not what Azure had.
        before = None if new.context.record.unfinished == "create" else old.desired()
        return await settle(Settling(wait, before=before, owed=owed_by_update(old, new)))

    @abstractmethod
    async def forecast_acquire(self, wait: Wait, resource: R) -> Forecast:
        """What `acquire` would do. For an entity that exists, it puts the id into memory."""

    async def forecast_update(self, wait: Wait, old: R, new: R) -> Forecast:
        return await forecast.of_update(wait, old, new)

    @abstractmethod
    async def forecast_release(self, wait: Wait, resource: R) -> Forecast:
        """What `release` would do, apart from revoking the links that it lists."""

    def takes_over(self, resource: R) -> bool:
        """Whether the inputs alone say that it writes to something which exists without the stack."""
        return False

    def is_somebody_elses(self, resource: R) -> bool:
        """After it was acquired: whether it existed without the stack."""
        return self.takes_over(resource)

    def settling_options(self, resource: R) -> Options:
        return Options()

    def note_unfinished_create(self, resource: R) -> None:
        """Marks in the record what the next run must write whatever a read says."""

    async def also_replaced_by(self, new: R, changed: list[str]) -> list[str]:
        """Changed inputs that force a replacement here, although `needs_replacing` says that they do not."""
        return []

    async def plan_replacement(self, old: R, new: R, replacement: Replacement) -> bool:
        """Returns whether the old one must be deleted first. Raises if the new one cannot be created."""
        note_replacement(old, new)
        if replacement.unknown or not _cannot_coexist(old, new, replacement):
            return False
        await preflight.before_replacement(new, old, deletes_first=True)
        return True

    async def obstacle(self, wait: Wait, successor: R, predecessor: R | None) -> str | None:
        """Why `acquire` would fail for a replacement. `predecessor` is given if it is deleted first."""
        return None

    async def why_not_importable(self, wait: Wait, resource: R) -> str | None:
        """For the option `import_`. What has no `existing_id` is found by its arguments."""
        is_there = await leftovers.look(wait, resource) is not None
        return None if is_there else f"Azure does not have {resource.label}"

    async def left_by_create(self, wait: Wait, resource: R) -> Leftover:
        """What a create that was killed has left. It only reads."""
        return await leftovers.of_update(wait, None, resource)

    async def left_by_delete(self, wait: Wait, resource: R) -> list[str]:
        """A delete can take several writes: a named location loses its trust before it goes."""
        return await leftovers.removed(wait, resource) or await leftovers.differences_of(wait, resource)


async def settle(settling: Settling) -> Observation:
    """Settles a resource's values, and lets others see that it is at work: a schedule waits for its policy."""
    wait = settling.wait
    record, key = wait.resource.context.record, wait.resource.key
    wait.run.busy_until[key] = math.inf
    try:
        observed = await settling.run()
    finally:
        wait.run.busy_until[key] = monotonic()
    # Values that were already right may be the work of a run that was killed a moment ago.
    record.written = record.written or round(wait.resource.now, 1)
    return observed


def note_replacement(old: Resource, new: Resource) -> None:
    claims = new.context.run.claims
    claims.outgoing.update(keys_of(old))
    claims.predecessors[new.context.origin.urn] = old


def _cannot_coexist(old: Resource, new: Resource, replacement: Replacement) -> bool:
    has_same_parent = old.write_lock_key is not None and old.write_lock_key == new.write_lock_key
    if has_same_parent and old.context.record.unsure_values.keys() & set(new.Inputs.having(IN_KEY)):
        return True  # an unfinished update may have given the old federated credential the new one's subject
    successor = preflight.without_state(new)
    if role_inputs(new).isdisjoint(replacement.inputs):
        successor.memory.role = old.memory.role
    return bool(set(keys_of(old)) & set(keys_of(successor)))
