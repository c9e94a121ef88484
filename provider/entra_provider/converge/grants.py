"""Who owns a grant: it is adopted if it exists, and revoked unless the program still declares it."""

from collections.abc import Iterable
from typing import Any

from entra_provider.azure.errors import Refusal
from entra_provider.converge import subjects
from entra_provider.converge.compare import Difference
from entra_provider.converge.part import Grant, Seen
from entra_provider.converge.removal import remove
from entra_provider.converge.settle import Settling, note_write
from entra_provider.converge.verdicts import Verdict, judge
from entra_provider.converge.waiting import Wait, monotonic


async def grant(
    wait: Wait, part: Grant[Any], *, parent_is_new: bool = False, owed: Iterable[Difference] = ()
) -> Seen:
    """Writes first: only a write's answer can tell a live grant from a replica's memory of a revoked one."""
    record = part.context.record
    was_ours = record.is_unsure(part.key) and not record.is_adopted(part.key)
    is_caller = part.context.is_caller(part.principal)
    # Where being wrong means a lock-out, a grant counts as adopted until Azure has accepted our create.
    record.set_adopted(part.key, is_caller and not (was_ours or parent_is_new))
    refusal = await _create(wait, part)
    # A lost reply explains a grant that we find.
    is_ours = was_ours or parent_is_new or (wait.may_have_landed and not is_caller)
    record.set_adopted(part.key, bool(refusal) and not is_ours)
    note_write(wait)
    if refusal and (objection := await _objection(wait, part)):
        raise wait.failure(
            objection,
            "That is not this resource's to adopt. Remove it, or wait until it ends. "
            "If you renamed the resource, give it an alias.",
        )
    settling = Settling(wait, just_made=not refusal, owed=owed if refusal else ())
    seen = await settling.run()
    record.set_adopted(part.key, not (settling.just_made or is_ours))
    if record.is_adopted(part.key):
        part.context.report.notice(
            f"Adopted {part.label}, which already existed. The stack now owns it.{settling.what_changed(seen)}"
        )
    return seen


async def _create(wait: Wait, part: Grant[Any]) -> Refusal | None:
    doubt_until = monotonic() + wait.window
    while True:
        refusal = await wait.insist(part.create, [Verdict.EXISTS, Verdict.POLICY], f"granted {part.label}")
        if not (refusal and judge(refusal).may_be_stale and monotonic() < doubt_until):
            return refusal
        await wait.pause(f"{refusal} A replica may remember one that was just deleted")


async def _objection(wait: Wait, part: Grant[Any]) -> str | None:
    objection = await wait.confirm(part.objection)
    if objection and part.before and not await wait.confirm(type(part)(part.context, part.before).objection):
        return None  # it is what an unfinished run wrote, and the program has since been edited
    return objection


async def revoke(wait: Wait, part: Grant[Any]) -> None:
    context = part.context
    adopted = context.record.is_adopted(part.key)
    # If our create was never answered, what is there may be somebody else's.
    why_not_ours = part.objection if context.record.is_unsure(part.key) else part.held_by_pim
    if adopted and context.is_caller(part.principal):
        context.report.warning(
            f"Left {part.label}: it existed before the stack, and revoking it could lock out "
            "the signed-in principal. Remove it by hand if that is what you want."
        )
    elif holder := await wait.confirm(why_not_ours):
        context.report.warning(f"Left {part.label}: {holder}.")
    else:
        await _remove(wait, part, adopted=adopted)
    context.record.set_adopted(part.key, False)


async def _remove(wait: Wait, part: Grant[Any], *, adopted: bool) -> None:
    report = part.context.report
    if not await remove(wait, part) and (name := await subjects.deleted(wait)):
        report.warning(f"Could not revoke {part.label}: {may_come_back(name)}")
        return
    if adopted:
        report.warning(f"Revoked {part.label}, which existed before the stack adopted it.")
    if remains := await subjects.aside(wait, part.outlasting):
        report.warning(f"Revoked {part.label}, but {remains}.")


def may_come_back(deleted_name: str) -> str:
    return (
        f"{deleted_name} is in the recycle bin. A restore can bring this access back, outside any stack. "
        "Delete the object permanently, or check its access after a restore."
    )
