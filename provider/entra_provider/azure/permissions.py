"""Whether what a principal holds covers what a resource needs, on Graph and on Resource Manager."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from entra_provider.azure import entra_roles
from entra_provider.azure.needs import Need, Needs
from entra_provider.azure.tokens import Caller
from entra_provider.azure.transport import Json

# Directory.ReadWrite.All is missing from some rows because it cannot delete users or groups.
INCLUDED_IN = {
    "Application.Read.All": ("Directory.Read.All",),
    "DelegatedPermissionGrant.ReadWrite.All": ("Directory.ReadWrite.All",),
    "Domain.Read.All": ("Directory.Read.All",),
    "Group.Read.All": ("Directory.Read.All",),
    "GroupMember.Read.All": ("Group.Read.All",),
    "GroupMember.ReadWrite.All": ("Group.ReadWrite.All", "Directory.ReadWrite.All"),
    "LicenseAssignment.ReadWrite.All": ("Directory.ReadWrite.All",),
    "Organization.Read.All": ("Directory.Read.All",),
    "PrivilegedAssignmentSchedule.ReadWrite.AzureADGroup": ("PrivilegedAccess.ReadWrite.AzureADGroup",),
    "PrivilegedEligibilitySchedule.ReadWrite.AzureADGroup": ("PrivilegedAccess.ReadWrite.AzureADGroup",),
    "RoleAssignmentSchedule.Read.Directory": ("RoleManagement.Read.Directory",),
    "RoleAssignmentSchedule.ReadWrite.Directory": ("RoleManagement.ReadWrite.Directory",),
    "RoleEligibilitySchedule.Read.Directory": ("RoleManagement.Read.Directory",),
    "RoleEligibilitySchedule.ReadWrite.Directory": ("RoleManagement.ReadWrite.Directory",),
    "RoleManagement.Read.Directory": ("RoleManagement.Read.All",),
    "RoleManagementPolicy.Read.Directory": ("RoleManagement.Read.Directory",),
    "RoleManagementPolicy.ReadWrite.Directory": ("RoleManagement.ReadWrite.Directory",),
    "User.Invite.All": ("User.ReadWrite.All", "Directory.ReadWrite.All"),
    "User.Read.All": ("Directory.Read.All",),
}
_ENOUGH_FOR_OUR_USE = {"RoleManagement.Read.Directory": "Directory.Read.All"}
"""We declare it only to read roles and plain assignments. The second does that, and opens nothing of PIM."""

_AS_THE_USER = "Directory.AccessAsUser.All"
"""The Azure CLI's scope. It opens the directory, plain role assignments included, and neither PIM nor policies."""
_BEYOND_THE_DIRECTORY = (
    "Policy.",
    "Privileged",
    "RoleAssignmentSchedule.",
    "RoleEligibility",
    "RoleManagementPolicy.",
)

_FOR_OWNERS = {
    "Application.Read.All": "Application.ReadWrite.OwnedBy",
    "Application.ReadWrite.All": "Application.ReadWrite.OwnedBy",
}
"""Narrower permissions that do as much for objects which the principal owns."""


@dataclass(frozen=True)
class Gap:
    """A need that the principal is not known to meet."""

    need: Need
    depends_on: str = ""
    """What could not be seen, and may meet it. Empty if it is certainly not met."""


def covers(held: Collection[str], permission: str) -> bool:
    """Whether a Graph permission is held, by itself or within a broader one."""
    if _AS_THE_USER in held and not permission.startswith(_BEYOND_THE_DIRECTORY):
        return True
    enough = _and_broader(permission) | _and_broader(_ENOUGH_FOR_OUR_USE.get(permission, permission))
    return not enough.isdisjoint(held)


def _and_broader(permission: str) -> set[str]:
    broader = [*INCLUDED_IN.get(permission, ())]
    if ".Read." in permission:
        broader.append(permission.replace(".Read.", ".ReadWrite."))
    return {permission}.union(*map(_and_broader, broader))


def gap_in_token(caller: Caller, need: Need) -> Gap | None:
    """For a Graph permission or an Entra role."""
    if not caller.tenant_id:
        return Gap(need, "the Graph permissions, since the token cannot be read")
    if need.for_users and not caller.is_user:
        return None
    need = replace(need, for_users=False)
    if need.is_role:
        if entra_roles.includes(caller.role_ids, need.name, beside_a_permission=not caller.is_user):
            return None
        return Gap(need, "" if caller.role_ids else "the Entra roles, which the token does not list")
    if covers(caller.permissions, need.name):
        return None
    if _FOR_OWNERS.get(need.name) in caller.permissions:
        return Gap(need, f"ownership, which {_FOR_OWNERS[need.name]} needs")
    if not caller.is_user and entra_roles.may_replace_a_permission(caller.role_ids):
        return Gap(need, f"whether one of its Entra roles does the work of {need.name}")
    return Gap(need)


def may_have(caller: Caller, permission: str) -> bool:
    """False only if the token shows that Graph would refuse."""
    gap = gap_in_token(caller, Need(permission))
    return gap is None or bool(gap.depends_on)


def may_lack_role(caller: Caller, needs: Needs) -> bool:
    """Never certain for a user, who may own the object, or have a custom role or one for a single unit."""
    return (
        caller.is_user
        and bool(needs.user_role)
        and not entra_roles.includes(caller.role_ids, needs.user_role)
    )


def gap_in_roles(roles: list[Json], need: Need) -> Gap | None:
    """For an Azure action. `roles` is what the principal may do at the scope."""
    if need.type_of:
        return Gap(need, f"the rights on the resource that {need.type_of} names")
    if not (enough := allowing(roles, need.name)):
        return Gap(need)
    return (
        Gap(need, "the condition on an Azure role") if all(role.get("condition") for role in enough) else None
    )


def allowing(roles: Iterable[Json], action: str) -> list[Json]:
    """The roles that allow an Azure action. A role's `notActions` take nothing from another role."""
    return [
        role
        for role in roles
        if _matches(role.get("actions"), action) and not _matches(role.get("notActions"), action)
    ]


def _matches(patterns: list[str] | None, action: str) -> bool:
    # The star in `a/*/read` may also stand for no segment.
    spellings = [each for pattern in patterns or [] for each in (pattern, pattern.replace("/*/", "/"))]
    return any(fnmatchcase(action.lower(), spelling.lower()) for spelling in spellings)
