"""An application that is declared in parts."""

from entra_sim import seed
from tests.cases.applications import CONSENT_TEXTS, MAIL_SEND, USER_READ, urls
from tests.cases.case import Case, arg
from tests.cases.random_values import TEXTS, Of, Some
from tests.cases.values import ALICE, AN_APPLICATION, BOB, ROLE_A, ROLE_B, SCOPE_A
from tests.support.program import Ref, declare
from tests.support.truth import application_parts as parts

SCOPE_B = "44444444-4444-4444-8444-444444444444"
SCOPE_C = "66666666-6666-4666-8666-666666666666"
REGISTERED = {"registration": declare("ApplicationRegistration", display_name="Ledger")}
OF_THE_APP = arg("application_id", "application", Ref("registration"))
APPLICATIONS = [Of("ApplicationRegistration"), Of("ApplicationRegistration"), Of("Application")]
CLIENTS = [seed.PORTAL_APP_ID, seed.GRAPH_APP_ID]


def scope(scope_id, value, application=Ref("registration")):  # noqa: B008
    inputs = {"application_id": application, "scope_id": scope_id, "value": value}
    return declare("ApplicationPermissionScope", **inputs, **CONSENT_TEXTS)


def own(name, *values, **options):
    """An argument that the part's reader shows under its own name."""
    return arg(name, name, *values, **options)


REGISTRATION = Case(
    "ApplicationRegistration",
    parts.ApplicationRegistration,
    [
        arg("display_name", "displayName", "Ledger", "Accounts"),
        arg("description", "description", "Keeps books", "Keeps accounts"),
        arg("notes", "notes", "Ask Alice", "Ask Bob"),
        arg("sign_in_audience", "signInAudience", "AzureADMultipleOrgs", "AzureADMyOrg"),
        arg("requested_access_token_version", "api.requestedAccessTokenVersion", 1, 2),
        arg(
            "group_membership_claims",
            "groupMembershipClaims",
            ["SecurityGroup"],
            ["All"],
            decode=lambda text: text.split(", ") if text else [],
        ),
        arg(
            "implicit_access_token_issuance_enabled",
            "web.implicitGrantSettings.enableAccessTokenIssuance",
            True,
            False,
        ),
        arg(
            "implicit_id_token_issuance_enabled",
            "web.implicitGrantSettings.enableIdTokenIssuance",
            False,
            True,
        ),
        arg("service_management_reference", "serviceManagementReference", "CI-1", "CI-2"),
        urls("homepage_url", "web.homePageUrl"),
        urls("logout_url", "web.logoutUrl"),
        urls("marketing_url", "info.marketingUrl"),
        urls("privacy_statement_url", "info.privacyStatementUrl"),
        urls("support_url", "info.supportUrl"),
        urls("terms_of_service_url", "info.termsOfServiceUrl"),
    ],
    never_empty=["sign_in_audience"],
    conflicts=[
        (
            {"sign_in_audience": "PersonalMicrosoftAccount", "requested_access_token_version": 1},
            "requested_access_token_version=2",
        )
    ],
    random={
        "display_name": ["Ledger", "Accounts"],
        "logout_url": [None, "https://a.example.com/out", "https://b.example.com/out"],
        "requested_access_token_version": [None, 1, 2],
    },
    is_restorable=True,
)

APP_ROLE = Case(
    "ApplicationAppRole",
    parts.ApplicationAppRole,
    [
        OF_THE_APP,
        arg("role_id", "id", ROLE_A),
        arg("display_name", "displayName", "Reader", "Viewer"),
        arg("description", "description", "Reads", "Looks"),
        arg("allowed_member_types", "allowedMemberTypes", ["User", "Application"], ["Application"]),
        arg("value", "value", "Read", "View"),
    ],
    dependencies=REGISTERED,
    never_empty=["value"],
    bad_values=[({"value": "Read all"}, "without spaces"), ({"allowed_member_types": []}, "at least 1")],
    random={
        "application_id": APPLICATIONS,
        "role_id": [ROLE_A, ROLE_B],
        "display_name": ["Read"],
        "description": ["May Read", "Looks"],
        "allowed_member_types": [["User", "Application"]],
        "value": ["Read", "View", "Audit"],
    },
    key=("application_id", "role_id"),
    unique=[("application_id", "value")],
)

SCOPE = Case(
    "ApplicationPermissionScope",
    parts.ApplicationPermissionScope,
    [
        OF_THE_APP,
        arg("scope_id", "id", SCOPE_A),
        arg("value", "value", "Bills.Read", "Invoices.Read"),
        arg("type", "type", "Admin", "User"),
        arg("admin_consent_display_name", "adminConsentDisplayName", "a1", "a2"),
        arg("admin_consent_description", "adminConsentDescription", "b1", "b2"),
        arg("user_consent_display_name", "userConsentDisplayName", "c1", "c2"),
        arg("user_consent_description", "userConsentDescription", "d1", "d2"),
    ],
    dependencies=REGISTERED,
    never_empty=["type"],
    bad_values=[({"admin_consent_description": ""}, "at least 1")],
    random={
        "application_id": APPLICATIONS,
        "scope_id": [SCOPE_B, SCOPE_C],
        "value": ["Books.Read", "Books.Write", "Books.Close"],
        **{name: [text] for name, text in CONSENT_TEXTS.items()},
        "user_consent_description": TEXTS,
    },
    key=("application_id", "scope_id"),
    unique=[("application_id", "value")],
)

API_ACCESS = Case(
    "ApplicationApiAccess",
    parts.ApplicationApiAccess,
    [
        OF_THE_APP,
        own("api_client_id", seed.GRAPH_APP_ID),
        own("role_ids", [MAIL_SEND], []),
        own("scope_ids", [USER_READ], [USER_READ, SCOPE_A]),
    ],
    dependencies=REGISTERED,
    always_set=["role_ids", "scope_ids"],
    never_empty=["role_ids", "scope_ids"],
    conflicts=[({"role_ids": [], "scope_ids": []}, "set role_ids or scope_ids")],
    random={
        "application_id": APPLICATIONS,
        "api_client_id": CLIENTS,
        "role_ids": [[MAIL_SEND], []],
        "scope_ids": [[USER_READ], [USER_READ, SCOPE_A]],
    },
    key=("application_id", "api_client_id"),
)

IDENTIFIER_URI = Case(
    "ApplicationIdentifierUri",
    parts.ApplicationIdentifierUri,
    [OF_THE_APP, own("identifier_uri", "api://ledger.example.com")],
    dependencies=REGISTERED,
    edit={"identifier_uri": "https://example.com/ledger"},
    bad_values=[
        ({"identifier_uri": "https://example.com/"}, "final slash"),
        ({"identifier_uri": "x"}, "a URI"),
    ],
    random={
        "application_id": APPLICATIONS,
        "identifier_uri": ["api://ledger.example.com", "https://example.com/ledger"],
    },
    unique=[("identifier_uri",)],
)

PRE_AUTHORIZED = Case(
    "ApplicationPreAuthorized",
    parts.ApplicationPreAuthorized,
    [
        arg("application_id", "application", Ref("api")),
        own("authorized_client_id", seed.PORTAL_APP_ID),
        own("permission_ids", [SCOPE_B], [SCOPE_C]),
    ],
    dependencies={
        "api": declare(
            "Application",
            display_name="Books",
            api={
                "oauth2_permission_scopes": [
                    {"id": SCOPE_B, "value": "Books.Read"} | CONSENT_TEXTS,
                    {"id": SCOPE_C, "value": "Books.Write"} | CONSENT_TEXTS,
                ]
            },
        )
    },
    bad_values=[({"permission_ids": []}, "at least 1")],
    random={
        "application_id": APPLICATIONS,
        "authorized_client_id": CLIENTS,
        "permission_ids": [Some([Of("ApplicationPermissionScope", "scope_id")])],
    },
    key=("application_id", "authorized_client_id"),
)

IN, AGAIN = "https://ledger.example.com/in", "https://ledger.example.com/again"
REDIRECT_URIS = Case(
    "ApplicationRedirectUris",
    parts.ApplicationRedirectUris,
    [OF_THE_APP, own("type", "Web"), own("redirect_uris", [IN], [AGAIN])],
    variants={
        platform: [OF_THE_APP, own("type", platform), own("redirect_uris", [IN, AGAIN], [])]
        for platform in ("SPA", "PublicClient")
    },
    dependencies=REGISTERED,
    bad_values=[({"type": "Desktop"}, "PublicClient")],
    random={"application_id": APPLICATIONS, "type": ["Web", "SPA"], "redirect_uris": [[IN], [IN, AGAIN], []]},
    key=("application_id", "type"),
)

KNOWN_CLIENTS = Case(
    "ApplicationKnownClients",
    parts.ApplicationKnownClients,
    [OF_THE_APP, own("known_client_ids", CLIENTS[:1], CLIENTS[1:])],
    dependencies=REGISTERED,
    random={"application_id": APPLICATIONS, "known_client_ids": [CLIENTS[:1], CLIENTS, []]},
    key=("application_id",),
)

FALLBACK = Case(
    "ApplicationFallbackPublicClient",
    parts.ApplicationFallbackPublicClient,
    [OF_THE_APP, own("enabled", True, False)],
    dependencies=REGISTERED,
    always_set=["enabled"],
    random={"application_id": APPLICATIONS, "enabled": [True, False]},
    key=("application_id",),
)


def claims(name):
    first = {"name": f"extension_{name}", "source": "user", "essential": True, "additional_properties": []}
    second = {
        "name": "groups",
        "source": None,
        "essential": False,
        "additional_properties": ["emit_as_roles"],
    }
    shown = [[{key.replace("_p", "P"): value for key, value in claim.items()}] for claim in (first, second)]
    return own(name, [first], [second], shown=shown)


OPTIONAL_CLAIMS = Case(
    "ApplicationOptionalClaims",
    parts.ApplicationOptionalClaims,
    [OF_THE_APP, claims("access_tokens"), claims("id_tokens"), claims("saml2_tokens")],
    dependencies=REGISTERED,
    always_set=["access_tokens", "id_tokens", "saml2_tokens"],
    never_empty=["access_tokens", "id_tokens", "saml2_tokens"],
    random={
        "application_id": APPLICATIONS,
        "access_tokens": [[{"name": "idtyp"}], [{"name": "groups", "essential": True}]],
        "id_tokens": [[], [{"name": "email"}]],
    },
    key=("application_id",),
)

OWNER = Case(
    "ApplicationOwner",
    parts.ApplicationOwner,
    [arg("application_id", "id", Ref("app")), arg("owner_object_id", "owners.0", ALICE)],
    dependencies=AN_APPLICATION,
    edit={"owner_object_id": BOB},
    more_permissions=["Directory.Read.All"],
)

CASES = [
    REGISTRATION,
    APP_ROLE,
    SCOPE,
    API_ACCESS,
    IDENTIFIER_URI,
    PRE_AUTHORIZED,
    REDIRECT_URIS,
    KNOWN_CLIENTS,
    FALLBACK,
    OPTIONAL_CLAIMS,
    OWNER,
]
