"""Delete for one resource: what it made is removed, unless the program still declares it."""

from typing import Any

from entra_provider.azure.errors import Problem, Refusal
from entra_provider.converge import grants, guests, links, preflight, subjects
from entra_provider.converge.claims import object_key
from entra_provider.converge.compare import first_few
from entra_provider.converge.declared import Strength, claimants_of
from entra_provider.converge.handing_back import hand_back
from entra_provider.converge.keeping import kept_by_delete, successors_waiting
from entra_provider.converge.part import Grant, Guest, Holder, Marked, Object, Part, Setting
from entra_provider.converge.removal import remove
from entra_provider.converge.settle import Settling
from entra_provider.converge.verdicts import if_readable
from entra_provider.converge.waiting import Deadline, Wait, turn


async def delete(part: Part[Any], deadline: Deadline) -> None:
    for successor in successors_waiting(part.context):
        await preflight.before_forced_replacement(successor)
    if isinstance(part, Grant):
        await _delete_grant(part, deadline)
    elif isinstance(part, Setting):
        await _unset(part, deadline)
    elif isinstance(part, Object) and await _delete_object(part, deadline):
        await links.release(part, deadline)


async def _delete_grant(part: Grant[Any], deadline: Deadline) -> None:
    async with turn(part, deadline, f"{part.label} removed") as wait:
        # Each create of a client secret makes another, so no other resource can declare this one.
        if part.repeatable and await _is_kept(wait, part.key):
            return
        try:
            await grants.revoke(wait, part)
        except Problem as problem:
            needed_by = isinstance(problem.__cause__, Refusal) and part.is_kept_by(problem.__cause__)
            if not (needed_by and await _may_be_left(wait, needed_by)):
                raise
            part.context.report.warning(
                f"Left {part.label}: Azure does not remove a group's last owner. It ends when the group is deleted."
            )


async def _is_kept(wait: Wait, key: str) -> bool:
    kept = await kept_by_delete(wait, {key: wait.part.label})
    if kept:
        await hand_back(wait, kept[key])
    return bool(kept)


async def _may_be_left(wait: Wait, group_id: str) -> bool:
    """The engine deletes a group after its owner, so to fail here would keep the group for ever."""
    stack, key = wait.run.stack, object_key(group_id)
    if not stack.manifest().is_present or key in wait.run.claims.outgoing:
        return True
    if key in await claimants_of(wait, [key]):
        return False
    snapshot = await stack.snapshot(wait.part.context.origin.urn)
    return snapshot is None or snapshot.with_id(group_id) is not None


async def _unset(part: Setting[Any], deadline: Deadline) -> None:
    context = part.context
    if part.undoing() is None:
        if not part.why_left:
            return
        if claimant := (await claimants_of(Wait(part, deadline), [part.key])).get(part.key):
            async with turn(part, deadline) as wait:
                await hand_back(wait, claimant)
        else:
            await _leave(part, deadline)
        return
    listed = {key: item for key, (_, item) in links.listed(part).items()}
    labels = dict.fromkeys(part.claims(), part.label) | listed
    kept = await kept_by_delete(Wait(part, deadline), labels)
    context.kept |= kept.keys()
    for claimant in dict.fromkeys(kept.values()):
        async with turn(part, deadline) as wait:
            await hand_back(wait, claimant)
    if undoing := part.undoing():
        async with turn(undoing, deadline) as wait:
            if await wait.read(undoing.observe):
                await Settling(wait).run()


async def _leave(part: Setting[Any], deadline: Deadline) -> None:
    report = part.context.report
    if not part.context.record.unfinished:
        report.notice(f"Left {part.label} as it is: {part.why_left}.")
        return
    report.warning(f"An unfinished run wrote to {part.label}, and that is not undone: {part.why_left}.")
    # Ctrl-C does not stop a gateway's move, which would otherwise take effect long after this run was green.
    async with turn(part, deadline, f"the end of the change to {part.label}") as wait:
        while (seen := await wait.read(lambda: if_readable(part.observe()))) and seen.busy:
            await wait.pause(seen.busy)


async def _delete_object(part: Object[Any], deadline: Deadline) -> bool:
    """Returns whether the object stays."""
    async with turn(part, deadline, f"{part.label} deleted") as wait:
        if not await _identify(wait, part):
            return False
        if await _is_still_declared(wait, part):
            if isinstance(part, Guest) and part.context.record.owned:
                await guests.hand_over(wait, part)
            return True
        is_ours = await guests.is_ours(wait, part) if isinstance(part, Guest) else part.context.record.owned
        if not is_ours:
            part.context.report.notice(
                f"Left {part.label} in the tenant, because the stack did not create it."
            )
            return True
        collateral = await subjects.aside(wait, part.collateral)
        if await remove(wait, part) and collateral:
            part.context.report.warning(
                f"Deleted {part.label}, who thereby also lost access that others gave: {first_few(collateral)}. "
                "To undo that, restore the user from the recycle bin within 30 days."
            )
        return False


async def _is_still_declared(wait: Wait, part: Object[Any]) -> bool:
    key = object_key(part.id)
    claimants = await claimants_of(wait, [key, part.key])
    if key in claimants:
        return await _is_kept(wait, key)
    # A user who is renamed without an alias is claimed only by sign-in name, until the new resource has them.
    by_name = claimants.get(part.key)
    if by_name and by_name.urn != part.context.origin.urn and by_name.strength is Strength.DECLARED:
        return await _is_kept(wait, part.key)
    return False


async def _identify(wait: Wait, part: Object[Any]) -> bool:
    """Finds out what an unfinished create made. Returns whether there is anything."""
    if part.knows_its_id and not (isinstance(part, Guest) and guests.is_owner_unknown(part)):
        return True
    holder = await _holder_once_settled(wait, part)
    if holder is None or (isinstance(part, Marked) and holder.marker != part.marker):
        return False
    part.memory["id"] = holder.id
    if isinstance(part, Guest):
        guests.note_owner(part, holder)
    else:
        part.context.record.owned = True
    return True


async def _holder_once_settled(wait: Wait, part: Object[Any]) -> Holder | None:
    while (holder := await wait.agree(part.holder, wait.enough)) is None:
        if (left := part.context.record.written + wait.window - part.now) <= 0:
            break
        await wait.pause(f"its create was never answered, and may take {left:.0f} s more to show")
    return holder
