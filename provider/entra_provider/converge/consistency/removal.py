"""Removes a grant or an entity. One "not found" is no proof, since a replica may never have had it."""

from collections.abc import Awaitable, Callable, Sequence

from entra_provider.azure.deadline import monotonic
from entra_provider.azure.error_table import ErrorClass
from entra_provider.converge.consistency import subjects
from entra_provider.converge.consistency.agreement import conclusive_reads, confirming_reads
from entra_provider.converge.consistency.polling import Streak
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.interfaces import lapsed

Request = Callable[[], Awaitable[None]]


async def remove(wait: Wait, request: Request, name: str, *, goes_with: Sequence[str] = ()) -> bool:
    """Returns whether Azure accepted a removal. If not, there was nothing that it could remove.

    `name` is its id or its key. `goes_with` has the ids of objects whose delete removes it too.
    """
    accepted_at = await _send(wait, request)
    is_explained = accepted_at is not None or await _is_absence_explained(wait, [name, *goes_with])
    was_accepted = await _until_absent(wait, request, accepted_at, is_explained=is_explained)
    wait.run.removed.add(name)
    return was_accepted


async def _until_absent(
    wait: Wait, request: Request, accepted_at: float | None, *, is_explained: bool
) -> bool:
    streak: Streak[bool] = Streak(wait)
    present, sends = False, 1
    while not _may_stop_early(
        wait, accepted_at, is_gone=not present and (is_explained or _unproven_for(wait) <= 0)
    ):
        present = await wait.read(wait.resource.observe) is not None
        length = streak.add(present)
        if present:
            wait.note_lag()
            await wait.pause("Azure still shows it")
            patience = wait.resend_after(sends) if wait.resource.backend.is_patched else wait.window
            if accepted_at is None or monotonic() - accepted_at > patience:
                accepted_at, sends = await _send(wait, request), sends + 1
                is_explained |= accepted_at is not None
        elif not is_explained and (left := _unproven_for(wait)) > 0:
            streak.reset()
            await wait.pause(
                f"Azure does not show it, but it is so new that this proves nothing for {left:.0f} s"
            )
        elif length < (conclusive_reads(wait) if accepted_at is None else confirming_reads(wait)):
            await wait.poll_pause()
        else:
            break
    return accepted_at is not None


async def _send(wait: Wait, request: Request) -> float | None:
    """When Azure accepted the removal, or None if it says that there is nothing to remove."""
    expected = [ErrorClass.GONE, ErrorClass.MISSING]
    error = await wait.retry_write(request, expected, f"removed {wait.resource.label}")
    return None if error else monotonic()


def _unproven_for(wait: Wait) -> float:
    return wait.resource.context.record.written + wait.window - wait.resource.now


def _may_stop_early(wait: Wait, accepted_at: float | None, *, is_gone: bool) -> bool:
    """After Ctrl-C, a removal that Azure accepted counts as done.

    If the delete failed instead, state would go on listing what is gone, and the next `up` would trust that.
    A PATCH is the exception, since Azure may have dropped it.
    """
    if wait.resource.backend.is_patched and accepted_at is not None:
        return False
    if not (wait.run.is_cancelled and wait.is_deleting and (accepted_at is not None or is_gone)):
        return False
    resource = wait.resource
    resource.context.report.warning(f"Cancelled before a read confirmed the removal of {resource.label}.")
    return True


async def _is_absence_explained(wait: Wait, names: list[str]) -> bool:
    """Whether we know why Azure says "not found". If not, it may come from a replica that lacks our create.

    A removal whose reply was a 500, or was lost, is no such reason: it may have done nothing.
    """
    resource = wait.resource
    if not wait.run.removed.isdisjoint(names) or lapsed(resource) or not resource.backend.lags:
        return True
    # An earlier run timed out on a mistyped id, and could not rule out that it was only new.
    return resource.context.record.is_unsure(resource.key) and bool(await subjects.absent(wait))
