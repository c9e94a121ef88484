"""Who owns a grant: it is adopted if it exists, and revoked unless the program still declares it."""

from typing import Any

from entra_provider.converge.part import Grant, Seen
from entra_provider.converge.removal import remove
from entra_provider.converge.settle import Settling, note_write
from entra_provider.converge.verdicts import Verdict
from entra_provider.converge.waiting import Wait


async def grant(wait: Wait, part: Grant[Any], *, parent_is_new: bool = False) -> Seen:
    """Writes first: only a write's answer can tell a live grant from a replica's memory of a revoked one."""
    refusal = await wait.insist(part.create, [Verdict.EXISTS, Verdict.POLICY])
    # A lost reply explains a grant that we find. Where being wrong means a lock-out, it is not enough.
    is_ours = parent_is_new or (wait.may_have_landed and not part.context.is_caller(part.principal))
    note_write(wait)
    if refusal and (objection := await wait.confirm(part.objection)):
        raise wait.failure(
            objection, "That is not this resource's to adopt. Remove it, or wait until it ends."
        )
    settling = Settling(wait, just_made=not refusal)
    seen = await settling.run()
    adopted = not (settling.just_made or is_ours)
    part.context.record.set_adopted(part.key, adopted)
    if adopted:
        part.context.report.notice(f"Adopted {part.label}, which already existed. The stack now owns it.")
    return seen


async def revoke(wait: Wait, part: Grant[Any]) -> None:
    context = part.context
    adopted = context.record.is_adopted(part.key)
    if adopted and context.is_caller(part.principal):
        context.report.warning(
            f"Left {part.label}: it existed before the stack, and revoking it could lock out "
            "the signed-in principal. Remove it by hand if that is what you want."
        )
    elif holder := await wait.confirm(part.held_by_pim):
        context.report.notice(f"Left {part.label}: {holder}.")
    else:
        await remove(wait, part)
        if adopted:
            context.report.warning(f"Revoked {part.label}, which existed before the stack adopted it.")
    context.record.set_adopted(part.key, False)
