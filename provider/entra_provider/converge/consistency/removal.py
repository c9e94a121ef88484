"""Removes a grant or an object, and does not take one "not found" for proof."""

from typing import Any

from entra_provider.azure.error_table import ErrorClass
from entra_provider.converge.consistency import subjects
from entra_provider.converge.consistency.waiting import Streak, Wait, monotonic
from entra_provider.converge.resource import Grant, Object


async def remove(wait: Wait, resource: Grant[Any] | Object[Any]) -> bool:
    """Returns whether Azure accepted a removal. If not, there was nothing that it could remove."""
    was_accepted = await _until_absent(wait, resource)
    wait.run.removed.add(resource.id if isinstance(resource, Object) else resource.key)
    return was_accepted


async def _until_absent(wait: Wait, resource: Grant[Any] | Object[Any]) -> bool:
    streak: Streak[bool] = Streak(wait)
    accepted_at = await _ask(wait, resource)
    is_explained = accepted_at is not None or await _is_absence_explained(wait, resource)
    present = False
    while not _may_stop_early(
        wait, accepted_at, is_gone=not present and (is_explained or _unproven_for(wait) <= 0)
    ):
        present = await wait.read(resource.observe) is not None
        length = streak.add(present)
        if present:
            wait.note_lag()
            await wait.pause("Azure still shows it")
            if accepted_at is None or monotonic() - accepted_at > wait.window:
                accepted_at = await _ask(wait, resource)
                is_explained |= accepted_at is not None
        elif not is_explained and (left := _unproven_for(wait)) > 0:
            streak.reset()
            await wait.pause(
                f"Azure does not show it, but it is so new that this proves nothing for {left:.0f} s"
            )
        elif length < (wait.conclusive_reads if accepted_at is None else wait.confirming_reads):
            await wait.poll_pause()
        else:
            break
    return accepted_at is not None


async def _ask(wait: Wait, resource: Grant[Any] | Object[Any]) -> float | None:
    """When Azure accepted the removal, or None if it says that there is nothing to remove."""
    error = await wait.retry_write(
        resource.remove, [ErrorClass.GONE, ErrorClass.MISSING], f"removed {resource.label}"
    )
    return None if error else monotonic()


def _unproven_for(wait: Wait) -> float:
    return wait.resource.context.record.written + wait.window - wait.resource.now


def _may_stop_early(wait: Wait, accepted_at: float | None, *, is_gone: bool) -> bool:
    """The engine stores nothing from a delete that fails. State would list what is gone, and the next `up` trust it."""
    if not (wait.run.is_cancelled and wait.is_deleting and (accepted_at is not None or is_gone)):
        return False
    wait.resource.context.report.warning(
        f"Cancelled before a read confirmed the removal of {wait.resource.label}."
    )
    return True


async def _is_absence_explained(wait: Wait, resource: Grant[Any] | Object[Any]) -> bool:
    """A replica that never saw our write also says "not found". That matters unless we know why it is gone.

    A removal whose reply was a 500, or was lost, is no such reason: it may have done nothing.
    """
    record = resource.context.record
    names = (resource.id,) if isinstance(resource, Object) else (resource.key, *resource.subjects)
    if any(name in wait.run.removed for name in names):
        return True
    if resource.lapsed() or not resource.lags:
        return True
    # An earlier run timed out on a mistyped id, and could not rule out that it was only new.
    return record.is_unsure(resource.key) and bool(await subjects.absent(wait))
