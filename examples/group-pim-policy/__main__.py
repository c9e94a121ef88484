import pulumi

import pulumi_entra as entra

config = pulumi.Config()

admins = entra.Group("admins", display_name="Production admins", assignable_to_role=True)

entra.GroupRoleManagementPolicy(
    "admins-members",
    group_id=admins.object_id,
    role_id="member",
    eligible_assignment_rules={"expiration_required": False},
    activation_rules={
        "maximum_duration": "PT12H",
        "require_justification": True,
        "require_ticket_info": False,
        "require_approval": True,
        "approval_stage": {
            "primary_approvers": [{"object_id": config.require("approversId"), "type": "groupMembers"}]
        },
    },
    active_assignment_rules={
        "expiration_required": True,
        "expire_after": "P15D",
        "require_justification": True,
        "require_ticket_info": False,
    },
    notification_rules={
        "eligible_assignments": {
            "admin_notifications": {"default_recipients": False, "notification_level": "All"},
            "approver_notifications": {"default_recipients": False, "notification_level": "All"},
            "assignee_notifications": {"default_recipients": False, "notification_level": "All"},
        },
        "eligible_activations": {
            "admin_notifications": {"default_recipients": True, "notification_level": "Critical"},
        },
        "active_assignments": {
            "admin_notifications": {"default_recipients": True, "notification_level": "Critical"},
        },
    },
)

pulumi.export("admins_id", admins.object_id)
