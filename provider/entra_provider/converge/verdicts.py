"""The one table of errors: what each of Azure's refusals means, and whether waiting can help.

The first row that matches decides. A refusal that matches none is permanent, because somebody is
watching `pulumi up`. Sources: `azuread#N` and `azurerm#N` are threads of HashiCorp's Terraform providers.
"""

from collections.abc import Awaitable
from dataclasses import dataclass
from enum import Enum
from typing import TypeVar

from entra_provider.azure.errors import NO_REPLY, Refusal

T = TypeVar("T")


class Verdict(Enum):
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
class Row:
    verdict: Verdict
    status: int | None = None
    code: str | None = None
    text: str = ""
    briefly: bool = False
    """More often a mistake than lag, so it gets the settle window and not the whole deadline."""
    cure: str = ""
    may_be_stale: bool = False
    """A replica may say this of something that was just deleted, so within the settle window it proves nothing."""

    def matches(self, refusal: Refusal) -> bool:
        return (
            self.status in (None, refusal.status)
            and (self.code is None or self.code.lower() == refusal.code.lower())
            and self.text.lower() in refusal.message.lower()
        )


WRONG_ID = (
    "Either an id is wrong (check that it is an object id and not a client id), "
    "or the object is new and Azure has still not replicated it."
)

SAME_TRUST = "Another federated credential there has this issuer and subject. Change or remove one."

ALREADY_THERE = "AlreadyThere"
NO_SUCH_ROLE = "RoleDefinitionDoesNotExist"


def already_there(what: str) -> Refusal:
    """For a create that Azure would not refuse, such as an upsert, when it finds the thing there."""
    return Refusal(409, ALREADY_THERE, f"{what} exists")


def not_there(what: str) -> Refusal:
    """For a removal that has to look its target up, when it finds none."""
    return Refusal(404, "NotThere", f"Azure does not show {what}")


V = Verdict
MAY_BE_LAG = (V.MISSING, V.NOT_YET)
PASSING = (V.THROTTLED, V.UNKNOWN, V.BUSY)
"""These say nothing about the thing that was asked for."""
LAST_OWNER = Row(V.PERMANENT, text="must have at least one owner", cure="Give the group another owner first.")
LAST_PIM_OWNER = Row(V.PERMANENT, code="CannotDeleteLastAdminAssignment", cure=LAST_OWNER.cure)
TABLE = (
    # The request may not have arrived, or its answer did not.
    Row(V.BUSY, NO_REPLY, "NotConnected", briefly=True, cure="Check the network, proxy and certificates."),
    Row(
        V.BUSY,
        NO_REPLY,
        "NoToken",
        briefly=True,
        cure="Sign-in worked earlier in this run. Check that the credential has not expired, and run it again.",
    ),
    Row(V.UNKNOWN, NO_REPLY),
    Row(V.BUSY, 429, text="exclusive lock"),  # App Service's lock, in the Azure CLI's recordings
    Row(V.THROTTLED, 429, cure="Lower --parallel, or look for other clients that share this quota."),
    # A second create. Most of these are 400, not 409.
    Row(V.EXISTS, code=ALREADY_THERE),
    Row(V.EXISTS, text="added object references already exist"),
    Row(V.EXISTS, text="same value for property uniqueName"),  # microsoftgraph/msgraph-bicep-types#137
    Row(
        V.EXISTS,
        text="same value for property userPrincipalName",
        briefly=True,
        cure="Another user has that sign-in name. Choose another.",
    ),
    Row(V.EXISTS, code="Request_MultipleObjectsWithSameKeyValue"),
    Row(V.EXISTS, text="Permission being assigned already exists"),  # azuread#1896
    Row(V.EXISTS, text="EntitlementGrant entry already exists"),
    Row(V.EXISTS, text="A conflicting object with one or more of the specified property values"),
    Row(V.EXISTS, code="RoleAssignmentExists"),  # azuread#1412, azurerm#9379
    Row(V.EXISTS, text="role assignment request with Id"),  # Azure/bicep#12472
    Row(
        V.EXISTS,
        text="combination of issuer and subject must be unique",
        briefly=True,
        cure=SAME_TRUST,
        may_be_stale=True,  # microsoftgraph/microsoft-graph-docs#19510
    ),
    Row(V.EXISTS, text="issuer and subject combination already exists", briefly=True, cure=SAME_TRUST),
    Row(V.EXISTS, text="property with duplicate values", briefly=True, cure="Give each value only once."),
    # A second removal.
    Row(V.GONE, text="removed object references do not exist"),
    Row(V.GONE, text="EntitlementGrant being updated or deleted is not found"),
    Row(V.GONE, text="No password credential found with keyId"),
    Row(V.GONE, code="RoleAssignmentDoesNotExist"),  # azuread#1445
    # A write judged by a replica that has not heard of something. A wrong id gets the same reply.
    Row(V.UNKNOWN, code="Directory_ObjectNotFound"),  # a 404 about the tenant, not about the object
    Row(V.NOT_YET, text="source resource object or one of the objects being referenced", cure=WRONG_ID),
    Row(V.NOT_YET, 400, text="does not exist or one of its queried reference-property", cure=WRONG_ID),
    Row(V.NOT_YET, text="does not reference a valid application object", cure=WRONG_ID),
    Row(V.NOT_YET, 403, text="backing application of the service principal", cure=WRONG_ID),  # azuread#992
    Row(V.NOT_YET, code="Error_MsaAppDoesNotExist"),  # azuread#1764; a 409 that is no conflict
    Row(V.NOT_YET, text="Not a valid reference update", cure=WRONG_ID),
    Row(V.NOT_YET, text="Permission being assigned was not found", cure=WRONG_ID),
    Row(V.NOT_YET, text="cannot be deleted or updated unless disabled first"),
    Row(V.NOT_YET, code="PrincipalNotFound", cure=WRONG_ID),  # pulumi/pulumi-azure#142
    Row(V.NOT_YET, code="SubjectNotFound", cure=WRONG_ID),  # kayasax/EasyPIM#22
    Row(V.NOT_YET, code="RoleNotFound", cure=WRONG_ID),  # azuread#1356
    Row(V.NOT_YET, code="RequestFailed", cure=WRONG_ID),  # ours: PIM answered 201 with `Failed`
    Row(V.NOT_YET, code=NO_SUCH_ROLE, briefly=True, cure="Check the role and its scope."),
    Row(V.NOT_YET, text="One or more property values specified are invalid", briefly=True),
    Row(
        V.NOT_YET,
        code="PolicyNotListed",  # ours; kayasax/EasyPIM#72
        briefly=True,
        cure="PIM may list it only after the role's first request there. Check the role, then declare an "
        "eligibility that the default policy allows, and that does not depend on this policy.",
    ),
    Row(V.NOT_YET, code="DirectoryPageTokenNotFoundException"),
    Row(
        V.NOT_YET,
        code="UnauthorizedAccessException",
        briefly=True,
        cure="PIM says this of a group that it has not heard of, and to a user without a fitting active role.",
    ),
    Row(V.MISSING, 404, "ResourceGroupNotFound", briefly=True, cure="Check the resource group's name."),
    Row(V.MISSING, 404, "SubscriptionNotFound", briefly=True, cure="Check the subscription's id."),
    Row(V.MISSING, 404, cure=WRONG_ID),
    # Something else must finish first.
    Row(V.BUSY, code="Directory_ConcurrencyViolation"),  # nais/azurerator#448
    Row(V.BUSY, code="ActiveDurationTooShort", cure="PIM changes no assignment in its first five minutes."),
    Row(V.BUSY, code="PendingRoleAssignmentRequest"),
    Row(V.BUSY, code="ServiceLocked"),
    Row(V.BUSY, code="OperationPreempted"),
    Row(V.BUSY, code="FailedIdentityOperation", text="Conflict"),
    Row(V.BUSY, 409, text="concurrent"),  # federated credentials of one managed identity
    # Its status is not documented, so it goes before the row that would take any 412 for a lost race.
    Row(V.PERMANENT, text="last RBAC admin assignment", cure="Give the subscription another Owner first."),
    Row(V.BUSY, 412),
    # Waiting cannot help, but we know what does.
    Row(V.POLICY, code="RoleAssignmentRequestPolicyValidationFailed", briefly=True),  # azurerm#22766
    Row(
        V.PERMANENT,
        code="AadPremiumLicenseRequired",
        cure="PIM needs a Microsoft Entra ID P2 or Microsoft Entra ID Governance licence in the tenant.",
    ),
    LAST_OWNER,
    LAST_PIM_OWNER,
    Row(V.PERMANENT, code="FailedIdentityOperation", cure="Check that each identity exists."),
    Row(
        V.PERMANENT,
        code="MfaAndAcrsConflict",
        cure="Set require_multifactor_authentication=False, or the authentication context to an empty string.",
    ),
    Row(
        V.PERMANENT,
        text="Primary SMTP Address is an invalid value",  # microsoftgraph/msgraph-sdk-dotnet#2786
        cure="Graph invites no address with + or most other symbols before the @. Use the person's plain address.",
    ),
    Row(V.PERMANENT, text="Non-external user already exists", cure="Look the member up with get_user."),
    Row(
        V.PERMANENT,
        text="Another object with the same value for property",
        cure="That value must be unique in the tenant, and a deleted object can still hold it. Choose another.",
    ),
    Row(
        V.PERMANENT,
        text="password complexity requirements",
        cure="Use 8 to 256 characters, with three of: lower case, upper case, digits and symbols.",
    ),
    Row(
        V.PERMANENT,
        text="Groups without IsAssignableToRole",
        cure="Only a group that was made with assignable_to_role=True can hold an Entra role.",
    ),
    Row(
        V.PERMANENT,
        code="ResourceTypeNotSupported",
        cure="PIM cannot govern a dynamic group, or one that is synchronised from on-premises.",
    ),
    Row(
        V.PERMANENT,
        code="RoleAssignmentUpdateNotPermitted",
        cure="Another assignment has that name. Leave name unset, or choose another.",
    ),
    Row(
        V.PERMANENT,
        code="Directory_QuotaExceeded",
        cure="Deleted objects count for 30 days. Purge some, or sign in with an administrator's role.",
    ),
    Row(
        V.PERMANENT,
        code="NetworkSecurityGroupNotFound",
        cure="Attach a network security group to the subnet.",
    ),
    Row(
        V.PERMANENT,
        text="purchased AAD Premium",
        cure="A role-assignable group needs an Entra ID P1 licence.",
    ),
    Row(V.FORBIDDEN, code="InsufficientPermissions"),  # PIM for Azure roles, with status 400
    Row(V.FORBIDDEN, 403),
    *(Row(V.UNKNOWN, status) for status in (408, 500, 502, 503, 504)),
)
_OTHERWISE = Row(V.PERMANENT)


def judge(refusal: Refusal) -> Row:
    return next((row for row in TABLE if row.matches(refusal)), _OTHERWISE)


async def if_readable(read: Awaitable[T]) -> T | None:
    """For a side question that the tenant may be unable to answer: no licence, no permission, no object."""
    try:
        return await read
    except Refusal as refusal:
        if judge(refusal).verdict in PASSING:
            raise
        return None
