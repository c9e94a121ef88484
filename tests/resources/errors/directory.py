"""Errors of groups, users, administrative units and named locations, as Azure words them."""

from entra_provider.azure.error_table import ErrorClass
from entra_provider.azure.error_table.directory import JUST_UNPROTECTED

BAD = "Request_BadRequest"
DENIED = "Insufficient privileges to complete the operation."
UNABLE = "Unable to update the specified properties for"
NOT_FOUND = "Resource 'x' does not exist or one of its queried reference-property objects are not present."
SAME_VALUE = "Another object with the same value for property {} already exists."

ERRORS = {
    ErrorClass.BUSY: [
        (
            400,
            "BadRequest",
            "1177: Named location cannot be deleted because it is marked as a Trusted location.",
        ),
        (400, "BadRequest", "1178: It is referenced by one or more Conditional Access policies."),
        (400, "LocationInUse", "the policy 'Block abroad' refers to it"),
        (400, BAD, "A group with active licenses assigned cannot be deleted."),
        (400, "DirectoryPageTokenNotFoundException", ""),
        (403, "Authorization_RequestDenied", f"{DENIED} {JUST_UNPROTECTED}"),
    ],
    ErrorClass.FORBIDDEN: [(403, "Authorization_RequestDenied", DENIED)],
    ErrorClass.MISSING: [(404, "Directory_ObjectNotFound", "The object was not found in the directory.")],
    ErrorClass.UNKNOWN: [
        (404, "Directory_ObjectNotFound", "Unable to read the company information from the directory."),
    ],
    ErrorClass.EXISTS: [
        (
            400,
            BAD,
            "One or more added object references already exist for the following modified properties.",
        ),
        (400, BAD, SAME_VALUE.format("uniqueName")),
        (400, BAD, SAME_VALUE.format("userPrincipalName")),
        (400, BAD, "A conflicting object with one or more of the specified property values is present."),
    ],
    ErrorClass.GONE: [
        (400, BAD, "User does not have a corresponding license."),
        (400, BAD, "User license is inherited from group membership and cannot be removed directly."),
        (
            400,
            BAD,
            "One or more removed object references do not exist for the following modified properties.",
        ),
    ],
    ErrorClass.NOT_YET: [
        (403, "AccessDenied", "Access denied. CheckAccess returned 'NotAllowed' for action 'delete'."),
        (400, BAD, "The source resource object or one of the objects being referenced don't exist."),
        (400, BAD, "The source resource object or one of the objects being referenced do not exist."),
        (400, BAD, NOT_FOUND),
        (400, BAD, "License assignment cannot be done for user with invalid usage location."),
        (400, BAD, "One or more property values specified are invalid."),
    ],
    ErrorClass.PERMANENT: [
        (400, BAD, "The group must have at least one owner, hence this owner cannot be removed."),
        (400, "BadRequest", "The Primary SMTP Address is an invalid value."),
        (400, "BadRequest", "Non-external user already exists with the given mail address."),
        (400, BAD, SAME_VALUE.format("identifierUris")),
        (400, BAD, SAME_VALUE.format("mailNickname")),
        (400, BAD, f"{UNABLE} objects that have originated within an external service."),
        (400, BAD, f"{UNABLE} on-premises mastered Directory Sync objects."),
        (400, BAD, "Cannot Update a mail-enabled security groups and or distribution list."),
        (400, BAD, "Nesting is currently not supported for groups that can be assigned to a role."),
        (400, BAD, "The domain portion of the userPrincipalName property is invalid."),
        (403, "Forbidden", "Guest invitations not allowed for your company."),
        (400, BAD, "The specified password does not comply with password complexity requirements."),
        (400, BAD, "License x does not correspond to a valid company License."),
        (400, BAD, "Subscription with SKU x does not have any available licenses."),
        (400, BAD, "Groups without IsAssignableToRole property set cannot be added to roles."),
        (400, "Directory_QuotaExceeded", "The directory object quota limit has been exceeded."),
        (
            403,
            "Authorization_RequestDenied",
            "Only companies who have purchased AAD Premium may perform this.",
        ),
    ],
}
