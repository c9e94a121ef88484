"""The rules for errors of applications and service principals."""

from entra_provider.azure.error_table.rule import SAME_TRUST, WRONG_ID, Rule, V

# The codes of our own errors, for which a further read has told more than Azure's reply.
INHERITED_TAG = "InheritedTag"
IS_AN_APPLICATION = "IsAnApplication"
NEW_OWNER = "NotAnOwnerYet"
NO_SUCH_APPLICATION = "NoSuchApplication"
NO_SUCH_SCOPE = "NoSuchScope"
NOT_OUR_TURN = "WaitingToWrite"
PREPARING = "Preparing"
VALUE_TAKEN = "ValueTaken"

_V2_TOKENS = 'set api={"requested_access_token_version": 2} if the API can take v2 tokens'
USE_A_VERIFIED_DOMAIN = f"Use a verified domain or api://TENANT_ID/NAME, or {_V2_TOKENS}."
USE_A_TENANT_URI = f"Use api://TENANT_ID/NAME or api://NAME.VERIFIED_DOMAIN, or {_V2_TOKENS}."
_STILL_NEW = "The application exists, and Azure has still not replicated it."
_NEEDS_ITS_SCOPE = (
    "Each of permission_ids must be the id of a scope that this application offers, and not of an app role."
)

NO_BACKING_APPLICATION = (
    Rule(V.NOT_YET, text="does not reference a valid application object", cure=_STILL_NEW),
    Rule(V.NOT_YET, 403, text="backing application of the service principal", cure=_STILL_NEW),  # azuread#992
)
INVALID_PRINCIPAL = Rule(V.NOT_YET, text="Not a valid reference update", cure=WRONG_ID)
STILL_ENABLED = Rule(
    V.NOT_YET,
    text="cannot be deleted or updated unless disabled first",
    cure="Azure has yet to see that the role or scope is disabled, or something else enables it again.",
)
IS_THE_DEFAULT_REDIRECT = Rule(
    V.NOT_YET,
    text="used as the defaultRedirectUri",  # azuread#799
    briefly=True,
    cure="Make another reply URL the default in the portal, or keep this one in redirect_uris.",
)

RULES = (
    # A second create. Most of these are 400, not 409.
    Rule(
        V.EXISTS,
        code="Request_MultipleObjectsWithSameKeyValue",
        briefly=True,
        cure="Another object has that name or identifier URI. Choose another.",
    ),
    Rule(V.EXISTS, text="Permission being assigned already exists"),  # azuread#1896
    Rule(V.EXISTS, text="EntitlementGrant entry already exists"),
    Rule(
        V.EXISTS,
        text="combination of issuer and subject must be unique",
        briefly=True,
        cure=SAME_TRUST,
        may_be_stale=True,  # microsoftgraph/microsoft-graph-docs#19510
    ),
    Rule(V.EXISTS, text="property with duplicate values", briefly=True, cure="Give each value only once."),
    # A second removal.
    Rule(V.GONE, text="EntitlementGrant being updated or deleted is not found"),
    Rule(V.GONE, text="No password credential found with keyId"),
    # A write reached a replica that lacks something which it names. A mistake gets the same reply.
    Rule(
        V.NOT_YET,
        code=NO_SUCH_APPLICATION,
        briefly=True,
        cure="client_id must be the client id of an application, and not its object id. "
        "With only Application.ReadWrite.OwnedBy, the signed-in principal must own that application.",
    ),
    *NO_BACKING_APPLICATION,
    INVALID_PRINCIPAL,
    Rule(
        V.NOT_YET,
        text="Permission being assigned was not found",
        briefly=True,
        cure="app_role_id must be an enabled role of that service principal, and not a scope. Its "
        "allowed_member_types need User for a user or a group, and Application for a service principal.",
    ),
    Rule(
        V.NOT_YET,
        code="Error_MsaAppDoesNotExist",  # azuread#1764; a 409 that is no conflict
        cure="The system for personal accounts has yet to learn of the new application.",
    ),
    STILL_ENABLED,
    IS_THE_DEFAULT_REDIRECT,
    Rule(V.NOT_YET, code=NO_SUCH_SCOPE, briefly=True, cure=_NEEDS_ITS_SCOPE),
    Rule(
        V.NOT_YET,
        text="cannot be found in the AppPermissions sets",  # microsoftgraph/microsoft-graph-docs#12675
        briefly=True,
        cure=_NEEDS_ITS_SCOPE,
    ),
    Rule(
        V.NOT_YET,  # this run may be about to take it from the other one
        code=VALUE_TAKEN,
        briefly=True,
        cure="Choose another value, or declare the id of the one that has it.",
    ),
    Rule(V.NOT_YET, code=PREPARING, cure="Something else may be undoing that step."),
    Rule(
        V.NOT_YET,  # the application may have just dropped it
        code=INHERITED_TAG,
        briefly=True,
        cure="A service principal shows every tag of its application. Switch the feature off there.",
    ),
    # Something else must finish first.
    Rule(V.BUSY, code="Directory_ConcurrencyViolation"),  # nais/azurerator#448
    Rule(V.BUSY, code=NOT_OUR_TURN, cure="Run the command again."),
    Rule(
        V.BUSY,
        code=NEW_OWNER,
        cure="Azure may not yet count the signed-in principal as the new object's owner.",
    ),
    # Waiting cannot help, but we know what does.
    Rule(
        V.PERMANENT,
        404,
        text="Resource '' does not exist",  # microsoftgraph/msgraph-bicep-types#155
        cure="Graph says this of a property that it cannot handle, and not of a missing object. "
        "Leave out the argument that you added last, and please report this.",
    ),
    Rule(
        V.PERMANENT,
        code=IS_AN_APPLICATION,
        cure="Pass the object_id of its ServicePrincipal, or look that up with get_service_principal.",
    ),
    Rule(V.PERMANENT, text="identifierUris property must use a verified domain", cure=USE_A_VERIFIED_DOMAIN),
    Rule(V.PERMANENT, text="newly added URIs must contain", cure=USE_A_TENANT_URI),
    Rule(
        V.PERMANENT,
        text="must match for the 'oauth2Permissions' and 'appRoles'",  # MicrosoftDocs/azure-docs#81899
        cure="Declare a role and a scope that share an id alike, or give one of them another id.",
    ),
)
