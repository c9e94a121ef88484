"""Turns the engine's steps into what they would do in the tenant. It only reads."""

import asyncio
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import partial

from entra_provider.azure.deadline import Deadline, monotonic
from entra_provider.commands.plan.arrivals import Arrival
from entra_provider.commands.plan.custom_roles import refer_to_roles
from entra_provider.commands.plan.entries import Entry, in_names
from entra_provider.commands.plan.intents import Intent, intents_of
from entra_provider.commands.plan.outputs import Outputs
from entra_provider.commands.plan.reading import Reader, Subject
from entra_provider.commands.plan.removals import (
    TAKING_AWAY,
    Declared,
    Removal,
    all_keys,
    doubt_callbacks,
    leave_last_owners,
    take_away_once,
)
from entra_provider.commands.plan.steps import Steps
from entra_provider.converge.consistency.starting import DEFAULT_TIMEOUT_S
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.inspection.forecast import Action, Forecast
from entra_provider.converge.inspection.names import NOT_KNOWN_ID, Name, Names
from entra_provider.converge.interfaces import DefinesPermissions
from entra_provider.converge.operations import forecasting
from entra_provider.converge.ownership import exclusive
from entra_provider.converge.program.claims import keys_of, object_key
from entra_provider.converge.run import Run


async def predict(steps: Steps, run_for: Callable[[Hashable], Run]) -> tuple[list[Entry], list[Intent]]:
    """`run_for` gives the one run of each provider."""
    reader, declared, gone_first = Reader(run_for), Declared(), set[str]()
    refer_to_roles(steps.coming)
    outputs = Outputs(step.urn for step in steps.coming)
    arrivals = {step: Arrival(step, reader, outputs, gone_first) for step in steps.coming}
    removals = [Removal(step, reader, declared) for step in steps.going]
    await asyncio.gather(*(each.prepare() for each in removals))

    first = [each for each in removals if each.step.goes_first]
    # A custom role that is replaced can go only if its grants do.
    _note_moves(
        [], [each.subject for each in first if each.subject.resource and each.subject.resource.memory.role]
    )
    await asyncio.gather(*(each.forecast() for each in first))
    for each in (each.subject for each in first):
        gone_first.update(keys_of(each.resource) if each.resource and each.action in TAKING_AWAY else ())

    await asyncio.gather(*(each.forecast() for each in arrivals.values()))
    for arrival in arrivals.values():
        declared.note(arrival.subject)

    removals = [
        each
        for each in removals
        if not each.step.successor or arrivals[each.step.successor].operation == "replace"
    ]
    await _forecast_removals(reader, declared, list(arrivals.values()), removals)

    subjects = [each.subject for each in arrivals.values()] + [each.subject for each in removals]
    as_read = [(each, each.entry.forecast) for each in subjects]
    permissions = _permission_names(each.subject for each in arrivals.values())
    stand_ins = {guid: Name(value) for guid, value in permissions.items()} | outputs.new_ids
    await asyncio.gather(*(reader.in_turn(_name(stand_ins, each)) for each in subjects))
    return [each.entry for each in subjects], intents_of(as_read, outputs.new_ids, permissions)


def _permission_names(subjects: Iterable[Subject]) -> dict[str, str]:
    """Two applications may use one GUID for different roles. It then stays a GUID."""
    pairs: set[tuple[str, str]] = set()
    for subject in subjects:
        if isinstance(subject.resource, DefinesPermissions):
            pairs.update(subject.resource.permission_names().items())
    counts = Counter(guid for guid, _ in pairs)
    return {guid: value for guid, value in pairs if counts[guid] == 1 and NOT_KNOWN_ID not in (guid, value)}


async def _forecast_removals(
    reader: Reader, declared: Declared, arrivals: list[Arrival], removals: list[Removal]
) -> None:
    updates = [each.subject for each in arrivals if each.operation != "same"]
    staying = {each.step.urn: each.subject for each in arrivals if each.operation == "same"}
    _note_moves(updates, [each.subject for each in removals if not each.step.is_retained])
    await asyncio.gather(
        *(each.forecast() for each in removals if not each.step.goes_first),
        *(reader.read(each, partial(_links_going, each)) for each in updates),
        *(
            reader.read(each, partial(_surplus_left, each))
            for each in staying.values()
            if _is_exclusive(each)
        ),
    )
    if not arrivals:
        leave_last_owners(removals)
    await asyncio.gather(*(each.hand_back(staying) for each in removals))
    subjects = updates + [each.subject for each in removals]
    for subject in subjects:
        declared.spare_links(subject)
    take_away_once(subjects)
    if any(each.step.operation != "same" for each in arrivals):
        doubt_callbacks(removals)


def _note_moves(updates: list[Subject], removals: list[Subject]) -> None:
    """As the run would know them by the time of its deletes: whether an owner is the last depends on the others."""
    for resource in filter(None, [*(each.old for each in updates), *(each.resource for each in removals)]):
        run = resource.context.run
        stays = object_key(resource.id) if resource.memory.id and not resource.context.record.owned else None
        run.removed.update(key for key in all_keys(resource) if key != stays and not run.claims.on(key))


async def _links_going(subject: Subject, wait: Wait) -> None:
    found = subject.entry.forecast
    if subject.old and found.action is not Action.FAIL:
        found.links += await forecasting.links_going(wait, subject.old, wait.resource)
    if found.observed and found.action is not Action.FAIL:
        found.links += await forecasting.surplus(wait)


def _is_exclusive(subject: Subject) -> bool:
    return bool(
        subject.resource and subject.entry.forecast.observed and exclusive.is_exclusive(subject.resource)
    )


async def _surplus_left(subject: Subject, wait: Wait) -> None:
    """The engine sees no difference, so without a refresh the run leaves what was added by hand."""
    added = [f"{each.label} was added" for each in await forecasting.surplus(wait)]
    subject.entry.forecast.warnings += forecasting.drift_warning(added)


async def _name(stand_ins: Mapping[str, Name], subject: Subject) -> None:
    """Also for one that could not be read, since its label may have a secret in it."""
    if resource := subject.resource:
        names = Names(Wait(resource, Deadline("plan", monotonic(), DEFAULT_TIMEOUT_S)), stand_ins)
        subject.entry.forecast = await in_names(names, _without_empty_change(subject.entry.forecast))


def _without_empty_change(found: Forecast) -> Forecast:
    """The engine updates a group whose new member is one already. In Azure, nothing changes."""
    actions = {link.action for link in found.links}
    if found.action is not Action.CHANGE or found.changes or actions - {Action.ADOPT, Action.LEAVE}:
        return found
    return replace(found, action=Action.LEAVE)
