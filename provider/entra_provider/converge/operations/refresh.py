"""Refresh for one resource: its own values, and the links that it lists."""

from entra_provider.azure.deadline import Deadline
from entra_provider.converge.consistency import subjects
from entra_provider.converge.consistency.rechecking import drift_of, recheck
from entra_provider.converge.consistency.settling import Vanished
from entra_provider.converge.consistency.waiting import Wait, locked
from entra_provider.converge.inputs import Links, items_of, key_of_listed, links_of
from entra_provider.converge.interfaces import ChecksRefresh, Repairable
from entra_provider.converge.ownership import exclusive, links, narrowed
from entra_provider.converge.ownership.adopted import Grant
from entra_provider.converge.properties import state_of
from entra_provider.converge.resource import Resource
from entra_provider.converge.state.record import BUSY, MISSING, WIDENED
from entra_provider.values.compare import Difference
from entra_provider.values.model import Values


async def refresh(resource: Resource, deadline: Deadline) -> Values | None:
    """The state as Azure now has it, or None if the resource is gone."""
    context = resource.context
    async with locked(resource, deadline, f"a settled view of {resource.label}") as wait:
        widened = await _widened(wait)
        with context.run.read_ahead.serving(wait.confirming_reads):
            observed = await recheck(wait)
        if observed is None:
            return await _when_gone(wait, widened)
        if isinstance(resource, ChecksRefresh) and (
            concern := await subjects.ask_on_the_side(wait, lambda: resource.concern(observed))
        ):
            context.report.warning(concern)
    try:
        surplus = await exclusive.find_drift(resource, deadline)
    except Vanished:  # it was deleted a moment ago, and the first reads were stale
        return await _when_gone(wait, widened)
    drift = drift_of(resource, observed)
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
    # After `pulumi state delete` of that resource, the note would look like a move that never finished.
    await links.forget_received(resource)
    return state_of(resource, context.outputs | observed.outputs, drift + surplus + widened)


async def _widened(wait: Wait) -> list[Difference]:
    """A killed run may have left it."""
    if not (found := await narrowed.find_widened(wait)):
        return []
    wait.resource.context.report.warning(
        f"Azure ignored the scope of an earlier request, and granted {found.grant.label}. The next `up` revokes it."
    )
    return [Difference((WIDENED,), False, True)]


async def _when_gone(wait: Wait, widened: list[Difference]) -> Values | None:
    resource, context = wait.resource, wait.resource.context
    wait.run.found_gone.add(resource.key)
    text = (
        f"Azure no longer has {resource.label}. "
        "The next `up` makes it again, unless it is taken out of the program."
    )
    if resource.ownership.needs_subjects and (name := await subjects.deleted(wait)):
        text = f"Azure no longer has {resource.label}: {subjects.may_come_back(name)}"
    kept = "the tenant-wide grant is revoked" if widened else None
    if isinstance(resource, Repairable) and not kept:
        kept = await subjects.ask_on_the_side(wait, resource.kept_for_repair)
    if kept:
        context.report.warning(f"{text} It stays in state, so that {kept}.")
        return state_of(resource, context.outputs, [Difference((MISSING,), False, True), *widened])
    context.report.warning(text)
    return None


async def _missing_links(resource: Resource, deadline: Deadline) -> list[Difference]:
    gone = set()

    async def look(link: Grant) -> None:
        async with locked(link, deadline) as wait:
            if await recheck(wait) is None:
                gone.add(link.key)
                if name := await subjects.deleted(wait):
                    resource.context.report.warning(
                        f"Azure no longer has {link.label}: {subjects.may_come_back(name)}"
                    )

    sure = (link for key, link in links_of(resource).items() if not resource.context.record.is_unsure(key))
    links.raise_all(await links.failures_of(sure, look))
    resource.context.run.found_gone |= gone
    drift = []
    for name in resource.Inputs.annotated(Links):
        listed = items_of(resource, name)
        there = [item for item in listed if key_of_listed(resource, name, item) not in gone]
        if there != listed:
            drift.append(Difference((name,), listed, there))
    return drift
