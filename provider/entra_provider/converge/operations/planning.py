"""Check and diff. They ask the tenant only about what is new or replaced: see `preflight.py`."""

import contextlib
from dataclasses import dataclass, field
from typing import Any

from entra_provider.azure.errors import Problem
from entra_provider.converge.consistency.waiting import Deadline, Wait, monotonic
from entra_provider.converge.inspection import preflight
from entra_provider.converge.program.claims import object_key
from entra_provider.converge.program.declared import Strength, might_declare
from entra_provider.converge.resource import Marked, Object, Resource
from entra_provider.converge.state.record import MISSING, Origin
from entra_provider.values.compare import same, show
from entra_provider.values.model import FIXED, NotKnownYet, Values, has_unknown


@dataclass
class Plan:
    changes: bool
    replaces: list[str] = field(default_factory=list)
    delete_first: bool = False


def keys_of(resource: Resource[Any]) -> list[str]:
    """As many of its keys as are known."""
    keys = []
    with contextlib.suppress(NotKnownYet):
        for key in resource.claims():
            keys.append(key)
    with contextlib.suppress(NotKnownYet):
        if isinstance(resource, Object) and resource.has_id:
            keys.append(object_key(resource.id))
        elif isinstance(resource, Marked) and resource.existing_id:
            keys.append(object_key(resource.existing_id))
    return keys


def claim(resource: Resource[Any], *, held: bool) -> None:
    """Claims all that the part declares, as far as it is known."""
    claims, origin = resource.context.run.claims, resource.context.origin
    claims.resources[origin.urn] = resource
    label = "the same thing"
    with contextlib.suppress(NotKnownYet):
        label = resource.label
    for key in keys_of(resource):
        claims.claim(key, origin, f"the object {key[7:]}" if key.startswith("object:") else label, held=held)
    if "id" in resource.memory:
        with contextlib.suppress(NotKnownYet):
            for key, link in resource.links().items():
                claims.claim(key, origin, link.label, held=held)


def note_outputs(resource: Resource[Any], outputs: Values) -> None:
    """The program learns these only when the resource is done, but what depends on them is already decided."""
    if isinstance(resource, Object):
        stable = {name: outputs.get(name) for name in resource.stable_outputs}
        resource.context.run.claims.outputs[resource.context.origin.urn] = stable | {"id": resource.id}


async def check(resource: Resource[Any], inputs: Values, before: Values) -> None:
    """`before` holds the inputs of the last `up`. It is empty for a new resource and for a replacement."""
    claims, origin = resource.context.run.claims, resource.context.origin
    claims.note_declared(origin)
    if any(
        has_unknown(inputs.get(name)) or inputs.get(name) != before.get(name) for name in resource.role_fields
    ):
        await preflight.refuse_unknown_role(resource)
    with contextlib.suppress(NotKnownYet):
        if (
            not before
            or resource.ends_at != type(resource)(resource.context, resource.Inputs.stored(before)).ends_at
        ):
            await preflight.refuse_past_end(resource)
    claim(resource, held=False)
    claims.to_create[origin.urn] = resource
    with contextlib.suppress(NotKnownYet):
        for caution in resource.cautions():
            resource.context.report.warning(caution)


async def plan(old: Resource[Any], new: Resource[Any], state: Values, inputs: Values) -> Plan:
    record, claims, origin = new.context.record, new.context.run.claims, new.context.origin
    before, desired = old.inputs.declared(), new.inputs.declared()
    unknown = [name for name, value in inputs.items() if has_unknown(value)]
    changed = [
        name
        for name in new.Inputs.model_fields
        if name in unknown or not same(before.get(name), desired.get(name))
    ]
    replaces = await _replacing(old, new, state, changed, unknown) or await _taken_back(new, changed)
    is_due = record.drift or record.unfinished or record.fixed_drift or Origin.of(state) != origin
    result = Plan(bool(changed or is_due), replaces)
    if not claims.is_declared(origin):
        # A refresh is asking, or the engine, about what must go before something else is replaced.
        result.replaces += [name for name in new.released_first if name in unknown]
        result.changes = bool(changed or record.drift or Origin.of(state) != origin)
    elif replaces:
        await _plan_replacement(result, old, new, state, unknown)
    elif record.has_placeholder_id or (MISSING in record.drift and await preflight.is_still_deleted(old)):
        result.replaces = ["id"]
        claims.predecessors[origin.urn] = old
    else:
        await _plan_update(result, new, state)
    return result


async def _replacing(
    old: Resource[Any], new: Resource[Any], state: Values, changed: list[str], unknown: list[str]
) -> list[str]:
    fixed = new.Inputs.having(FIXED)
    replaces = [
        name
        for name in changed
        if (name in fixed if name in unknown else new.needs_replacing(name, state.get(name)))
    ]
    if (
        set(replaces) & set(new.role_fields)
        and not unknown
        and await preflight.role_of(new) == old.memory.get("role")
    ):
        return [name for name in replaces if name not in new.role_fields]
    return replaces


async def _taken_back(new: Resource[Any], changed: list[str]) -> list[str]:
    """`assignable_to_role=True` is added, the replacement fails half-way, and the argument is removed again.

    An argument that is removed is usually left alone. Here that would keep the half-made group and delete the first.
    """
    context = new.context
    dropped = [
        name for name in changed if name in new.Inputs.having(FIXED) and getattr(new.inputs, name) is None
    ]
    if not (dropped and context.record.unfinished == "create" and isinstance(new, Marked)) or new.existing_id:
        return []
    snapshot = await context.run.stack.snapshot(context.origin.urn)
    stored = snapshot.resources if snapshot else []
    return dropped if any(each.is_doomed and each.urn == context.origin.urn for each in stored) else []


async def _plan_update(result: Plan, new: Resource[Any], state: Values) -> None:
    claims, origin = new.context.run.claims, new.context.origin
    with contextlib.suppress(NotKnownYet):
        for why in new.impossible_changes(state):
            raise Problem(f"{origin.name}: {why}.")
    if (operation := new.context.record.unfinished) and new.context.run.stack.manifest().is_preview:
        # After a revert the engine shows an update without a difference.
        new.context.report.notice(
            f"An earlier {operation} stopped half-way. This update finishes or undoes it."
        )
    claims.to_create.pop(origin.urn, None)
    claim(new, held=True)
    note_outputs(new, state)
    result.changes = result.changes or await _has_lost_a_successor(new)
    if not result.changes:
        claims.finished.add(origin.urn)


async def _has_lost_a_successor(resource: Resource[Any]) -> bool:
    """Whether an id left a list for a resource that the program no longer has."""
    handed_over = {
        (resource.key_of_listed(name, item), title)
        for name, ids in resource.context.record.handed_over.items()
        for item, title in ids.items()
    }
    if not handed_over:
        return False
    wait = Wait(resource, Deadline("diff", monotonic(), resource.timeout_s))
    claims = await might_declare(wait, [key for key, _ in handed_over])
    unsure = {pair for pair in handed_over if claims.get(pair, Strength.PERHAPS) is Strength.PERHAPS}
    snapshot = await wait.run.stack.snapshot(resource.context.origin.urn) if unsure else None
    if snapshot is None:
        return not unsure <= claims.keys()
    # One that is in state took the link, whatever it declares now. One that was never created did not.
    declared = {each.title for each in wait.run.stack.manifest().declarations.values()}
    return not {title for _, title in unsure} <= declared & {each.title for each in snapshot.resources}


async def _plan_replacement(
    result: Plan, old: Resource[Any], new: Resource[Any], state: Values, unknown: list[str]
) -> None:
    claims = new.context.run.claims
    if isinstance(new, Marked):
        _refuse_to_replace(
            new, state, [name for name in result.replaces if name not in unknown], result.replaces
        )
    claims.outgoing.update(keys_of(old))
    claims.predecessors[new.context.origin.urn] = old
    result.delete_first = not unknown and _cannot_coexist(old, new, result.replaces)
    if not unknown and (result.delete_first or isinstance(new, Marked)):
        await preflight.before_replacement(new, old, deletes_first=result.delete_first)


def _refuse_to_replace(resource: Marked[Any], state: Values, known: list[str], replaces: list[str]) -> None:
    record, desired = resource.context.record, resource.inputs.declared()
    is_the_same_takeover = "existing_id" not in replaces and resource.existing_id is not None
    for name in known:
        live, declared = show(state.get(name)), show(desired.get(name))
        mismatch = f"{resource.context.origin.name}: {name} is {live} in Azure, not {declared}"
        if is_the_same_takeover:
            raise Problem(
                f"{mismatch}, and Azure cannot change that on the object that existing_id names. Nothing was changed. "
                "Declare the value that it has. For a new object, declare a new resource without existing_id."
            )
        if name in record.fixed_drift and "existing_id" not in replaces:
            raise Problem(
                f"{mismatch}. That was changed outside Pulumi, and Azure cannot change it back. Declare the value "
                f"that it has, or remove the argument. To delete {resource.label} for a new one, use --replace."
            )


def _cannot_coexist(old: Resource[Any], new: Resource[Any], replaces: list[str]) -> bool:
    if isinstance(new, Marked):
        shared = all(getattr(old.inputs, name) and getattr(new.inputs, name) for name in new.unique_fields)
        return new.deletes_first or (bool(new.unique_fields) and shared and old.context.record.owned)
    is_beside = old.parent is not None and old.parent == new.parent
    if is_beside and old.context.record.unsure_values.keys() & set(new.naming_fields):
        return True  # an unfinished update may have given the old federated credential the new one's subject
    successor = preflight.unresolved(new)
    if new.role_fields and not set(replaces) & set(new.role_fields):
        successor.memory["role"] = old.memory.get("role")
    return bool(set(keys_of(old)) & set(keys_of(successor)))
