name: api-management-network
description: Moves an API Management service into a network, and swaps its identity
runtime: python
# The defaults are what a fresh simulator tenant has. On a real tenant, set each with `pulumi config set`.
config:
  resourceGroup:
    description: The name of the resource group for the identity
    default: example
  gatewayId:
    description: The id of the API Management service
    default: /subscriptions/5b5c4100-0000-4000-8000-000000000001/resourceGroups/example/providers/Microsoft.ApiManagement/service/gateway
  subnetId:
    description: The id of the subnet that it moves into
    default: /subscriptions/5b5c4100-0000-4000-8000-000000000001/resourceGroups/example/providers/Microsoft.Network/virtualNetworks/hub/subnets/gateway
