"""What a killed run has left in the tenant. The engine's pending operations hold the inputs, and nothing else."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from entra_provider.azure.error_table import if_readable
from entra_provider.converge.consistency.waiting import Deadline, Wait
from entra_provider.converge.resource import Grant, Guest, Marked, Object, Observation, Resource
from entra_provider.values.compare import at, differences, leaves, satisfies, show
from entra_provider.values.model import SECRET

MOST_GENERATIONS = 100


@dataclass(frozen=True)
class Leftover:
    found: list[str] = field(default_factory=list)
    """How the tenant differs from state. Empty if it does not."""
    to_keep: str = ""
    to_undo: str = ""

    def masked(self, mask: Callable[[str], str]) -> "Leftover":
        return Leftover([mask(text) for text in self.found], mask(self.to_keep), mask(self.to_undo))


async def left_by(
    operation: str, old: Resource[Any] | None, new: Resource[Any], deadline: Deadline
) -> Leftover:
    """`old` is the resource as state has it, if the operation was an update or a delete."""
    wait = Wait(new, deadline)
    if old is None:
        await wait.read(lambda: if_readable(new.prepare()))
        return await (_object_made(wait, new) if isinstance(new, Object) else _other_made(wait, new))
    return await (_deleted(wait, old) if operation == "deleting" else _updated(wait, old, new))


async def _look(wait: Wait, resource: Resource[Any]) -> Observation | None:
    """One read that shows it is enough, since the run may have been killed a moment ago."""
    for _ in range(wait.conclusive_reads):
        if observed := await wait.read(resource.observe):
            return observed
    return None


async def _present(wait: Wait, links: list[Grant[Any]]) -> list[Grant[Any]]:
    return [link for link in links if await _look(wait, link)]


_RUN_AGAIN = "Run `pulumi up` with this resource declared as it was then"


async def _object_made(wait: Wait, resource: Object[Any]) -> Leftover:
    if isinstance(resource, Marked) and resource.existing_id:
        resource.memory["id"] = resource.existing_id
        return await _updated(wait, None, resource)
    if not await _find(wait, resource):
        return Leftover()
    found = [
        f"{resource.label} exists, as {resource.id}",
        *_there(await _present(wait, list(resource.links().values()))),
    ]
    if isinstance(resource, Guest):
        return Leftover(
            found,
            f"{_RUN_AGAIN}. The guest then counts as reused, and destroy leaves them.",
            f"If they were not in the tenant before, delete the user {resource.id} by hand.",
        )
    return Leftover(found, f"{_RUN_AGAIN}. It is resumed.", f"Delete {resource.id} by hand.")


async def _find(wait: Wait, resource: Object[Any]) -> bool:
    """Follows the marker's generations as a create does."""
    origin = resource.context.origin
    snapshot = await wait.run.stack.snapshot(origin.urn)
    for generation in range(MOST_GENERATIONS):
        if isinstance(resource, Marked):
            resource.memory["marker"] = origin.marker(resource.marked_name, generation)
        holder = await wait.agree(resource.holder, wait.confirming_reads)
        is_stored = bool(holder and snapshot and snapshot.with_id(holder.id, origin.kind))
        is_marked = holder and (
            isinstance(resource, Guest) or (holder.marker or "").startswith(origin.stack_mark)
        )
        if holder and is_marked and not is_stored:
            resource.memory["id"] = holder.id
            return True
        if not (isinstance(resource, Marked) and resource.keyed_by_marker):
            return False
        if not (holder or await _is_in_the_bin(wait, resource)):
            return False
    return False


async def _is_in_the_bin(wait: Wait, resource: Marked[Any]) -> bool:
    retired = await wait.read(lambda: if_readable(resource.retired_markers()))
    return retired is not None and resource.marker in retired.values()


async def _other_made(wait: Wait, resource: Resource[Any]) -> Leftover:
    if not isinstance(resource, Grant):
        return await _updated(wait, None, resource)
    if not resource.repeatable:
        resource.memory["unanswered_at"] = 0
    if not (observed := await _look(wait, resource)):
        return Leftover()
    if not resource.repeatable:
        found = [resource.describe(change) for change in differences(resource.desired(), observed.values)]
        return Leftover(found, "It cannot be kept.", f"{_RUN_AGAIN}, which removes it. Or remove it by hand.")
    snapshot = await wait.run.stack.snapshot(resource.context.origin.urn)
    resource.remember(observed)
    if snapshot and snapshot.with_id(resource.id, resource.context.origin.kind):
        return Leftover()
    return Leftover(
        [f"{resource.label} exists, and is in no state"],
        f"{_RUN_AGAIN}. It is adopted.",
        "Unless it was there before, revoke it by hand. Or keep it as above, and then take it out of the program.",
    )


async def _updated(wait: Wait, old: Resource[Any] | None, new: Resource[Any]) -> Leftover:
    if not (observed := await _look(wait, new)):
        return Leftover()
    before = old.desired() if old else {}
    hidden = (*new.Inputs.having(SECRET), *([] if old else ["request"]))
    doubt = "" if old else ", as declared. It may have been so before"
    found = [
        f"{'.'.join(path)} of {new.label} is {show(at(observed.values, path))}{doubt}"
        for path, value in leaves(new.desired())
        if path[0] not in hidden and not satisfies(value, at(before, path))
        if not satisfies(at(before, path), at(observed.values, path))
        and (old or satisfies(value, at(observed.values, path)))
    ]
    stored, desired = old.links() if old else {}, new.links()
    found += _there(await _present(wait, [link for key, link in desired.items() if key not in stored]))
    found += await _removed(wait, [link for key, link in stored.items() if key not in desired])
    rest = "take the edit back, and run `pulumi up --refresh`" if old else "set the values back"
    return Leftover(
        found,
        f"{_RUN_AGAIN}.",
        f"Revoke by hand what is in no state, unless it was there before. Then {rest}.",
    )


def _there(links: list[Grant[Any]]) -> list[str]:
    return [f"{link.label} exists, and is in no state" for link in links]


async def _removed(wait: Wait, resources: list[Any]) -> list[str]:
    present = await _present(wait, resources)
    return [
        f"{resource.label} is gone, and state lists it" for resource in resources if resource not in present
    ]


async def _deleted(wait: Wait, resource: Resource[Any]) -> Leftover:
    if not resource.has_id:
        return Leftover()
    found = await _removed(wait, [resource]) or await _removed(wait, list(resource.links().values()))
    if not found and not isinstance(resource, Grant | Object) and (observed := await _look(wait, resource)):
        found = [resource.describe(change) for change in differences(resource.desired(), observed.values)]
    return Leftover(
        found, "Run the same command again.", "Run `pulumi up --refresh` with this resource declared."
    )
