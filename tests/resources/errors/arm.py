"""Errors of Resource Manager, as Azure words them."""

from entra_provider.azure.error_table import ErrorClass

ERRORS = {
    ErrorClass.BUSY: [
        (409, "RoleDefinitionHasAssignments", "There are existing role assignments referencing role."),
        (409, "RoleInUse", "it still has the assignment of x"),
        (409, "RoleVersionNotShown", "a replica shows an older version of the role"),
        (400, "RoleScopeBeingRemovedContainsAssignments", "Role assignments found under scope 'x'."),
        (409, "ServiceLocked", "The API Service is transitioning at this time."),
        (400, "OperationPreempted", "Operation execution has been preempted by a more recent operation."),
        (
            400,
            "FailedIdentityOperation",
            "Failed to perform resource identity operation. Status: 'Conflict'.",
        ),
        (409, "Conflict", "Concurrent Federated Identity Credentials writes are not supported."),
        (
            409,
            "Conflict",
            "Concurrent write request to federated identity credential resources has been denied.",
        ),
        (404, "IdentityNotFound", "The parent resource 'x' was not found."),
    ],
    ErrorClass.EXISTS: [
        (409, "RoleDefinitionWithSameNameExists", "A custom role with the same name already exists."),
        (400, "RoleAssignmentExists", "The Role assignment already exists."),
        (409, "RoleAssignmentExists", "The ID of the existing role assignment is 0123."),
        (400, "BadRequest", "Issuer and subject combination already exists for this Managed Identity."),
    ],
    ErrorClass.NOT_YET: [
        (400, "PrincipalNotFound", "Principal x does not exist in the directory."),
        (404, "RoleDefinitionDoesNotExist", "The specified role definition does not exist."),
    ],
    ErrorClass.MISSING: [
        (404, "ResourceGroupNotFound", "Resource group 'x' could not be found."),
        (404, "SubscriptionNotFound", "The subscription 'x' could not be found."),
        (404, "ManagementGroupNotFound", "The management group 'x' cannot be found."),
        (404, "ResourceNotFound", "The Resource 'a/b/x' under resource group 'y' was not found."),
        (404, "ParentResourceNotFound", "The parent resource 'x' was not found."),
    ],
    ErrorClass.PERMANENT: [
        (400, "Request_BadRequest", "Action 'x' is not supported for Custom Role creation."),
        (
            400,
            "InvalidActionOrNotAction",
            "'x' does not match any of the actions supported by the providers.",
        ),
        (400, "FailedIdentityOperation", "Failed to perform resource identity operation: x was not found."),
        (400, "RoleAssignmentUpdateNotPermitted", "principal ID, and scope are not allowed to be updated."),
        (412, "CannotDeleteLastRbacAdminAssignment", "Cannot delete the last RBAC admin assignment"),
        (400, "NetworkSecurityGroupNotFound", ""),
        (400, "FailedIdentityOperation", "Status: 'BadRequest'. Resource 'conflict-checker' was not found."),
        (
            409,
            "ScopeLocked",
            "The scope '/subscriptions/x/resourceGroups/concurrent-jobs' cannot be changed.",
        ),
        (400, "ActivationCustomApproversNotEmpty", ""),
        (400, "UnmatchedPrincipalType", "The PrincipalId 'x' has type 'Group'."),
        (
            400,
            "PrincipalTypeNotSupported",
            "Principals of type Application cannot be used in role assignments.",
        ),
        (400, "RoleAssignmentLimitExceeded", "No more role assignments can be created."),
        (409, "MissingSubscriptionRegistration", "The subscription is not registered to use namespace 'x'."),
        (400, "NoRegisteredProviderFound", "No registered resource provider found for API version 'x'."),
        (404, "InvalidResourceType", "The resource type could not be found in the namespace 'x'."),
        (404, "InvalidResourceNamespace", "The resource namespace 'x' is invalid."),
        (403, "RequestDisallowedByPolicy", "Resource 'x' was disallowed by policy."),
    ],
}
