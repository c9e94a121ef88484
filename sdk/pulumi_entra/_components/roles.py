"""The standing roles that a group or a workload carries."""

from collections.abc import Mapping, Sequence
from typing import Any, NotRequired, TypeAlias, TypedDict

import pulumi

from entra_provider.azure import ids
from pulumi_entra._components.arguments import Labelled, by_label, labelled, parsed
from pulumi_entra._components.base import Component, Mistake
from pulumi_entra._generated import DirectoryRoleAssignment, RoleAssignment


class AzureRole(TypedDict):
    """An Azure role at a scope."""

    role: pulumi.Input[str]
    """The role, by name, by GUID or by any spelling of its id."""
    scope: pulumi.Input[str]
    """A management group, a subscription, a resource group or a resource."""
    condition: NotRequired[pulumi.Input[str]]
    """An attribute-based condition that narrows the role."""


AzureRoles: TypeAlias = Sequence[AzureRole] | Mapping[str, AzureRole]


class Roles:
    def __init__(self, entra_roles: Labelled, azure_roles: AzureRoles) -> None:
        self.entra = labelled("entra_roles", entra_roles, _role)
        self.azure: dict[str, AzureRole] = by_label("azure_roles", azure_roles, _name_of)
        for label, role in self.azure.items():
            _check_shape(role)
            if isinstance(azure_roles, Sequence):
                _check_conditions_agree(label, role, azure_roles)

    def grant(self, parent: Component, principal_id: pulumi.Input[str], principal_type: str) -> None:
        for label, role_id in self.entra.items():
            DirectoryRoleAssignment(
                parent._child("entra-role", label),
                role_id=role_id,
                principal_object_id=principal_id,
                opts=parent._inside(),
            )
        for label, role in self.azure.items():
            RoleAssignment(
                parent._child("azure-role", label),
                scope=role["scope"],
                role_definition_id=role["role"],
                condition=role.get("condition"),
                principal_id=principal_id,
                principal_type=principal_type,
                opts=parent._inside(),
            )


def _role(text: str) -> str:
    return ids.Role.meaning(ids.role(text))


def _check_shape(role: Any) -> None:
    keys = set(role) if isinstance(role, Mapping) else set()
    if keys - {"condition"} != {"role", "scope"}:
        raise Mistake(
            'each of azure_roles must be like {"role": "Reader", "scope": "/subscriptions/..."}, '
            'and its only other key can be "condition".'
        )


def _name_of(role: AzureRole) -> str:
    _check_shape(role)
    return parsed("azure_roles", role["role"], _role) + parsed("azure_roles", role["scope"], ids.scope)


def _check_conditions_agree(name: str, kept: AzureRole, given: Sequence[AzureRole]) -> None:
    """Repeats in a list are merged, and their order must not decide which condition applies."""
    if any(_name_of(role) == name and role.get("condition") != kept.get("condition") for role in given):
        raise Mistake(f"azure_roles has {name} twice, with different conditions. Remove one.")
