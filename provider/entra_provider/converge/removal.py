"""Removes a grant or an object, and does not take one "not found" for proof."""

from typing import Any

from entra_provider.converge.part import Grant, Object
from entra_provider.converge.verdicts import Verdict
from entra_provider.converge.waiting import Streak, Wait, monotonic


async def remove(wait: Wait, part: Grant[Any] | Object[Any]) -> None:
    streak: Streak[bool] = Streak(wait)
    accepted_at = await _ask(wait, part)
    while True:
        present = await wait.read(part.observe) is not None
        length = streak.add(present)
        if present:
            wait.note_lag()
            await wait.pause("Azure still shows it")
            if accepted_at is None or monotonic() - accepted_at > wait.window:
                accepted_at = await _ask(wait, part)
        elif accepted_at is None and (left := _absence_unproven_for(wait, part)) > 0:
            streak.reset()
            await wait.pause(
                f"Azure does not show it, but it is so new that this proves nothing for {left:.0f} s"
            )
        elif length < (wait.beyond_doubt if accepted_at is None else wait.enough):
            await wait.beat()
        else:
            wait.run.removed.add(part.id if isinstance(part, Object) else part.key)
            return


async def _ask(wait: Wait, part: Grant[Any] | Object[Any]) -> float | None:
    """When Azure accepted the removal, or None if it says that there is nothing to remove."""
    refusal = await wait.insist(part.remove, [Verdict.GONE, Verdict.MISSING])
    return None if refusal else monotonic()


def _absence_unproven_for(wait: Wait, part: Grant[Any] | Object[Any]) -> float:
    """A replica that never saw our write also says "not found". That matters unless we know why it is gone."""
    names = (part.id,) if isinstance(part, Object) else (part.key, part.principal)
    reply_was_lost = Verdict.UNKNOWN in wait.refused_writes
    explained = reply_was_lost or any(name in wait.run.removed for name in names) or part.lapsed()
    return 0 if explained or not part.lags else part.context.record.written + wait.window - part.now
