"""Conditional access policies, authentication strengths with their configurations, and authentication contexts."""

from entra_sim import seed
from entra_sim.directory.roles import TEMPLATE_IDS
from tests.cases.case import Case, arg
from tests.cases.random_values import TEXTS, Block, Of, Some
from tests.cases.values import A_GROUP, ALICE, BOB, CAROL, ROLE_A, ROLE_B
from tests.support.conditional_access import BLOCK, MFA, REPORT_ONLY, conditions
from tests.support.program import Ref, declare
from tests.support.truth import conditional_access as truth
from tests.support.truth.compare import without_marker

MFA_STRENGTH, PHISHING_RESISTANT = (f"00000000-0000-0000-0000-00000000000{number}" for number in (2, 4))
READER, USER_ADMINISTRATOR = TEMPLATE_IDS["Global Reader"], TEMPLATE_IDS["User Administrator"]
SINGLE, MULTI = "x509CertificateSingleFactor", "x509CertificateMultiFactor"
KEY_A, KEY_B = "de1e552d-db1d-4423-a619-566b625cdc84", "90a3ccdf-635c-4729-a248-9b709135078f"
ISSUER_A, ISSUER_B = "9A4248C6AC8C2931AB2A86537818E92E7B6C97B6", "0123456789ABCDEF0123456789ABCDEF01234567"
EVERYBODY = conditions()


def condition(name, path, *values, **options):
    return arg(f"conditions.{name}", f"conditions.{path}", *values, **options)


def grant(name, path, *values, **options):
    return arg(f"grant_controls.{name}", f"grantControls.{path}", *values, **options)


def session(name, path, *values, **options):
    return arg(f"session_controls.{name}", f"sessionControls.{path}", *values, **options)


def filtered(name, path, word):
    return [
        condition(f"{name}.filter.mode", f"{path}.mode", "exclude", "include"),
        condition(f"{name}.filter.rule", f"{path}.rule", f'{word} -eq "a"', f'{word} -eq "b"'),
    ]


def words(text):
    return text.split(",") if text else []


def guest_blocks(guests):
    if guests is None:
        return []
    tenants = guests["externalTenants"]
    block = {"guest_or_external_user_types": words(guests["guestOrExternalUserTypes"])}
    members = {"members": tenants["members"]} if tenants and "members" in tenants else {}
    return [
        block
        | {"external_tenants": [{"membership_kind": tenants["membershipKind"]} | members] if tenants else []}
    ]


def guests(side):
    def block(types, kind, **members):
        return [
            {
                "guest_or_external_user_types": types,
                "external_tenants": [{"membership_kind": kind, **members}],
            }
        ]

    name, path = f"users.{side}d_guests_or_external_users", f"users.{side}GuestsOrExternalUsers"
    first = block(["serviceProvider", "internalGuest"], "enumerated", members=[ROLE_A])
    return [
        condition(name, path, first, block(["b2bCollaborationGuest"], "all"), decode=guest_blocks),
        condition(
            name, path, first, block(["internalGuest"], "enumerated", members=[ROLE_B]), decode=guest_blocks
        ),
    ]


NAME = arg("display_name", "displayName", "Require MFA", "Require more")
STATE = arg("state", "state", "enabled", REPORT_ONLY)
ALL_CLIENTS = condition("client_app_types", "clientAppTypes", ["all"])
ALL_USERS = condition("users.included_users", "users.includeUsers", ["All"])
ALL_APPLICATIONS = condition(
    "applications.included_applications", "applications.includeApplications", ["All"]
)
WITH_MFA = [grant("operator", "operator", "OR"), grant("built_in_controls", "builtInControls", ["mfa"])]
BASICS = [NAME, STATE, ALL_CLIENTS]

POLICY = Case(
    "ConditionalAccessPolicy",
    truth.Policy,
    [
        NAME,
        STATE,
        condition("client_app_types", "clientAppTypes", ["all"], ["browser", "other"]),
        condition("users.included_users", "users.includeUsers", ["All"], [ALICE, "GuestsOrExternalUsers"]),
        condition("users.excluded_users", "users.excludeUsers", [BOB], []),
        condition("users.excluded_groups", "users.excludeGroups", [Ref("group")], [seed.APPROVERS_ID]),
        condition(
            "applications.included_applications", "applications.includeApplications", ["All"], ["Office365"]
        ),
        condition("locations.included_locations", "locations.includeLocations", ["All"], [Ref("location")]),
        condition(
            "locations.excluded_locations", "locations.excludeLocations", [Ref("location")], ["AllTrusted"]
        ),
        grant("operator", "operator", "OR", "AND"),
        grant("built_in_controls", "builtInControls", ["mfa"], ["mfa", "compliantDevice"]),
    ],
    variants={
        "with every other condition": [
            *BASICS,
            *WITH_MFA,
            ALL_APPLICATIONS,
            condition("users.included_groups", "users.includeGroups", [seed.APPROVERS_ID], [Ref("group")]),
            condition("users.included_roles", "users.includeRoles", [READER], [USER_ADMINISTRATOR]),
            condition("users.excluded_roles", "users.excludeRoles", [USER_ADMINISTRATOR], []),
            guests("include")[0],
            guests("exclude")[1],
            condition(
                "applications.excluded_applications",
                "applications.excludeApplications",
                [seed.PORTAL_APP_ID],
                [],
            ),
            *filtered("applications", "applications.applicationFilter", "CustomSecurityAttribute.Apps_Tier"),
            *filtered("devices", "devices.deviceFilter", "device.model"),
            condition(
                "platforms.included_platforms", "platforms.includePlatforms", ["all"], ["iOS", "linux"]
            ),
            condition("platforms.excluded_platforms", "platforms.excludePlatforms", ["android"], []),
            condition(
                "authentication_flow_transfer_methods",
                "authenticationFlows.transferMethods",
                ["authenticationTransfer", "deviceCodeFlow"],
                [],
                decode=words,
            ),
            condition("sign_in_risk_levels", "signInRiskLevels", ["high"], ["high", "medium"]),
            condition("user_risk_levels", "userRiskLevels", ["high"], []),
            condition("insider_risk_levels", "insiderRiskLevels", "elevated", "minor,moderate"),
        ],
        "for a user action": [
            *BASICS,
            guests("include")[1],
            guests("exclude")[0],
            condition(
                "applications.included_user_actions",
                "applications.includeUserActions",
                ["urn:user:registerdevice"],
                ["urn:user:registersecurityinfo"],
            ),
            grant("operator", "operator", "AND"),
            grant(
                "authentication_strength_policy_id",
                "authenticationStrength.id",
                Ref("strength"),
                MFA_STRENGTH,
            ),
            grant("custom_authentication_factors", "customAuthenticationFactors", ["RequireDuo"], []),
            grant("terms_of_uses", "termsOfUse", [ROLE_A], [ROLE_B]),
        ],
        "for a context": [
            *BASICS,
            *WITH_MFA,
            ALL_USERS,
            condition(
                "applications.included_authentication_contexts",
                "applications.includeAuthenticationContextClassReferences",
                [Ref("context")],
                [Ref("context"), Ref("other context")],
            ),
            session("sign_in_frequency_interval", "signInFrequency.frequencyInterval", "everyTime"),
        ],
        "for service principals": [
            *BASICS,
            ALL_APPLICATIONS,
            condition("users.included_users", "users.includeUsers", ["None"]),
            condition(
                "client_applications.included_service_principals",
                "clientApplications.includeServicePrincipals",
                ["ServicePrincipalsInMyTenant"],
                [seed.PORTAL_ID],
            ),
            condition(
                "client_applications.excluded_service_principals",
                "clientApplications.excludeServicePrincipals",
                [seed.DEPLOYER_ID],
                [],
            ),
            *filtered(
                "client_applications",
                "clientApplications.servicePrincipalFilter",
                "CustomSecurityAttribute.A",
            ),
            condition("service_principal_risk_levels", "servicePrincipalRiskLevels", ["high"], ["medium"]),
            grant("operator", "operator", "OR"),
            grant("built_in_controls", "builtInControls", ["block"]),
        ],
        "with session controls": [
            *BASICS,
            ALL_USERS,
            ALL_APPLICATIONS,
            session(
                "application_enforced_restrictions_enabled",
                "applicationEnforcedRestrictions.isEnabled",
                True,
                False,
                decode=bool,
            ),
            session(
                "cloud_app_security_policy",
                "cloudAppSecurity.cloudAppSecurityType",
                "monitorOnly",
                "blockDownloads",
            ),
            session("disable_resilience_defaults", "disableResilienceDefaults", True, False, decode=bool),
            session("persistent_browser_mode", "persistentBrowser.mode", "never", "always"),
            session("sign_in_frequency", "signInFrequency.value", 10, 7),
            session("sign_in_frequency_period", "signInFrequency.type", "hours", "days"),
            session("sign_in_frequency_interval", "signInFrequency.frequencyInterval", "timeBased"),
            session(
                "sign_in_frequency_authentication_type",
                "signInFrequency.authenticationType",
                "secondaryAuthentication",
                "primaryAndSecondaryAuthentication",
            ),
        ],
    },
    dependencies=A_GROUP
    | {
        "location": declare("NamedLocation", display_name="Branch", ip={"ip_ranges": ["203.0.113.0/24"]}),
        "strength": declare(
            "AuthenticationStrengthPolicy", display_name="Keys", allowed_combinations=["fido2"]
        ),
        "context": declare("AuthenticationContext", context_id="c8", display_name="Payments"),
        "other context": declare("AuthenticationContext", context_id="c9", display_name="Payroll"),
    },
    always_set=["grant_controls", "session_controls"],
    declared_whole=["conditions", "grant_controls", "session_controls"],
    conflicts=[
        ({"grant_controls": {"operator": "OR"}}, "it has no effect"),
        (
            {"grant_controls": MFA | {"built_in_controls": ["block", "mfa"]}},
            "block excludes every other control",
        ),
        ({"grant_controls": MFA | {"authentication_strength_policy_id": MFA_STRENGTH}}, "strength, not both"),
        ({"grant_controls": MFA | {"built_in_controls": ["passwordChange"]}}, "passwordChange needs mfa"),
        (
            {
                "grant_controls": {"operator": "AND", "built_in_controls": ["mfa", "passwordChange"]},
                "conditions": EVERYBODY,
            },
            "passwordChange needs user_risk_levels",
        ),
        (
            {
                "grant_controls": MFA,
                "conditions": EVERYBODY | {"client_applications": {"included_service_principals": [BOB]}},
            },
            "can only block",
        ),
        (
            {"conditions": EVERYBODY | {"client_applications": {"excluded_service_principals": [BOB]}}},
            "needs included_service_principals",
        ),
        ({"conditions": EVERYBODY | {"users": {"excluded_users": [BOB]}}}, "it includes nobody"),
        (
            {"conditions": EVERYBODY | {"applications": {"excluded_applications": ["Office365"]}}},
            "it targets nothing",
        ),
        (
            {
                "conditions": EVERYBODY
                | {
                    "applications": {
                        "included_applications": ["All"],
                        "included_authentication_contexts": ["c1"],
                    }
                }
            },
            "give each a policy of its own",
        ),
        ({"session_controls": {"sign_in_frequency": 4}}, "go together"),
        (
            {
                "session_controls": {
                    "sign_in_frequency_interval": "everyTime",
                    "disable_resilience_defaults": True,
                }
            },
            "excludes disable_resilience_defaults",
        ),
    ],
    bad_values=[
        (
            {"conditions": EVERYBODY | {"users": {"included_users": ["bob@example.com"]}}},
            "nor one of All, None",
        ),
        ({"conditions": EVERYBODY | {"users": {"included_roles": ["Global Reader"]}}}, "get_directory_role"),
        ({"conditions": EVERYBODY | {"insider_risk_levels": "high"}}, "minor, moderate, elevated"),
        ({"state": "reportOnly"}, "enabledForReportingButNotEnforced"),
        ({"allow_lockout_of": ["me"]}, "'deployer' or 'emergency_accounts'"),
    ],
    random={
        "display_name": ["Require MFA", "Require more", "Block"],
        "state": ["enabled", "enabled", "disabled", REPORT_ONLY],
        "conditions": [
            Block(
                {
                    "client_app_types": [["all"], ["browser"]],
                    "applications": [
                        {"included_applications": ["All"]},
                        {"included_applications": ["Office365"]},
                    ],
                    "users": [
                        Block(
                            {
                                "included_users": [["All"], [ALICE]],
                                "excluded_users": [[CAROL], [BOB, CAROL]],
                                "excluded_groups": [None, Some([Of("Group"), seed.APPROVERS_ID])],
                            }
                        )
                    ],
                    "locations": [
                        None,
                        Block(
                            {
                                "included_locations": [["All"]],
                                "excluded_locations": [Some([Of("NamedLocation")])],
                            }
                        ),
                    ],
                    "devices": [None, None, {"filter": {"mode": "exclude", "rule": 'device.model -eq "a"'}}],
                }
            )
        ],
        "grant_controls": [
            MFA,
            BLOCK,
            {"operator": "AND", "authentication_strength_policy_id": PHISHING_RESISTANT},
            None,
        ],
        "session_controls": [
            {"persistent_browser_mode": "never"},
            {"sign_in_frequency_interval": "everyTime"},
        ],
    },
    unique=[("display_name",)],
    # On a real tenant it is never enabled, and names only the test's own users.
    live={
        "inputs": {
            "display_name": "Off",
            "state": "disabled",
            "conditions": EVERYBODY | {"users": {"included_users": [ALICE], "excluded_users": [BOB]}},
            "grant_controls": MFA,
        },
        "edit": {"conditions": EVERYBODY | {"users": {"included_users": [ALICE]}}},
    },
)

RESTRICTABLE = ["fido2", SINGLE, MULTI]
STRENGTH = Case(
    "AuthenticationStrengthPolicy",
    truth.Strength,
    [
        arg("display_name", "displayName", "Hardware", "Or codes"),
        arg("description", "description", "For administrators", "", decode=without_marker),
        arg(
            "allowed_combinations",
            "allowedCombinations",
            RESTRICTABLE,
            [*RESTRICTABLE, "password,softwareOath"],
        ),
    ],
    bad_values=[({"allowed_combinations": ["fido2,password"]}, "is not a combination")],
    unique=[("display_name",)],
)


def a_strength(name):
    return {
        "strength": declare(
            "AuthenticationStrengthPolicy", display_name=name, allowed_combinations=RESTRICTABLE
        )
    }


OF_A_STRENGTH = arg("authentication_strength_policy_id", "strength", Ref("strength", "object_id"))
FIDO2 = Case(
    "AuthenticationStrengthPolicyFido2CombinationConfiguration",
    truth.Configuration,
    [OF_A_STRENGTH, arg("allowed_aaguids", "allowedAAGUIDs", [KEY_A], [KEY_A, KEY_B])],
    dependencies=a_strength("Known keys"),
    bad_values=[({"allowed_aaguids": ["YubiKey"]}, "is not an AAGUID")],
    key=["authentication_strength_policy_id"],
)
X509 = Case(
    "AuthenticationStrengthPolicyX509CombinationConfiguration",
    truth.Configuration,
    [
        OF_A_STRENGTH,
        arg("applies_to_combinations", "appliesToCombinations", [SINGLE]),
        arg("allowed_issuer_skis", "allowedIssuerSkis", [ISSUER_A], [ISSUER_B]),
        arg("allowed_policy_oids", "allowedPolicyOIDs", ["1.2.3.4"], ["1.2.3.5", "1.2.3.6"]),
    ],
    dependencies=a_strength("Issuers"),
    always_set=["allowed_issuer_skis"],
    conflicts=[({"allowed_issuer_skis": [], "allowed_policy_oids": None}, "it restricts nothing")],
    bad_values=[({"allowed_policy_oids": ["one"]}, "is not an OID")],
    random={
        "authentication_strength_policy_id": [Of("AuthenticationStrengthPolicy", "object_id")],
        "applies_to_combinations": [[SINGLE], [MULTI], [SINGLE, MULTI]],
        "allowed_issuer_skis": [[ISSUER_A], [ISSUER_B]],
        "allowed_policy_oids": [["1.2.3.4"], [], None],
    },
    key=["authentication_strength_policy_id"],
)

CONTEXT = Case(
    "AuthenticationContext",
    truth.Context,
    [
        arg("context_id", "id", "c97"),
        arg("display_name", "displayName", "Activation", "Role activation"),
        arg("description", "description", "For PIM", "", decode=without_marker),
        arg("published", "isAvailable", True, False),
    ],
    conflicts=[({"context_id": "c1", "existing_id": "c2"}, "name different contexts")],
    bad_values=[({"context_id": "c100"}, "from c1 to c99")],
    random={
        "context_id": ["c7", "c8"],
        "display_name": ["Activation", "Role activation"],
        "description": TEXTS,
        "published": [True, False],
    },
    unique=[("context_id",)],
)

CASES = [POLICY, STRENGTH, FIDO2, X509, CONTEXT]
