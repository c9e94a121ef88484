"""Errors of applications and service principals, as Azure words them."""

from entra_provider.azure.error_table import ErrorClass

BAD = "Request_BadRequest"
NO_RESOURCE = "Resource '{}' does not exist or one of its queried reference-property objects are not present."

ERRORS = {
    ErrorClass.BUSY: [
        (409, "WaitingToWrite", "a write of ApplicationPassword 'ci' to it has no answer yet"),
        (403, "NotAnOwnerYet", "Insufficient privileges to complete the operation."),
        (409, "Directory_ConcurrencyViolation", "Error due to concurrent requests being made to the tenant."),
        (503, "Directory_ConcurrencyViolation", "Error due to concurrent requests being made to the tenant."),
    ],
    ErrorClass.EXISTS: [
        (409, "Request_MultipleObjectsWithSameKeyValue", "The service principal name x is already in use."),
        (400, BAD, "Permission being assigned already exists on the object"),
        (400, BAD, "EntitlementGrant entry already exists."),
        (
            400,
            "InvalidFederatedIdentityCredentialValue",
            "The combination of issuer and subject must be unique.",
        ),
        (400, BAD, "Request contains a property with duplicate values."),
    ],
    ErrorClass.GONE: [
        (400, BAD, "EntitlementGrant being updated or deleted is not found."),
        (400, BAD, "No password credential found with keyId as x."),
    ],
    ErrorClass.NOT_YET: [
        (400, BAD, "The appId 'x' of the service principal does not reference a valid application object."),
        (
            403,
            "Authorization_RequestDenied",
            "the backing application of the service principal being created must",
        ),
        (409, "Error_MsaAppDoesNotExist", "The corresponding MSA application does not exist."),
        (400, BAD, "Not a valid reference update."),
        (400, BAD, "Permission being assigned was not found on application."),
        (400, BAD, "Permission (scope or role) cannot be deleted or updated unless disabled first."),
        (400, BAD, "Unable to remove redirectUri that is used as the defaultRedirectUri."),
        (400, "NoSuchApplication", "The appId 'x' does not reference a valid application object."),
        (400, "InvalidValue", "x has a Permission Id that cannot be found in the AppPermissions sets."),
        (400, "NoSuchScope", "The application has no scope x"),
        (409, "ValueTaken", "The role or scope x has the value Read"),
        (409, "Preparing", "Azure has yet to show the first step for the scope x"),
        (409, "InheritedTag", "hide cannot be off, because its application has the tag HideApp."),
    ],
    ErrorClass.MISSING: [(404, "Request_ResourceNotFound", NO_RESOURCE.format("x"))],
    ErrorClass.PERMANENT: [
        (404, "Request_ResourceNotFound", NO_RESOURCE.format("")),
        (
            400,
            "HostNameNotOnVerifiedDomain",
            "Values of identifierUris property must use a verified domain of the organization or its subdomain: 'x'",
        ),
        (
            400,
            "InvalidUniqueTenantIdentifierAsPerAppPolicy",
            "All newly added URIs must contain a tenant verified domain, tenant ID, or app ID",
        ),
        (400, BAD, "The following values must match for the 'oauth2Permissions' and 'appRoles' properties"),
        (400, "IsAnApplication", "principal_object_id names an application."),
    ],
}
