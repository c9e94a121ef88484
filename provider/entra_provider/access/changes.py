"""Who gains and who loses what, between two maps of one tenant."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from entra_provider.access.access_map import Denial
from entra_provider.access.grants import MEMBER, Over, Target
from entra_provider.access.paths import Path, Paths, weakest_first

Holders = dict[str, list[Path]]


class Verb(StrEnum):
    """These words are in the JSON that `pulumi-entra plan` prints."""

    GAINS = "gains"
    WIDENS = "widens"
    """They had it, and now have it for longer, with fewer checks or under another condition."""
    LOSES = "loses"
    NARROWS = "narrows"
    KEEPS = "keeps"
    """A path goes, and another gives as much."""

    @property
    def is_broadening(self) -> bool:
        return self in (Verb.GAINS, Verb.WIDENS)


@dataclass(frozen=True)
class AccessChange:
    verb: Verb
    principal: str
    target: Target
    before: Path | None
    after: Path | None

    @property
    def path(self) -> Path:
        """The one that comes, or else the one that goes."""
        path = self.after if self.verb.is_broadening else self.before
        assert path
        return path


def touched(before: Paths, after: Paths) -> list[Target]:
    """The targets whose holders may differ."""
    old, new = before.access, after.access
    policies = {
        key
        for key in old.policies.keys() | new.policies.keys()
        if old.policies.get(key) != new.policies.get(key)
    }
    changed = {each.target for each in set(old.grants) ^ set(new.grants)}
    changed |= {each.target for each in new.grants if each.target.governed_as in policies}
    groups = {each.scope for each in changed if each.over is Over.GROUP}
    changed |= {Target(Over.GROUP, group, MEMBER) for group in groups}
    return sorted({*changed, *before.within_reach_of(groups), *after.within_reach_of(groups)})


def compare(before: Paths, after: Paths) -> list[AccessChange]:
    """Somebody who has a role at a scope above neither gains it nor loses it below."""
    holders = cache(Paths.to)  # one management group may be above five hundred targets
    changes: list[AccessChange] = []
    for target in touched(before, after):
        above = after.access.covering(target)[1:]
        old, new = ([side.to(target), *(holders(side, each) for each in above)] for side in (before, after))
        changes += (
            change
            for change in _changes_of(target, old, new)
            # Azure keeps the roles of a deleted principal, and they give nothing.
            if "deleted" not in before.access.principal(change.principal).flags
            if (after if change.verb.is_broadening else before).counts(change.principal, [change.path])
        )
    return changes


def _changes_of(target: Target, old: list[Holders], new: list[Holders]) -> Iterator[AccessChange]:
    """Each side has the holders of the target, and then those at each scope above."""
    for principal in sorted(old[0].keys() | new[0].keys()):
        own_old, own_new = old[0].get(principal, []), new[0].get(principal, [])
        if own_old != own_new and (
            found := _judged(own_old, own_new, _all(old, principal), _all(new, principal))
        ):
            yield AccessChange(found[0], principal, target, *found[1:])


def _all(side: list[Holders], principal: str) -> list[Path]:
    return weakest_first(path for holders in side for path in holders.get(principal, ()))


def _judged(
    own_old: list[Path], own_new: list[Path], all_old: list[Path], all_new: list[Path]
) -> tuple[Verb, Path | None, Path | None] | None:
    if not all_old:
        return Verb.GAINS, None, own_new[0]
    if not all_new:
        return Verb.LOSES, own_old[0], None
    if wider := _first_uncovered(own_new, all_old):
        return Verb.WIDENS, _counterpart(wider, all_old), wider
    if narrowed := _first_uncovered(own_old, all_new):
        return Verb.NARROWS, narrowed, _counterpart(narrowed, all_new)
    routes = set(map(_route, own_new))
    if gone := next((each for each in own_old if _route(each) not in routes), None):
        return Verb.KEEPS, gone, next(each for each in all_new if each.terms.covers(gone.terms))
    return None


def _first_uncovered(paths: list[Path], others: list[Path]) -> Path | None:
    return next((path for path in paths if not any(each.terms.covers(path.terms) for each in others)), None)


def _counterpart(path: Path, others: list[Path]) -> Path:
    """The same route on the other side, or else the weakest."""
    return next((each for each in others if _route(each) == _route(path)), others[0])


def _route(path: Path) -> tuple[object, ...]:
    return tuple(each.slot for each in path.grants)


def lifted_denials(before: Paths, after: Paths) -> list[tuple[str, Denial]]:
    """Who leaves a group that a deny assignment names, or joins one that it excludes."""
    named = {each for denial in before.access.denials for each in denial.principals | denial.excluded}
    groups = [each for each in touched(before, after) if each.over is Over.GROUP and each.scope in named]
    principals = {each for side in (before, after) for group in groups for each in side.to(group)}
    return [
        (principal, denial)
        for principal in sorted(principals)
        if not after.is_group(principal) and "deleted" not in after.access.principal(principal).flags
        for denial in before.denials_of(principal)
        if denial not in after.denials_of(principal)
    ]
