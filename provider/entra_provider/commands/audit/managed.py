"""Tells of each grant whether a stack manages it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from entra_provider.access.access_map import AccessMap
from entra_provider.access.grants import MEMBER, TOLERANCE, Access, Over, Slot
from entra_provider.access.terms import NEVER
from entra_provider.azure.spelling import parse_time
from entra_provider.converge.inputs import links_of
from entra_provider.converge.interfaces import access_of
from entra_provider.converge.lifecycle import Lifecycle
from entra_provider.converge.properties import declared_in
from entra_provider.converge.run import Run
from entra_provider.converge.secrecy import Silent
from entra_provider.converge.state.record import Origin
from entra_provider.values.model import Values


class Source(StrEnum):
    """These words are in the JSON that `pulumi-entra audit` prints."""

    MANAGED = "managed"
    BY_HAND = "by hand"
    CHANGED = "changed by hand"
    """A stack has it, with an earlier end or another condition."""
    EXCEPTED = "excepted"
    ACTIVATION = "activation"
    BY_RULE = "by rule"
    SYNCHRONISED = "synchronised"

    @property
    def is_unmanaged(self) -> bool:
        return self in (Source.BY_HAND, Source.CHANGED)


@dataclass(frozen=True)
class Declared:
    stack: str
    resource: str
    access: Access


@dataclass(frozen=True)
class Provenance:
    source: Source
    stack: str | None = None
    resource: str | None = None

    def __str__(self) -> str:
        return f"managed by {self.stack}" if self.source is Source.MANAGED else self.source


def declared_by(stack: str, states: Iterable[Values], run: Run) -> Iterator[Declared]:
    """`states` are those of the stack's resources. It sends no request."""
    lifecycle = Lifecycle(run, lambda _urn: Silent())
    for state in states:
        with lifecycle.serving("audit", state, state) as (kind, context):
            resource = kind(context, declared_in(kind, state))
            links = links_of(resource).values() if resource.has_id else ()
            end = parse_time(state["ends_at"]) if state.get("ends_at") else None
            found = [replace(access, end=end) for access in map(access_of, (resource, *links)) if access]
        yield from (Declared(stack, Origin.of(state).name, access) for access in found)


def provenances(
    declared: Iterable[Declared], access: AccessMap, excepted: set[str]
) -> Callable[[Access], Provenance]:
    by_slot: dict[Slot | None, list[Declared]] = {}
    for each in declared:
        by_slot.setdefault(each.access.slot, []).append(each)

    def provenance_of(grant: Access) -> Provenance:
        if grant.slot is None:
            return Provenance(Source.ACTIVATION)
        candidates = by_slot.get(grant.slot, [])
        if same := next((each for each in candidates if _is_within(grant, each.access)), None):
            return Provenance(Source.MANAGED, same.stack, same.resource)
        if grant.principal in excepted:
            return Provenance(Source.EXCEPTED)
        if candidates:
            return Provenance(Source.CHANGED, candidates[0].stack, candidates[0].resource)
        flags = (
            access.principal(grant.scope).flags if (grant.over, grant.role) == (Over.GROUP, MEMBER) else ()
        )
        if "dynamic" in flags or "synchronised" in flags:
            return Provenance(Source.BY_RULE if "dynamic" in flags else Source.SYNCHRONISED)
        return Provenance(Source.BY_HAND)

    return provenance_of


def _is_within(live: Access, stored: Access) -> bool:
    """Somebody may have extended it, or granted it again after the stack's term ran out."""
    is_longer = stored.end is not None and (live.end or NEVER) > stored.end + TOLERANCE
    return not is_longer and stored.condition in (None, live.condition)
