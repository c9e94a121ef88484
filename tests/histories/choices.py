"""What a random program may say of each resource. The choices are few, so that values come back."""

from dataclasses import dataclass

from entra_sim import seed
from entra_sim.arm import builtin_roles, fixed
from entra_sim.directory.roles import TEMPLATE_IDS
from tests.support.specimens import CONDITION, GITHUB, ROLE_A, ROLE_B, SCOPE_A, app_role

OLD_GUEST = "old@partner.example"


@dataclass(frozen=True)
class Of:
    """An output of some resource of that kind. One is added to the program if need be."""

    kind: str
    output: str = "id"


@dataclass(frozen=True)
class Some:
    """A list of up to two of these."""

    choices: list


# Carol has only PIM's active assignments, and they have roles of their own: the provider rightly refuses
# to turn a time-bound assignment into a standing one.
PEOPLE = [seed.ALICE_ID, seed.BOB_ID, Of("User"), Of("Invitation")]
WORKLOADS = [seed.PORTAL_ID, Of("ServicePrincipal"), Of("UserAssignedIdentity", "principal_id")]
GROUPS = [Of("Group"), Of("Group"), Of("Group"), seed.APPROVERS_ID]
SCOPES = [fixed.RESOURCE_GROUP, fixed.RESOURCE_GROUP.lower(), fixed.SUBSCRIPTION]
AZURE_ROLES = ["Reader", builtin_roles.GUIDS["Reader"], "Contributor"]
ENTRA_ROLES = ["Global Reader", TEMPLATE_IDS["Global Reader"], "User Administrator"]
TEXTS = ["one", "two", "", None]
SUBJECTS = ["repo:a/b:pull_request", "repo:a/b:environment:prod", "repo:a/b:environment:test"]
OWNERS = [[seed.ALICE_ID], [seed.BOB_ID], [seed.ALICE_ID, seed.BOB_ID]]

POLICY = {
    "activation_rules": [
        {"maximum_duration": "PT2H"},
        {"maximum_duration": "PT8H", "require_justification": False},
        {"maximum_duration": "PT2H", "require_justification": True, "require_ticket_info": True},
        {"require_ticket_info": False},
        {
            "require_approval": True,
            "approval_stage": {"primary_approvers": [{"object_id": seed.APPROVERS_ID}]},
        },
    ],
    "eligible_assignment_rules": [None, {"expiration_required": False}, {"expire_after": "P180D"}],
    "notification_rules": [
        None,
        {"active_assignments": {"admin_notifications": {"notification_level": "Critical"}}},
        {"active_assignments": {"admin_notifications": {"notification_level": "All"}}},
        {"active_assignments": {"admin_notifications": {"default_recipients": False}}},
    ],
}
GRAPH_TERM = {"duration": ["P30D", "P60D"], "justification": ["On call", "Audit"]}
AZURE_TERM = {
    "scope": SCOPES,
    "schedule": [{"expiration": {"duration_days": days}} for days in (30, 60)],
    "justification": ["On call"],
}

CHOICES = {
    "Group": {
        "display_name": ["Operators", "Auditors"],
        "description": TEXTS,
        "assignable_to_role": [None, False, False, True],
        "owners": OWNERS,
        "members": [None, Some(PEOPLE), Some(PEOPLE + WORKLOADS)],
    },
    "GroupMember": {"group_object_id": GROUPS, "member_object_id": PEOPLE + WORKLOADS},
    "Invitation": {
        "user_email_address": ["dana@partner.example", "eli@partner.example", OLD_GUEST],
        "redirect_url": ["https://portal.example.com"],
        "message": [{"body": "Welcome"}],
        "company_name": TEXTS,
    },
    "User": {
        "user_principal_name": [f"{name}@{seed.DOMAIN}" for name in ("erin", "finn", "gus")],
        "display_name": ["Erin", "Finn"],
        "password": ["correct-Horse-1", "battery-Staple-2"],
        "department": TEXTS,
        "manager_id": [None, "", seed.ALICE_ID, seed.BOB_ID],
    },
    "Application": {
        "display_name": ["Billing", "Payroll"],
        "owners": [None, *OWNERS],
        "app_roles": [None, [], [app_role(ROLE_A, "Read")], [app_role(ROLE_B, "Write")]],
        "api": [None, {"oauth2_permission_scopes": [{"id": SCOPE_A, "value": "Bills.Read"}]}],
        "web": [
            None,
            {"redirect_uris": ["https://a.example.com/in"], "logout_url": "https://a.example.com/out"},
            {"redirect_uris": ["https://b.example.com/in"]},
            {"logout_url": "https://b.example.com/out"},
            {"redirect_uris": []},
        ],
    },
    "ApplicationPassword": {
        "application_id": [Of("Application")],
        "display_name": ["ci"],
        "rotate_when_changed": [{"quarter": "1"}, {"quarter": "2"}],
    },
    "ApplicationFederatedIdentityCredential": {
        "application_id": [Of("Application")],
        "display_name": ["main", "spare"],
        "issuer": [GITHUB],
        "subject": SUBJECTS,
        "description": TEXTS,
    },
    "ServicePrincipal": {
        "client_id": [Of("Application", "client_id")],
        "tags": [None, ["a"], ["b"], ["a", "c"]],
        "notes": TEXTS,
        "app_role_assignment_required": [None, True, False],
    },
    "AppRoleAssignment": {
        "app_role_id": [seed.PORTAL_ROLE_ID],
        "resource_object_id": [seed.PORTAL_ID],
        "principal_object_id": [*PEOPLE, *WORKLOADS[1:], Of("Group")],
    },
    "DirectoryRoleAssignment": {"role_id": ENTRA_ROLES, "principal_object_id": PEOPLE + WORKLOADS},
    "GroupRoleManagementPolicy": {"group_id": GROUPS, "role_id": ["member", "owner"]} | POLICY,
    "DirectoryRoleManagementPolicy": {"role_id": ENTRA_ROLES} | POLICY,
    "PimRoleManagementPolicy": {"scope": SCOPES, "role_definition_id": AZURE_ROLES} | POLICY,
    "PrivilegedAccessGroupEligibilitySchedule": GRAPH_TERM
    | {"group_id": GROUPS, "assignment_type": ["member", "owner"], "principal_id": PEOPLE},
    "PrivilegedAccessGroupAssignmentSchedule": GRAPH_TERM
    | {"group_id": GROUPS, "assignment_type": ["member"], "principal_id": [seed.CAROL_ID]},
    "DirectoryRoleEligibilitySchedule": GRAPH_TERM
    | {"role_definition_id": ENTRA_ROLES, "principal_id": PEOPLE},
    "DirectoryRoleAssignmentSchedule": GRAPH_TERM
    | {"role_definition_id": ["Security Reader", "Reports Reader"], "principal_id": PEOPLE},
    "PimEligibleRoleAssignment": AZURE_TERM
    | {"role_definition_id": AZURE_ROLES, "principal_id": [*PEOPLE, Of("Group")]},
    "PimActiveRoleAssignment": AZURE_TERM
    | {"role_definition_id": ["User Access Administrator"], "principal_id": [*PEOPLE, Of("Group")]},
    "RoleAssignment": {
        "scope": SCOPES,
        "role_definition_id": [*AZURE_ROLES, "Owner", "Storage Blob Data Reader"],
        "principal_id": [*PEOPLE, *WORKLOADS, Of("Group")],
        "description": TEXTS,
        "condition": [None, None, "", CONDITION],
    },
    "UserAssignedIdentity": {
        "resource_group_name": [fixed.RESOURCE_GROUP_NAME],
        "name": [None, None, "deploy", "backup"],
        "tags": [None, {"a": "1"}, {"a": "2", "b": "1"}],
    },
    "FederatedIdentityCredential": {
        "user_assigned_identity_id": [Of("UserAssignedIdentity"), fixed.EXISTING_IDENTITY],
        "name": ["main", "spare"],
        "issuer": [GITHUB],
        "subject": SUBJECTS,
    },
    "IdentityAttachment": {
        "resource_id": [fixed.VIRTUAL_MACHINE, fixed.SCALE_SET, fixed.WEB_APP, fixed.API_MANAGEMENT],
        "identity_ids": [
            Some([Of("UserAssignedIdentity"), Of("UserAssignedIdentity"), fixed.EXISTING_IDENTITY])
        ],
        "system_assigned": [None, None, True, False],
    },
    "ApiManagementNetwork": {
        "service_id": [fixed.API_MANAGEMENT],
        "virtual_network_type": ["Internal", "External"],
        "subnet_id": [fixed.SUBNET],
    },
    "ResourceCheck": {
        "resource_id": [Of("UserAssignedIdentity"), fixed.EXISTING_IDENTITY],
        "api_version": ["2024-11-30"],
        "expect": [{"location": fixed.LOCATION}],
    },
}

PRESETS = [
    (
        "Group",
        {
            "existing_id": seed.APPROVERS_ID,
            "display_name": "Approvers",
            "owners": None,
            "assignable_to_role": None,
        },
    ),
    ("GroupMember", {"group_object_id": seed.APPROVERS_ID, "member_object_id": seed.ALICE_ID}),
    (
        "RoleAssignment",
        {
            "scope": fixed.SUBSCRIPTION,
            "role_definition_id": "Owner",
            "principal_id": seed.DEPLOYER_ID,
            "condition": None,
        },
    ),
]
"""Inputs that name what is in the tenant already. A resource that has them keeps them."""
