name: platform
description: Three landing zones, thirty guests, a deployment identity and an Entra role with approval
runtime: python
# The defaults are what a fresh simulator tenant has. On a real tenant, set each with `pulumi config set`.
config:
  sharedScope:
    description: The management group of shared services
    default: /providers/Microsoft.Management/managementGroups/platform
  productionScope:
    description: The production subscription
    default: /subscriptions/5b5c4100-0000-4000-8000-000000000001
  sandboxScope:
    description: A resource group for experiments
    default: /subscriptions/5b5c4100-0000-4000-8000-000000000001/resourceGroups/example
  engineerIds:
    description: The object ids of the platform's engineers
    type: array
    items: {type: string}
    default: [b0b00000-0000-4000-8000-000000000001, ca401000-0000-4000-8000-000000000001]
  securityLeadId:
    description: The object id of the user who approves in the landing zones
    default: a11ce000-0000-4000-8000-000000000001
  securityGroupId:
    description: The object id of a group whose members approve the Entra role
    default: a9940e45-0000-4000-8000-000000000001
  repository:
    description: The GitHub repository, as OWNER/NAME. Whoever controls it gets the roles
    default: example/storefront
  ownerId:
    description: GitHub's numeric id of its owner
    type: integer
    default: 123456
  repositoryId:
    description: GitHub's numeric id of the repository
    type: integer
    default: 456789
  resourceGroupName:
    description: The resource group of the managed identity
    default: example
