"""The three things that PIM governs. Each plane says how an active schedule becomes plain access."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from entra_sim.arm import rbac
from entra_sim.core.store import Row, Table, View
from entra_sim.core.tenant import Tenant
from entra_sim.core.times import parse_iso
from entra_sim.directory import model, roles


class Key(NamedTuple):
    """What a schedule is for. `scope` is a group's id, a directory scope or an Azure scope."""

    plane: "Plane"
    scope: str
    role: str
    principal: str


class Access(NamedTuple):
    """A plain membership, ownership or role assignment, however it came about."""

    key: Key
    name: str
    identity: object
    """Differs if the access was removed and given again, in which case it is no longer a schedule's."""
    since: float | None = None
    condition: str | None = None


class Plane(ABC):
    name: str

    @abstractmethod
    def accesses(self, view: View, scope: str | None, principal: str | None) -> list[Access]:
        """At least those at `scope` and of `principal`; None stands for any."""

    @abstractmethod
    def grant(self, tenant: Tenant, key: Key, name: str, condition: str | None) -> None: ...

    @abstractmethod
    def revoke(self, tenant: Tenant, key: Key) -> None: ...

    def access(self, view: View, key: Key) -> Access | None:
        return next((each for each in self.accesses(view, None, key.principal) if each.key == key), None)


class _Groups(Plane):
    name = "groups"

    def accesses(self, view: View, scope: str | None, principal: str | None) -> list[Access]:
        index, value = ("target", principal) if principal else ("source", scope)
        return [
            # A link has no id or date, but the store keeps it for ever, so its address in memory is unique.
            Access(Key(self, link.source, role, link.target), link.target, id(link))
            for role, links in GROUP_ROLES.items()
            for link in _rows(view, links, index, value)
            if scope in (None, link.source)
        ]

    def grant(self, tenant: Tenant, key: Key, name: str, condition: str | None) -> None:
        model.link(tenant, GROUP_ROLES[key.role], key.scope, key.principal)

    def revoke(self, tenant: Tenant, key: Key) -> None:
        model.unlink(tenant, GROUP_ROLES[key.role], key.scope, key.principal)


class _EntraRoles(Plane):
    name = "entra"

    def accesses(self, view: View, scope: str | None, principal: str | None) -> list[Access]:
        return [
            Access(
                Key(self, row["directoryScopeId"], row["roleDefinitionId"], row["principalId"]),
                row["id"],
                id(row),
            )
            for row in _rows(view, roles.ROLE_ASSIGNMENTS, "principalId", principal)
        ]

    def grant(self, tenant: Tenant, key: Key, name: str, condition: str | None) -> None:
        roles.assign_role(tenant, key.role, key.principal, key.scope)

    def revoke(self, tenant: Tenant, key: Key) -> None:
        roles.unassign_role(tenant, key.role, key.principal, key.scope)


class _AzureRoles(Plane):
    name = "azure"

    def accesses(self, view: View, scope: str | None, principal: str | None) -> list[Access]:
        return [
            Access(
                Key(self, row["scope"], row["role"], row["principalId"]),
                row["name"],
                row["name"],
                parse_iso(row["createdOn"]),
                row["condition"],
            )
            for row in _rows(view, rbac.ASSIGNMENTS, "principalId", principal)
        ]

    def grant(self, tenant: Tenant, key: Key, name: str, condition: str | None) -> None:
        self.revoke(tenant, key)
        if principal := model.find_principal(tenant.primary, key.principal):
            version = condition and "2.0"
            rbac.assign(
                tenant, name, key.scope, key.role, principal, condition=condition, conditionVersion=version
            )

    def revoke(self, tenant: Tenant, key: Key) -> None:
        if assignment := rbac.find_assignment(tenant.primary, key.scope, key.role, key.principal):
            rbac.unassign(tenant, assignment)


def _rows(view: View, table: Table[Row], index: str, value: str | None) -> list[Row]:
    return view.find(table, index, value) if value else view.all(table)


GROUP_ROLES = {"member": model.MEMBERS, "owner": model.OWNERS}

GROUPS, ENTRA_ROLES, AZURE_ROLES = _Groups(), _EntraRoles(), _AzureRoles()
