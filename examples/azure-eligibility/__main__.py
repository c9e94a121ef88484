import pulumi

import pulumi_entra as entra

# The spelling from the report. The role's GUID, its name or any other form of its id does as well.
READER = "/providers/Microsoft.Authorization/roleDefinitions/acdd72a7-3385-48ef-bd42-f606fba81ae7"

config = pulumi.Config()
subscription = f"/subscriptions/{config.require('subscriptionId')}"
scopes = {
    "management-group": config.require("managementGroupId"),
    "subscription": subscription,
    "resource-group": f"{subscription}/resourceGroups/{config.require('resourceGroup')}",
}

auditors = entra.Group("auditors", display_name="Auditors", security_enabled=True)

for name, scope in scopes.items():
    entra.PimEligibleRoleAssignment(
        f"auditors-read-{name}",
        scope=scope,
        role_definition_id=READER,
        principal_id=auditors.object_id,
        schedule={"expiration": {"duration_days": 365}},
        justification="The yearly audit",
    )

pulumi.export("auditors_id", auditors.object_id)
