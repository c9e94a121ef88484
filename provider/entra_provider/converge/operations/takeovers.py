"""Says what a run changes on something that the stack did not make: in the preview before, and in `up` after.

The engine shows a takeover as a plain create, with the declared values and none of Azure's.
"""

import asyncio
import contextlib
from functools import partial

from entra_provider.azure.deadline import Deadline
from entra_provider.converge.consistency.owed import unverifiable
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.inputs import existing_id_of, links_of, resolve_role
from entra_provider.converge.inspection import preflight
from entra_provider.converge.inspection.changes import changes_to, label_as_seen, warnings_about
from entra_provider.converge.inspection.forecast import Action, Forecast, Glance
from entra_provider.converge.inspection.names import NOT_KNOWN_ID, Names
from entra_provider.converge.inspection.partly_known import PartlyKnown
from entra_provider.converge.operations import forecasting
from entra_provider.converge.ownership.adopted import Grant
from entra_provider.converge.program.declared import Strength, might_declare
from entra_provider.converge.resource import Observation, Resource
from entra_provider.values.compare import MOST_SHOWN
from entra_provider.values.model import NotKnownYet, Values

_UNCHECKED = "what it changes in Azure"
_VERBS = {Action.CREATE: "add", Action.UNKNOWN: "add", Action.REVOKE: "remove"}


async def preview(declared: Resource, inputs: Values, old: Resource | None = None) -> None:
    """For a resource that is new or edited. It costs a read, and one more for each list of links."""
    manifest = declared.context.run.stack.manifest()
    if manifest.skips_takeovers or (manifest.is_present and not manifest.is_preview):
        return
    with contextlib.suppress(NotKnownYet):
        if not declared.ownership.takes_over(declared):
            return
    known, report = PartlyKnown(type(declared), inputs), declared.context.report
    if known.naming == ["existing_id"]:
        report.notice("Takes over an object whose id is not known yet, so what it changes is not either.")
    elif not known.naming:
        model = known.model()
        resource = (
            type(old)(old.context, model, old.inputs) if old else preflight.without_state(declared, model)
        )
        await preflight.ask(resource, partial(_preview, known, old), unchecked=_UNCHECKED)


async def _preview(known: PartlyKnown, old: Resource | None, patient: Wait) -> None:
    resource, report = patient.resource, patient.resource.context.report
    wait, ownership = Glance(resource, patient.deadline), resource.ownership
    if await preflight.is_role_missing(wait):
        return  # the policy of a role that this run makes is nobody else's
    await wait.read(lambda: resolve_role(resource))
    found = await (
        ownership.forecast_update(wait, old, resource) if old else ownership.forecast_acquire(wait, resource)
    )
    names = Names(wait)
    label = await names.in_text(found.label)
    if found.action is Action.FAIL:
        why = await names.in_text(found.reason)
        if found.observed and not old:
            raise preflight.CannotSucceed(f"on {label}, {why}.")
        report.warning(f"`up` is likely to fail: {why}.")
    elif found.action is Action.UNKNOWN:
        report.warning(f"The preview cannot show {_UNCHECKED}: {found.reason}.")
    elif found.observed:
        known.mark(resource, found)
        found.links = await forecasting.links_coming(wait, old)
        found.links += await _links_going(wait, old)
        await _announce(names, resource, label, found, is_new=old is None)


async def _links_going(wait: Wait, old: Resource | None) -> list[Forecast]:
    """A `GroupMember` that takes a member over is checked after its group, so only the manifest knows of it."""
    dropped = await forecasting.links_going(wait, old, wait.resource) if old else []
    going = {
        each.key: each
        for each in (*await forecasting.surplus(wait), *dropped)
        if each.action is Action.REVOKE
    }
    has_unknown_entry = any(NOT_KNOWN_ID in key for key in links_of(wait.resource))
    doubtful = set(going) if has_unknown_entry else set()
    for (key, _), strength in (await might_declare(wait, going) if going else {}).items():
        if strength > Strength.PERHAPS:
            going[key].action = Action.LEAVE
        doubtful.add(key)
    for key in doubtful:
        going[key].label += ", unless a value that is not known yet declares it"
    return list(going.values())


async def _announce(names: Names, resource: Resource, label: str, found: Forecast, *, is_new: bool) -> None:
    report, existing_id = resource.context.report, existing_id_of(resource)
    changes = [await change.in_names(names) for change in found.changes]
    moves = [f"{_VERBS[link.action]} {link.label}" for link in found.links if link.action in _VERBS]
    lines = [f"change {change}" for change in changes] + await _first_few(names, moves)
    if is_new:
        heading = f"Takes over {label}" + f" ({existing_id})" * bool(existing_id)
        report.notice(_paragraph(heading, lines) if lines else f"{heading}, and changes nothing on it.")
    elif lines:
        report.notice(_paragraph(f"Changes {label}", lines))
    is_doubtful = is_new and existing_id and any(change.renames for change in changes)
    for warning in warnings_about(label, changes):
        report.warning(warning + " Check that existing_id names the right object." * bool(is_doubtful))


async def report(resource: Resource, deadline: Deadline, *, is_new: bool) -> None:
    """After a create or an update."""
    context, live = resource.context, resource.context.ledger.overwritten
    given = (resource.memory.role, *(getattr(resource.inputs, name) for name in resource.named_by()))
    # Such as the policy of a group that this run has made, which had only Azure's defaults.
    is_part_of_ours = any(isinstance(value, str) and value in context.run.made for value in given)
    if is_part_of_ours or not resource.ownership.is_somebody_elses(resource):
        return
    names = Names(Wait(resource, deadline))
    found = changes_to(resource, Observation(live), unverifiable(resource) * is_new) if live else []
    changes = [await change.in_names(names) for change in found]
    moves = [write.what for write in context.ledger.writes if _is_a_link_that_moved(resource, write.key)]
    if lines := [f"changed {change}" for change in changes] + await _first_few(names, moves):
        label = await names.in_text(label_as_seen(resource, live or {}))
        if not isinstance(resource, Grant):  # the notice of its adoption has the changes
            context.report.notice(_paragraph(f"Changed {label}", lines))
        for warning in warnings_about(label, changes, has_happened=True):
            context.report.warning(warning)


def _is_a_link_that_moved(resource: Resource, key: str) -> bool:
    context = resource.context
    return key in context.ledger.confirmed and not context.record.is_adopted(key)


async def _first_few(names: Names, lines: list[str]) -> list[str]:
    """Each name costs a request."""
    more = len(lines) - MOST_SHOWN
    named = await asyncio.gather(*map(names.in_text, lines[:MOST_SHOWN]))
    return [*named, *[f"and {more:,} more"] * (more > 0)]


def _paragraph(heading: str, lines: list[str]) -> str:
    return "\n  ".join([f"{heading}:", *lines])
