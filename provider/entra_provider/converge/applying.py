"""Create and update for one resource: its own values, and the links that it lists."""

import math
from typing import Any

from entra_provider.converge import grants, guests, links, objects, subjects
from entra_provider.converge.compare import Difference, same
from entra_provider.converge.model import AT_CREATE, FIXED, Values
from entra_provider.converge.part import Grant, Guest, Marked, Object, Part, Seen, Setting
from entra_provider.converge.planning import note_outputs, stake
from entra_provider.converge.record import MISSING
from entra_provider.converge.settle import Settling, Vanished, owed_since
from entra_provider.converge.waiting import Deadline, Wait, monotonic, turn


async def create(part: Part[Any], deadline: Deadline) -> Values:
    await Wait(part, deadline).resolve(part.prepare)
    stake(part, held=True)
    async with turn(part, deadline) as wait:
        if isinstance(part, Grant):
            seen = await grants.grant(wait, part)
        elif isinstance(part, Object):
            seen = await _acquire(wait, part)
        else:
            seen = await _settle(Settling(wait))
        part.context.ledger.has_settled = True
        if isinstance(part, Grant) and (part.is_role or part.key in wait.run.found_gone):
            await subjects.warn_if_disabled(wait, part.principal)
    stake(part, held=True)
    note_outputs(part, seen.outputs)
    await links.Changes(None, part, deadline).finish()
    return seen.outputs


async def _acquire(wait: Wait, part: Object[Any]) -> Seen:
    while True:
        try:
            if isinstance(part, Marked):
                return await objects.acquire(wait, part)
            assert isinstance(part, Guest)
            return await guests.invite(wait, part)
        except Vanished:
            if isinstance(part, Marked) and part.existing_id:
                raise
            part.memory.clear()  # what we found was the replicas' memory of a deleted object


def needs_requests(old: Part[Any], new: Part[Any]) -> bool:
    record = new.context.record
    return bool(
        record.drift
        or record.unfinished
        or owed_since(old.wanted(), new.wanted(), ())
        or links.listed(old).keys() != links.listed(new).keys()
    )


def _owed(old: Part[Any], new: Part[Any]) -> list[Difference]:
    """What is written whatever a read says. An output shows what Azure held of an input that was not declared."""
    record, fixed = new.context.record, new.Inputs.having(FIXED)
    before = {
        name: value for name, value in new.context.outputs.items() if name in record.filled
    } | old.wanted()
    owed = owed_since(before, new.wanted(), [*record.drift, *record.unsure_values])
    return [change for change in owed if change.path[0] not in fixed]


def note_what_comes_too_late(old: Part[Any], new: Part[Any]) -> None:
    before, wanted = old.want.declared(), new.want.declared()
    late = [name for name in new.Inputs.having(AT_CREATE) if not same(before.get(name), wanted.get(name))]
    if late:
        new.context.report.notice(
            f"Azure takes {' and '.join(late)} only at creation, so nothing was sent for it."
        )


async def update(old: Part[Any], new: Part[Any], deadline: Deadline) -> Values:
    await links.hand_over(old, new, deadline)
    changes = links.Changes(old, new, deadline)
    await changes.remove_first()
    async with turn(new, deadline) as wait:
        if isinstance(new, Marked) and new.marked_name != getattr(old, "marked_name", ""):
            await objects.refuse_namesake(wait, new)
        seen = await _update_values(wait, old, new)
        new.context.ledger.has_settled = True
        if isinstance(new, Guest):
            guests.note_owner(new, new.as_holder(seen.raw))
        if (
            isinstance(new, Grant)
            and wait.has_written
            and (new.is_role or MISSING in new.context.record.drift)
        ):
            await subjects.warn_if_disabled(wait, new.principal)
    await changes.finish()
    return seen.outputs


async def _update_values(wait: Wait, old: Part[Any], new: Part[Any]) -> Seen:
    record = new.context.record
    if isinstance(new, Setting) and new.read_only:
        return await _settle(Settling(wait))
    if isinstance(new, Grant) and record.is_unsure(new.key):
        return await grants.grant(wait, new, owed=_owed(old, new))
    # After a create that did not finish, state says what was asked for and not what Azure held.
    before = None if record.unfinished == "create" else old.wanted()
    return await _settle(Settling(wait, before=before, owed=_owed(old, new)))


async def _settle(settling: Settling) -> Seen:
    wait = settling.wait
    record, key = wait.part.context.record, wait.part.key
    wait.run.busy_until[key] = math.inf
    try:
        seen = await settling.run()
    finally:
        wait.run.busy_until[key] = monotonic()
    # What we found may be the work of a run that was killed a moment ago.
    record.written = record.written or round(wait.part.now, 1)
    return seen
