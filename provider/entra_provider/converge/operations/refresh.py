"""Finds out whether Azure still agrees with state, without mistaking a stale read for drift."""

from typing import Any

from entra_provider.converge.consistency import subjects
from entra_provider.converge.consistency.waiting import Deadline, Streak, Wait, turn
from entra_provider.converge.ownership import links
from entra_provider.converge.ownership.adopted import may_come_back
from entra_provider.converge.resource import Grant, Observation, Resource
from entra_provider.converge.state.properties import state_of
from entra_provider.converge.state.record import BUSY, MISSING
from entra_provider.values.compare import Difference, differences
from entra_provider.values.model import Values


async def refresh(resource: Resource[Any], deadline: Deadline) -> Values | None:
    """The state as Azure now has it, or None if the resource is gone."""
    context = resource.context
    async with turn(resource, deadline, f"a settled view of {resource.label}") as wait:
        if (observed := await recheck(wait)) is None:
            return await _when_gone(wait)
        if concern := await subjects.aside(wait, lambda: resource.concern(observed)):
            context.report.warning(concern)
    drift = _drift(resource, observed)
    if not (drift or context.record.unfinished):
        resource.remember(observed)
    fixed = [change.name for change in drift if resource.needs_replacing(change.path[0], change.observed)]
    context.record.fixed_drift = sorted({*context.record.fixed_drift, *fixed})
    drift += await _missing_links(resource, deadline)
    if drift:
        context.report.warning(f"Azure differs from the program: {'; '.join(map(resource.describe, drift))}.")
    elif observed.busy:
        # After Ctrl-C, a gateway that is detaching an identity goes on showing it for up to 45 minutes.
        context.report.warning(f"Cannot tell yet whether {resource.label} is as declared: {observed.busy}.")
        drift.append(Difference((BUSY,), False, True))
    return state_of(resource, context.outputs | observed.outputs, drift)


def _drift(resource: Resource[Any], observed: Observation) -> list[Difference]:
    """What an unfinished run left unsure is no drift: the next `up` writes it anyway."""
    record = resource.context.record
    if record.unfinished == "create":
        return []
    return [
        each
        for each in differences(resource.desired(), observed.values)
        if each.name not in record.unsure_values
    ]


async def _when_gone(wait: Wait) -> Values | None:
    resource, context = wait.resource, wait.resource.context
    wait.run.found_gone.add(resource.key)
    text = f"Azure no longer has {resource.label}. The next `up` makes it again, unless it is taken out of the program."
    if isinstance(resource, Grant) and (name := await subjects.deleted(wait)):
        text = f"Azure no longer has {resource.label}: {may_come_back(name)}"
    if kept := await subjects.aside(wait, resource.kept_for_repair):
        context.report.warning(f"{text} It stays in state, so that {kept}.")
        return state_of(resource, context.outputs, [Difference((MISSING,), False, True)])
    context.report.warning(text)
    return None


async def _missing_links(resource: Resource[Any], deadline: Deadline) -> list[Difference]:
    gone = set()

    async def look(link: Grant[Any]) -> None:
        async with turn(link, deadline) as wait:
            if await recheck(wait) is None:
                gone.add(link.key)
                if name := await subjects.deleted(wait):
                    resource.context.report.warning(
                        f"Azure no longer has {link.label}: {may_come_back(name)}"
                    )

    sure = (link for key, link in resource.links().items() if not resource.context.record.is_unsure(key))
    links.raise_all((await links.failures_of(sure, look)).values())
    resource.context.run.found_gone |= gone
    drift = []
    for name in resource.link_fields:
        listed = getattr(resource.inputs, name) or []
        there = [item for item in listed if resource.key_of_listed(name, item) not in gone]
        if there != listed:
            drift.append(Difference((name,), listed, there))
    return drift


async def recheck(wait: Wait) -> Observation | None:
    """What Azure holds, or None if the part is gone."""
    resource, record = wait.resource, wait.resource.context.record
    streak: Streak[Values] = Streak(wait)
    was_confirmed = was_contradicted = False
    while True:
        observed = await wait.read(resource.observe)
        if observed is None and (lapsed := resource.lapsed()):
            return lapsed
        length = streak.add(observed.values if observed else None)
        wrong = _drift(resource, observed) if observed else []
        unsettled_for = record.written + wait.window - resource.now if resource.lags else 0
        if observed and not wrong:
            was_confirmed = True
            if length >= (wait.conclusive_reads if was_contradicted else wait.confirming_reads):
                return observed
        elif unsettled_for > 0:
            wait.note_lag()
            what = "; ".join(map(resource.describe, wrong)) or "Azure does not show it"
            streak.reset()
            await wait.pause(
                f"{what}, but a replica may be behind our last write for {unsettled_for:.0f} s more"
            )
            continue
        elif length >= wait.conclusive_reads:
            if was_confirmed:
                _note_recent(wait, wrong)
            return observed
        else:
            was_contradicted = True
        await (
            wait.pause("Azure's replicas disagree") if length == 1 and was_contradicted else wait.poll_pause()
        )


def _note_recent(wait: Wait, drift: list[Difference]) -> None:
    """Some replica still showed our values, so the repair cannot trust a read of them."""
    for change in drift:
        wait.resource.context.record.hold(
            change.path, change.desired, change.desired, round(wait.resource.now, 1)
        )
