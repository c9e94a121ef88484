import pulumi

import pulumi_entra as entra

supporter = pulumi.Config().require("supporterId")
subscription = f"/subscriptions/{entra.get_client_config().subscription_id}"

app_support = entra.CustomDirectoryRole(
    "app-support",
    display_name="Application support",
    description="Edits the names and addresses of app registrations",
    permissions=[
        {
            "allowed_resource_actions": [
                "microsoft.directory/applications/standard/read",
                "microsoft.directory/applications/basic/update",
            ]
        }
    ],
)
entra.DirectoryRoleAssignment("app-support", role_id=app_support.id, principal_object_id=supporter)

restarter = entra.RoleDefinition(
    "restarter",
    name="Machine restarter",
    scope=subscription,
    permissions=[
        {"actions": ["Microsoft.Compute/*/read", "Microsoft.Compute/virtualMachines/restart/action"]}
    ],
)
entra.PimRoleManagementPolicy(
    "restarter",
    scope=subscription,
    role_definition_id=restarter.id,
    activation_rules={"maximum_duration": "PT1H"},
)
entra.PimEligibleRoleAssignment(
    "restarter",
    scope=subscription,
    role_definition_id=restarter.id,
    principal_id=supporter,
    schedule={"expiration": {"duration_days": 90}},
)
