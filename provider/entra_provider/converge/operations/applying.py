"""Create and update for one resource: its own values, and the links that it lists."""

import math
from typing import Any

from entra_provider.converge.consistency import subjects
from entra_provider.converge.consistency.settling import Settling, Vanished, owed_since
from entra_provider.converge.consistency.waiting import Deadline, Wait, monotonic, turn
from entra_provider.converge.operations.planning import claim, note_outputs
from entra_provider.converge.ownership import adopted as grants
from entra_provider.converge.ownership import invited as guests
from entra_provider.converge.ownership import links
from entra_provider.converge.ownership import owned as objects
from entra_provider.converge.resource import Grant, Guest, Marked, Object, Observation, Resource, Setting
from entra_provider.converge.state.record import MISSING
from entra_provider.values.compare import Difference, same
from entra_provider.values.model import AT_CREATE, FIXED, Values


async def create(resource: Resource[Any], deadline: Deadline) -> Values:
    await Wait(resource, deadline).resolve(resource.prepare)
    claim(resource, held=True)
    async with turn(resource, deadline) as wait:
        if isinstance(resource, Grant):
            observed = await grants.grant(wait, resource)
        elif isinstance(resource, Object):
            observed = await _acquire(wait, resource)
        else:
            observed = await _settle(Settling(wait))
        resource.context.ledger.has_settled = True
        if isinstance(resource, Grant) and (resource.is_role or resource.key in wait.run.found_gone):
            await subjects.warn_if_disabled(wait, resource.principal)
    claim(resource, held=True)
    note_outputs(resource, observed.outputs)
    await links.Changes(None, resource, deadline).finish()
    return observed.outputs


async def _acquire(wait: Wait, resource: Object[Any]) -> Observation:
    while True:
        try:
            if isinstance(resource, Marked):
                return await objects.acquire(wait, resource)
            assert isinstance(resource, Guest)
            return await guests.invite(wait, resource)
        except Vanished:
            if isinstance(resource, Marked) and resource.existing_id:
                raise
            resource.memory.clear()  # what we found was the replicas' memory of a deleted object


def needs_requests(old: Resource[Any], new: Resource[Any]) -> bool:
    record = new.context.record
    return bool(
        record.drift
        or record.unfinished
        or owed_since(old.desired(), new.desired(), ())
        or links.listed(old).keys() != links.listed(new).keys()
    )


def _owed(old: Resource[Any], new: Resource[Any]) -> list[Difference]:
    """What is written whatever a read says. An output shows what Azure held of an input that was not declared."""
    record, fixed = new.context.record, new.Inputs.having(FIXED)
    before = {
        name: value for name, value in new.context.outputs.items() if name in record.filled
    } | old.desired()
    owed = owed_since(before, new.desired(), [*record.drift, *record.unsure_values])
    return [change for change in owed if change.path[0] not in fixed]


def note_what_comes_too_late(old: Resource[Any], new: Resource[Any]) -> None:
    before, desired = old.inputs.declared(), new.inputs.declared()
    late = [name for name in new.Inputs.having(AT_CREATE) if not same(before.get(name), desired.get(name))]
    if late:
        new.context.report.notice(
            f"Azure takes {' and '.join(late)} only at creation, so nothing was sent for it."
        )


async def update(old: Resource[Any], new: Resource[Any], deadline: Deadline) -> Values:
    await links.hand_over(old, new, deadline)
    changes = links.Changes(old, new, deadline)
    await changes.remove_first()
    async with turn(new, deadline) as wait:
        if isinstance(new, Marked) and new.marked_name != getattr(old, "marked_name", ""):
            await objects.refuse_duplicate_name(wait, new)
        observed = await _update_values(wait, old, new)
        new.context.ledger.has_settled = True
        if isinstance(new, Guest):
            guests.note_owner(new, new.as_holder(observed.raw))
        if (
            isinstance(new, Grant)
            and wait.has_written
            and (new.is_role or MISSING in new.context.record.drift)
        ):
            await subjects.warn_if_disabled(wait, new.principal)
    await changes.finish()
    return observed.outputs


async def _update_values(wait: Wait, old: Resource[Any], new: Resource[Any]) -> Observation:
    record = new.context.record
    if isinstance(new, Setting) and new.read_only:
        return await _settle(Settling(wait))
    if isinstance(new, Grant) and record.is_unsure(new.key):
        return await grants.grant(wait, new, owed=_owed(old, new))
    # After a create that did not finish, state says what was asked for and not what Azure held.
    before = None if record.unfinished == "create" else old.desired()
    return await _settle(Settling(wait, before=before, owed=_owed(old, new)))


async def _settle(settling: Settling) -> Observation:
    wait = settling.wait
    record, key = wait.resource.context.record, wait.resource.key
    wait.run.busy_until[key] = math.inf
    try:
        observed = await settling.run()
    finally:
        wait.run.busy_until[key] = monotonic()
    # What we found may be the work of a run that was killed a moment ago.
    record.written = record.written or round(wait.resource.now, 1)
    return observed
