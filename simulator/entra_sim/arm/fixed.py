"""The fixed ids of a fresh tenant's Azure resources. Principal ids are not fixed: read them."""

from entra_sim.seed import SUBSCRIPTION_ID, TENANT_ID

LOCATION = "westeurope"

ROOT_MANAGEMENT_GROUP = f"/providers/Microsoft.Management/managementGroups/{TENANT_ID}"
MANAGEMENT_GROUP = "/providers/Microsoft.Management/managementGroups/platform"
SUBSCRIPTION = f"/subscriptions/{SUBSCRIPTION_ID}"
RESOURCE_GROUP_NAME = "example"
RESOURCE_GROUP = f"{SUBSCRIPTION}/resourceGroups/{RESOURCE_GROUP_NAME}"

EXISTING_IDENTITY = f"{RESOURCE_GROUP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/monitoring"
VIRTUAL_MACHINE = f"{RESOURCE_GROUP}/providers/Microsoft.Compute/virtualMachines/worker"
"""Has a system identity and `EXISTING_IDENTITY`."""
SCALE_SET = f"{RESOURCE_GROUP}/providers/Microsoft.Compute/virtualMachineScaleSets/pool"
WEB_APP = f"{RESOURCE_GROUP}/providers/Microsoft.Web/sites/storefront"
API_MANAGEMENT = f"{RESOURCE_GROUP}/providers/Microsoft.ApiManagement/service/gateway"
"""Developer tier, outside any network, with a system identity."""
SUBNET = f"{RESOURCE_GROUP}/providers/Microsoft.Network/virtualNetworks/hub/subnets/gateway"
"""Networks are not modelled, so this id is well formed and names nothing."""

DEPLOYER_ASSIGNMENTS = {
    ROOT_MANAGEMENT_GROUP: "de910e40-0000-4000-8000-0000000000a1",
    SUBSCRIPTION: "de910e40-0000-4000-8000-0000000000a2",
}
"""The scopes at which the deployer is Owner, and the names of those role assignments."""
