"""Check and diff. Neither makes a request, except to learn whether a role's new name means the old role."""

import contextlib
from dataclasses import dataclass, field, replace
from typing import Any

from entra_provider.azure.errors import Problem, Refusal
from entra_provider.converge.compare import same
from entra_provider.converge.model import FIXED, NotKnownYet, Values, has_unknown
from entra_provider.converge.objects import object_key
from entra_provider.converge.part import Grant, Marked, Object, Part
from entra_provider.converge.record import Origin, Record


@dataclass
class Plan:
    changes: bool
    replaces: list[str] = field(default_factory=list)
    delete_first: bool = False


def links_of(part: Part[Any]) -> dict[str, Grant[Any]]:
    links = (part.link(name, item) for name in part.link_fields for item in getattr(part.want, name) or [])
    return {link.key: link for link in links}


def keys_of(part: Part[Any]) -> list[str]:
    """As many of its keys as are known."""
    keys = []
    with contextlib.suppress(NotKnownYet):
        for key in part.claims():
            keys.append(key)
    if isinstance(part, Object) and "id" in part.memory:
        keys.append(object_key(part.id))
    return keys


def stake(part: Part[Any], *, held: bool) -> None:
    """Claims all that the part declares, as far as it is known."""
    claims, origin = part.context.run.claims, part.context.origin
    label = "the same thing"
    with contextlib.suppress(NotKnownYet):
        label = part.label
    for key in keys_of(part):
        claims.stake(key, origin, label, held=held)
    if "id" in part.memory:
        with contextlib.suppress(NotKnownYet):
            for key, link in links_of(part).items():
                claims.stake(key, origin, link.label, held=held)


async def plan(old: Part[Any], new: Part[Any], state: Values, inputs: Values) -> Plan:
    before, wanted = old.want.declared(), new.want.declared()
    unknown = [name for name, value in inputs.items() if has_unknown(value)]
    changed = [
        name
        for name in new.Inputs.model_fields
        if name in unknown or not same(before.get(name), wanted.get(name))
    ]
    replaces = [
        name
        for name in new.Inputs.having(FIXED)
        if name in unknown or (name in changed and new.needs_replacing(name, state.get(name)))
    ]
    if set(replaces) & set(new.role_fields) and not unknown and await _is_same_role(old, new):
        replaces = [name for name in replaces if name not in new.role_fields]

    claims = new.context.run.claims
    if not claims.is_declared(new.context.origin):
        # A refresh is asking, or the engine, about what must go before something else is replaced.
        replaces += [name for name in new.released_first if name in unknown]
    elif replaces:
        claims.outgoing.update(keys_of(old))
    else:
        stake(new, held=True)
    shares_a_key = bool(set(keys_of(old)) & set(keys_of(_unresolved(new)))) and not unknown
    return Plan(
        changes=bool(changed or replaces or old.context.record.drift)
        or Origin.of(state) != new.context.origin,
        replaces=replaces,
        delete_first=bool(replaces) and (isinstance(new, Marked) or shares_a_key),
    )


def _unresolved(part: Part[Any]) -> Part[Any]:
    """The part as a replacement would start out, knowing nothing of its predecessor."""
    return type(part)(replace(part.context, record=Record()), part.want)


async def _is_same_role(old: Part[Any], new: Part[Any]) -> bool:
    fresh = _unresolved(new)
    try:
        await fresh.prepare()
    except (Problem, Refusal):
        return False  # the create will say what is wrong, or find a role that this run makes
    return fresh.memory.get("role") == old.memory.get("role")
