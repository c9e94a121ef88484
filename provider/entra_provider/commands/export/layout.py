"""Divides the declarations among modules, in an order in which each comes after what it refers to."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from entra_provider.commands.export.naming import snake
from entra_provider.commands.export.program import AzureScope, Declaration, Permission, Ref

MOST_IN_A_MODULE = 200
USERS, APIS, SCOPES, UNMANAGED = "users", "apis", "scopes", "unmanaged"
"""The modules that declare nothing."""

_FIRST = {
    "managed_identities": "Managed identities, with their federated credentials",
    "applications": "Applications, with their service principals and federated credentials",
    "groups": "Groups, with their owners and members",
}
_LAST = {
    "conditional_access_policies": "Conditional access policies",
    "group_members": "Memberships that are protected, and groups within groups",
    "group_pim": "PIM for groups: policies, eligibilities and active assignments",
    "entra_roles": "Entra roles: assignments, and PIM's policies and schedules",
    "azure_roles": "Azure roles: assignments, and PIM's policies and schedules",
    "app_roles": "App role assignments, including admin consent for applications",
    "claims_mapping_assignments": "Which service principal has which claims mapping policy",
    "consents": "Admin consent to delegated permissions",
}
"""The other entities come between the two, since they may have groups as members."""


@dataclass(frozen=True)
class Module:
    name: str
    title: str
    declarations: list[Declaration]


def modules_of(declarations: list[Declaration]) -> list[Module]:
    families = defaultdict(list)
    for each in declarations:
        families[each.family].append(each)
    titles = _FIRST | _LAST
    return [
        Module(
            f"{family}_{prefix}" if prefix else family,
            titles.get(family) or family.replace("_", " ").capitalize(),
            _in_order(part),
        )
        for family in (*_FIRST, *sorted(families.keys() - titles.keys()), *_LAST)
        for prefix, part in _split(families[family], "")
    ]


def _split(declarations: list[Declaration], prefix: str) -> list[tuple[str, list[Declaration]]]:
    """By how the names begin, like the volumes of a dictionary, so that a new resource seldom moves another."""
    parts = defaultdict(list)
    for each in declarations:
        parts[snake(each.name)[: len(prefix) + 1]].append(each)
    if len(declarations) <= MOST_IN_A_MODULE or list(parts) == [prefix]:
        return [(prefix, declarations)] if declarations else []
    volumes: list[tuple[str, list[Declaration]]] = []
    for beginning, part in (each for longer in sorted(parts) for each in _split(parts[longer], longer)):
        if volumes and len(volumes[-1][1]) + len(part) <= MOST_IN_A_MODULE:
            volumes[-1][1].extend(part)
        else:
            volumes.append((beginning, part))
    return volumes


def _in_order(declarations: list[Declaration]) -> list[Declaration]:
    """By name, but after those that it refers to. In a cycle, one reference has to be left as an id."""
    providers = {key: each for each in declarations for key in each.provides}
    ordered: list[Declaration] = []
    seen = set()

    def visit(declaration: Declaration) -> None:
        seen.add(id(declaration))
        for key in _ids_in(declaration.arguments):
            if key in providers and id(providers[key]) not in seen:
                visit(providers[key])
        ordered.append(declaration)

    # Starting from a service principal keeps its reference to its application, even if it is one of the owners.
    for each in sorted(
        declarations, key=lambda each: (each.name.split("."), each.kind != "ServicePrincipal", each.kind)
    ):
        if id(each) not in seen:
            visit(each)
    return ordered


def _ids_in(value: Any) -> Iterator[str]:
    if isinstance(value, Ref | AzureScope):
        yield value.value.lower()
    elif isinstance(value, Permission):
        yield value.service_principal
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _ids_in(item)
