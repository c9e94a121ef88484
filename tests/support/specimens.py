"""A small program for every resource, and an edit of it. The resource under test is named `it`."""

from dataclasses import dataclass

from entra_sim import seed
from entra_sim.arm import fixed
from tests.support.program import Ref, declare

ROLE_A = "11111111-1111-4111-8111-111111111111"
ROLE_B = "22222222-2222-4222-8222-222222222222"
SCOPE_A = "33333333-3333-4333-8333-333333333333"
GITHUB = "https://token.actions.githubusercontent.com"
CONDITION = "@Resource[Microsoft.Storage/storageAccounts/blobServices/containers:name] StringEquals 'logs'"


@dataclass(frozen=True)
class Specimen:
    program: dict
    edit: dict
    """Changes to the inputs of `it`."""

    @property
    def edited(self):
        return self.program | {"it": self.program["it"].edited(**self.edit)}


def app_role(role_id, value):
    return {
        "id": role_id,
        "value": value,
        "display_name": value,
        "description": f"May {value}",
        "allowed_member_types": ["User", "Application"],
    }


GROUP = {"group": declare("Group", display_name="Operators")}
APPLICATION = {"app": declare("Application", display_name="Billing")}
IDENTITY = {"identity": declare("UserAssignedIdentity", resource_group_name=fixed.RESOURCE_GROUP_NAME)}

POLICY = {
    "activation_rules": {
        "maximum_duration": "PT12H",
        "require_justification": True,
        "require_approval": True,
        "approval_stage": {"primary_approvers": [{"object_id": seed.APPROVERS_ID, "type": "groupMembers"}]},
    },
    "eligible_assignment_rules": {"expiration_required": False},
    "active_assignment_rules": {"expiration_required": True, "expire_after": "P15D"},
}
POLICY_EDIT = {
    "activation_rules": {
        "maximum_duration": "PT2H",
        "require_ticket_info": True,
        "approval_stage": {"primary_approvers": [{"object_id": seed.BOB_ID}]},
    },
    "notification_rules": {
        "eligible_activations": {
            "admin_notifications": {
                "notification_level": "Critical",
                "additional_recipients": ["soc@example.com"],
            }
        }
    },
}
GRAPH_TERM = {"principal_id": seed.BOB_ID, "duration": "P30D", "justification": "On call"}
AZURE_TERM = {
    "principal_id": Ref("group"),
    "scope": fixed.RESOURCE_GROUP,
    "role_definition_id": "Reader",
    "schedule": {"expiration": {"duration_days": 30}},
    "justification": "On call",
}
AZURE_TERM_EDIT = {"schedule": {"expiration": {"duration_days": 60}}}


def _specimen(kind, inputs, edit, beside=None):
    return kind, Specimen((beside or {}) | {"it": declare(kind, **inputs)}, edit)


SPECIMENS = dict(
    [
        _specimen(
            "Group",
            {
                "display_name": "Operators",
                "description": "Runs things",
                "owners": [seed.ALICE_ID],
                "members": [seed.BOB_ID],
            },
            {"display_name": "Operations", "owners": [seed.CAROL_ID], "members": [seed.PORTAL_ID]},
        ),
        _specimen(
            "GroupMember",
            {"group_object_id": Ref("group"), "member_object_id": seed.BOB_ID},
            {"member_object_id": seed.PORTAL_ID},
            GROUP,
        ),
        _specimen(
            "Invitation",
            {
                "user_email_address": "dana@partner.example",
                "redirect_url": "https://portal.example.com",
                "message": {"body": "Welcome"},
                "company_name": "Partner",
            },
            {"user_display_name": "Dana", "company_name": "Partner Ltd"},
        ),
        _specimen(
            "User",
            {
                "user_principal_name": f"erin@{seed.DOMAIN}",
                "display_name": "Erin",
                "password": "correct-Horse-1",
                "department": "Finance",
                "manager_id": seed.ALICE_ID,
            },
            {"password": "battery-Staple-2", "department": "Audit", "disable_password_expiration": True},
        ),
        _specimen(
            "Application",
            {
                "display_name": "Billing",
                "owners": [seed.ALICE_ID],
                "app_roles": [app_role(ROLE_A, "Read")],
                "api": {"oauth2_permission_scopes": [{"id": SCOPE_A, "value": "Bills.Read"}]},
                "web": {
                    "redirect_uris": ["https://billing.example.com/in"],
                    "logout_url": "https://billing.example.com/out",
                },
            },
            {
                "app_roles": [app_role(ROLE_B, "Write")],
                "api": {"oauth2_permission_scopes": []},
                "web": {"redirect_uris": ["https://billing.example.com/sign-in"]},
            },
        ),
        _specimen(
            "ApplicationPassword",
            {"application_id": Ref("app"), "display_name": "ci", "rotate_when_changed": {"quarter": "1"}},
            {"rotate_when_changed": {"quarter": "2"}},
            APPLICATION,
        ),
        _specimen(
            "ApplicationFederatedIdentityCredential",
            {
                "application_id": Ref("app"),
                "display_name": "main",
                "issuer": GITHUB,
                "subject": "repo:a/b:pull_request",
            },
            {"subject": "repo:a/b:environment:prod", "description": "Deploys"},
            APPLICATION,
        ),
        _specimen(
            "ServicePrincipal",
            {"client_id": Ref("app", "client_id"), "tags": ["billing"], "owners": [seed.ALICE_ID]},
            {"tags": ["finance"], "app_role_assignment_required": True},
            APPLICATION,
        ),
        _specimen(
            "AppRoleAssignment",
            {
                "app_role_id": seed.PORTAL_ROLE_ID,
                "principal_object_id": Ref("group"),
                "resource_object_id": seed.PORTAL_ID,
            },
            {"principal_object_id": seed.BOB_ID},
            GROUP,
        ),
        _specimen(
            "DirectoryRoleAssignment",
            {"role_id": "Global Reader", "principal_object_id": seed.BOB_ID},
            {"role_id": "User Administrator"},
        ),
        _specimen(
            "GroupRoleManagementPolicy",
            {"group_id": Ref("group"), "role_id": "member"} | POLICY,
            POLICY_EDIT,
            GROUP,
        ),
        _specimen("DirectoryRoleManagementPolicy", {"role_id": "Global Reader"} | POLICY, POLICY_EDIT),
        _specimen(
            "PimRoleManagementPolicy",
            {"scope": fixed.RESOURCE_GROUP, "role_definition_id": "Reader"} | POLICY,
            POLICY_EDIT,
        ),
        *(
            _specimen(
                f"PrivilegedAccessGroup{level}Schedule",
                {"group_id": Ref("group"), "assignment_type": "member"} | GRAPH_TERM,
                {"duration": "P60D"},
                GROUP,
            )
            for level in ("Eligibility", "Assignment")
        ),
        *(
            _specimen(
                f"DirectoryRole{level}Schedule",
                {"role_definition_id": "Global Reader"} | GRAPH_TERM,
                {"duration": "P60D"},
            )
            for level in ("Eligibility", "Assignment")
        ),
        _specimen("PimEligibleRoleAssignment", AZURE_TERM, AZURE_TERM_EDIT, GROUP),
        _specimen("PimActiveRoleAssignment", AZURE_TERM, AZURE_TERM_EDIT, GROUP),
        _specimen(
            "RoleAssignment",
            {
                "scope": fixed.RESOURCE_GROUP,
                "role_definition_name": "Storage Blob Data Reader",
                "principal_id": Ref("identity", "principal_id"),
                "description": "Reads logs",
            },
            {"description": "Reads only logs", "condition": CONDITION},
            IDENTITY,
        ),
        _specimen(
            "UserAssignedIdentity",
            {
                "resource_group_name": fixed.RESOURCE_GROUP_NAME,
                "name": "deploy",
                "location": "West Europe",
                "tags": {"a": "1"},
            },
            {"tags": {"b": "2"}},
        ),
        _specimen(
            "FederatedIdentityCredential",
            {
                "user_assigned_identity_id": Ref("identity"),
                "name": "main",
                "issuer": GITHUB,
                "subject": "repo:a/b:pull_request",
            },
            {"subject": "repo:a/b:environment:prod"},
            IDENTITY,
        ),
        _specimen(
            "IdentityAttachment",
            {"resource_id": fixed.VIRTUAL_MACHINE, "identity_ids": [Ref("identity")]},
            {"identity_ids": [Ref("second")]},
            IDENTITY | {"second": IDENTITY["identity"]},
        ),
        _specimen(
            "ApiManagementNetwork",
            {
                "service_id": fixed.API_MANAGEMENT,
                "virtual_network_type": "Internal",
                "subnet_id": fixed.SUBNET,
            },
            {"virtual_network_type": "External"},
        ),
        _specimen(
            "ResourceCheck",
            {
                "resource_id": fixed.VIRTUAL_MACHINE,
                "api_version": "2024-07-01",
                "expect": {"properties.provisioningState": "Succeeded"},
            },
            {"expect": {"identity": {"userAssignedIdentities": {fixed.EXISTING_IDENTITY: {}}}}},
        ),
    ]
)
