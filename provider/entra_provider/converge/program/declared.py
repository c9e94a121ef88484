"""Finds the resources that declare a thing, in the whole program, before we remove it."""

import asyncio
import contextlib
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

from entra_provider.azure.deadline import monotonic
from entra_provider.azure.error_table import if_readable
from entra_provider.azure.errors import Problem
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.inputs import (
    Links,
    Listed,
    NamesRole,
    existing_id_of,
    key_of_listed,
    links_of,
    resolve_role,
    role_inputs,
)
from entra_provider.converge.program.claims import object_key
from entra_provider.converge.program.manifest import GIVEN, PENDING, Declaration, Manifest
from entra_provider.converge.resource import Resource
from entra_provider.converge.state.memory import Memory
from entra_provider.converge.state.record import Origin, Record
from entra_provider.values.compare import put
from entra_provider.values.model import Values

ANYTHING = "\0"
"""Stands in a key for a value that is not known yet."""
NOTHING = "(new)"
"""Stands for the id of an object that does not exist yet, which no existing grant can name."""
OURS = "(ours)"
"""Stands for the id of the resource that is being checked."""
LONGEST_MAIN_S = 60
"""How long we wait for the program's main code to return. That code may itself be waiting for one of our resources."""


class Strength(IntEnum):
    PERHAPS = 1
    """An input that is not known yet may turn out to name it."""
    DECLARED = 2
    IN_STATE = 3
    """It is in that resource's state, so that resource's delete will remove it."""


@dataclass(frozen=True)
class Claimant:
    kind: str
    title: str
    urn: str
    strength: Strength


async def whole_manifest(wait: Wait) -> Manifest:
    give_up_at = monotonic() + min(LONGEST_MAIN_S, wait.deadline.left / 2)
    while (manifest := wait.run.stack.manifest()).is_present and not manifest.is_complete:
        if monotonic() > give_up_at:
            break
        await asyncio.sleep(0.05)
    return manifest


async def claimants_of(wait: Wait, keys: Collection[str]) -> dict[str, Claimant]:
    """The strongest claim on each key that has one.

    In a create or an update, inputs that are still to come get time to arrive.
    """
    found = dict(_seen_by_this_process(wait, keys))
    open_keys = {key for key in keys if key not in found or found[key].strength < Strength.IN_STATE}
    if not open_keys:
        return found
    search = _Claimants(wait, await whole_manifest(wait), open_keys)
    if not wait.is_deleting and search.is_undecided():
        await wait.wait_until_idle(unless=lambda: not search.is_undecided())
    for key, claimant in [*await search.claims(), *_seen_by_this_process(wait, open_keys)]:
        if key not in found or claimant.strength > found[key].strength:
            found[key] = claimant
    return found


async def might_declare(wait: Wait, keys: Collection[str]) -> dict[tuple[str, str], Strength]:
    """By pairs of a key and a title. It does not wait for inputs, since the engine runs one diff at a time."""
    search = _Claimants(wait, await whole_manifest(wait), set(keys))
    found = {
        (key, each.title): Strength.DECLARED if key in _keys(resource) else Strength.PERHAPS
        for each, resource in search.candidates()
        for key in search.fitting(resource)
    }
    return found | {(key, each.title): each.strength for key, each in _seen_by_this_process(wait, keys)}


async def may_add_to(wait: Wait, name: str) -> bool:
    """For a check: whether another resource may declare an entry of this resource's list `name`."""
    manifest = await whole_manifest(wait)
    return not manifest.is_complete or _Claimants(wait, manifest, set()).may_add_to(name)


def _seen_by_this_process(wait: Wait, keys: Iterable[str]) -> Iterator[tuple[str, Claimant]]:
    claims = wait.run.claims
    for key in keys:
        if claim := claims.on(key):
            is_in_state = claim.is_acquired and claim.origin.urn in claims.finished
            strength = Strength.IN_STATE if is_in_state else Strength.DECLARED
            yield key, Claimant(claim.origin.kind, claim.origin.name, claim.origin.urn, strength)


class _Claimants:
    def __init__(self, wait: Wait, manifest: Manifest, keys: set[str]) -> None:
        self.wait = wait
        self.known = wait.run.claims
        self.own_urn = wait.resource.context.origin.urn
        self.manifest = manifest
        self.keys = keys
        self._ids: dict[int, str] = {}
        """What we have found out about the ids of resources that gave the program none."""
        self._states: dict[str, Values] = {}
        """By URN, the state of resources that failed or were skipped, as far as we have read it."""

    def is_undecided(self) -> bool:
        self.manifest = self.wait.run.stack.manifest()
        candidates = [(each, resource) for each, resource in self.candidates() if not each.answered]
        decided = {key for _, resource in candidates for key in _keys(resource)}
        return any(key not in decided for _, resource in candidates for key in self.fitting(resource))

    def candidates(self) -> Iterator[tuple[Declaration, Resource]]:
        """The declarations that could name a key. A role that is given by name could be any."""
        for declaration in self._relevant():
            resource = self._as_declared(declaration, role=ANYTHING)
            if any(self.fitting(resource)):
                yield declaration, resource

    def fitting(self, resource: Resource) -> Iterator[str]:
        for key in _keys(resource):
            if ANYTHING in key:
                yield from filter(_pattern(key).fullmatch, self.keys)
            elif key in self.keys:
                yield key

    def may_add_to(self, name: str) -> bool:
        """A check does not know the resource's id, so one is made up for those that refer to it."""
        if (declaration := self.manifest.with_urn(self.own_urn)) is None:
            return True
        own = self._as_declared(declaration)
        own.memory.id = own.memory.id or OURS
        self._ids = {
            number: own.id if each is declaration else NOTHING
            for number, each in self.manifest.declarations.items()
        }
        keys = (key for each in self._relevant() for key in _keys(self._as_declared(each)))
        return any(_pattern(key).fullmatch(key_of_listed(own, name, key.rpartition("/")[2])) for key in keys)

    def _relevant(self) -> Iterator[Declaration]:
        # An update knows its own inputs, and under `destroy --run-program` each resource is declared too.
        counts_itself = self.wait.is_deleting and self.manifest.is_deploying
        tenant = self.wait.resource.context.record.tenant
        for declaration in list(self.manifest.declarations.values()):
            if declaration.urn in self.known.finished or not declaration.may_be_in(tenant):
                continue  # a guest's address, or a role's policy, has the same key in every tenant
            if counts_itself or declaration.urn != self.own_urn:
                yield declaration

    async def claims(self) -> list[tuple[str, Claimant]]:
        found = [
            (key, Claimant(each.kind, each.title, each.urn, Strength.IN_STATE))
            for each in self._relevant()
            if (state := each.state or await self._state_despite_failure(each))
            for key in self.keys.intersection(_keys(self._resource(each, state, state["memory"])))
        ]
        for declaration, _ in list(self.candidates()):
            resource = await self._resolved(declaration)
            certain = _keys(resource)
            for key in self.fitting(resource):
                strength = Strength.DECLARED if key in certain else Strength.PERHAPS
                found.append((key, Claimant(declaration.kind, declaration.title, declaration.urn, strength)))
        return found + await self._links_on_others()

    async def _links_on_others(self) -> list[tuple[str, Claimant]]:
        """A group that lists its units waits for them, so while a unit is resumed only state has the group's id."""
        found = []
        for each in list(self._relevant()):
            lists = self.wait.run.kind(each.kind).Inputs.annotated(Links)
            if any(note.are_on_others and each.inputs.get(name) for name, note in lists.items()):
                resource = await self._resolved(each)
                resource.memory.id = resource.memory.id or await self._id_of(each)
                claimant = Claimant(each.kind, each.title, each.urn, Strength.DECLARED)
                found += [(key, claimant) for key in self.keys.intersection(links_of(resource))]
        return found

    async def _state_despite_failure(self, declaration: Declaration) -> Values | None:
        """A grant whose replacement failed stays in state as it was, so that resource still has it."""
        failures = self.manifest.failures
        is_over = declaration.answered or declaration.urn in failures
        if not (self.wait.is_deleting and failures and is_over) or declaration.urn == self.own_urn:
            return None
        snapshot = await self.wait.run.stack.snapshot(self.own_urn)
        for stored in snapshot.live if snapshot else ():
            if stored.urn == declaration.urn:
                inputs = self.wait.run.kind(declaration.kind).Inputs.model_fields
                secret = {name: ANYTHING for name, field in inputs.items() if field.is_required()}
                self._states[stored.urn] = secret | stored.values | {"memory": stored.memory}
        return self._states.get(declaration.urn)

    async def _resolved(self, declaration: Declaration) -> Resource:
        for number in set(_sources(declaration.inputs)) - self._ids.keys():
            self._ids[number] = await self._id_of(self.manifest.declarations[number])
        resource = self._as_declared(declaration)
        if any(getattr(resource.inputs, name) == ANYTHING for name in role_inputs(resource)):
            resource.memory.role = ANYTHING
        elif role_inputs(resource):
            await self._resolve_role(resource)
        return resource

    async def _resolve_role(self, resource: Resource) -> None:
        for note in resource.Inputs.annotated(NamesRole).values():
            if note.scope_input and getattr(resource.inputs, note.scope_input) == ANYTHING:
                # It matters only if its scope turns out to be ours.
                ours = {note.scope_input: getattr(self.wait.resource.inputs, note.scope_input, "")}
                resource = type(resource)(resource.context, resource.inputs.model_copy(update=ours))
        # A role that does not exist keeps its name in the key, and so matches nothing.
        await self.wait.read(lambda: if_readable(resolve_role(resource)))

    async def _id_of(self, source: Declaration) -> str:
        """Of a resource that failed, was skipped or has yet to run."""
        resource = self._as_declared(source)
        if (marker := resource.ownership.marker) is None:
            return ANYTHING
        if resource.has_id:
            return resource.id
        is_to_create = source.is_to_create or source.urn in self.known.to_create
        is_being_made = is_to_create or source.urn in self.manifest.failures
        if marker.allows_duplicates(resource):
            return NOTHING if is_being_made else await self._stored_id(source)
        if is_to_create and not source.answered:
            return NOTHING  # its predecessor is being deleted first
        # A guest or a user may exist already, in the state of a resource that is about to be deleted.
        with contextlib.suppress(Problem):
            if ANYTHING not in resource.key and NOTHING not in resource.key:
                side = self.wait.for_side_question()
                match = await side.agree(lambda: marker.first_match(resource), side.conclusive_reads)
                return match.id if match else NOTHING
        return NOTHING if NOTHING in resource.key else ANYTHING

    async def _stored_id(self, source: Declaration) -> str:
        snapshot = await self.wait.run.stack.snapshot(self.own_urn)
        if snapshot is None:
            return ANYTHING
        return next((each.id for each in snapshot.live if each.title == source.title), NOTHING)

    def _as_declared(self, declaration: Declaration, role: str | None = None) -> Resource:
        resource = self._resource(declaration, declaration.inputs, {"role": role})
        stored = (declaration.state or self._states.get(declaration.urn, {})).get("memory", {})
        known = self.known.outputs.get(declaration.urn, {})
        resource.memory.id = known.get("id") or existing_id_of(resource) or Memory.of(stored).id
        return resource

    def _resource(self, declaration: Declaration, values: Values, memory: Values) -> Resource:
        kind = self.wait.run.kind(declaration.kind)
        inputs = {name: self._value(value) for name, value in values.items()}
        inputs |= {name: [ANYTHING] for name in kind.Inputs.annotated(Listed) if inputs.get(name) == ANYTHING}
        for name in values.get(GIVEN, ()):
            put(inputs, tuple(name.split(".")), [])
        origin, record = Origin(declaration.kind, declaration.urn), Record(memory=kind.memory_type.of(memory))
        return kind(
            replace(self.wait.resource.context, origin=origin, record=record), kind.Inputs.stored(inputs)
        )

    def _value(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._value(item) for item in value]
        if not (isinstance(value, dict) and PENDING in value):
            return value
        if value[PENDING] is None:
            return ANYTHING
        number, output = value[PENDING]
        if outputs := self.known.outputs.get(self.manifest.declarations[number].urn):
            return outputs.get(output) or ANYTHING
        found = self._ids.get(number, ANYTHING)
        return found if output == "id" or found == NOTHING else ANYTHING


def _pattern(key: str) -> re.Pattern[str]:
    return re.compile(".*".join(map(re.escape, key.split(ANYTHING))))


def _sources(value: Any) -> Iterator[int]:
    """The resources whose outputs it waits for."""
    if isinstance(value, dict) and PENDING in value:
        yield from (value[PENDING] or ())[:1]
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _sources(item)


def _keys(resource: Resource) -> list[str]:
    keys = list(resource.claims())
    if resource.memory.id:
        keys += [object_key(resource.id), *links_of(resource)]
    return keys
