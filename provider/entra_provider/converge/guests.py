"""Who owns a guest: one who is already in the tenant is reused, without another mail, and never deleted."""

from typing import Any

from entra_provider.azure.errors import Refusal
from entra_provider.converge.objects import hold, is_live
from entra_provider.converge.part import Guest, Holder, Seen
from entra_provider.converge.settle import Settling, note_write
from entra_provider.converge.verdicts import Verdict, judge
from entra_provider.converge.waiting import Wait

_INVITED_AT = "invited_at"
"""In memory, from the first invitation until a read has shown whether that made the guest."""


async def invite(wait: Wait, part: Guest[Any]) -> Seen:
    holder = await _find_live(wait, part) or await _await_earlier_invitation(wait, part)
    invited = None
    while not (holder or invited):
        part.memory.setdefault(_INVITED_AT, int(part.now))
        try:
            invited = await wait.send(part.create, f"invited {part.label}")
        except Refusal as refusal:
            await wait.bear(refusal)
            if judge(refusal).verdict is not Verdict.THROTTLED:
                # A second invitation is a second mail.
                holder = await _find(wait, part, 2 * wait.beyond_doubt)
    if not (invited or wait.may_have_landed):
        part.memory.pop(_INVITED_AT, None)
    hold(part, holder.id if holder else str(invited), owned=False)
    note_write(wait)
    wait.note_progress()
    seen = await Settling(wait, just_made=holder is None).run()
    note_owner(part, part.as_holder(seen.raw))
    if part.context.record.owned:
        wait.run.made.add(part.id)
    elif part.context.origin.urn not in wait.run.claims.predecessors:
        part.context.report.notice(f"Reused {part.label}, who was already in the tenant.")
    return seen


def is_owner_unknown(part: Guest[Any]) -> bool:
    return _INVITED_AT in part.memory


def note_owner(part: Guest[Any], holder: Holder) -> None:
    """Inviting somebody who is already a guest succeeds too, so only the guest's age tells."""
    if is_owner_unknown(part):
        part.context.record.owned = holder.created >= part.memory.pop(_INVITED_AT)


async def _await_earlier_invitation(wait: Wait, part: Guest[Any]) -> Holder | None:
    """The last run may have ended before the reply to its invitation."""
    earlier = wait.run.claims.predecessors.get(part.context.origin.urn)
    if not (earlier and earlier.context.record.has_placeholder_id and earlier.key == part.key):
        return None
    while (holder := await _find(wait, part, wait.enough)) is None:
        if (left := earlier.context.record.written + wait.window - part.now) <= 0:
            break
        await wait.pause(f"an earlier invitation was never answered, and may take {left:.0f} s more to show")
    return holder


async def _find_live(wait: Wait, part: Guest[Any]) -> Holder | None:
    reads = wait.enough
    while (holder := await _find(wait, part, reads)) and not await is_live(wait, part, holder):
        reads = 2 * wait.beyond_doubt  # the guest may also be new, and a second invitation is a second mail
    return holder


async def _find(wait: Wait, part: Guest[Any], reads: int) -> Holder | None:
    for _ in range(reads):
        if await wait.read(part.holder):
            # It may be a replica's memory of a guest who was just deleted.
            return await wait.agree(part.holder, wait.beyond_doubt)
    return None


async def is_ours(wait: Wait, part: Guest[Any]) -> bool:
    if part.context.record.owned:
        return True
    for _ in range(wait.beyond_doubt):
        seen = await wait.read(part.observe)
        if seen and part.as_holder(seen.raw).marker == part.context.origin.stack_mark:
            return True
    return False


async def hand_over(wait: Wait, part: Guest[Any]) -> None:
    """The resource that now declares our guest saw a stranger, and its state is already written.

    So the guest is marked in the tenant, where that resource's delete will look.
    """
    seen = await wait.agree(part.observe, 1)
    if seen and part.as_holder(seen.raw).marker:
        return  # handed over before, or the attribute is in use
    await Settling(Wait(part.mark(), wait.deadline)).run()
