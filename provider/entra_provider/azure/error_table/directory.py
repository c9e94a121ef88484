"""The rules for errors of groups, users, licences, administrative units and named locations."""

from entra_provider.azure.error_table.rule import WRONG_ID, Rule, V

TRY_LATER = "The fault is Graph's, and not the program's."
IN_USE = "Take it out of the conditional access policies that use it first."
JUST_UNPROTECTED = "This run has just taken away a role or a group that may have protected the user."

LAST_OWNER = Rule(
    V.PERMANENT, text="must have at least one owner", cure="Give the group another owner first."
)
NICKNAME_TAKEN = Rule(
    V.PERMANENT,
    text="same value for property mailNickname",
    cure="Another Microsoft 365 group has that mail_nickname, and a deleted one can still have it. Choose another.",
)
KEPT_ELSEWHERE = Rule(
    V.PERMANENT,
    text="originated within an external service",
    cure="Exchange manages that value for this object. Set it there, and take it out of the program.",
)

RULES = (
    # A second create. Most of these are 400, not 409.
    Rule(V.EXISTS, text="added object references already exist"),
    Rule(V.EXISTS, text="same value for property uniqueName"),  # microsoftgraph/msgraph-bicep-types#137
    Rule(
        V.EXISTS,
        text="same value for property userPrincipalName",
        briefly=True,
        cure="Another user has that sign-in name. Choose another.",
    ),
    Rule(
        V.EXISTS,
        text="A conflicting object with one or more of the specified property values",
        briefly=True,
        cure="Another object has a value that must be unique, such as an address. Change it there, or here.",
    ),
    # A second removal.
    Rule(V.GONE, text="removed object references do not exist"),
    Rule(V.GONE, text="does not have a corresponding license"),
    Rule(V.GONE, text="license is inherited from"),  # KelvinTegelaar/CIPP#4090
    # A write reached a replica that lacks something which it names. A wrong id gets the same reply.
    Rule(V.NOT_YET, 400, text="source resource object or one of the objects being referenced", cure=WRONG_ID),
    Rule(V.NOT_YET, 400, text="does not exist or one of its queried reference-property", cure=WRONG_ID),
    Rule(
        V.NOT_YET,
        text="user with invalid usage location",  # KelvinTegelaar/CIPP#783
        briefly=True,
        cure="Give the user a usage_location, which every direct licence needs.",
    ),
    # A replica is behind, and no id is to blame.
    Rule(V.UNKNOWN, 404, "Directory_ObjectNotFound", "company information", cure=TRY_LATER),
    Rule(V.BUSY, code="DirectoryPageTokenNotFoundException", cure=TRY_LATER),
    Rule(
        V.NOT_YET,
        400,
        text="One or more property values specified are invalid",
        briefly=True,
        cure="Graph says this while it replicates, and of a value that it does not take. Check the declared values.",
    ),
    Rule(
        V.NOT_YET,
        403,
        text="CheckAccess returned 'NotAllowed'",
        briefly=True,
        cure="Conditional access says this of a new named location, and to a caller without a fitting Entra role.",
    ),
    # Something else must finish first.
    Rule(
        V.BUSY,
        403,
        text=JUST_UNPROTECTED,
        briefly=True,
        cure="Something else protects them: an Entra role, or being a member or an owner of a role-assignable group. "
        "Take that away, or give the signed-in principal the role Privileged Authentication Administrator.",
    ),
    Rule(
        V.BUSY,
        text="active licenses assigned cannot be deleted",
        briefly=True,
        cure="Remove the group's licences first. If this run has done so, Entra ID is still taking them from the "
        "members: run it again later.",
    ),
    # Conditional access goes on saying these for a while after the cause is gone.
    Rule(V.BUSY, text="marked as a Trusted location", cure="Check that nothing marks it as trusted again."),
    Rule(V.BUSY, text="referenced by one or more Conditional Access policies", briefly=True, cure=IN_USE),
    Rule(V.BUSY, code="LocationInUse", briefly=True, cure=IN_USE),  # ours
    # Waiting cannot help, but we know what does.
    LAST_OWNER,
    NICKNAME_TAKEN,
    KEPT_ELSEWHERE,
    Rule(
        V.PERMANENT,
        text="on-premises mastered Directory Sync objects",
        cure="The object comes from Active Directory. Make the change there.",
    ),
    Rule(
        V.PERMANENT,
        text="Cannot Update a mail-enabled security groups",
        cure="Only Exchange can change a distribution list or a mail-enabled security group.",
    ),
    Rule(
        V.PERMANENT,
        text="Nesting is currently not supported",  # azuread#651
        cure="A role-assignable group takes no group as a member. Add the people, or make the group eligible in PIM.",
    ),
    Rule(
        V.PERMANENT,
        text="domain portion of the userPrincipalName",
        cure="End user_principal_name with one of the tenant's verified domains.",
    ),
    Rule(
        V.PERMANENT,
        text="Guest invitations not allowed",
        cure="No permission overrides that. Allow invitations in the tenant's external collaboration settings.",
    ),
    Rule(
        V.PERMANENT,
        text="Primary SMTP Address is an invalid value",  # microsoftgraph/msgraph-sdk-dotnet#2786
        cure="Graph invites no address with + or most other symbols before the @. Use the person's plain address.",
    ),
    Rule(
        V.PERMANENT,
        text="does not correspond to a valid company License",
        cure="The tenant has not bought that product. Graph's subscribedSkus has the ids of those that it has.",
    ),
    Rule(
        V.PERMANENT,
        text="does not have any available licenses",
        cure="Every seat is taken. Buy more, or remove the licence from somebody.",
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
        code="Directory_QuotaExceeded",
        cure="Deleted objects count for 30 days. Purge some, or sign in with an administrator's role.",
    ),
    Rule(
        V.PERMANENT,
        text="purchased AAD Premium",
        cure="A role-assignable group, or a custom Entra role, needs an Entra ID P1 licence.",
    ),
)
