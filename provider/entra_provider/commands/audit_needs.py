"""What `audit` reads, and with it the access changes of `plan`. `doctor` judges it like a resource."""

from entra_provider.azure.needs import Need, Needs

_IN_AZURE = (
    *("roleAssignments", "roleDefinitions", "denyAssignments"),
    *("roleEligibilitySchedules", "roleAssignmentSchedules", "roleAssignmentScheduleInstances"),
    *("roleManagementPolicyAssignments", "roleManagementPolicies"),
)

TO_AUDIT = Needs(
    *("User.Read.All", "Group.Read.All", "Application.Read.All"),
    Need("Directory.Read.All", where="it is asked about one principal, or meets a deleted one"),
    "RoleManagement.Read.Directory",
    "RoleEligibilitySchedule.Read.Directory",
    "PrivilegedAssignmentSchedule.Read.AzureADGroup",
    "PrivilegedEligibilitySchedule.Read.AzureADGroup",
    "RoleManagementPolicy.Read.AzureADGroup",
    Need("Member.Read.Hidden", where="a group hides its members"),
    *(f"Microsoft.Authorization/{collection}/read" for collection in _IN_AZURE),
    "Microsoft.Resources/subscriptions/read",
    "Microsoft.Management/managementGroups/read",
    "Microsoft.Management/managementGroups/descendants/read",
    user_role="Global Reader",
)
