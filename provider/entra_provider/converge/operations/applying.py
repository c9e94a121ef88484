"""Create, update and delete for one resource. Its ownership strategy does the resource's own part."""

import contextlib

from entra_provider.azure.deadline import Deadline
from entra_provider.converge.consistency.owed import owed_since
from entra_provider.converge.consistency.waiting import Wait, locked
from entra_provider.converge.inputs import listed_by, resolve_role
from entra_provider.converge.inspection import preflight
from entra_provider.converge.interfaces import Undermined
from entra_provider.converge.ownership import exclusive, links
from entra_provider.converge.program.claims import claim_all, note_stable_outputs
from entra_provider.converge.program.keeping import successors_waiting
from entra_provider.converge.resource import Resource
from entra_provider.values.compare import same
from entra_provider.values.model import AT_CREATE, NotKnownYet, Values


async def create(resource: Resource, deadline: Deadline) -> Values:
    await Wait(resource, deadline).require(lambda: resolve_role(resource))
    claim_all(resource, acquired=True)
    async with locked(resource, deadline) as wait:
        observed = await resource.ownership.acquire(wait, resource)
        resource.context.ledger.has_settled = True
    claim_all(resource, acquired=True)  # again, now that its id and the keys of its links are known
    note_stable_outputs(resource, observed.outputs)
    await links.Changes(None, resource, deadline).finish()
    await exclusive.remove_surplus(resource, deadline)
    return observed.outputs


async def update(old: Resource, new: Resource, deadline: Deadline) -> Values:
    await links.hand_over(old, new, deadline)
    changes = links.Changes(old, new, deadline)
    await changes.remove_first()
    async with locked(new, deadline) as wait:
        observed = await new.ownership.update(wait, old, new)
        new.context.ledger.has_settled = True
    await changes.finish()
    await exclusive.remove_surplus(new, deadline)
    return observed.outputs


async def delete(resource: Resource, deadline: Deadline) -> None:
    for successor in successors_waiting(resource.context):
        await preflight.before_forced_replacement(successor)
    await resource.ownership.release(resource, deadline)


def note_undermined(resource: Resource) -> None:
    if isinstance(resource, Undermined):
        with contextlib.suppress(NotKnownYet):
            resource.context.record.drift += resource.undermined()


def needs_requests(old: Resource, new: Resource) -> bool:
    """False for an update that changes only state, such as a new timeout."""
    record = new.context.record
    return bool(
        record.drift
        or record.unfinished
        or record.spared
        or exclusive.is_exclusive(new)
        or owed_since(old.desired(), new.desired(), ())
        or listed_by(old).keys() != listed_by(new).keys()
    )


def note_create_only_changes(old: Resource, new: Resource) -> None:
    before, desired = old.inputs.declared(), new.inputs.declared()
    late = [name for name in new.Inputs.having(AT_CREATE) if not same(before.get(name), desired.get(name))]
    if late:
        new.context.report.notice(
            f"Azure takes {' and '.join(late)} only at creation, so nothing was sent for it."
        )
