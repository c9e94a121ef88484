"""Applications."""

from entra_provider.values.model import UNKNOWN
from entra_sim import seed
from entra_sim.directory.templates import MARKETO
from tests.cases import logos
from tests.cases.case import Case, arg
from tests.cases.random_values import OWNERS
from tests.cases.values import ALICE, BOB, ROLE_A, ROLE_B, SCOPE_A, TOO_LONG_TO_SEARCH, app_role
from tests.support.truth import directory

MAIL_SEND, USER_READ = seed.GRAPH_ROLES["Mail.Send"], "e1fe6dd8-ba31-4d61-89e7-88639da4683d"
FEATURES = {"enterprise": True, "gallery": False, "custom_single_sign_on": False, "hide": True}
FEATURE_TAGS = (
    ["WindowsAzureActiveDirectoryIntegratedApp", "HideApp"],
    [
        "WindowsAzureActiveDirectoryGalleryApplicationNonPrimaryV1",
        "WindowsAzureActiveDirectoryCustomSingleSignOnApplication",
    ],
)
ROLE = {
    "id": ROLE_A,
    "value": "Read",
    "display_name": "Read",
    "description": "Reads",
    "allowed_member_types": ["User"],
}
CONSENT_TEXTS = {"admin_consent_display_name": "Read bills", "admin_consent_description": "Reads all bills"}
SCOPE = {"id": SCOPE_A, "value": "Bills.Read"} | CONSENT_TEXTS
TWIN_OF_THE_SCOPE = app_role(SCOPE_A, "Bills.Read") | {
    "display_name": "Read bills",
    "description": "Reads all bills",
}
TAGS_AND_FEATURES = {"tags": ["a"], "feature_tags": [{"hide": True}]}


def offering(*scopes):
    return {"oauth2_permission_scopes": list(scopes)}


def blocks(name, path, *keys):
    """A list of one block. Each key is (ours, Azure's, first value, second value)."""
    ours, theirs = ([[{key[side]: key[step] for key in keys}] for step in (2, 3)] for side in (0, 1))
    return arg(name, path, *ours, shown=theirs)


def urls(name, path, wrap=str):
    return arg(name, path, *(wrap(f"https://example.com/{name}/{n}") for n in (1, 2)))


def in_a_list(value):
    return [value]


def claims(name, path):
    return blocks(
        f"optional_claims.{name}",
        f"optionalClaims.{path}",
        ("name", "name", f"extension_{name}", "groups"),
        ("source", "source", "user", None),
        ("essential", "essential", True, False),
        ("additional_properties", "additionalProperties", [], ["emit_as_roles"]),
    )


def asks_for(api, permission, kind):
    access = [{"id": permission, "type": kind}]
    return [{"resource_app_id": api, "resource_accesses": access}], [
        {"resourceAppId": api, "resourceAccess": access}
    ]


def features(decode=None):
    opposite = {name: not on for name, on in FEATURES.items()}
    return arg("feature_tags", "tags", [FEATURES], [opposite], shown=FEATURE_TAGS, decode=decode)


ASKED, SHOWN = zip(
    asks_for(seed.GRAPH_APP_ID, USER_READ, "Scope"),
    asks_for(seed.PORTAL_APP_ID, MAIL_SEND, "Role"),
    strict=True,
)

APPLICATION = Case(
    "Application",
    directory.Application,
    [
        arg("display_name", "displayName", "Billing", "Invoicing"),
        arg("description", "description", "Sends bills", "Sends invoices"),
        arg("notes", "notes", "Ask Alice", "Ask Bob"),
        arg("sign_in_audience", "signInAudience", "AzureADMultipleOrgs", "AzureADMyOrg"),
        arg(
            "identifier_uris",
            "identifierUris",
            ["api://billing.example.com"],
            ["https://example.com/invoicing"],
        ),
        blocks(
            "app_roles",
            "appRoles",
            ("id", "id", ROLE_A, ROLE_B),
            ("display_name", "displayName", "Reader", "Writer"),
            ("description", "description", "Reads", "Writes"),
            ("allowed_member_types", "allowedMemberTypes", ["User"], ["Application"]),
            ("value", "value", "Read", "Write"),
            ("enabled", "isEnabled", True, False),
        ),
        blocks(
            "api.oauth2_permission_scopes",
            "api.oauth2PermissionScopes",
            ("id", "id", SCOPE_A, ROLE_A.replace("1", "5")),
            ("value", "value", "Bills.Read", "Invoices.Read"),
            ("type", "type", "Admin", "User"),
            ("admin_consent_display_name", "adminConsentDisplayName", "a1", "a2"),
            ("admin_consent_description", "adminConsentDescription", "b1", "b2"),
            ("user_consent_display_name", "userConsentDisplayName", "c1", "c2"),
            ("user_consent_description", "userConsentDescription", "d1", "d2"),
            ("enabled", "isEnabled", True, False),
        ),
        arg("api.requested_access_token_version", "api.requestedAccessTokenVersion", 2, 1),
        arg("api.known_client_applications", "api.knownClientApplications", [seed.PORTAL_APP_ID], []),
        arg("api.mapped_claims_enabled", "api.acceptMappedClaims", True, False),
        arg("required_resource_accesses", "requiredResourceAccess", *ASKED, shown=SHOWN),
        urls("web.redirect_uris", "web.redirectUris", in_a_list),
        urls("web.homepage_url", "web.homePageUrl"),
        urls("web.logout_url", "web.logoutUrl"),
        arg(
            "web.implicit_grant.access_token_issuance_enabled",
            "web.implicitGrantSettings.enableAccessTokenIssuance",
            True,
            False,
        ),
        arg(
            "web.implicit_grant.id_token_issuance_enabled",
            "web.implicitGrantSettings.enableIdTokenIssuance",
            False,
            True,
        ),
        urls("single_page_application.redirect_uris", "spa.redirectUris", in_a_list),
        urls("public_client.redirect_uris", "publicClient.redirectUris", in_a_list),
        arg("fallback_public_client_enabled", "isFallbackPublicClient", True, False),
        arg("device_only_auth_enabled", "isDeviceOnlyAuthSupported", False, True),
        arg("oauth2_post_response_required", "oauth2RequirePostResponse", True, False),
        arg(
            "group_membership_claims",
            "groupMembershipClaims",
            ["SecurityGroup", "DirectoryRole"],
            [],
            shown=("SecurityGroup, DirectoryRole", None),
        ),
        claims("access_tokens", "accessToken"),
        claims("id_tokens", "idToken"),
        claims("saml2_tokens", "saml2Token"),
        arg("tags", "tags", ["a", "b"], ["c"]),
        arg("service_management_reference", "serviceManagementReference", "CI-1", "CI-2"),
        urls("marketing_url", "info.marketingUrl"),
        urls("privacy_statement_url", "info.privacyStatementUrl"),
        urls("support_url", "info.supportUrl"),
        urls("terms_of_service_url", "info.termsOfServiceUrl"),
        arg("owners", "owners", [ALICE], [BOB, seed.PORTAL_ID], readable=False),
    ],
    variants={
        "with features": [arg("display_name", "displayName", "Billing"), features()],
        "with a logo": [arg("display_name", "displayName", "Billing", "Invoicing"), logos.ARGUMENT],
        "from a template": [
            arg("display_name", "displayName", "Billing", "Invoices"),
            arg("template_id", "applicationTemplateId", MARKETO),
            urls("web.logout_url", "web.logoutUrl"),
        ],
    },
    read=logos.with_logo,
    inputs={
        "display_name": "Billing",
        "owners": [ALICE],
        "app_roles": [app_role(ROLE_A, "Read")],
        "api": offering(SCOPE),
        "web": {
            "redirect_uris": ["https://billing.example.com/in"],
            "logout_url": "https://billing.example.com/out",
        },
    },
    edit={
        "app_roles": [app_role(ROLE_B, "Write")],
        "api": {"oauth2_permission_scopes": []},
        "web": {"redirect_uris": ["https://billing.example.com/sign-in"]},
    },
    more_permissions=["Directory.Read.All"],
    always_set=["owners"],
    never_empty=["sign_in_audience", "feature_tags", "logo_image"],
    conflicts=[
        ({"sign_in_audience": "PersonalMicrosoftAccount", "api": None}, "requested_access_token_version"),
        ({"app_roles": [ROLE, ROLE | {"id": ROLE_B}]}, "two roles or two scopes have Read"),
        (
            {"app_roles": None, "api": {"oauth2_permission_scopes": [{"id": ROLE_A}] * 2}},
            "two roles or two scopes",
        ),
        ({"app_roles": [ROLE], "api": offering(SCOPE | {"value": "Read"})}, "both have the value Read"),
        (
            {"app_roles": [TWIN_OF_THE_SCOPE], "api": offering(SCOPE | {"enabled": False})},
            "the role's enabled must equal the scope's enabled",
        ),
        (TAGS_AND_FEATURES, "tags and feature_tags exclude"),
        (TOO_LONG_TO_SEARCH, "cannot search"),
    ],
    bad_values=[
        ({"app_roles": [ROLE | {"id": UNKNOWN, "value": "Read all"}]}, "app_roles[0].value"),
        ({"app_roles": [ROLE | {"description": ""}]}, "app_roles[0].description"),
        ({"app_roles": [ROLE | {"allowed_member_types": []}]}, "app_roles[0].allowed_member_types"),
        ({"web": {"redirect_uri": "x"}}, "web.redirect_uri: is not an argument"),
        ({"feature_tags": [{}, {}]}, "at most 1"),
        *logos.BAD_VALUES,
    ],
    random={
        "display_name": ["Billing", "Payroll"],
        "owners": [None, *OWNERS],
        "app_roles": [
            None,
            [],
            [app_role(ROLE_A, "Read")],
            [app_role(ROLE_A, "Read") | {"description": "Looks"}],
            [app_role(ROLE_B, "Write")],
            [app_role(ROLE_B, "Write"), TWIN_OF_THE_SCOPE],
        ],
        "api": [None, offering(), offering(SCOPE), offering(SCOPE) | {"mapped_claims_enabled": True}],
        "oauth2_post_response_required": [None, True, False],
        "web": [
            None,
            {"redirect_uris": ["https://a.example.com/in"], "logout_url": "https://a.example.com/out"},
            {"redirect_uris": ["https://b.example.com/in"]},
            {"logout_url": "https://b.example.com/out"},
            {"redirect_uris": []},
        ],
    },
    is_restorable=True,
)

CASES = [APPLICATION]
