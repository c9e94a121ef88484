name: pulumi-entra
description: The five reported failures, as one stack
runtime: python
main: examples/five_reports.py
# The defaults are what a fresh simulator tenant has. On a real tenant, set each with `pulumi config set`.
config:
  guests:
    type: array
    items: {type: string}
    default: [ana@partner.example, ben@partner.example, chi@vendor.example]
  portalId:
    default: 9047a100-0000-4000-8000-000000000001
  portalRoleId:
    default: 9047a100-0000-4000-8000-000000000003
  approversId:
    default: a9940e45-0000-4000-8000-000000000001
  managementGroupId:
    default: /providers/Microsoft.Management/managementGroups/platform
  subscriptionId:
    default: 5b5c4100-0000-4000-8000-000000000001
  resourceGroup:
    default: example
  vmId:
    default: /subscriptions/5b5c4100-0000-4000-8000-000000000001/resourceGroups/example/providers/Microsoft.Compute/virtualMachines/worker
  gatewayId:
    default: /subscriptions/5b5c4100-0000-4000-8000-000000000001/resourceGroups/example/providers/Microsoft.ApiManagement/service/gateway
  subnetId:
    default: /subscriptions/5b5c4100-0000-4000-8000-000000000001/resourceGroups/example/providers/Microsoft.Network/virtualNetworks/hub/subnets/gateway
