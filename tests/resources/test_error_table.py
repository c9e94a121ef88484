"""Each rule of the error table, with an error as Azure words it."""

import httpx
import pytest

from entra_provider.azure.error_table import TABLE, ErrorClass, classify
from entra_provider.azure.errors import NO_REPLY, ApiError
from entra_sim import seed
from tests.support.program import declare

BAD = "Request_BadRequest"
NOT_FOUND = "Resource 'x' does not exist or one of its queried reference-property objects are not present."
SAME_VALUE = "Another object with the same value for property {} already exists."

ERRORS = {
    ErrorClass.BUSY: [
        (NO_REPLY, "NotConnected", "could not reach the service"),
        (NO_REPLY, "NoToken", "the token could not be renewed"),
        (429, "429", "Cannot acquire exclusive lock to create, update or delete this site."),
        (409, "Directory_ConcurrencyViolation", "Error due to concurrent requests being made to the tenant."),
        (503, "Directory_ConcurrencyViolation", "Error due to concurrent requests being made to the tenant."),
        (400, "ActiveDurationTooShort", "The Active duration is too short. Miniumum Required is 5 minutes."),
        (
            400,
            "PendingRoleAssignmentRequest",
            "There is already an existing pending Role assignment request.",
        ),
        (
            400,
            "BadRequest",
            "1177: Named location cannot be deleted because it is marked as a Trusted location.",
        ),
        (400, "BadRequest", "1178: It is referenced by one or more Conditional Access policies."),
        (400, "LocationInUse", "the policy 'Block abroad' refers to it"),
        (409, "ServiceLocked", "The API Service is transitioning at this time."),
        (400, "OperationPreempted", "Operation execution has been preempted by a more recent operation."),
        (
            400,
            "FailedIdentityOperation",
            "Failed to perform resource identity operation. Status: 'Conflict'.",
        ),
        (409, "Conflict", "Concurrent Federated Identity Credentials writes are not supported."),
        (412, "PreconditionFailed", "The ETag does not match."),
    ],
    ErrorClass.UNKNOWN: [
        (NO_REPLY, "NoReply", "the reply was lost"),
        (404, "Directory_ObjectNotFound", "Unable to read the company information from the directory."),
        *((status, "", "") for status in (408, 500, 502, 503, 504)),
    ],
    ErrorClass.THROTTLED: [(429, "TooManyRequests", "Too many requests.")],
    ErrorClass.EXISTS: [
        (409, "AlreadyThere", "it exists"),
        (
            400,
            BAD,
            "One or more added object references already exist for the following modified properties.",
        ),
        (400, BAD, SAME_VALUE.format("uniqueName")),
        (400, BAD, SAME_VALUE.format("userPrincipalName")),
        (409, "Request_MultipleObjectsWithSameKeyValue", "The service principal name x is already in use."),
        (400, BAD, "Permission being assigned already exists on the object"),
        (400, BAD, "EntitlementGrant entry already exists."),
        (400, BAD, "A conflicting object with one or more of the specified property values is present."),
        (400, "RoleAssignmentExists", "The Role assignment already exists."),
        (409, "RoleAssignmentExists", "The ID of the existing role assignment is 0123."),
        (409, "Conflict", "A role assignment request with Id: x already exists"),
        (
            400,
            "InvalidFederatedIdentityCredentialValue",
            "The combination of issuer and subject must be unique.",
        ),
        (400, "BadRequest", "Issuer and subject combination already exists for this Managed Identity."),
        (400, BAD, "Request contains a property with duplicate values."),
    ],
    ErrorClass.GONE: [
        (
            400,
            BAD,
            "One or more removed object references do not exist for the following modified properties.",
        ),
        (400, BAD, "EntitlementGrant being updated or deleted is not found."),
        (400, BAD, "No password credential found with keyId as x."),
        (400, "RoleAssignmentDoesNotExist", "The Role assignment does not exist."),
    ],
    ErrorClass.NOT_YET: [
        (403, "AccessDenied", "Access denied. CheckAccess returned 'NotAllowed' for action 'delete'."),
        (400, BAD, "The source resource object or one of the objects being referenced don't exist."),
        (400, BAD, "The source resource object or one of the objects being referenced do not exist."),
        (400, BAD, NOT_FOUND),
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
        (400, "PrincipalNotFound", "Principal x does not exist in the directory."),
        (400, "SubjectNotFound", "The subject is not found."),
        (404, "SubjectNotFound", "The subject is not found."),
        (404, "RoleNotFound", "The role is not found."),
        (400, "RequestFailed", "PIM took the request and marked it Failed"),
        (404, "RoleDefinitionDoesNotExist", "The specified role definition does not exist."),
        (400, BAD, "One or more property values specified are invalid."),
        (404, "PolicyNotListed", "PIM lists no policy"),
        (400, "DirectoryPageTokenNotFoundException", ""),
        (403, "UnauthorizedAccessException", "Attempted to perform an unauthorized operation."),
    ],
    ErrorClass.MISSING: [
        (404, "ResourceGroupNotFound", "Resource group 'x' could not be found."),
        (404, "SubscriptionNotFound", "The subscription 'x' could not be found."),
        (404, "Request_ResourceNotFound", NOT_FOUND),
    ],
    ErrorClass.POLICY: [
        (400, "RoleAssignmentRequestPolicyValidationFailed", 'rules failed: ["ExpirationRule"]')
    ],
    ErrorClass.FORBIDDEN: [
        (400, "InsufficientPermissions", "The requestor x does not have permissions for this request."),
        (403, "Authorization_RequestDenied", "Insufficient privileges to complete the operation."),
        (403, "LinkedAuthorizationFailed", "does not have permission to perform action 'assign/action'"),
    ],
    ErrorClass.PERMANENT: [
        (400, "AadPremiumLicenseRequired", "The tenant needs to have Microsoft Entra ID P2."),
        (400, BAD, "The group must have at least one owner, hence this owner cannot be removed."),
        (400, "CannotDeleteLastAdminAssignment", "Cannot delete the last admin assignment."),
        (400, "FailedIdentityOperation", "Failed to perform resource identity operation: x was not found."),
        (400, "MfaAndAcrsConflict", ""),
        (400, "BadRequest", "The Primary SMTP Address is an invalid value."),
        (400, "BadRequest", "Non-external user already exists with the given mail address."),
        (400, BAD, SAME_VALUE.format("identifierUris")),
        (400, BAD, "The specified password does not comply with password complexity requirements."),
        (400, BAD, "Groups without IsAssignableToRole property set cannot be added to roles."),
        (400, "ResourceTypeNotSupported", "Resource type not supported for onboarding"),
        (400, "RoleAssignmentUpdateNotPermitted", "principal ID, and scope are not allowed to be updated."),
        (400, "Directory_QuotaExceeded", "The directory object quota limit has been exceeded."),
        (412, "CannotDeleteLastRbacAdminAssignment", "Cannot delete the last RBAC admin assignment"),
        (400, "NetworkSecurityGroupNotFound", ""),
        (
            403,
            "Authorization_RequestDenied",
            "Only companies who have purchased AAD Premium may perform this.",
        ),
    ],
}
EXAMPLES = [(error_class, ApiError(*error)) for error_class, errors in ERRORS.items() for error in errors]


@pytest.mark.parametrize(("error_class", "error"), EXAMPLES, ids=lambda value: str(value)[:60])
def test_a_error_gets_its_verdict(error_class, error):
    rule = classify(error)
    assert rule.error_class is error_class
    assert rule.cure or error_class is not ErrorClass.PERMANENT


def test_every_rule_decides_some_error():
    assert set(TABLE) - {classify(error) for _, error in EXAMPLES} == set()


@pytest.mark.parametrize(
    ("status", "code", "least_s", "most_s"),
    [
        (400, "NeverSeenBefore", 0, 2),
        (409, "Conflict", 0, 2),
        (403, "UnauthorizedAccessException", 120, 180),
        (400, "PrincipalNotFound", 599, 611),
    ],
)
def test_the_rule_decides_how_long_an_error_is_waited_out(world, stack, status, code, least_s, most_s):
    world.on_request = lambda _: httpx.Response(status, json={"error": {"code": code, "message": "No."}})
    member = declare("GroupMember", group_object_id=seed.APPROVERS_ID, member_object_id=seed.BOB_ID)

    result = stack.up({"it": member}, check=False)

    assert f"{status} {code}: No." in result.error
    assert least_s <= result.seconds <= most_s
