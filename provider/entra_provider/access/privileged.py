"""Which roles count as privileged."""

from collections.abc import Iterable

from entra_provider.azure.permissions import allowing
from entra_provider.azure.transport import Json

# Of the eight in CISA's baseline for Entra ID, Microsoft marks all but these: SharePoint and Exchange Administrator.
_UNMARKED_ENTRA_ROLES = ("f28a1f50-f6e7-4571-818b-6a12f2af6b6c", "29232cdf-9323-42fd-ade2-1d097af3e4de")

# https://learn.microsoft.com/azure/role-based-access-control/role-definitions#privileged-administrator-role-definition
_EVERYTHING = ("*", "*/write", "*/delete")
_GRANTING = tuple(
    f"Microsoft.Authorization/{collection}/{verb}"
    for collection in ("roleAssignments", "roleDefinitions", "denyAssignments")
    for verb in ("write", "delete")
)

GRAPH_PERMISSIONS = frozenset(
    {
        # They grant roles and permissions, or remove PIM's protections.
        "AppRoleAssignment.ReadWrite.All",
        "DelegatedPermissionGrant.ReadWrite.All",
        "EntitlementManagement.ReadWrite.All",
        "Policy.ReadWrite.PermissionGrant",
        "PrivilegedAccess.ReadWrite.AzureAD",
        "PrivilegedAccess.ReadWrite.AzureADGroup",
        "PrivilegedAccess.ReadWrite.AzureResources",
        "PrivilegedAssignmentSchedule.ReadWrite.AzureADGroup",
        "PrivilegedEligibilitySchedule.ReadWrite.AzureADGroup",
        "RoleAssignmentSchedule.ReadWrite.Directory",
        "RoleEligibilitySchedule.ReadWrite.Directory",
        "RoleManagement.ReadWrite.Directory",
        "RoleManagementPolicy.ReadWrite.AzureADGroup",
        "RoleManagementPolicy.ReadWrite.Directory",
        # They add members to groups.
        "Directory.ReadWrite.All",
        "Group.ReadWrite.All",
        "GroupMember.ReadWrite.All",
        # They change how somebody else signs in.
        "Application.ReadWrite.All",
        "Domain.ReadWrite.All",
        "Policy.ReadWrite.AuthenticationMethod",
        "Policy.ReadWrite.ConditionalAccess",
        "User-PasswordProfile.ReadWrite.All",
        "User.ReadWrite.All",
        "UserAuthenticationMethod.ReadWrite.All",
    }
)
"""Microsoft marks no permission as privileged, so this list is our own."""


def is_privileged_entra_role(definition: Json) -> bool | None:
    """None if the definition is from v1.0, which has no mark."""
    return True if definition["id"].lower() in _UNMARKED_ENTRA_ROLES else definition.get("isPrivileged")


def is_privileged_azure_role(permissions: Iterable[Json]) -> bool:
    # Of some 10,000 actions in the built-in roles, few are worth matching against the six.
    likely = [each for each in permissions if any(map(_may_grant, each.get("actions") or ()))]
    has_everything = any(action.lower() in _EVERYTHING for each in likely for action in each["actions"])
    return has_everything or any(allowing(likely, action) for action in _GRANTING)


def _may_grant(action: str) -> bool:
    namespace = action.lower().partition("/")[0]
    return "*" in namespace or namespace == "microsoft.authorization"
