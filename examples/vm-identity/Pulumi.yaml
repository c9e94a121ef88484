name: vm-identity
description: Attaches a new managed identity to an existing virtual machine
runtime: python
# The defaults are what a fresh simulator tenant has. On a real tenant, set each with `pulumi config set`.
config:
  resourceGroup:
    description: The name of the resource group for the identity
    default: example
  vmId:
    description: The id of the virtual machine
    default: /subscriptions/5b5c4100-0000-4000-8000-000000000001/resourceGroups/example/providers/Microsoft.Compute/virtualMachines/worker
