"""Finds out whether Azure still agrees with state, without mistaking a stale read for drift."""

from entra_provider.converge.compare import Difference, differences
from entra_provider.converge.model import Values
from entra_provider.converge.part import Seen
from entra_provider.converge.waiting import Streak, Wait


async def recheck(wait: Wait) -> Seen | None:
    """What Azure holds, or None if the part is gone."""
    part, record = wait.part, wait.part.context.record
    streak: Streak[Values] = Streak(wait)
    was_confirmed = was_contradicted = False
    while True:
        seen = await wait.read(part.observe)
        if seen is None and (lapsed := part.lapsed()):
            return lapsed
        length = streak.add(seen.values if seen else None)
        wrong = differences(part.wanted(), seen.values) if seen else []
        unsettled_for = record.written + wait.window - part.now if part.lags else 0
        if seen and not wrong:
            was_confirmed = True
            if length >= (wait.beyond_doubt if was_contradicted else wait.enough):
                return seen
        elif unsettled_for > 0:
            wait.note_lag()
            what = "; ".join(map(str, wrong)) or "Azure does not show it"
            streak.reset()
            await wait.pause(
                f"{what}, but a replica may be behind our last write for {unsettled_for:.0f} s more"
            )
            continue
        elif length >= wait.beyond_doubt:
            if was_confirmed:
                _note_recent(wait, wrong)
            return seen
        else:
            was_contradicted = True
        await (wait.pause("Azure's replicas disagree") if length == 1 and was_contradicted else wait.beat())


def _note_recent(wait: Wait, drift: list[Difference]) -> None:
    """Some replica still showed our values, so the repair cannot trust a read of them."""
    for change in drift:
        wait.part.context.record.hold(change.path, change.wanted, change.wanted, round(wait.part.now, 1))
