"""Who owns a guest: one who is already in the tenant is reused, without another mail, and never deleted."""

from typing import Any

from entra_provider.azure.errors import Refusal
from entra_provider.converge.objects import hold
from entra_provider.converge.part import Guest, Holder, Seen
from entra_provider.converge.settle import Settling, note_write
from entra_provider.converge.verdicts import Verdict, judge
from entra_provider.converge.waiting import Wait


async def invite(wait: Wait, part: Guest[Any]) -> Seen:
    holder = await _find(wait, part, wait.enough)
    first_attempt = int(part.now)
    invited = None
    while not (holder or invited):
        try:
            invited = await wait.send(part.create)
        except Refusal as refusal:
            await wait.bear(refusal)
            if judge(refusal).verdict is not Verdict.THROTTLED:
                # A second invitation is a second mail.
                holder = await _find(wait, part, 2 * wait.beyond_doubt)
    hold(part, holder.id if holder else str(invited), owned=False)
    note_write(wait)
    wait.note_progress()
    seen = await Settling(wait, just_made=holder is None).run()
    # Inviting somebody who is already a guest succeeds too, so only the guest's age tells.
    tried = invited or wait.may_have_landed
    part.context.record.owned = bool(tried) and part.as_holder(seen.raw).created >= first_attempt
    if not part.context.record.owned:
        part.context.report.notice(f"Reused {part.label}, who was already in the tenant.")
    return seen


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
