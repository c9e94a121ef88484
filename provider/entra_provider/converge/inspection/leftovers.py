"""What a killed run has left in the tenant. The engine's pending operations have the inputs, and nothing else."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from entra_provider.azure.deadline import Deadline
from entra_provider.azure.error_table import if_readable
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.inputs import links_of, resolve_role
from entra_provider.converge.resource import Observation, Resource
from entra_provider.values.compare import Difference, at, differences, leaves, satisfies, show
from entra_provider.values.model import SECRET

RUN_AGAIN = "Run `pulumi up` with this resource declared as it was then"


@dataclass(frozen=True)
class Leftover:
    found: list[str] = field(default_factory=list)
    """How the tenant differs from state. Empty if it does not."""
    to_keep: str = ""
    to_undo: str = ""

    def masked(self, mask: Callable[[str], str]) -> "Leftover":
        return Leftover([mask(text) for text in self.found], mask(self.to_keep), mask(self.to_undo))


async def left_by(operation: str, old: Resource | None, new: Resource, deadline: Deadline) -> Leftover:
    """`old` is the resource as state has it, if the operation was an update or a delete."""
    wait = Wait(new, deadline)
    if old is None:
        await wait.read(lambda: if_readable(resolve_role(new)))
        return await new.ownership.left_by_create(wait, new)
    if operation != "deleting":
        return await of_update(wait, old, new)
    return Leftover(
        await old.ownership.left_by_delete(wait, old) if old.has_id else [],
        "Run the same command again.",
        "Run `pulumi up --refresh` with this resource declared.",
    )


async def look(wait: Wait, resource: Resource) -> Observation | None:
    """One read that shows it is enough, since the run may have been killed a moment ago."""
    return await wait.first_found(resource.observe, wait.conclusive_reads)


async def differences_of(wait: Wait, resource: Resource) -> list[str]:
    observed = await look(wait, resource)
    return [*map(resource.describe, differences(resource.desired(), observed.values))] if observed else []


async def entity_with_links(wait: Wait, entity: Resource) -> list[str]:
    return [f"{entity.label} exists, as {entity.id}", *await _present(wait, links_of(entity).values())]


async def removed(wait: Wait, resource: Resource) -> list[str]:
    return await _absent(wait, [resource]) or await _absent(wait, links_of(resource).values())


async def of_update(wait: Wait, old: Resource | None, new: Resource) -> Leftover:
    """Without `old`, it was the create of something that existed, such as a policy or a takeover."""
    if not (observed := await look(wait, new)):
        return Leftover()
    stored, desired = links_of(old) if old else {}, links_of(new)
    found = [
        *_values_written(old, new, observed),
        *await _present(wait, (link for key, link in desired.items() if key not in stored)),
        *await _absent(wait, (link for key, link in stored.items() if key not in desired)),
    ]
    rest = "take the edit back, and run `pulumi up --refresh`" if old else "set the values back"
    return Leftover(
        found,
        f"{RUN_AGAIN}.",
        f"Revoke by hand what is in no state, unless it was there before. Then {rest}.",
    )


def _values_written(old: Resource | None, new: Resource, observed: Observation) -> Iterable[str]:
    before = old.desired() if old else {}
    hidden = (*new.Inputs.having(SECRET), *(() if old else new.write_only))
    doubt = "" if old else ", as declared. It may have been so before"
    for path, value in leaves(new.desired()):
        change = Difference(path, value, at(observed.values, path))
        is_flag = new.describe(change) != str(change)  # such as `still_attached`, which is no value in Azure
        if path[0] in hidden or is_flag or satisfies(value, at(before, path)):
            continue
        if not satisfies(at(before, path), change.observed) and (old or satisfies(value, change.observed)):
            yield f"{change.name} of {new.label} is {show(change.observed)}{doubt}"


async def _present(wait: Wait, links: Iterable[Resource]) -> list[str]:
    return [f"{link.label} exists, and is in no state" for link in links if await look(wait, link)]


async def _absent(wait: Wait, resources: Iterable[Resource]) -> list[str]:
    return [f"{each.label} is gone, and state lists it" for each in resources if not await look(wait, each)]
