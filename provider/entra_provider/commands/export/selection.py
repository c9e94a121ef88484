"""What the options ask for. A thing must match each option that is given, by any of that option's values."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from entra_provider.azure import ids
from entra_provider.azure.errors import Problem
from entra_provider.commands.export import kinds
from entra_provider.commands.matching import did_you_mean, is_directory_scope, is_role, matches

PIM = "pim"
"""Stands for every kind of policy and schedule."""


@dataclass(frozen=True)
class Selection:
    kinds: frozenset[str]
    names: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    azure_scopes: tuple[str, ...] = ()
    directory_scopes: tuple[str, ...] = ()
    with_marked: bool = False
    """Also what a stack has made."""

    @classmethod
    def parse(
        cls,
        *,
        kind: Sequence[str] = (),
        without: Sequence[str] = (),
        name: Sequence[str] = (),
        role: Sequence[str] = (),
        scope: Sequence[str] = (),
        with_marked: bool = False,
    ) -> "Selection":
        chosen = (_kinds("--kind", kind) if kind else set(kinds.selectable())) - _kinds("--without", without)
        if not chosen:
            raise Problem("--without leaves no kind to export. Remove it, or add another --kind.")
        for option, values in (("--name", name), ("--role", role), ("--scope", scope)):
            if not all(value.strip() for value in values):
                raise Problem(f"{option} is empty. Give it a value, or remove it.")
        in_directory = {each.lower() for each in scope if is_directory_scope(each)}
        in_azure = {_azure_scope(each) for each in scope if not is_directory_scope(each)}
        names, roles, azure, directory = map(_in_order, (name, role, in_azure, in_directory))
        return cls(frozenset(chosen), names, roles, azure, directory, with_marked)

    @property
    def has_scopes(self) -> bool:
        return bool(self.azure_scopes or self.directory_scopes)

    @property
    def options(self) -> list[str]:
        """Options that give this selection again."""
        every = kinds.selectable()
        left_out = [name for name in every if name not in self.kinds]
        by_kind = (
            ("--without", left_out) if len(left_out) < len(self.kinds) else ("--kind", sorted(self.kinds))
        )
        scopes = (*self.azure_scopes, *self.directory_scopes)
        given = (by_kind, ("--name", self.names), ("--role", self.roles), ("--scope", scopes))
        words = [word for option, values in given for value in values for word in (option, value)]
        return words + ["--include-managed"] * self.with_marked

    def wants(self, *names: str) -> bool:
        return not self.kinds.isdisjoint(names)

    def has_name(self, *names: str) -> bool:
        return not self.names or any(matches(pattern, name) for pattern in self.names for name in names)

    def has_role(self, guid: str, name: str) -> bool:
        return not self.roles or any(is_role(pattern, guid, name) for pattern in self.roles)

    def has_directory_scope(self, scope: str) -> bool:
        return not self.has_scopes or scope.lower() in self.directory_scopes


def _in_order(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(map(str, values))))


def _kinds(option: str, given: Sequence[str]) -> set[str]:
    known = {name.lower(): [name] for name in kinds.selectable()} | {PIM: kinds.of_pim()}
    names = [name.strip() for value in given for name in value.split(",")]
    for name in names:
        if name.lower() not in known:
            raise Problem(f"{option}: {_why_not_a_kind(name)}")
    return {kind for name in names for kind in known[name.lower()]}


def _why_not_a_kind(given: str) -> str:
    for name, why in kinds.NOT_EXPORTED.items():
        if name.lower() == given.lower():
            return f"{name} is never exported. {why}"
    for name, entity in kinds.listed_by().items():
        if name.lower() == given.lower():
            return f"{name} is exported as a part of {entity}. Name that."
    known = [*kinds.selectable(), PIM]
    return f"'{given}' is not a kind.{did_you_mean(given, known) or ' Choose from ' + ', '.join(known) + '.'}"


def _azure_scope(text: str) -> str:
    try:
        return ids.scope(f"/subscriptions/{text}" if ids.is_guid(text) else text)
    except ValueError as error:
        raise Problem(f"--scope: {error}. For Entra roles it is / or /administrativeUnits/{{id}}.") from None
