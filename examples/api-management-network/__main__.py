import pulumi

import pulumi_entra as entra

config = pulumi.Config()
gateway_id = config.require("gatewayId")

entra.ApiManagementNetwork(
    "gateway-network",
    service_id=gateway_id,
    virtual_network_type="Internal",
    subnet_id=config.require("subnetId"),
)

identity = entra.UserAssignedIdentity("gateway", resource_group_name=config.require("resourceGroup"))

entra.IdentityAttachment(
    "gateway-identity",
    resource_id=gateway_id,
    identity_ids=[identity.id],
    system_assigned=False,
)

pulumi.export("gateway_identity_id", identity.id)
