"""Reads until it is clear whether Azure still agrees with state, without mistaking a stale read for drift."""

from entra_provider.converge.consistency.agreement import conclusive_reads, confirming_reads
from entra_provider.converge.consistency.polling import Streak
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.interfaces import lapsed
from entra_provider.converge.resource import Observation, Resource
from entra_provider.endpoints.read_ahead import has_next_answer
from entra_provider.values.compare import Difference, differences
from entra_provider.values.model import Values


def drift_of(resource: Resource, observed: Observation) -> list[Difference]:
    """What an unfinished run left unsure is no drift: the next `up` writes it anyway."""
    record = resource.context.record
    if record.unfinished == "create":
        return []
    return [
        each
        for each in differences(resource.desired(), observed.values)
        if each.name not in record.unsure_values
    ]


async def recheck(wait: Wait) -> Observation | None:
    """What Azure has, or None if the resource is gone."""
    resource, record = wait.resource, wait.resource.context.record
    streak: Streak[Values] = Streak(wait)
    was_confirmed = was_contradicted = False
    while True:
        observed = await wait.read(resource.observe)
        if observed is None and (ended := lapsed(resource)):
            return ended
        length = streak.add(observed.values if observed else None)
        wrong = drift_of(resource, observed) if observed else []
        unsettled_for = record.written + wait.window - resource.now if resource.backend.lags else 0
        if observed and not wrong:
            was_confirmed = True
            if length >= (conclusive_reads(wait) if was_contradicted else confirming_reads(wait)):
                return observed
        elif unsettled_for > 0:
            wait.note_lag()
            what = "; ".join(map(resource.describe, wrong)) or "Azure does not show it"
            streak.reset()
            await wait.pause(
                f"{what}, but a replica may be behind our last write for {unsettled_for:.0f} s more"
            )
            continue
        elif length >= conclusive_reads(wait):
            if was_confirmed:
                _note_recent(wait, wrong)
            return observed
        else:
            was_contradicted = True
        if length == 1 and was_contradicted:
            await wait.pause("Azure's replicas disagree")
        elif not has_next_answer():
            await wait.poll_pause()


def _note_recent(wait: Wait, drift: list[Difference]) -> None:
    """Some replica still showed our values, so the repair cannot trust a read of them."""
    for change in drift:
        wait.resource.context.record.note_recent(
            change.path, change.desired, change.desired, round(wait.resource.now, 1)
        )
