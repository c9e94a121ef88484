"""What a run would write, and the tenant's access before and after that."""

from dataclasses import dataclass, field, replace
from itertools import filterfalse
from typing import Any

from entra_provider.access.access_map import AccessMap
from entra_provider.access.grants import TOLERANCE, Access, Over, Target, Tenure


@dataclass
class Edits:
    created: list[Access] = field(default_factory=list)
    rewritten: list[Access] = field(default_factory=list)
    revoked: list[Access] = field(default_factory=list)
    deleted: set[str] = field(default_factory=set)
    """The ids of directory objects and of Azure resources."""
    policies: dict[Target, dict[str, Any]] = field(default_factory=dict)
    """The declared `activation_rules`."""

    @property
    def given(self) -> list[Access]:
        return self.created + self.rewritten

    @property
    def grants(self) -> list[Access]:
        return self.given + self.revoked

    @property
    def targets(self) -> set[Target]:
        return {*(each.target for each in self.grants), *self.policies}

    @property
    def joined_groups(self) -> set[str]:
        return {each.scope for each in self.given if each.over is Over.GROUP}

    def before(self, listed: AccessMap) -> AccessMap:
        """The forecasts rest on several reads and a list on one, which may be older. So they overrule it."""
        going = {each.slot for each in self.revoked}
        absent = {(each.slot, each.start is None) for each in self.created if each.slot not in going}
        grants = [each for each in listed.grants if (each.slot, each.start is None) not in absent]
        there = {each.slot for each in grants}
        unlisted = {each.slot: each for each in self.revoked if each.slot not in there}
        return replace(listed, grants=[*grants, *unlisted.values()])

    def after(self, before: AccessMap) -> AccessMap:
        """An activation has no slot, and so stays when its eligibility goes."""
        replacing = {each.slot: each for each in self.rewritten + self.revoked}
        old = {each.slot: each for each in before.grants if _takes_the_place(replacing.get(each.slot), each)}
        staying = [each for each in before.grants if not _takes_the_place(replacing.get(each.slot), each)]
        rewritten = (_with_same_end(each, old.get(each.slot)) for each in self.rewritten)
        gone = (before.principals[each] for each in self.deleted if each in before.principals)
        return replace(
            before,
            grants=[*filterfalse(self._is_deleted, staying), *self.created, *rewritten],
            principals=before.principals | {each.id: replace(each, flags=("deleted",)) for each in gone},
            policies={
                target: each.with_rules(self.policies.get(target, {}))
                for target, each in before.policies.items()
            },
        )

    def _is_deleted(self, grant: Access) -> bool:
        return not self.deleted.isdisjoint((grant.principal, grant.scope, grant.scope.rpartition("/")[2]))


def _takes_the_place(edit: Access | None, listed: Access) -> bool:
    """A standing role can have a schedule beside it that is yet to start, and does not end that."""
    return edit is not None and not (edit.tenure is Tenure.STANDING and listed.start)


def _with_same_end(new: Access, old: Access | None) -> Access:
    is_same = old and old.end and new.end and abs(old.end - new.end) <= TOLERANCE
    return replace(new, end=old.end) if old and is_same else new
