name: azure-eligibility
description: Makes a new group eligible for an Azure role at three scopes
runtime: python
# The defaults are what a fresh simulator tenant has. On a real tenant, set each with `pulumi config set`.
config:
  managementGroupId:
    description: The full id of a management group
    default: /providers/Microsoft.Management/managementGroups/platform
  subscriptionId:
    description: The GUID of a subscription
    default: 5b5c4100-0000-4000-8000-000000000001
  resourceGroup:
    description: The name of a resource group in that subscription
    default: example
