"""One small module per resource. Each is loaded when a program first uses it."""

from importlib import import_module

from entra_provider.azure.errors import Problem
from entra_provider.converge.resource import Definition

RESOURCES = {
    "Group": "directory.group",
    "GroupMember": "directory.group_member",
    "GroupWithoutMembers": "directory.group_without_members",
    "GroupLicense": "directory.license",
    "UserLicense": "directory.license",
    "Invitation": "directory.invitation",
    "User": "directory.user",
    "Application": "directory.application",
    "ApplicationRegistration": "directory.application_registration",
    "ApplicationAppRole": "directory.parts.entitlements",
    "ApplicationPermissionScope": "directory.parts.entitlements",
    "ApplicationApiAccess": "directory.parts.entries",
    "ApplicationIdentifierUri": "directory.parts.entries",
    "ApplicationPreAuthorized": "directory.parts.entries",
    "ApplicationRedirectUris": "directory.parts.settings",
    "ApplicationKnownClients": "directory.parts.settings",
    "ApplicationOptionalClaims": "directory.parts.settings",
    "ApplicationFallbackPublicClient": "directory.parts.settings",
    "ApplicationOwner": "directory.application_owners",
    "ApplicationPassword": "directory.application_password",
    "ApplicationCertificate": "directory.certificates.uploaded",
    "ApplicationFederatedIdentityCredential": "directory.application_credential",
    "ApplicationFlexibleFederatedIdentityCredential": "directory.flexible_credential",
    "ApplicationFromTemplate": "directory.application_from_template",
    "ServicePrincipal": "directory.service_principal",
    "ServicePrincipalPassword": "directory.service_principal_password",
    "ServicePrincipalDelegatedPermissionGrant": "directory.delegated_grant",
    "ServicePrincipalCertificate": "directory.certificates.uploaded",
    "ServicePrincipalTokenSigningCertificate": "directory.certificates.signing",
    "ClaimsMappingPolicy": "directory.claims_mapping_policy",
    "ServicePrincipalClaimsMappingPolicyAssignment": "directory.claims_mapping_assignment",
    "AppRoleAssignment": "directory.app_role_assignment",
    "DirectoryRoleAssignment": "directory.role_assignment",
    "CustomDirectoryRole": "custom_roles.entra",
    "DirectoryRole": "directory.built_in_role",
    "DirectoryRoleMember": "directory.role_members",
    "AdministrativeUnitRoleMember": "directory.role_members",
    "AdministrativeUnit": "directory.administrative_unit",
    "AdministrativeUnitMember": "directory.administrative_unit",
    "NamedLocation": "conditional_access.named_location",
    "ConditionalAccessPolicy": "conditional_access.policy",
    "AuthenticationContext": "conditional_access.context",
    "AuthenticationStrengthPolicy": "conditional_access.strength",
    "AuthenticationStrengthPolicyFido2CombinationConfiguration": "conditional_access.configurations",
    "AuthenticationStrengthPolicyX509CombinationConfiguration": "conditional_access.configurations",
    "GroupRoleManagementPolicy": "pim.for_groups",
    "PrivilegedAccessGroupEligibilitySchedule": "pim.for_groups",
    "PrivilegedAccessGroupAssignmentSchedule": "pim.for_groups",
    "DirectoryRoleManagementPolicy": "pim.for_directory_roles",
    "DirectoryRoleEligibilitySchedule": "pim.for_directory_roles",
    "DirectoryRoleEligibilityScheduleRequest": "pim.for_directory_roles",
    "DirectoryRoleAssignmentSchedule": "pim.for_directory_roles",
    "PimRoleManagementPolicy": "pim.for_azure_roles",
    "PimEligibleRoleAssignment": "pim.for_azure_roles",
    "PimActiveRoleAssignment": "pim.for_azure_roles",
    "RoleAssignment": "arm.role_assignment",
    "RoleDefinition": "custom_roles.azure",
    "UserAssignedIdentity": "arm.identity",
    "FederatedIdentityCredential": "arm.identity_credential",
    "IdentityAttachment": "arm.identity_attachment",
    "ApiManagementNetwork": "arm.api_management_network",
    "ResourceCheck": "arm.resource_check",
}
"""The names are in users' programs and in their state. They never change."""

LOOKUPS = {
    "get_client_config": "directory.tenant_lookups",
    "get_domains": "directory.tenant_lookups",
    "get_directory_object": "directory.tenant_lookups",
    "get_administrative_unit": "directory.tenant_lookups",
    "get_group": "directory.group_lookups",
    "get_groups": "directory.group_lookups",
    "get_group_role_management_policy": "directory.group_lookups",
    "get_user": "directory.user_lookups",
    "get_users": "directory.user_lookups",
    "get_application": "directory.application_lookups",
    "get_application_published_app_ids": "directory.application_lookups",
    "get_application_template": "directory.templates",
    "get_service_principal": "directory.service_principal_lookups",
    "get_service_principals": "directory.service_principal_lookups",
    "get_named_location": "conditional_access.lookups",
    "get_authentication_strength_policy": "conditional_access.lookups",
    "get_directory_role": "role_lookups",
    "get_directory_roles": "role_lookups",
    "get_directory_role_templates": "role_lookups",
    "get_role_definition": "role_lookups",
}


def kind_named(name: str) -> type[Definition]:
    module = RESOURCES.get(name) or LOOKUPS.get(name)
    if module is None:
        raise Problem(f"This pulumi-entra has no resource '{name}'. Upgrade pulumi-entra.")
    class_name = name.title().replace("_", "") if name in LOOKUPS else name
    kind: type[Definition] = getattr(import_module(f"{__name__}.{module}"), class_name)
    return kind
