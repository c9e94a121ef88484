name: landing-zone
description: Standing readers, and just-in-time contributors and owners, for one scope
runtime: python
# The defaults are what a fresh simulator tenant has. On a real tenant, set each with `pulumi config set`.
config:
  scope:
    description: A management group, a subscription or a resource group
    default: /subscriptions/5b5c4100-0000-4000-8000-000000000001/resourceGroups/example
  teamIds:
    description: The object ids of those who read, and can become Contributor
    type: array
    items: {type: string}
    default: [b0b00000-0000-4000-8000-000000000001, ca401000-0000-4000-8000-000000000001]
  ownerIds:
    description: The object ids of those who can become Owner
    type: array
    items: {type: string}
    default: [ca401000-0000-4000-8000-000000000001]
  approverIds:
    description: The object ids of the users who approve an Owner
    type: array
    items: {type: string}
    default: [a11ce000-0000-4000-8000-000000000001]
