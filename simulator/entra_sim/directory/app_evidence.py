"""What the simulator claims about applications and service principals, beyond what every collection does."""

from entra_sim.core.evidence import Behaviour, Duration, Fault

_GRAPH = "https://learn.microsoft.com/graph"
_AZUREAD = "hashicorp/terraform-provider-azuread"
_AZUREAD_SOURCE = f"https://github.com/{_AZUREAD}/blob/main"

POST_RESPONSE_SELECT_REFUSED = Fault(
    "post_response_select_refused",
    "On v1.0, a `$select` of `oauth2RequirePostResponse` gets the same 404 as a write of it.",
    "guess",
    "microsoftgraph/msgraph-metadata#273",
    hostile=1.0,
    realistic=1.0,
)
UPSERT_MAKES_NO_OWNER = Fault(
    "upsert_makes_no_owner",
    "A caller with only `Application.ReadWrite.OwnedBy` does not own what its upsert creates, as it does after a POST.",
    "reported",
    "Azure/bicep#14868",
    hostile=1.0,
    realistic=1.0,
)
CREATOR_OWNS_LATE = Fault(
    "creator_owns_late",
    "A caller with only `Application.ReadWrite.OwnedBy` owns a new object late, and gets 403 until then.",
    "guess",
    f"{_AZUREAD}#535",
    hostile=1.0,
    realistic=0.5,
)
OWNER_LAG = Duration(
    "owner_lag", "The creator of an application becomes its owner.", laggy=5, realistic=30, instant=5
)
OWNER_NEEDS_DIRECTORY_READ = Fault(
    "owner_needs_directory_read",
    "Adding an owner to an existing application or service principal takes `Directory.Read.All`, whoever the owner is.",
    "documented",
    f"{_GRAPH}/api/application-post-owners",
    laggy=1.0,
)
IDENTIFIER_URI_POLICY = Fault(
    "identifier_uri_policy",
    "The tenant's policy refuses a new identifier URI without a verified domain, the tenant id or the client id, "
    "unless the application uses v2 tokens or SAML.",
    "documented",
    f"{_GRAPH}/api/resources/identifieruriconfiguration",
    hostile=1.0,
    realistic=1.0,
)
EDIT_NEEDS_DISABLING = Fault(
    "edit_needs_disabling",
    "No property of an enabled app role or scope can change, not even its description.",
    "peer source",
    f"{_AZUREAD_SOURCE}/internal/services/applications/applications.go",
    hostile=1.0,
)
DEFAULT_REDIRECT_CLEARED_FIRST = Fault(
    "default_redirect_cleared_first",
    "The URI that `defaultRedirectUri` names can be removed only after an earlier PATCH has cleared that property.",
    "guess",
    f"{_AZUREAD}#799",
    hostile=1.0,
)

OF_APPLICATIONS = (
    POST_RESPONSE_SELECT_REFUSED,
    UPSERT_MAKES_NO_OWNER,
    CREATOR_OWNS_LATE,
    OWNER_LAG,
    OWNER_NEEDS_DIRECTORY_READ,
    IDENTIFIER_URI_POLICY,
    EDIT_NEEDS_DISABLING,
    DEFAULT_REDIRECT_CLEARED_FIRST,
    Behaviour(
        "A write of `oauth2RequirePostResponse` on v1.0 gets a 404 that names an empty resource. Beta takes it.",
        "reported",
        "microsoftgraph/msgraph-bicep-types#155",
    ),
    Behaviour(
        "A scope needs `adminConsentDisplayName` and `adminConsentDescription`. The error names neither.",
        "reported",
        f"{_AZUREAD}#1763",
    ),
    Behaviour(
        "An app role and a scope with one id must agree after every write, and only such a pair can share a value.",
        "reported",
        "MicrosoftDocs/azure-docs#81899",
    ),
    Behaviour(
        "A PATCH of an application may repeat its `id`.",
        "peer source",
        f"{_AZUREAD_SOURCE}/internal/services/applications/application_app_role_resource.go",
    ),
    Behaviour(
        "A pre-authorized client can have only the application's scopes, and none that the same request adds.",
        "reported",
        "microsoftgraph/microsoft-graph-docs#12675",
    ),
    Behaviour(
        "A new `http` or `https` identifier URI must be on a verified domain.",
        "reported",
        "Azure/Industrial-IoT#1432",
    ),
    Behaviour(
        "An application with v2 tokens needs no verified domain in its identifier URIs.",
        "reported",
        "MicrosoftDocs/azure-docs#82762",
    ),
    Behaviour(
        "Nor does one whose service principal is in SAML mode.",
        "guess",
        f"{_GRAPH}/api/resources/identifierurirestriction",
    ),
    Behaviour(
        "With only `Application.ReadWrite.OwnedBy`, `acceptMappedClaims` gets 403 in a create, and works in a PATCH.",
        "reported",
        "nais/azurerator#164",
    ),
    Behaviour(
        "Making somebody else an owner of an application or a service principal takes the permission to read them.",
        "peer source",
        f"{_AZUREAD_SOURCE}/docs/resources/application.md",
    ),
    Behaviour(
        "For adding an owner, an Entra role does the work of `Directory.Read.All`.",
        "guess",
        "https://learn.microsoft.com/entra/identity/role-based-access-control/permissions-reference",
    ),
    Behaviour(
        "The redirect URI that `defaultRedirectUri` names cannot be removed.", "reported", f"{_AZUREAD}#799"
    ),
    Behaviour(
        "A web redirect URI can be a URN. It, or that of a single-page application, can also have the scheme "
        "`ms-appx-web` or `brk-multihub`.",
        "peer source",
        f"{_AZUREAD_SOURCE}/internal/helpers/tf/validation/uri.go",
    ),
)

OF_SERVICE_PRINCIPALS = (
    Behaviour(
        "The service principal of one of Microsoft's own applications has Microsoft's tenant as its "
        "`appOwnerOrganizationId`.",
        "documented",
        "https://learn.microsoft.com/troubleshoot/entra/entra-id/governance/verify-first-party-apps-sign-in",
    ),
    Behaviour(
        "A service principal's `tags` are its own together with its application's.",
        "documented",
        f"{_GRAPH}/api/resources/serviceprincipal",
    ),
)
