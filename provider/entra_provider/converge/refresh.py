"""Finds out whether Azure still agrees with state, without mistaking a stale read for drift."""

from typing import Any

from entra_provider.converge import links, subjects
from entra_provider.converge.compare import Difference, differences
from entra_provider.converge.grants import may_come_back
from entra_provider.converge.model import Values
from entra_provider.converge.part import Grant, Part, Seen
from entra_provider.converge.record import BUSY, MISSING
from entra_provider.converge.state import state_of
from entra_provider.converge.waiting import Deadline, Streak, Wait, turn


async def refresh(part: Part[Any], deadline: Deadline) -> Values | None:
    """The state as Azure now has it, or None if the resource is gone."""
    context = part.context
    async with turn(part, deadline, f"a settled view of {part.label}") as wait:
        if (seen := await recheck(wait)) is None:
            return await _when_gone(wait)
        if concern := await subjects.aside(wait, lambda: part.concern(seen)):
            context.report.warning(concern)
    drift = _drift(part, seen)
    if not (drift or context.record.unfinished):
        part.remember(seen)
    fixed = [change.name for change in drift if part.needs_replacing(change.path[0], change.seen)]
    context.record.fixed_drift = sorted({*context.record.fixed_drift, *fixed})
    drift += await _missing_links(part, deadline)
    if drift:
        context.report.warning(f"Azure differs from the program: {'; '.join(map(part.describe, drift))}.")
    elif seen.busy:
        # After Ctrl-C, a gateway that is detaching an identity goes on showing it for up to 45 minutes.
        context.report.warning(f"Cannot tell yet whether {part.label} is as declared: {seen.busy}.")
        drift.append(Difference((BUSY,), False, True))
    return state_of(part, context.outputs | seen.outputs, drift)


def _drift(part: Part[Any], seen: Seen) -> list[Difference]:
    """What an unfinished run left unsure is no drift: the next `up` writes it anyway."""
    record = part.context.record
    if record.unfinished == "create":
        return []
    return [each for each in differences(part.wanted(), seen.values) if each.name not in record.unsure_values]


async def _when_gone(wait: Wait) -> Values | None:
    part, context = wait.part, wait.part.context
    wait.run.found_gone.add(part.key)
    text = f"Azure no longer has {part.label}. The next `up` makes it again, unless it is taken out of the program."
    if isinstance(part, Grant) and (name := await subjects.deleted(wait)):
        text = f"Azure no longer has {part.label}: {may_come_back(name)}"
    if kept := await subjects.aside(wait, part.kept_for_repair):
        context.report.warning(f"{text} It stays in state, so that {kept}.")
        return state_of(part, context.outputs, [Difference((MISSING,), False, True)])
    context.report.warning(text)
    return None


async def _missing_links(part: Part[Any], deadline: Deadline) -> list[Difference]:
    gone = set()

    async def look(link: Grant[Any]) -> None:
        async with turn(link, deadline) as wait:
            if await recheck(wait) is None:
                gone.add(link.key)
                if name := await subjects.deleted(wait):
                    part.context.report.warning(f"Azure no longer has {link.label}: {may_come_back(name)}")

    sure = (link for key, link in part.links().items() if not part.context.record.is_unsure(key))
    links.raise_all((await links.failures_of(sure, look)).values())
    part.context.run.found_gone |= gone
    drift = []
    for name in part.link_fields:
        listed = getattr(part.want, name) or []
        there = [item for item in listed if part.key_of_listed(name, item) not in gone]
        if there != listed:
            drift.append(Difference((name,), listed, there))
    return drift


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
        wrong = _drift(part, seen) if seen else []
        unsettled_for = record.written + wait.window - part.now if part.lags else 0
        if seen and not wrong:
            was_confirmed = True
            if length >= (wait.beyond_doubt if was_contradicted else wait.enough):
                return seen
        elif unsettled_for > 0:
            wait.note_lag()
            what = "; ".join(map(part.describe, wrong)) or "Azure does not show it"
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
