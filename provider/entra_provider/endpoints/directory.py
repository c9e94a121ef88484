"""The collections of the directory that several kinds or look-ups use."""

from entra_provider.endpoints.graph import Collection, References

USERS = Collection("users", "user", "user")
GROUPS = Collection("groups", "group", "group")
APPLICATIONS = Collection("applications", "application", "application")
SERVICE_PRINCIPALS = Collection("servicePrincipals", "service principal", "servicePrincipal")

# v1.0 leaves service principals out of these lists.
GROUP_MEMBERS = References(GROUPS, "member", read_version="beta")
GROUP_OWNERS = References(GROUPS, "owner", read_version="beta")
APPLICATION_OWNERS = References(APPLICATIONS, "owner", read_version="beta")
SERVICE_PRINCIPAL_OWNERS = References(SERVICE_PRINCIPALS, "owner", read_version="beta")

ENTRA_ROLES = Collection("roleManagement/directory/roleDefinitions", "Entra role", "unifiedRoleDefinition")
ENTRA_ROLE_ASSIGNMENTS = Collection(
    "roleManagement/directory/roleAssignments", "Entra role assignment", "unifiedRoleAssignment"
)

APPLICATION_TRUSTS = Collection(
    "federatedIdentityCredentials", "federated credential", "federatedIdentityCredential"
)
"""Under an application."""
APP_ROLE_ASSIGNMENTS = Collection("appRoleAssignedTo", "app role assignment", "appRoleAssignment")
"""Under the service principal that defines the roles."""
