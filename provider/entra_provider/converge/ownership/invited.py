"""Who owns a guest: one who is already in the tenant is reused, without another mail, and never deleted."""

from typing import Any

from entra_provider.azure.error_table import ErrorClass, classify
from entra_provider.azure.errors import ApiError
from entra_provider.converge.consistency.settling import Settling, note_write
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.ownership.owned import hold, is_live
from entra_provider.converge.resource import Guest, Match, Observation

_INVITED_AT = "invited_at"
"""In memory, from the first invitation until a read has shown whether that made the guest."""


async def invite(wait: Wait, resource: Guest[Any]) -> Observation:
    holder = await _find_live(wait, resource) or await _await_earlier_invitation(wait, resource)
    invited = None
    while not (holder or invited):
        resource.memory.setdefault(_INVITED_AT, int(resource.now))
        try:
            invited = await wait.send(resource.create, f"invited {resource.label}")
        except ApiError as error:
            await wait.back_off_or_raise(error)
            if classify(error).error_class is not ErrorClass.THROTTLED:
                # A second invitation is a second mail.
                holder = await _find(wait, resource, 2 * wait.conclusive_reads)
    if not (invited or wait.may_have_landed):
        resource.memory.pop(_INVITED_AT, None)
    hold(resource, holder.id if holder else str(invited), owned=False)
    note_write(wait)
    wait.note_progress()
    observed = await Settling(wait, just_made=holder is None).run()
    note_owner(resource, resource.as_holder(observed.raw))
    if resource.context.record.owned:
        wait.run.made.add(resource.id)
    elif resource.context.origin.urn not in wait.run.claims.predecessors:
        resource.context.report.notice(f"Reused {resource.label}, who was already in the tenant.")
    return observed


def is_owner_unknown(resource: Guest[Any]) -> bool:
    return _INVITED_AT in resource.memory


def note_owner(resource: Guest[Any], holder: Match) -> None:
    """Inviting somebody who is already a guest succeeds too, so only the guest's age tells."""
    if is_owner_unknown(resource):
        resource.context.record.owned = holder.created >= resource.memory.pop(_INVITED_AT)


async def _await_earlier_invitation(wait: Wait, resource: Guest[Any]) -> Match | None:
    """The last run may have ended before the reply to its invitation."""
    earlier = wait.run.claims.predecessors.get(resource.context.origin.urn)
    if not (earlier and earlier.context.record.has_placeholder_id and earlier.key == resource.key):
        return None
    while (holder := await _find(wait, resource, wait.confirming_reads)) is None:
        if (left := earlier.context.record.written + wait.window - resource.now) <= 0:
            break
        await wait.pause(f"an earlier invitation was never answered, and may take {left:.0f} s more to show")
    return holder


async def _find_live(wait: Wait, resource: Guest[Any]) -> Match | None:
    reads = wait.confirming_reads
    while (holder := await _find(wait, resource, reads)) and not await is_live(wait, resource, holder):
        reads = (
            2 * wait.conclusive_reads
        )  # the guest may also be new, and a second invitation is a second mail
    return holder


async def _find(wait: Wait, resource: Guest[Any], reads: int) -> Match | None:
    for _ in range(reads):
        if await wait.read(resource.holder):
            # It may be a replica's memory of a guest who was just deleted.
            return await wait.agree(resource.holder, wait.conclusive_reads)
    return None


async def is_ours(wait: Wait, resource: Guest[Any]) -> bool:
    if resource.context.record.owned:
        return True
    for _ in range(wait.conclusive_reads):
        observed = await wait.read(resource.observe)
        if observed and resource.as_holder(observed.raw).marker == resource.context.origin.stack_mark:
            return True
    return False


async def hand_over(wait: Wait, resource: Guest[Any]) -> None:
    """The resource that now declares our guest saw a stranger, and its state is already written.

    So the guest is marked in the tenant, where that resource's delete will look.
    """
    observed = await wait.agree(resource.observe, 1)
    if observed and resource.as_holder(observed.raw).marker:
        return  # handed over before, or the attribute is in use
    await Settling(Wait(resource.mark(), wait.deadline)).run()
