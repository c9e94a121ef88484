"""The arguments of applications, their service principals and their credentials."""

from entra_sim import seed
from tests.resources.arguments import Sheet, arg
from tests.resources.directory_sheets import directory_object
from tests.support import portal
from tests.support.program import Ref
from tests.support.specimens import APPLICATION, GITHUB, ROLE_A, ROLE_B, SCOPE_A

MAIL_SEND, USER_READ = seed.GRAPH_ROLES["Mail.Send"], "e1fe6dd8-ba31-4d61-89e7-88639da4683d"
FEATURES = {"enterprise": True, "gallery": False, "custom_single_sign_on": False, "hide": True}
FEATURE_TAGS = (
    ["WindowsAzureActiveDirectoryIntegratedApp", "HideApp"],
    [
        "WindowsAzureActiveDirectoryGalleryApplicationNonPrimaryV1",
        "WindowsAzureActiveDirectoryCustomSingleSignOnApplication",
    ],
)


def blocks(name, place, *keys):
    """A list of one block. Each key is (ours, Azure's, first value, second value)."""
    ours, theirs = ([[{key[side]: key[step] for key in keys}] for step in (2, 3)] for side in (0, 1))
    return arg(name, place, *ours, shown=theirs)


def urls(name, place, wrap=str):
    return arg(name, place, *(wrap(f"https://example.com/{name}/{n}") for n in (1, 2)))


def in_a_list(value):
    return [value]


def claims(name, place):
    return blocks(
        f"optional_claims.{name}",
        f"optionalClaims.{place}",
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


def service_principal(world, outputs):
    raw = directory_object("servicePrincipals", "owners")(world, outputs)
    return raw | {"tags": [tag for tag in raw["tags"] if not tag.startswith("pulumi")]}


def credential(collection):
    def read(world, _outputs):
        (app,) = portal.named(world, "applications", "Billing")
        (row,) = app.get(collection) or world.tenant.list(f"/v1.0/applications/{app['id']}/{collection}")
        return row | {"application": app["id"], "label": (row.get("displayName") or "").rpartition(" [")[0]}

    return read


FEATURE_ARGUMENT = arg(
    "feature_tags", "tags", [FEATURES], [{name: not on for name, on in FEATURES.items()}], shown=FEATURE_TAGS
)
ASKED, SHOWN = zip(
    asks_for(seed.GRAPH_APP_ID, USER_READ, "Scope"),
    asks_for(seed.PORTAL_APP_ID, MAIL_SEND, "Role"),
    strict=True,
)
OF_THE_APP = arg("application_id", "application", Ref("app"))
CLIENT_ID = arg("client_id", "appId", Ref("app", "client_id"))
STARTS = arg("start_date", "startDateTime", "2031-01-01T01:00:00+01:00", shown=["2031-01-01T00:00:00Z"])

SHEETS = [
    Sheet(
        "Application",
        directory_object("applications", "owners"),
        [
            arg("display_name", "displayName", "Billing", "Invoicing"),
            arg("description", "description", "Sends bills", "Sends invoices"),
            arg("notes", "notes", "Ask Alice", "Ask Bob"),
            arg("sign_in_audience", "signInAudience", "AzureADMultipleOrgs", "AzureADMyOrg"),
            arg("identifier_uris", "identifierUris", ["api://billing"], ["api://invoicing"]),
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
            arg("owners", "owners", [seed.ALICE_ID], [seed.BOB_ID, seed.PORTAL_ID], readable=False),
        ],
    ),
    Sheet(
        "Application",
        directory_object("applications"),
        [arg("display_name", "displayName", "Billing"), FEATURE_ARGUMENT],
        variant="with features",
    ),
    Sheet(
        "ServicePrincipal",
        service_principal,
        [
            CLIENT_ID,
            arg("account_enabled", "accountEnabled", False, True),
            arg("app_role_assignment_required", "appRoleAssignmentRequired", True, False),
            arg("description", "description", "Bills", "Invoices"),
            arg("notes", "notes", "Ask Alice", "Ask Bob"),
            arg("alternative_names", "alternativeNames", ["bills"], ["invoices"]),
            urls("login_url", "loginUrl"),
            arg(
                "notification_email_addresses",
                "notificationEmailAddresses",
                ["a@example.com"],
                ["b@example.com"],
            ),
            arg("preferred_single_sign_on_mode", "preferredSingleSignOnMode", "saml", "oidc"),
            arg("saml_single_sign_on.relay_state", "samlSingleSignOnSettings.relayState", "/a", "/b"),
            arg("tags", "tags", ["a", "b"], ["b", "c"], readable=False),
            arg("owners", "owners", [seed.ALICE_ID], [seed.BOB_ID], readable=False),
        ],
        APPLICATION,
    ),
    Sheet("ServicePrincipal", service_principal, [CLIENT_ID, FEATURE_ARGUMENT], APPLICATION, "with features"),
    Sheet(
        "ApplicationPassword",
        credential("passwordCredentials"),
        [
            OF_THE_APP,
            STARTS,
            arg("display_name", "label", "CI [main]"),
            arg("end_date", "endDateTime", "2031-07-01T00:00:00Z"),
        ],
        APPLICATION,
    ),
    *(
        Sheet(
            "ApplicationPassword",
            credential("passwordCredentials"),
            [
                OF_THE_APP,
                STARTS,
                arg("end_date_relative", "endDateTime", life, shown=["2031-01-11T00:00:00Z"]),
            ],
            APPLICATION,
            life,
        )
        for life in ("240h", "P10D")
    ),
    Sheet(
        "ApplicationFederatedIdentityCredential",
        credential("federatedIdentityCredentials"),
        [
            OF_THE_APP,
            arg("display_name", "name", "main"),
            arg("issuer", "issuer", GITHUB, "https://gitlab.example"),
            arg("subject", "subject", "repo:a/b:ref:refs/heads/a'b#c&d+é", "project_path:a/b"),
            arg("audiences", "audiences", ["api://one"], ["api://two"]),
            arg("description", "description", "Deploys", "", shown=("Deploys", None)),
        ],
        APPLICATION,
    ),
]
