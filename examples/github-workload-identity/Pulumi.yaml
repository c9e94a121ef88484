name: github-workload-identity
description: Lets GitHub Actions deploy without a secret
runtime: python
# The defaults are what a fresh simulator tenant has. On a real tenant, set each with `pulumi config set`.
config:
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
  scope:
    description: Where the workflows get their roles
    default: /subscriptions/5b5c4100-0000-4000-8000-000000000001/resourceGroups/example
