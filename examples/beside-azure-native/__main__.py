import pulumi
from infrastructure import gateway, group, subnet, worker
from pulumi_azure_native import apimanagement

import pulumi_entra as entra

identity = entra.UserAssignedIdentity("worker", resource_group_name=group.name, location=group.location)
entra.IdentityAttachment("worker", resource_id=worker.id, identity_ids=[identity.id])
entra.RoleAssignment(
    "worker-reads",
    scope=group.id,
    role_definition_name="Reader",
    principal_id=identity.principal_id,
    principal_type="ServicePrincipal",
)

# azure-native wrote this identity, so here we only wait until Azure shows it.
ready = entra.ResourceCheck(
    "gateway-ready",
    resource_id=gateway.id,
    api_version="2024-05-01",
    expect={
        "properties.provisioningState": "Succeeded",
        "identity.type": apimanagement.ApimIdentityType.SYSTEM_ASSIGNED,
    },
)
private = entra.ApiManagementNetwork(
    "gateway",
    service_id=ready.id,
    virtual_network_type=apimanagement.VirtualNetworkType.INTERNAL,
    subnet_id=subnet.id,
)

pulumi.export("worker_client_id", identity.client_id)
pulumi.export("gateway_addresses", private.private_ip_addresses)
