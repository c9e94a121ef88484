"""How each registered kind is exported, or why it is not.

A Graph entity with an `existing_id` needs no entry here, and neither does a `$ref` link that such an entity lists.
"""

from entra_provider.access.grants import Over, Tenure
from entra_provider.resources import RESOURCES, kind_named
from entra_provider.resources.graph_entity import GraphEntity
from entra_provider.resources.references import LinksTo, Reference

NOT_EXPORTED = {
    "User": "People come from elsewhere, so the program refers to them by sign-in name.",
    "UserLicense": "The program does not manage users, and so not their own licences either.",
    "GroupWithoutMembers": "Every group is exported as a `Group`.",
    "Invitation": "Guests are referred to by sign-in name, like other users.",
    "ApplicationPassword": "A secret cannot be read back.",
    "ServicePrincipalPassword": "A secret cannot be read back.",
    "ServicePrincipalTokenSigningCertificate": "Entra made it, and a resource cannot adopt it.",
    "IdentityAttachment": "It changes a machine or an app, which belongs to the program that made that.",
    "ApiManagementNetwork": "It changes a gateway, which belongs to the program that made that.",
    "ResourceCheck": "It is a check, and nothing in the tenant.",
    "DirectoryRole": "It only reads a built-in role, which the program gives by name.",
}

EXPORTED_AS = dict.fromkeys(
    (
        "ApplicationRegistration",
        "ApplicationFromTemplate",
        "ApplicationApiAccess",
        "ApplicationAppRole",
        "ApplicationFallbackPublicClient",
        "ApplicationIdentifierUri",
        "ApplicationKnownClients",
        "ApplicationOptionalClaims",
        "ApplicationPermissionScope",
        "ApplicationPreAuthorized",
        "ApplicationRedirectUris",
    ),
    "Application",
) | {
    "DirectoryRoleMember": "DirectoryRoleAssignment",
    "AdministrativeUnitRoleMember": "DirectoryRoleAssignment",
    "DirectoryRoleEligibilityScheduleRequest": "DirectoryRoleEligibilitySchedule",
}
"""Other ways to declare what the exported kind has among its arguments."""

GRANTS = {
    (Over.GROUP, Tenure.STANDING): "Group",
    (Over.GROUP, Tenure.SCHEDULED): "PrivilegedAccessGroupAssignmentSchedule",
    (Over.GROUP, Tenure.ELIGIBLE): "PrivilegedAccessGroupEligibilitySchedule",
    (Over.ENTRA, Tenure.STANDING): "DirectoryRoleAssignment",
    (Over.ENTRA, Tenure.SCHEDULED): "DirectoryRoleAssignmentSchedule",
    (Over.ENTRA, Tenure.ELIGIBLE): "DirectoryRoleEligibilitySchedule",
    (Over.AZURE, Tenure.STANDING): "RoleAssignment",
    (Over.AZURE, Tenure.SCHEDULED): "PimActiveRoleAssignment",
    (Over.AZURE, Tenure.ELIGIBLE): "PimEligibleRoleAssignment",
    (Over.APPLICATION, Tenure.STANDING): "AppRoleAssignment",
}
POLICIES = {
    Over.GROUP: "GroupRoleManagementPolicy",
    Over.ENTRA: "DirectoryRoleManagementPolicy",
    Over.AZURE: "PimRoleManagementPolicy",
}
GROUP_LICENSE = "GroupLicense"
ENTRA_ROLE, AZURE_ROLE = "CustomDirectoryRole", "RoleDefinition"
PRE_AUTHORIZED = "ApplicationPreAuthorized"
IDENTITY = "UserAssignedIdentity"
IDENTITY_CREDENTIAL = "FederatedIdentityCredential"
APPLICATION_CREDENTIAL = "ApplicationFederatedIdentityCredential"
FLEXIBLE_CREDENTIAL = "ApplicationFlexibleFederatedIdentityCredential"
CLAIMS_ASSIGNMENT = "ServicePrincipalClaimsMappingPolicyAssignment"
CONSENT = "ServicePrincipalDelegatedPermissionGrant"
SIGN_IN_POLICY = "ConditionalAccessPolicy"
CONFIGURATIONS = {
    "fido2CombinationConfiguration": "AuthenticationStrengthPolicyFido2CombinationConfiguration",
    "x509CertificateCombinationConfiguration": "AuthenticationStrengthPolicyX509CombinationConfiguration",
}
CERTIFICATES = {
    "ApplicationCertificate": ("Application", "application_id"),
    "ServicePrincipalCertificate": ("ServicePrincipal", "service_principal_id"),
}
"""With the kind that has them, and the input that names it."""


def entity_kinds() -> dict[str, type[GraphEntity]]:
    kinds = {name: kind_named(name) for name in RESOURCES if name not in NOT_EXPORTED | EXPORTED_AS}
    return {
        name: kind
        for name, kind in kinds.items()
        if issubclass(kind, GraphEntity) and "existing_id" in kind.Inputs.model_fields
    }


def selectable() -> list[str]:
    """In the order of their registration."""
    names = {*entity_kinds(), *GRANTS.values(), *POLICIES.values(), *CONFIGURATIONS.values()}
    names |= {AZURE_ROLE, IDENTITY, IDENTITY_CREDENTIAL, APPLICATION_CREDENTIAL, CONSENT, GROUP_LICENSE}
    names |= {FLEXIBLE_CREDENTIAL, CLAIMS_ASSIGNMENT, *CERTIFICATES}
    return [name for name in RESOURCES if name in names]


def of_pim() -> list[str]:
    return [name for name in selectable() if kind_named(name).permissions.licence]


def listed_by() -> dict[str, str]:
    """For a kind such as `GroupMember`, the entity that it is exported with."""
    lists = {
        note.endpoint: name
        for name, kind in entity_kinds().items()
        for note in kind.Inputs.annotated(LinksTo).values()
    }
    kinds = {name: kind_named(name) for name in RESOURCES}
    return EXPORTED_AS | {
        name: lists[kind.endpoint]
        for name, kind in kinds.items()
        if issubclass(kind, Reference) and kind.endpoint in lists
    }


def over(what: Over) -> list[str]:
    """The kinds of grant for this sort of access."""
    return [name for (each, _), name in GRANTS.items() if each is what]
