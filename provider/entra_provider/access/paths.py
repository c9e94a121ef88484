"""Follows a role down through groups to those who hold it, or can get it by their own action.

- An Azure role, active or eligible, passes through any depth of nested groups. So does an eligibility for a group.
- An Entra role and an app role reach only direct members. Activating a membership makes one a direct member,
  so they do reach the members of a group that is *eligible* for their group.
- An owner, active or eligible, can add themselves as a member.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from entra_provider.access.access_map import EVERYBODY, AccessMap, Denial
from entra_provider.access.grants import MEMBER, OWNER, Access, Over, Target, Tenure
from entra_provider.access.terms import ALWAYS, NEVER, Effort, Terms


class Path(NamedTuple):
    grants: tuple[Access, ...]
    """From the principal's own grant to the one that gives the target."""
    terms: Terms

    @property
    def is_activated(self) -> bool:
        return any(each.tenure is Tenure.ACTIVATED for each in self.grants)

    @property
    def is_active_now(self) -> bool:
        return self.terms.effort is Effort.NONE and self.terms.start == ALWAYS


class _Way(NamedTuple):
    """The rest of a path, for whoever gets into a group."""

    group: str
    direct_only: bool
    rest: Path


def weakest_first(paths: Iterable[Path]) -> list[Path]:
    """A running activation comes last. It has passed its checks, and must not hide what they are."""
    return sorted(paths, key=lambda each: (each.is_activated, each.terms.strength, len(each.grants)))


class Paths:
    """Going round a cycle makes no path weaker, so the search ends there by itself."""

    def __init__(self, access: AccessMap) -> None:
        self.access = access
        self._by_target: defaultdict[Target, list[Access]] = defaultdict(list)
        self._by_principal: defaultdict[str, list[Access]] = defaultdict(list)
        self._by_group: defaultdict[str, list[Access]] = defaultdict(list)
        self._nested: defaultdict[str, list[Access]] = defaultdict(list)
        for grant in access.grants:
            self._by_target[grant.target].append(grant)
            self._by_principal[grant.principal].append(grant)
            if grant.over is Over.GROUP:
                self._by_group[grant.scope].append(grant)
                if self.is_group(grant.principal):
                    self._nested[grant.scope].append(grant)
        self._terms_of = cache(self._terms_of_one)
        self._ways_to = cache(lambda target: self._ways_from(self._first_ways(target)))
        self._is_vacant = cache(self._has_nobody)
        self._both = cache(Terms.__and__)
        self._with_groups = cache(lambda principal: self._upwards([principal], active_only=True))

    def is_group(self, object_id: str) -> bool:
        return object_id in self.access.principals and self.access.principals[object_id].is_group

    @property
    def targets(self) -> list[Target]:
        memberships = (Target(Over.GROUP, group, MEMBER) for group in self._by_group)
        return sorted({*self._by_target, *memberships})

    def to(self, target: Target) -> dict[str, list[Path]]:
        """By principal, groups included. For each grant of its own, the paths that no other from there covers."""
        found: defaultdict[str, list[Path]] = defaultdict(list)
        for grant in self._last_grants(target):
            found[grant.principal].append(Path((grant,), self._terms_of(grant, False)))
        for way in self._ways_to(target):
            entered = _groups_entered(way.rest, target)
            for grant in self._by_group.get(way.group, ()):
                # In a cycle, a member of a group would also get into it the long way round.
                is_detour = way.group in entered and not self._is_nesting(grant)
                if not (is_detour or grant.principal in entered) and (path := self._through(grant, way)):
                    found[grant.principal].append(path)
        return {principal: weakest_first(paths) for principal, paths in found.items()}

    def counts(self, principal: str, paths: Iterable[Path]) -> bool:
        """Its members stand for a group. One with nobody behind it counts itself, or its grant would go unseen."""
        return not self.is_group(principal) or any(
            self._is_vacant(principal, _reaches_only_direct_members(each.grants[0])) for each in paths
        )

    def grants_behind(self, target: Target) -> set[Access]:
        """Every grant on any way to the target, also one that adds nothing to another."""
        ways = self._ways_to(target)
        inner = (
            each for way in ways for each in self._by_group.get(way.group, ()) if self._through(each, way)
        )
        return {*self._last_grants(target), *inner}

    def above(self, principals: Iterable[str]) -> set[str]:
        """The principals, and each group that one of them is in, owns or is eligible for, at any depth."""
        return self._upwards(principals, active_only=False)

    def within_reach_of(self, principals: Iterable[str]) -> list[Target]:
        """At least the targets that these principals have a path to."""
        grants = [grant for each in self.above(principals) for grant in self._by_principal.get(each, ())]
        memberships = {each.target._replace(role=MEMBER) for each in grants if each.over is Over.GROUP}
        return sorted({each.target for each in grants} | memberships)

    def denials_of(self, principal: str, scope: str | None = None) -> list[Denial]:
        """The deny assignments that bind the principal: anywhere, or at this scope."""
        above = self.access.scopes_from(Over.AZURE, scope) if scope and self.access.denials else []
        return [
            denial
            for denial in self.access.denials
            if scope is None or denial.scope in (above if denial.reaches_below else [scope])
            if not denial.principals.isdisjoint((EVERYBODY, *self._with_groups(principal)))
            if denial.excluded.isdisjoint(self._with_groups(principal))
        ]

    def _upwards(self, principals: Iterable[str], *, active_only: bool) -> set[str]:
        found, waiting = set(), list(principals)
        while waiting:
            if (principal := waiting.pop()) not in found:
                found.add(principal)
                waiting += (
                    grant.scope
                    for grant in self._by_principal.get(principal, ())
                    if grant.over is Over.GROUP
                    if not active_only or (_is_active_membership(grant) and grant.start is None)
                )
        return found

    def _last_grants(self, target: Target) -> list[Access]:
        """None for a membership, which is itself the way into its group."""
        return [] if _is_membership(target) else self._by_target.get(target, [])

    def _first_ways(self, target: Target) -> Iterator[_Way]:
        if _is_membership(target):
            yield _Way(target.scope, False, Path((), Terms()))
        for grant in self._last_grants(target):
            if self.is_group(grant.principal):
                rest = Path((grant,), self._terms_of(grant, False))
                yield _Way(grant.principal, _reaches_only_direct_members(grant), rest)

    def _has_nobody(self, group: str, direct_only: bool) -> bool:
        def is_empty(each: str) -> bool:
            return len(self._by_group.get(each, ())) == len(self._nested[each])

        first = _Way(group, direct_only, Path((), Terms()))
        return is_empty(group) and all(is_empty(way.group) for way in self._ways_from([first]))

    def _ways_from(self, first: Iterable[_Way]) -> list[_Way]:
        """Twenty layers of groups that each join two others make a million paths. Only uncovered ones are kept."""
        kept: defaultdict[tuple[str, bool], list[_Way]] = defaultdict(list)
        waiting = deque(first)
        while waiting:
            way = waiting.popleft()
            rivals, terms = kept[way.group, way.direct_only], way.rest.terms
            if any(each.rest.terms.covers(terms) for each in rivals):
                continue
            rivals[:] = [each for each in rivals if not terms.covers(each.rest.terms)]
            rivals.append(way)
            for grant in self._nested[way.group]:
                if path := self._through(grant, way):
                    waiting.append(_Way(grant.principal, False, path))
        return [way for ways in kept.values() for way in ways]

    def _through(self, grant: Access, way: _Way) -> Path | None:
        if way.direct_only and self._is_nesting(grant):
            return None
        terms = self._both(self._terms_of(grant, True), way.rest.terms)
        return Path((grant, *way.rest.grants), terms) if terms.is_possible else None

    def _is_nesting(self, grant: Access) -> bool:
        """The members of the inner group are then in the outer one only indirectly."""
        return _is_active_membership(grant) and self.is_group(grant.principal)

    def _terms_of_one(self, grant: Access, is_way_in: bool) -> Terms:
        if grant.tenure is Tenure.ELIGIBLE:
            terms = Terms.of_activation(self.access.policies.get(grant.target.governed_as))
        else:
            terms = Terms(Effort.JOINING if is_way_in and grant.role == OWNER else Effort.NONE)
        return replace(terms, start=grant.start or ALWAYS, end=grant.end or NEVER, condition=grant.condition)


def _is_membership(target: Target) -> bool:
    return target.over is Over.GROUP and target.role == MEMBER


def _is_active_membership(grant: Access) -> bool:
    return grant.role == MEMBER and grant.tenure is not Tenure.ELIGIBLE


def _reaches_only_direct_members(grant: Access) -> bool:
    return grant.over in (Over.ENTRA, Over.APPLICATION)


def _groups_entered(rest: Path, target: Target) -> list[str]:
    return [each.scope for each in (rest.grants if _is_membership(target) else rest.grants[:-1])]
