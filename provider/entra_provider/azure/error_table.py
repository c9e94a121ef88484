"""The one table of errors: what each of Azure's errors means, and whether waiting can help.

The first rule that matches decides. An error that matches none is permanent, because somebody is
watching `pulumi up`. Sources: `azuread#N` and `azurerm#N` are threads of HashiCorp's Terraform providers.
"""

from collections.abc import Awaitable
from dataclasses import dataclass
from enum import Enum
from typing import TypeVar

from entra_provider.azure.errors import NO_REPLY, ApiError

T = TypeVar("T")


class ErrorClass(Enum):
    MISSING = "not found"  # not replicated yet, or gone: the reply is the same
    NOT_YET = "not replicated yet"
    EXISTS = "already exists"
    GONE = "already gone"
    BUSY = "busy"
    THROTTLED = "throttled"
    UNKNOWN = "outcome unknown"
    POLICY = "refused by its PIM policy"
    FORBIDDEN = "not permitted"
    PERMANENT = "refused"


@dataclass(frozen=True)
class Rule:
    error_class: ErrorClass
    status: int | None = None
    code: str | None = None
    text: str = ""
    briefly: bool = False
    """More often a mistake than lag, so it gets the settle window and not the whole deadline."""
    cure: str = ""
    may_be_stale: bool = False
    """A replica may say this of something that was just deleted, so within the settle window it proves nothing."""

    def matches(self, error: ApiError) -> bool:
        return (
            self.status in (None, error.status)
            and (self.code is None or self.code.lower() == error.code.lower())
            and self.text.lower() in error.message.lower()
        )


WRONG_ID = (
    "Either an id is wrong (check that it is an object id and not a client id), "
    "or the object is new and Azure has still not replicated it."
)

SAME_TRUST = "Another federated credential there has this issuer and subject. Change or remove one."

IN_USE = "Take it out of the conditional access policies that use it first."

ALREADY_THERE = "AlreadyThere"
NO_SUCH_ROLE = "RoleDefinitionDoesNotExist"


def already_there(what: str) -> ApiError:
    """For a create that Azure would not refuse, such as an upsert, when it finds the thing there."""
    return ApiError(409, ALREADY_THERE, f"{what} exists")


def not_there(what: str) -> ApiError:
    """For a removal that has to look its target up, when it finds none."""
    return ApiError(404, "NotThere", f"Azure does not show {what}")


V = ErrorClass
MAY_BE_LAG = (V.MISSING, V.NOT_YET)
MAY_HAVE_LANDED = (V.UNKNOWN, *MAY_BE_LAG)
"""Even a write that was refused for lag has been seen to take effect: azuread#1896."""
PASSING = (V.THROTTLED, V.UNKNOWN, V.BUSY)
"""These say nothing about the thing that was asked for."""
LAST_OWNER = Rule(
    V.PERMANENT, text="must have at least one owner", cure="Give the group another owner first."
)
LAST_PIM_OWNER = Rule(V.PERMANENT, code="CannotDeleteLastAdminAssignment", cure=LAST_OWNER.cure)
TABLE = (
    # The request may not have arrived, or its answer did not.
    Rule(V.BUSY, NO_REPLY, "NotConnected", briefly=True, cure="Check the network, proxy and certificates."),
    Rule(
        V.BUSY,
        NO_REPLY,
        "NoToken",
        briefly=True,
        cure="Sign-in worked earlier in this run. Check that the credential has not expired, and run it again.",
    ),
    Rule(V.UNKNOWN, NO_REPLY),
    Rule(V.BUSY, 429, text="exclusive lock"),  # App Service's lock, in the Azure CLI's recordings
    Rule(V.THROTTLED, 429, cure="Lower --parallel, or look for other clients that share this quota."),
    # A second create. Most of these are 400, not 409.
    Rule(V.EXISTS, code=ALREADY_THERE),
    Rule(V.EXISTS, text="added object references already exist"),
    Rule(V.EXISTS, text="same value for property uniqueName"),  # microsoftgraph/msgraph-bicep-types#137
    Rule(
        V.EXISTS,
        text="same value for property userPrincipalName",
        briefly=True,
        cure="Another user has that sign-in name. Choose another.",
    ),
    Rule(V.EXISTS, code="Request_MultipleObjectsWithSameKeyValue"),
    Rule(V.EXISTS, text="Permission being assigned already exists"),  # azuread#1896
    Rule(V.EXISTS, text="EntitlementGrant entry already exists"),
    Rule(V.EXISTS, text="A conflicting object with one or more of the specified property values"),
    Rule(V.EXISTS, code="RoleAssignmentExists"),  # azuread#1412, azurerm#9379
    Rule(V.EXISTS, text="role assignment request with Id"),  # Azure/bicep#12472
    Rule(
        V.EXISTS,
        text="combination of issuer and subject must be unique",
        briefly=True,
        cure=SAME_TRUST,
        may_be_stale=True,  # microsoftgraph/microsoft-graph-docs#19510
    ),
    Rule(V.EXISTS, text="issuer and subject combination already exists", briefly=True, cure=SAME_TRUST),
    Rule(V.EXISTS, text="property with duplicate values", briefly=True, cure="Give each value only once."),
    # A second removal.
    Rule(V.GONE, text="removed object references do not exist"),
    Rule(V.GONE, text="EntitlementGrant being updated or deleted is not found"),
    Rule(V.GONE, text="No password credential found with keyId"),
    Rule(V.GONE, code="RoleAssignmentDoesNotExist"),  # azuread#1445
    # A write reached a replica that lacks something which it names. A wrong id gets the same reply.
    Rule(V.UNKNOWN, code="Directory_ObjectNotFound"),  # a 404 about the tenant, not about the object
    Rule(V.NOT_YET, text="source resource object or one of the objects being referenced", cure=WRONG_ID),
    Rule(V.NOT_YET, 400, text="does not exist or one of its queried reference-property", cure=WRONG_ID),
    Rule(V.NOT_YET, text="does not reference a valid application object", cure=WRONG_ID),
    Rule(V.NOT_YET, 403, text="backing application of the service principal", cure=WRONG_ID),  # azuread#992
    Rule(V.NOT_YET, code="Error_MsaAppDoesNotExist"),  # azuread#1764; a 409 that is no conflict
    Rule(V.NOT_YET, text="Not a valid reference update", cure=WRONG_ID),
    Rule(V.NOT_YET, text="Permission being assigned was not found", cure=WRONG_ID),
    Rule(V.NOT_YET, text="cannot be deleted or updated unless disabled first"),
    Rule(V.NOT_YET, code="PrincipalNotFound", cure=WRONG_ID),  # pulumi/pulumi-azure#142
    Rule(V.NOT_YET, code="SubjectNotFound", cure=WRONG_ID),  # kayasax/EasyPIM#22
    Rule(V.NOT_YET, code="RoleNotFound", cure=WRONG_ID),  # azuread#1356
    Rule(V.NOT_YET, code="RequestFailed", cure=WRONG_ID),  # ours: PIM answered 201 with `Failed`
    Rule(V.NOT_YET, code=NO_SUCH_ROLE, briefly=True, cure="Check the role and its scope."),
    Rule(V.NOT_YET, text="One or more property values specified are invalid", briefly=True),
    Rule(
        V.NOT_YET,
        code="PolicyNotListed",  # ours; kayasax/EasyPIM#72
        briefly=True,
        cure="PIM may list it only after the role's first request there. Check the role, then declare an "
        "eligibility that the default policy allows, and that does not depend on this policy.",
    ),
    Rule(V.NOT_YET, code="DirectoryPageTokenNotFoundException"),
    Rule(
        V.NOT_YET,
        code="UnauthorizedAccessException",
        briefly=True,
        cure="PIM says this of a group that it has not heard of, and to a user without a fitting active role.",
    ),
    Rule(
        V.NOT_YET,
        403,
        text="CheckAccess returned 'NotAllowed'",
        briefly=True,
        cure="Conditional access says this of a new named location, and to a caller without a fitting Entra role.",
    ),
    Rule(V.MISSING, 404, "ResourceGroupNotFound", briefly=True, cure="Check the resource group's name."),
    Rule(V.MISSING, 404, "SubscriptionNotFound", briefly=True, cure="Check the subscription's id."),
    Rule(V.MISSING, 404, cure=WRONG_ID),
    # Something else must finish first.
    Rule(V.BUSY, code="Directory_ConcurrencyViolation"),  # nais/azurerator#448
    Rule(V.BUSY, code="ActiveDurationTooShort", cure="PIM changes no assignment in its first five minutes."),
    Rule(V.BUSY, code="PendingRoleAssignmentRequest"),
    # Conditional access goes on saying these for a while after the cause is gone.
    Rule(V.BUSY, text="marked as a Trusted location"),
    Rule(V.BUSY, text="referenced by one or more Conditional Access policies", briefly=True, cure=IN_USE),
    Rule(V.BUSY, code="LocationInUse", briefly=True, cure=IN_USE),  # ours
    Rule(V.BUSY, code="ServiceLocked"),
    Rule(V.BUSY, code="OperationPreempted"),
    Rule(V.BUSY, code="FailedIdentityOperation", text="Conflict"),
    Rule(V.BUSY, 409, text="concurrent"),  # federated credentials of one managed identity
    # Its status is not documented, so it goes before the rule that would take any 412 for a lost race.
    Rule(V.PERMANENT, text="last RBAC admin assignment", cure="Give the subscription another Owner first."),
    Rule(V.BUSY, 412),
    # Waiting cannot help, but we know what does.
    Rule(V.POLICY, code="RoleAssignmentRequestPolicyValidationFailed", briefly=True),  # azurerm#22766
    Rule(
        V.PERMANENT,
        code="AadPremiumLicenseRequired",
        cure="PIM needs a Microsoft Entra ID P2 or Microsoft Entra ID Governance licence in the tenant.",
    ),
    LAST_OWNER,
    LAST_PIM_OWNER,
    Rule(V.PERMANENT, code="FailedIdentityOperation", cure="Check that each identity exists."),
    Rule(
        V.PERMANENT,
        code="MfaAndAcrsConflict",
        cure="Set require_multifactor_authentication=False, or the authentication context to an empty string.",
    ),
    Rule(
        V.PERMANENT,
        text="Primary SMTP Address is an invalid value",  # microsoftgraph/msgraph-sdk-dotnet#2786
        cure="Graph invites no address with + or most other symbols before the @. Use the person's plain address.",
    ),
    Rule(V.PERMANENT, text="Non-external user already exists", cure="Look the member up with get_user."),
    Rule(
        V.PERMANENT,
        text="Another object with the same value for property",
        cure="That value must be unique in the tenant, and a deleted object can still have it. Choose another.",
    ),
    Rule(
        V.PERMANENT,
        text="password complexity requirements",
        cure="Use 8 to 256 characters, with three of: lower case, upper case, digits and symbols.",
    ),
    Rule(
        V.PERMANENT,
        text="Groups without IsAssignableToRole",
        cure="Only a group that was made with assignable_to_role=True can hold an Entra role.",
    ),
    Rule(
        V.PERMANENT,
        code="ResourceTypeNotSupported",
        cure="PIM cannot govern a dynamic group, or one that is synchronised from on-premises.",
    ),
    Rule(
        V.PERMANENT,
        code="RoleAssignmentUpdateNotPermitted",
        cure="Another assignment has that name. Leave name unset, or choose another.",
    ),
    Rule(
        V.PERMANENT,
        code="Directory_QuotaExceeded",
        cure="Deleted objects count for 30 days. Purge some, or sign in with an administrator's role.",
    ),
    Rule(
        V.PERMANENT,
        code="NetworkSecurityGroupNotFound",
        cure="Attach a network security group to the subnet.",
    ),
    Rule(
        V.PERMANENT,
        text="purchased AAD Premium",
        cure="A role-assignable group needs an Entra ID P1 licence.",
    ),
    Rule(V.FORBIDDEN, code="InsufficientPermissions"),  # PIM for Azure roles, with status 400
    Rule(V.FORBIDDEN, 403),
    *(Rule(V.UNKNOWN, status) for status in (408, 500, 502, 503, 504)),
)
_OTHERWISE = Rule(V.PERMANENT)


def classify(error: ApiError) -> Rule:
    return next((row for row in TABLE if row.matches(error)), _OTHERWISE)


async def if_readable(read: Awaitable[T]) -> T | None:
    """For a side question that the tenant may be unable to answer: no licence, no permission, no object."""
    try:
        return await read
    except ApiError as error:
        if classify(error).error_class in PASSING:
            raise
        return None
