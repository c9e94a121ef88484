"""Who owns a grant: it is adopted if it exists, and revoked unless the program still declares it."""

from collections.abc import Iterable
from typing import Any

from entra_provider.azure.error_table import ErrorClass, classify
from entra_provider.azure.errors import ApiError
from entra_provider.converge.consistency import subjects
from entra_provider.converge.consistency.removal import remove
from entra_provider.converge.consistency.settling import Settling, note_write
from entra_provider.converge.consistency.waiting import Wait, monotonic
from entra_provider.converge.resource import Grant, Observation
from entra_provider.values.compare import Difference


async def grant(
    wait: Wait, resource: Grant[Any], *, parent_is_new: bool = False, owed: Iterable[Difference] = ()
) -> Observation:
    """Writes first: only a write's answer can tell a live grant from a replica's memory of a revoked one."""
    record = resource.context.record
    was_ours = record.is_unsure(resource.key) and not record.is_adopted(resource.key)
    is_caller = resource.context.is_caller(resource.principal)
    # Where being wrong means a lock-out, a grant counts as adopted until Azure has accepted our create.
    record.set_adopted(resource.key, is_caller and not (was_ours or parent_is_new))
    error = await _create(wait, resource)
    # A lost reply explains a grant that we find.
    is_ours = was_ours or parent_is_new or (wait.may_have_landed and not is_caller)
    record.set_adopted(resource.key, bool(error) and not is_ours)
    note_write(wait)
    if error and (objection := await _objection(wait, resource)):
        raise wait.failure(
            objection,
            "That is not this resource's to adopt. Remove it, or wait until it ends. "
            "If you renamed the resource, give it an alias.",
        )
    settling = Settling(wait, just_made=not error, owed=owed if error else ())
    observed = await settling.run()
    record.set_adopted(resource.key, not (settling.just_made or is_ours))
    if record.is_adopted(resource.key):
        resource.context.report.notice(
            f"Adopted {resource.label}, which already existed. The stack now owns it.{settling.what_changed(observed)}"
        )
    return observed


async def _create(wait: Wait, resource: Grant[Any]) -> ApiError | None:
    doubt_until = monotonic() + wait.window
    while True:
        error = await wait.retry_write(
            resource.create, [ErrorClass.EXISTS, ErrorClass.POLICY], f"granted {resource.label}"
        )
        if not (error and classify(error).may_be_stale and monotonic() < doubt_until):
            return error
        await wait.pause(f"{error} A replica may remember one that was just deleted")


async def _objection(wait: Wait, resource: Grant[Any]) -> str | None:
    objection = await wait.confirm(resource.objection)
    if (
        objection
        and resource.before
        and not await wait.confirm(type(resource)(resource.context, resource.before).objection)
    ):
        return None  # it is what an unfinished run wrote, and the program has since been edited
    return objection


async def revoke(wait: Wait, resource: Grant[Any]) -> None:
    context = resource.context
    adopted = context.record.is_adopted(resource.key)
    # If our create was never answered, what is there may be somebody else's.
    why_not_ours = resource.objection if context.record.is_unsure(resource.key) else resource.held_by_pim
    if adopted and context.is_caller(resource.principal):
        context.report.warning(
            f"Left {resource.label}: it existed before the stack, and revoking it could lock out "
            "the signed-in principal. Remove it by hand if that is what you want."
        )
    elif holder := await wait.confirm(why_not_ours):
        context.report.warning(f"Left {resource.label}: {holder}.")
    else:
        await _remove(wait, resource, adopted=adopted)
    context.record.set_adopted(resource.key, False)


async def _remove(wait: Wait, resource: Grant[Any], *, adopted: bool) -> None:
    report = resource.context.report
    if not await remove(wait, resource) and (name := await subjects.deleted(wait)):
        report.warning(f"Could not revoke {resource.label}: {may_come_back(name)}")
        return
    if adopted:
        report.warning(f"Revoked {resource.label}, which existed before the stack adopted it.")
    if remains := await subjects.aside(wait, resource.outlasting):
        report.warning(f"Revoked {resource.label}, but {remains}.")


def may_come_back(deleted_name: str) -> str:
    return (
        f"{deleted_name} is in the recycle bin. A restore can bring this access back, outside any stack. "
        "Delete the object permanently, or check its access after a restore."
    )
