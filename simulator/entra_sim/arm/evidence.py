"""What the simulated Resource Manager claims about the real one, and where each claim comes from."""

from entra_sim.core.evidence import Behaviour, Duration, Fault

_CLI = "https://github.com/Azure/azure-cli/tree/dev/src/azure-cli/azure/cli/command_modules"
_RPC = "https://github.com/Azure/azure-resource-manager-rpc/tree/master/v1.0"
_RBAC = "https://learn.microsoft.com/azure/role-based-access-control/troubleshooting"
_LIMITS = "https://learn.microsoft.com/azure/azure-resource-manager/management/request-limits-and-throttling"
_FEDERATION = "https://learn.microsoft.com/entra/workload-id/workload-identity-federation-considerations"
_NETWORKS = "https://learn.microsoft.com/azure/api-management/virtual-network-injection-resources"
_PIM_LISTS = "https://learn.microsoft.com/rest/api/authorization/privileged-role-eligibility-rest-sample"
_ACTIONS = "https://learn.microsoft.com/azure/role-based-access-control/resource-provider-operations"
_PIM_RECORDINGS = (
    "https://github.com/Azure/azure-powershell/tree/main/src/Resources/Authorization.Autorest/test"
)
_OMNICIT = "https://github.com/Omnicit/Omnicit.EntraRBAC"
_AZURERM = "hashicorp/terraform-provider-azurerm"


def _recording(module: str, test: str) -> str:
    return f"{_CLI}/{module}/tests/latest/recordings/{test}.yaml"


_VM_RECORDING = _recording("vm", "test_vm_explicit_msi")
_APIM_RECORDING = _recording("apim", "test_apim_core_service")

PRINCIPAL_NOT_FOUND = Fault(
    "principal_not_found",
    "A role assignment for a new principal gets 400 `PrincipalNotFound`. Sending `principalType` avoids it "
    "for users and service principals, but not for groups.",
    "recorded",
    _recording("container", "test_container_create_with_msi_scope"),
    laggy=1.0,
)
FEDERATED_CREDENTIAL_CONFLICT = Fault(
    "federated_credential_conflict",
    "409 for a federated credential written just after another on the same managed identity.",
    "documented",
    _FEDERATION,
    laggy=1.0,
)
APIM_ACCEPTED_202 = Fault(
    "apim_accepted_202",
    "API Management accepts an update with 202, `Location` and `provisioningState: Succeeded`, not with 200, "
    "`Azure-AsyncOperation` and `Updating`.",
    "recorded",
    "https://github.com/Azure/azure-sdk-for-net/tree/0f99f91/sdk/apimanagement",
    laggy=0.5,
)
APIM_IDENTITY_IGNORED = Fault(
    "apim_identity_ignored",
    "API Management reports success for a change of identity, and changes nothing.",
    "reported",
    "Azure/azure-rest-api-specs#10019",
)
APIM_NETWORK_IGNORED = Fault(
    "apim_network_ignored",
    "API Management reports success for a change of network, and changes nothing. The source had another "
    "cause: resource targeting.",
    "guess",
    f"{_AZURERM}#23479",
)
IDENTITY_PATCH_REPLACES = Fault(
    "identity_patch_replaces",
    "PATCH on a web app or API Management replaces the map of identities. No recording shows that it merges.",
    "guess",
    f"{_AZURERM}#24084",
)
OPERATION_FAILED = Fault(
    "operation_failed",
    "A long operation on a VM, scale set or API Management service ends as `Failed`. What it leaves behind "
    "is a guess.",
    "documented",
    f"{_RPC}/async-api-reference.md",
)
WEB_APP_LOCKED = Fault(
    "web_app_locked",
    "A write to a web app gets a 429 that is a lock, with top-level `Code` and `Message` and no `error`.",
    "recorded",
    _recording("appservice", "test_functionapp_cors_credentials"),
    hostile=0.15,
    default_rate=0.25,
)
RESOURCE_THROTTLED = Fault(
    "resource_throttled",
    "429 `ResourceRequestsThrottled` for one resource type. A retry before `Retry-After` is refused again.",
    "documented",
    _LIMITS,
    hostile=0.01,
    default_rate=0.25,
)
ARM_QUOTA = Fault(
    "arm_quota",
    "Resource Manager's token buckets: 429 beyond 250 reads refilled at 25 a second, or 200 writes or "
    "deletes refilled at 10.",
    "documented",
    _LIMITS,
    realistic=1.0,
)
IDENTITY_QUOTA = Fault(
    "identity_quota",
    "429 beyond the rates for managed identities: for each one 0.5 reads and 0.25 writes, lists or deletes a "
    "second, and more for a subscription and a tenant. That they are averaged over 20 s, and that a federated "
    "credential counts against its identity, are guesses.",
    "documented",
    _FEDERATION,
    hostile=1.0,
    realistic=1.0,
)
IDENTITY_QUOTA_NO_BURST = Fault(
    "identity_quota_no_burst",
    "The rates for managed identities allow no burst: a second read of one within 2 s gets 429.",
    "guess",
    _FEDERATION,
    hostile=1.0,
)
ROLES_BY_PRINCIPAL_CACHED = Fault(
    "roles_by_principal_cached",
    "A list of role assignments that is filtered by principal is ten minutes old. Microsoft documents that "
    "for PowerShell's list, and advises listing by scope.",
    "guess",
    _RBAC,
    hostile=1.0,
    realistic=1.0,
)
APPROVER_RECIPIENTS_ALWAYS_REFUSED = Fault(
    "approver_recipients_always_refused",
    "An Azure role's policy refuses further recipients of the approvers' activation mail, even without approval.",
    "peer source",
    "https://github.com/kayasax/EasyPIM/blob/main/EasyPIM/internal/functions/"
    "Set-Notification_Activation_Approver.ps1",
    hostile=1.0,
)

FAULTS = (
    PRINCIPAL_NOT_FOUND,
    FEDERATED_CREDENTIAL_CONFLICT,
    APIM_ACCEPTED_202,
    APIM_IDENTITY_IGNORED,
    APIM_NETWORK_IGNORED,
    IDENTITY_PATCH_REPLACES,
    OPERATION_FAILED,
    WEB_APP_LOCKED,
    RESOURCE_THROTTLED,
    ARM_QUOTA,
    IDENTITY_QUOTA,
    IDENTITY_QUOTA_NO_BURST,
    ROLES_BY_PRINCIPAL_CACHED,
    APPROVER_RECIPIENTS_ALWAYS_REFUSED,
)

PRINCIPAL_LAG = Duration(
    "arm_principal_lag", "Role assignment knows a principal that has replicated", 2, 39, instant=5
)
CREDENTIAL_WRITE = Duration(
    "federated_credential_write", "A federated credential's write blocks the next", 0.5, 1, instant=1
)
COMPUTE_UPDATE = Duration("compute_update", "A VM or scale set is updated", 2, 7)
APIM_UPDATE = Duration("apim_update", "An API Management service is created or updated", 5, 45 * 60)
APIM_POLL = Duration("apim_poll", "API Management's `Retry-After` while it works", 1, 60, instant=1)
THROTTLE = Duration("resource_throttle", "The throttling of a resource type ends", 2, 60, instant=2)

DURATIONS = (PRINCIPAL_LAG, CREDENTIAL_WRITE, COMPUTE_UPDATE, APIM_UPDATE, APIM_POLL, THROTTLE)

_CUSTOM_ROLES = "https://learn.microsoft.com/azure/role-based-access-control/custom-roles"

BEHAVIOURS = (
    Behaviour(
        "Writing or deleting a custom Azure role takes `roleDefinitions/write` on each of its assignable scopes. "
        "Of those at most one is a management group, which need not exist. An action has at most one wildcard.",
        "documented",
        _CUSTOM_ROLES,
    ),
    Behaviour(
        "A custom Azure role with data actions cannot be assigned at a management group.",
        "documented",
        _CUSTOM_ROLES,
    ),
    Behaviour(
        "A custom Azure role cannot be deleted while it is assigned or eligible: `RoleDefinitionHasAssignments`.",
        "documented",
        _CUSTOM_ROLES,
    ),
    Behaviour(
        "The delete of a custom Azure role is still refused by a replica that shows its last assignment.",
        "guess",
        _CUSTOM_ROLES,
    ),
    Behaviour(
        "A custom Azure role cannot lose an assignable scope under which it is assigned.",
        "reported",
        "Azure/bicep#17145",
    ),
    Behaviour(
        "Roles can be assigned at `/`, on an enrolment account, and at a few providers such as "
        "`/providers/Microsoft.Capacity`. Those inherit from `/`, and not from the root management group.",
        "reported",
        "hashicorp/terraform-provider-azurerm#24536",
    ),
    Behaviour(
        "A list of Azure role definitions comes in one reply, even when that is nearly a megabyte.",
        "recorded",
        "https://github.com/Azure/azure-powershell/blob/main/src/Resources/Resources.Test/SessionRecords/"
        "Microsoft.Azure.Commands.Resources.Test.ScenarioTests.RoleDefinitionTests/RDFilter.json",
    ),
    Behaviour(
        "So do the PIM policies of all the roles at a scope.",
        "recorded",
        f"{_PIM_RECORDINGS}/Get-AzRoleManagementPolicyAssignment.Recording.json",
    ),
    Behaviour(
        "The list of management groups is that of the signed-in principal. A group's `descendants` are the "
        "management groups and subscriptions below it, at any depth.",
        "documented",
        "https://github.com/Azure/azure-rest-api-specs/blob/04137b06864ad975a54610fdaa28223561357465/"
        "specification/managementgroups/resource-manager/Microsoft.Management/stable/2021-04-01/management.json",
    ),
    Behaviour(
        "Ids match without letter case. Names, locations and each type's `api-version` are checked.",
        "documented",
        f"{_RPC}/resource-api-reference.md",
    ),
    Behaviour(
        "Resource groups, identities and hosts never read stale: no source shows that they do. Role "
        "assignments and custom roles are read from the replicas.",
        "recorded",
        _recording("role", "test_role_definition_scenario"),
    ),
    Behaviour(
        "Each request needs a role that allows its action at or above its scope, or gets 403 "
        "`AuthorizationFailed`. Attaching an identity also needs `assign/action` on it.",
        "documented",
        _RBAC,
    ),
    Behaviour(
        "An identity is created at once, with a relative `Location` that is not for polling and an id that "
        "says `resourcegroups`. Recreating it gives a new principal.",
        "recorded",
        _recording("identity", "test_identity_management"),
    ),
    Behaviour(
        "An identity has at most 20 federated credentials, each with one audience and its own issuer and "
        "subject.",
        "documented",
        _FEDERATION,
    ),
    Behaviour(
        "PATCH on a VM or scale set merges the map of identities, removes a null entry and replaces `type`. "
        "It answers 200 with `Azure-AsyncOperation`, a raised etag and new entries still empty. A key keeps "
        "the letter case in which it was first sent.",
        "recorded",
        _VM_RECORDING,
    ),
    Behaviour(
        "A second write to a VM or scale set cancels the first one's operation with `OperationPreempted`.",
        "reported",
        "Azure/azure-rest-api-specs#22434",
    ),
    Behaviour(
        "A VM or scale set answers a stale `If-Match` with 412. Other hosts ignore the header.",
        "guess",
        f"{_RPC}/Addendum.md",
    ),
    Behaviour(
        "PUT on a web app replaces the map of identities at once, and answers with the etag from before.",
        "recorded",
        _recording("appservice", "test_functionapp_remove_identity"),
    ),
    Behaviour(
        "PUT without `identity` keeps the identities. That is recorded for API Management only.",
        "guess",
        _APIM_RECORDING,
    ),
    Behaviour(
        "An identity key that is not a resource id gets 400 `LinkedInvalidPropertyId`.",
        "reported",
        f"{_AZURERM}#6079",
    ),
    Behaviour(
        "A key that names no identity gets 400 `FailedIdentityOperation`, also when it is the leftover key "
        "of a deleted one.",
        "recorded",
        _recording("netappfiles", "test_account_cmk_encryption"),
    ),
    Behaviour(
        "API Management refuses the map values that it served with 400 `InvalidIdentityValues`.",
        "reported",
        "Azure/terraform-provider-azapi#840",
    ),
    Behaviour(
        "API Management shows its old values until an update ends, and refuses other writes meanwhile with "
        "409 `ServiceLocked`. It is idle when `targetProvisioningState` is empty.",
        "recorded",
        _APIM_RECORDING,
    ),
    Behaviour(
        "Only the Developer and Premium tiers move into a network, and need a subnet in their subscription. "
        "The error codes are guesses.",
        "documented",
        _NETWORKS,
    ),
    Behaviour(
        "A role assignment is unique by scope, role and principal (409 `RoleAssignmentExists`, in two "
        "wordings). Its name cannot be reused for others, and it outlives its principal.",
        "documented",
        _RBAC,
    ),
    Behaviour(
        "`principalType` does not let a principal that never existed through.",
        "guess",
        _RBAC,
    ),
    Behaviour(
        "A role in use and a subscription's last Owner assignment cannot be deleted.", "documented", _RBAC
    ),
    Behaviour(
        "Polling an operation of API Management takes `service/operationresults/read`, and one of Compute "
        "`locations/operations/read`.",
        "documented",
        _ACTIONS,
    ),
    Behaviour(
        "A write that names a subnet needs `join/action` on it, or gets 403 `LinkedAuthorizationFailed`. The "
        "same is assumed of a public address.",
        "reported",
        "Azure/azure-cli#23447",
    ),
    Behaviour(
        "Reading PIM's schedules of Azure roles also takes `roleAssignments/read`, except for the caller's own.",
        "documented",
        _PIM_LISTS,
    ),
    Behaviour(
        "An eligibility from a management group is listed below it as `Direct`, and a role assignment as "
        "`Inherited`.",
        "recorded",
        f"{_PIM_RECORDINGS}/Get-AzRoleEligibilitySchedule.Recording.json",
    ),
    Behaviour(
        "A PIM policy that allows permanent assignments can have a `maximumDuration` of `PT0S`.",
        "recorded",
        f"{_PIM_RECORDINGS}/Get-AzRoleManagementPolicy.Recording.json",
    ),
    Behaviour(
        "A PIM policy takes `PT0S` also while expiry is required, and then refuses every schedule.",
        "peer source",
        "https://github.com/kayasax/EasyPIM/blob/main/EasyPIM/functions/New-PIMEntraRoleActiveAssignment.ps1",
    ),
    Behaviour(
        "Deny assignments are listed for a scope, and `atScope()` gives those at it and above. They are not "
        "enforced.",
        "documented",
        "https://learn.microsoft.com/rest/api/authorization/deny-assignments/list-for-scope",
    ),
    Behaviour(
        "The list of subscriptions has those in which the caller has a role, and leaves the others out silently.",
        "guess",
        "https://learn.microsoft.com/azure/developer/azure-mcp-server/tools/subscription",
    ),
    Behaviour(
        "A resource group's PIM policies outlive it, and apply to the next one of that name.",
        "peer source",
        f"{_OMNICIT}/tree/main/docs/live-verification",
    ),
    Behaviour(
        "An Azure role's policy that requires approval refuses further recipients of the approvers' activation "
        "mail: 400 `ActivationCustomApproversNotEmpty`.",
        "peer source",
        f"{_OMNICIT}/blob/main/source/Public/Set-OERRoleManagementPolicy.ps1",
    ),
    Behaviour(
        "Graph accepts those recipients. It then answers each write of a single rule with that error, until a "
        "write of the policy removes them.",
        "peer source",
        "https://github.com/KnudsenMorten/PIM4EntraPS",
    ),
)
