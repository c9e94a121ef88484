"""Delete for one resource: what it made is removed, unless the program still declares it."""

from typing import Any

from entra_provider.azure.error_table import if_readable
from entra_provider.azure.errors import ApiError, Problem
from entra_provider.converge.consistency import subjects
from entra_provider.converge.consistency.removal import remove
from entra_provider.converge.consistency.settling import Settling
from entra_provider.converge.consistency.waiting import Deadline, Wait, turn
from entra_provider.converge.inspection import preflight
from entra_provider.converge.ownership import adopted as grants
from entra_provider.converge.ownership import invited as guests
from entra_provider.converge.ownership import links
from entra_provider.converge.program.claims import object_key
from entra_provider.converge.program.declared import Strength, claimants_of
from entra_provider.converge.program.handing_back import hand_back
from entra_provider.converge.program.keeping import kept_by_delete, successors_waiting
from entra_provider.converge.resource import Grant, Guest, Marked, Match, Object, Resource, Setting
from entra_provider.values.compare import first_few


async def delete(resource: Resource[Any], deadline: Deadline) -> None:
    for successor in successors_waiting(resource.context):
        await preflight.before_forced_replacement(successor)
    if isinstance(resource, Grant):
        await _delete_grant(resource, deadline)
    elif isinstance(resource, Setting):
        await _unset(resource, deadline)
    elif isinstance(resource, Object) and await _delete_object(resource, deadline):
        await links.release(resource, deadline)


async def _delete_grant(resource: Grant[Any], deadline: Deadline) -> None:
    async with turn(resource, deadline, f"{resource.label} removed") as wait:
        # Each create of a client secret makes another, so no other resource can declare this one.
        if resource.repeatable and await _is_kept(wait, resource.key):
            return
        try:
            await grants.revoke(wait, resource)
        except Problem as problem:
            needed_by = isinstance(problem.__cause__, ApiError) and resource.is_kept_by(problem.__cause__)
            if not (needed_by and await _may_be_left(wait, needed_by)):
                raise
            resource.context.report.warning(
                f"Left {resource.label}: Azure does not remove a group's last owner. It ends when the group is deleted."
            )


async def _is_kept(wait: Wait, key: str) -> bool:
    kept = await kept_by_delete(wait, {key: wait.resource.label})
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
    snapshot = await stack.snapshot(wait.resource.context.origin.urn)
    return snapshot is None or snapshot.with_id(group_id) is not None


async def _unset(resource: Setting[Any], deadline: Deadline) -> None:
    context = resource.context
    if resource.undoing() is None:
        if not resource.why_left:
            return
        if claimant := (await claimants_of(Wait(resource, deadline), [resource.key])).get(resource.key):
            async with turn(resource, deadline) as wait:
                await hand_back(wait, claimant)
        else:
            await _leave(resource, deadline)
        return
    listed = {key: item for key, (_, item) in links.listed(resource).items()}
    labels = dict.fromkeys(resource.claims(), resource.label) | listed
    kept = await kept_by_delete(Wait(resource, deadline), labels)
    context.kept |= kept.keys()
    for claimant in dict.fromkeys(kept.values()):
        async with turn(resource, deadline) as wait:
            await hand_back(wait, claimant)
    if undoing := resource.undoing():
        async with turn(undoing, deadline) as wait:
            if await wait.read(undoing.observe):
                await Settling(wait).run()


async def _leave(resource: Setting[Any], deadline: Deadline) -> None:
    report = resource.context.report
    if not resource.context.record.unfinished:
        report.notice(f"Left {resource.label} as it is: {resource.why_left}.")
        return
    report.warning(
        f"An unfinished run wrote to {resource.label}, and that is not undone: {resource.why_left}."
    )
    # Ctrl-C does not stop a gateway's move, which would otherwise take effect long after this run was green.
    async with turn(resource, deadline, f"the end of the change to {resource.label}") as wait:
        while (observed := await wait.read(lambda: if_readable(resource.observe()))) and observed.busy:
            await wait.pause(observed.busy)


async def _delete_object(resource: Object[Any], deadline: Deadline) -> bool:
    """Returns whether the object stays."""
    async with turn(resource, deadline, f"{resource.label} deleted") as wait:
        if not await _identify(wait, resource):
            return False
        if await _is_still_declared(wait, resource):
            if isinstance(resource, Guest) and resource.context.record.owned:
                await guests.hand_over(wait, resource)
            return True
        is_ours = (
            await guests.is_ours(wait, resource)
            if isinstance(resource, Guest)
            else resource.context.record.owned
        )
        if not is_ours:
            resource.context.report.notice(
                f"Left {resource.label} in the tenant, because the stack did not create it."
            )
            return True
        collateral = await subjects.aside(wait, resource.collateral)
        if await remove(wait, resource) and collateral:
            resource.context.report.warning(
                f"Deleted {resource.label}, who thereby also lost access that others gave: {first_few(collateral)}. "
                "To undo that, restore the user from the recycle bin within 30 days."
            )
        return False


async def _is_still_declared(wait: Wait, resource: Object[Any]) -> bool:
    key = object_key(resource.id)
    claimants = await claimants_of(wait, [key, resource.key])
    if key in claimants:
        return await _is_kept(wait, key)
    # A user who is renamed without an alias is claimed only by sign-in name, until the new resource has them.
    by_name = claimants.get(resource.key)
    if by_name and by_name.urn != resource.context.origin.urn and by_name.strength is Strength.DECLARED:
        return await _is_kept(wait, resource.key)
    return False


async def _identify(wait: Wait, resource: Object[Any]) -> bool:
    """Finds out what an unfinished create made. Returns whether there is anything."""
    if resource.has_id and not (isinstance(resource, Guest) and guests.is_owner_unknown(resource)):
        return True
    holder = await _holder_once_settled(wait, resource)
    if holder is None or (isinstance(resource, Marked) and holder.marker != resource.marker):
        return False
    resource.memory["id"] = holder.id
    if isinstance(resource, Guest):
        guests.note_owner(resource, holder)
    else:
        resource.context.record.owned = True
    return True


async def _holder_once_settled(wait: Wait, resource: Object[Any]) -> Match | None:
    while (holder := await wait.agree(resource.holder, wait.confirming_reads)) is None:
        if (left := resource.context.record.written + wait.window - resource.now) <= 0:
            break
        await wait.pause(f"its create was never answered, and may take {left:.0f} s more to show")
    return holder
