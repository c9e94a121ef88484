"""Check and diff. They ask the tenant only about what is new or replaced: see `preflight.py`."""

import contextlib
from dataclasses import dataclass, field
from typing import Any

from entra_provider.azure.errors import Problem
from entra_provider.converge import preflight
from entra_provider.converge.claims import object_key
from entra_provider.converge.compare import same, show
from entra_provider.converge.declared import Strength, might_declare
from entra_provider.converge.model import FIXED, NotKnownYet, Values, has_unknown
from entra_provider.converge.part import Marked, Object, Part
from entra_provider.converge.record import MISSING, Origin
from entra_provider.converge.waiting import Deadline, Wait, monotonic


@dataclass
class Plan:
    changes: bool
    replaces: list[str] = field(default_factory=list)
    delete_first: bool = False


def keys_of(part: Part[Any]) -> list[str]:
    """As many of its keys as are known."""
    keys = []
    with contextlib.suppress(NotKnownYet):
        for key in part.claims():
            keys.append(key)
    with contextlib.suppress(NotKnownYet):
        if isinstance(part, Object) and part.knows_its_id:
            keys.append(object_key(part.id))
        elif isinstance(part, Marked) and part.existing_id:
            keys.append(object_key(part.existing_id))
    return keys


def stake(part: Part[Any], *, held: bool) -> None:
    """Claims all that the part declares, as far as it is known."""
    claims, origin = part.context.run.claims, part.context.origin
    claims.parts[origin.urn] = part
    label = "the same thing"
    with contextlib.suppress(NotKnownYet):
        label = part.label
    for key in keys_of(part):
        claims.stake(key, origin, f"the object {key[7:]}" if key.startswith("object:") else label, held=held)
    if "id" in part.memory:
        with contextlib.suppress(NotKnownYet):
            for key, link in part.links().items():
                claims.stake(key, origin, link.label, held=held)


def note_outputs(part: Part[Any], outputs: Values) -> None:
    """The program learns these only when the resource is done, but what depends on them is already decided."""
    if isinstance(part, Object):
        stable = {name: outputs.get(name) for name in part.stable_outputs}
        part.context.run.claims.outputs[part.context.origin.urn] = stable | {"id": part.id}


async def check(part: Part[Any], inputs: Values, before: Values) -> None:
    """`before` holds the inputs of the last `up`. It is empty for a new resource and for a replacement."""
    claims, origin = part.context.run.claims, part.context.origin
    claims.note_declared(origin)
    if any(
        has_unknown(inputs.get(name)) or inputs.get(name) != before.get(name) for name in part.role_fields
    ):
        await preflight.refuse_unknown_role(part)
    with contextlib.suppress(NotKnownYet):
        if not before or part.ends_at != type(part)(part.context, part.Inputs.stored(before)).ends_at:
            await preflight.refuse_past_end(part)
    stake(part, held=False)
    claims.to_create[origin.urn] = part
    with contextlib.suppress(NotKnownYet):
        for caution in part.cautions():
            part.context.report.warning(caution)


async def plan(old: Part[Any], new: Part[Any], state: Values, inputs: Values) -> Plan:
    record, claims, origin = new.context.record, new.context.run.claims, new.context.origin
    before, wanted = old.want.declared(), new.want.declared()
    unknown = [name for name, value in inputs.items() if has_unknown(value)]
    changed = [
        name
        for name in new.Inputs.model_fields
        if name in unknown or not same(before.get(name), wanted.get(name))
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
    old: Part[Any], new: Part[Any], state: Values, changed: list[str], unknown: list[str]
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


async def _taken_back(new: Part[Any], changed: list[str]) -> list[str]:
    """`assignable_to_role=True` is added, the replacement fails half-way, and the argument is removed again.

    An argument that is removed is usually left alone. Here that would keep the half-made group and delete the first.
    """
    context = new.context
    dropped = [
        name for name in changed if name in new.Inputs.having(FIXED) and getattr(new.want, name) is None
    ]
    if not (dropped and context.record.unfinished == "create" and isinstance(new, Marked)) or new.existing_id:
        return []
    snapshot = await context.run.stack.snapshot(context.origin.urn)
    stored = snapshot.resources if snapshot else []
    return dropped if any(each.is_doomed and each.urn == context.origin.urn for each in stored) else []


async def _plan_update(result: Plan, new: Part[Any], state: Values) -> None:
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
    stake(new, held=True)
    note_outputs(new, state)
    result.changes = result.changes or await _has_lost_a_successor(new)
    if not result.changes:
        claims.finished.add(origin.urn)


async def _has_lost_a_successor(part: Part[Any]) -> bool:
    """Whether an id left a list for a resource that the program no longer has."""
    handed_over = {
        (part.key_of_listed(name, item), title)
        for name, ids in part.context.record.handed_over.items()
        for item, title in ids.items()
    }
    if not handed_over:
        return False
    wait = Wait(part, Deadline("diff", monotonic(), part.timeout_s))
    claims = await might_declare(wait, [key for key, _ in handed_over])
    unsure = {pair for pair in handed_over if claims.get(pair, Strength.PERHAPS) is Strength.PERHAPS}
    snapshot = await wait.run.stack.snapshot(part.context.origin.urn) if unsure else None
    if snapshot is None:
        return not unsure <= claims.keys()
    # One that is in state took the link, whatever it declares now. One that was never created did not.
    declared = {each.title for each in wait.run.stack.manifest().declarations.values()}
    return not {title for _, title in unsure} <= declared & {each.title for each in snapshot.resources}


async def _plan_replacement(
    result: Plan, old: Part[Any], new: Part[Any], state: Values, unknown: list[str]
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


def _refuse_to_replace(part: Marked[Any], state: Values, known: list[str], replaces: list[str]) -> None:
    record, wanted = part.context.record, part.want.declared()
    is_the_same_takeover = "existing_id" not in replaces and part.existing_id is not None
    for name in known:
        live, declared = show(state.get(name)), show(wanted.get(name))
        mismatch = f"{part.context.origin.name}: {name} is {live} in Azure, not {declared}"
        if is_the_same_takeover:
            raise Problem(
                f"{mismatch}, and Azure cannot change that on the object that existing_id names. Nothing was changed. "
                "Declare the value that it has. For a new object, declare a new resource without existing_id."
            )
        if name in record.fixed_drift and "existing_id" not in replaces:
            raise Problem(
                f"{mismatch}. That was changed outside Pulumi, and Azure cannot change it back. Declare the value "
                f"that it has, or remove the argument. To delete {part.label} for a new one, use --replace."
            )


def _cannot_coexist(old: Part[Any], new: Part[Any], replaces: list[str]) -> bool:
    if isinstance(new, Marked):
        shared = all(getattr(old.want, name) and getattr(new.want, name) for name in new.unique_fields)
        return new.deletes_first or (bool(new.unique_fields) and shared and old.context.record.owned)
    is_beside = old.parent is not None and old.parent == new.parent
    if is_beside and old.context.record.unsure_values.keys() & set(new.naming_fields):
        return True  # an unfinished update may have given the old federated credential the new one's subject
    successor = preflight.unresolved(new)
    if new.role_fields and not set(replaces) & set(new.role_fields):
        successor.memory["role"] = old.memory.get("role")
    return bool(set(keys_of(old)) & set(keys_of(successor)))
