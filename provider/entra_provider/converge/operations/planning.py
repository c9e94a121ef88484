"""Check and diff. They ask the tenant only about what is new or replaced: see `preflight.py`."""

import contextlib
from dataclasses import dataclass, field

from entra_provider.azure.deadline import Deadline, monotonic
from entra_provider.azure.errors import Problem
from entra_provider.converge.consistency.starting import default_timeout
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.inputs import Listed, key_of_listed, role_inputs
from entra_provider.converge.inspection import preflight
from entra_provider.converge.interfaces import ChecksChange, ChecksUpdate, Expires
from entra_provider.converge.operations import takeovers, watched
from entra_provider.converge.ownership import exclusive
from entra_provider.converge.ownership.strategy import Replacement
from entra_provider.converge.program.claims import claim_all, note_stable_outputs, note_to_create
from entra_provider.converge.program.declared import Strength, might_declare
from entra_provider.converge.resource import Resource
from entra_provider.converge.state.record import MISSING, Origin
from entra_provider.values.compare import same
from entra_provider.values.model import FIXED, NotKnownYet, Values, has_unknown


@dataclass
class Plan:
    changes: bool
    replaces: list[str] = field(default_factory=list)
    delete_first: bool = False


async def check(resource: Resource, inputs: Values, before: Values) -> None:
    """`before` has the inputs of the last `up`. It is empty for a new resource and for a replacement."""
    origin = resource.context.origin
    resource.context.run.claims.note_declared(origin)
    if any(
        has_unknown(inputs.get(name)) or inputs.get(name) != before.get(name)
        for name in role_inputs(resource)
    ):
        await preflight.refuse_unknown_role(resource)
    with contextlib.suppress(NotKnownYet):
        if (end := _new_end(resource, before)) is not None:
            await preflight.refuse_past_end(resource, end)
    if isinstance(resource, ChecksChange):
        with contextlib.suppress(NotKnownYet):
            await resource.refuse_mistakes(before)
    if origin.import_id and not before:
        await preflight.refuse_impossible_import(resource)
    claim_all(resource, acquired=False)
    if not before:
        await takeovers.preview(resource, inputs)
    note_to_create(resource.context, resource)
    watched.warn_of_unknown_paths(resource)
    with contextlib.suppress(NotKnownYet):
        for caution in resource.inputs.cautions():
            resource.context.report.warning(caution)


def _new_end(resource: Resource, before: Values) -> float | None:
    """Its end date, unless that is the one that it had. A program may go on declaring what has expired."""
    if not isinstance(resource, Expires):
        return None
    is_unchanged = (
        before
        and resource.ends_at == type(resource)(resource.context, resource.Inputs.stored(before)).ends_at
    )
    return None if is_unchanged else resource.ends_at


async def plan(old: Resource, new: Resource, state: Values, inputs: Values) -> Plan:
    record, claims, origin = new.context.record, new.context.run.claims, new.context.origin
    before, desired = old.inputs.declared(), new.inputs.declared()
    unknown = [name for name, value in inputs.items() if has_unknown(value)]
    changed = [
        name
        for name in new.Inputs.model_fields
        if name in unknown or not same(before.get(name), desired.get(name))
    ]
    replaces = await _replacing(old, new, state, changed, unknown)
    replaces += watched.edited(old, new, changed, unknown)
    replaces = replaces or await new.ownership.also_replaced_by(new, changed)
    has_changes = bool(changed or record.drift or Origin.of(state) != origin)
    if not claims.is_declared(origin):
        # No check came first. So this is a refresh, or the engine asks what must go before a delete-first replacement.
        lists = new.Inputs.annotated(Listed).items()
        return Plan(
            has_changes,
            replaces + [name for name, note in lists if note.is_released_first and name in unknown],
        )
    has_changes = bool(has_changes or record.unfinished or record.fixed_drift)
    if replaces:
        delete_first = await new.ownership.plan_replacement(old, new, Replacement(replaces, unknown, state))
        return Plan(has_changes, replaces, delete_first)
    if record.has_placeholder_id or await _is_deleted_entity(old):
        claims.predecessors[origin.urn] = old
        return Plan(has_changes, ["id"])
    update = await _plan_update(new, state, has_changes=has_changes)
    if changed:
        await takeovers.preview(new, inputs, old)
    return update


async def _replacing(
    old: Resource, new: Resource, state: Values, changed: list[str], unknown: list[str]
) -> list[str]:
    fixed, roles = new.Inputs.having(FIXED), role_inputs(new)
    replaces = [
        name
        for name in changed
        if (name in fixed if name in unknown else new.needs_replacing(name, state.get(name)))
    ]
    # `Reader` and its GUID are one role.
    if roles.intersection(replaces) and not unknown and await preflight.role_of(new) == old.memory.role:
        return [name for name in replaces if name not in roles]
    return replaces


async def _is_deleted_entity(old: Resource) -> bool:
    """A grant that a refresh found missing is made again by an update. An entity gets a new id, so it is replaced."""
    is_missing = MISSING in old.context.record.drift and old.memory.id is not None
    return is_missing and await preflight.is_still_deleted(old)


async def _plan_update(new: Resource, state: Values, *, has_changes: bool) -> Plan:
    claims, origin = new.context.run.claims, new.context.origin
    with contextlib.suppress(NotKnownYet):
        for why in new.impossible_changes(state) if isinstance(new, ChecksUpdate) else ():
            raise Problem(f"{origin.name}: {why}.")
    if (operation := new.context.record.unfinished) and new.context.run.stack.manifest().is_preview:
        # After a revert the engine shows an update without a difference.
        new.context.report.notice(
            f"An earlier {operation} stopped half-way. This update finishes or undoes it."
        )
    note_to_create(new.context, None)
    claim_all(new, acquired=True)
    note_stable_outputs(new, state)
    if has_changes or await _has_handed_over_to_nobody(new) or await exclusive.is_due(new):
        return Plan(changes=True)
    claims.finished.add(origin.urn)
    return Plan(changes=False)


async def _has_handed_over_to_nobody(resource: Resource) -> bool:
    """Whether an id left a list for a resource that the program no longer has. The update must then revoke it."""
    handed_over = {
        (key_of_listed(resource, name, item), title)
        for name, ids in resource.context.record.handed_over.items()
        for item, title in ids.items()
    }
    if not handed_over:
        return False
    wait = Wait(resource, Deadline("diff", monotonic(), default_timeout(resource)))
    claims = await might_declare(wait, [key for key, _ in handed_over])
    unsure = {pair for pair in handed_over if claims.get(pair, Strength.PERHAPS) is Strength.PERHAPS}
    snapshot = await wait.run.stack.snapshot(resource.context.origin.urn) if unsure else None
    if snapshot is None:
        return not unsure <= claims.keys()
    # A resource that is in state took the link, whatever it declares now. One that was never created did not.
    declared = {each.title for each in wait.run.stack.manifest().declarations.values()}
    return not {title for _, title in unsure} <= declared & {each.title for each in snapshot.resources}
