from typing import Any

import pulumi

import pulumi_entra as entra

config = pulumi.Config()
domain = entra.get_domains(only_initial=True).domains[0].domain_name

# This comes before any policy. Each of them is then checked against these accounts.
emergency = entra.EmergencyAccess(
    "emergency",
    accounts={
        label: {
            "user_principal_name": f"emergency-{label}@{domain}",
            "password": config.require_secret(f"{label}Password"),
        }
        for label in ("first", "second")
    },
)
everybody_else: Any = {"included_users": ["All"], "excluded_groups": [emergency.group_id]}
every_application: Any = {"included_applications": ["All"]}
state = config.require("state")

entra.ConditionalAccessPolicy(
    "legacy",
    display_name="Block legacy authentication",
    state=state,
    conditions={
        "users": everybody_else,
        "applications": every_application,
        "client_app_types": ["exchangeActiveSync", "other"],
    },
    grant_controls={"operator": "OR", "built_in_controls": ["block"]},
)
entra.ConditionalAccessPolicy(
    "mfa",
    display_name="Require MFA",
    state=state,
    conditions={"users": everybody_else, "applications": every_application, "client_app_types": ["all"]},
    grant_controls={"operator": "OR", "built_in_controls": ["mfa"]},
)
office = entra.NamedLocation(
    "office", display_name="Office", ip={"ip_ranges": ["192.0.2.0/24"], "trusted": True}
)
entra.ConditionalAccessPolicy(
    "away",
    display_name="Short sessions outside the office",
    state=state,
    conditions={
        "users": everybody_else,
        "applications": every_application,
        "client_app_types": ["all"],
        "locations": {"included_locations": ["All"], "excluded_locations": [office.object_id]},
    },
    session_controls={"sign_in_frequency": 12, "sign_in_frequency_period": "hours"},
)

# Activating Global Administrator takes a security key, every time.
keys = entra.AuthenticationStrengthPolicy(
    "keys", display_name="Security keys", allowed_combinations=["fido2"]
)
activation = entra.AuthenticationContext("activation", context_id="c10", display_name="Role activation")
step_up = entra.ConditionalAccessPolicy(
    "step-up",
    display_name="Require a security key to activate a role",
    state="enabled",  # if it were report-only, activation would not even ask for MFA
    conditions={
        "users": everybody_else,
        "applications": {"included_authentication_contexts": [activation.context_id]},
        "client_app_types": ["all"],
    },
    grant_controls={"operator": "OR", "authentication_strength_policy_id": keys.id},
    session_controls={"sign_in_frequency_interval": "everyTime"},
)
entra.DirectoryRoleManagementPolicy(
    "global-administrator",
    role_id="Global Administrator",
    activation_rules={
        "require_multifactor_authentication": False,
        "required_conditional_access_authentication_context": activation.context_id,
    },
    opts=pulumi.ResourceOptions(depends_on=[step_up]),
)

pulumi.export("emergency_account_ids", emergency.account_ids)
