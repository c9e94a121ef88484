"""Removes a grant or an object, and does not take one "not found" for proof."""

from typing import Any

from entra_provider.converge import subjects
from entra_provider.converge.part import Grant, Object
from entra_provider.converge.verdicts import Verdict
from entra_provider.converge.waiting import Streak, Wait, monotonic


async def remove(wait: Wait, part: Grant[Any] | Object[Any]) -> bool:
    """Returns whether Azure accepted a removal. If not, there was nothing that it could remove."""
    was_accepted = await _until_absent(wait, part)
    wait.run.removed.add(part.id if isinstance(part, Object) else part.key)
    return was_accepted


async def _until_absent(wait: Wait, part: Grant[Any] | Object[Any]) -> bool:
    streak: Streak[bool] = Streak(wait)
    accepted_at = await _ask(wait, part)
    is_explained = accepted_at is not None or await _is_absence_explained(wait, part)
    present = False
    while not _may_stop_early(
        wait, accepted_at, is_gone=not present and (is_explained or _unproven_for(wait) <= 0)
    ):
        present = await wait.read(part.observe) is not None
        length = streak.add(present)
        if present:
            wait.note_lag()
            await wait.pause("Azure still shows it")
            if accepted_at is None or monotonic() - accepted_at > wait.window:
                accepted_at = await _ask(wait, part)
                is_explained |= accepted_at is not None
        elif not is_explained and (left := _unproven_for(wait)) > 0:
            streak.reset()
            await wait.pause(
                f"Azure does not show it, but it is so new that this proves nothing for {left:.0f} s"
            )
        elif length < (wait.beyond_doubt if accepted_at is None else wait.enough):
            await wait.beat()
        else:
            break
    return accepted_at is not None


async def _ask(wait: Wait, part: Grant[Any] | Object[Any]) -> float | None:
    """When Azure accepted the removal, or None if it says that there is nothing to remove."""
    refusal = await wait.insist(part.remove, [Verdict.GONE, Verdict.MISSING], f"removed {part.label}")
    return None if refusal else monotonic()


def _unproven_for(wait: Wait) -> float:
    return wait.part.context.record.written + wait.window - wait.part.now


def _may_stop_early(wait: Wait, accepted_at: float | None, *, is_gone: bool) -> bool:
    """The engine stores nothing from a delete that fails. State would list what is gone, and the next `up` trust it."""
    if not (wait.run.is_cancelled and wait.is_deleting and (accepted_at is not None or is_gone)):
        return False
    wait.part.context.report.warning(f"Cancelled before a read confirmed the removal of {wait.part.label}.")
    return True


async def _is_absence_explained(wait: Wait, part: Grant[Any] | Object[Any]) -> bool:
    """A replica that never saw our write also says "not found". That matters unless we know why it is gone.

    A removal whose reply was a 500, or was lost, is no such reason: it may have done nothing.
    """
    record = part.context.record
    names = (part.id,) if isinstance(part, Object) else (part.key, *part.subjects)
    if any(name in wait.run.removed for name in names):
        return True
    if part.lapsed() or not part.lags:
        return True
    # An earlier run timed out on a mistyped id, and could not rule out that it was only new.
    return record.is_unsure(part.key) and bool(await subjects.absent(wait))
