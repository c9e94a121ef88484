"""Service principals."""

from entra_sim import seed
from tests.cases.applications import TAGS_AND_FEATURES, features, urls
from tests.cases.case import Case, arg
from tests.cases.random_values import TEXTS, Of
from tests.cases.values import ALICE, AN_APPLICATION, BOB
from tests.support.program import Ref
from tests.support.truth import directory

CLIENT_ID = arg("client_id", "appId", Ref("app", "client_id"))


def without_marker_tag(tags):
    return [tag for tag in tags if not tag.startswith("pulumi")]


def older_features(is_on):
    names = ("enterprise_application", "gallery_application", "custom_single_sign_on_app", "visible_to_users")
    return [dict.fromkeys(names, is_on)]


OLDER_FEATURES = arg(
    "features",
    "tags",
    older_features(True),
    older_features(False),
    shown=(
        [
            "WindowsAzureActiveDirectoryIntegratedApp",
            "WindowsAzureActiveDirectoryGalleryApplicationNonPrimaryV1",
            "WindowsAzureActiveDirectoryCustomSingleSignOnApplication",
        ],
        ["HideApp"],
    ),
    decode=without_marker_tag,
)

SERVICE_PRINCIPAL = Case(
    "ServicePrincipal",
    directory.ServicePrincipal,
    [
        CLIENT_ID,
        arg("account_enabled", "accountEnabled", False, True),
        arg("app_role_assignment_required", "appRoleAssignmentRequired", True, False),
        arg("description", "description", "Bills", "Invoices"),
        arg("notes", "notes", "Ask Alice", "Ask Bob"),
        arg("alternative_names", "alternativeNames", ["bills"], ["invoices"]),
        urls("login_url", "loginUrl"),
        arg(
            "notification_email_addresses", "notificationEmailAddresses", ["a@example.com"], ["b@example.com"]
        ),
        arg("preferred_single_sign_on_mode", "preferredSingleSignOnMode", "saml", "oidc"),
        arg("saml_single_sign_on.relay_state", "samlSingleSignOnSettings.relayState", "/a", "/b"),
        arg("tags", "tags", ["a", "b"], ["b", "c"], decode=without_marker_tag, readable=False),
        arg("owners", "owners", [ALICE], [BOB], readable=False),
    ],
    variants={
        "with features": [CLIENT_ID, features(without_marker_tag)],
        "with older features": [CLIENT_ID, OLDER_FEATURES],
    },
    dependencies=AN_APPLICATION,
    more_permissions=["Directory.Read.All"],
    always_set=["owners"],
    never_empty=["tags", "feature_tags", "features"],
    removed_when_dropped=["tags"],
    conflicts=[
        ({"use_existing": True, "existing_id": seed.PORTAL_ID}, "exclude each other"),
        (TAGS_AND_FEATURES, "tags and feature_tags exclude"),
        ({"features": older_features(True), "tags": ["a"]}, "tags and features exclude"),
    ],
    random={
        "client_id": [Of("Application", "client_id")],
        "tags": [None, ["a"], ["b"], ["a", "c"]],
        "notes": TEXTS,
        "app_role_assignment_required": [None, True, False],
    },
    unique=[("client_id",)],
)

CASES = [SERVICE_PRINCIPAL]
