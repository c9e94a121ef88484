import pulumi_entra as entra

group = entra.Group("operators", display_name="Operators", security_enabled=True)

entra.GroupRoleManagementPolicy(
    "members",
    group_id=group.object_id,
    role_id="member",
    eligible_assignment_rules={"expiration_required": False},
    activation_rules={"maximum_duration": "PT12H", "require_justification": True},
)
