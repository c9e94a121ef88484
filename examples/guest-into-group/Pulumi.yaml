name: guest-into-group
description: Invites guests, puts them in a new group, and gives the group an app role
runtime: python
# The defaults are what a fresh simulator tenant has. On a real tenant, set each with `pulumi config set`.
config:
  guests:
    description: The guests' addresses
    type: array
    items: {type: string}
    default: [ana@partner.example, ben@partner.example, chi@vendor.example]
  portalId:
    description: The object id of the service principal that the guests will use
    default: 9047a100-0000-4000-8000-000000000001
  portalRoleId:
    description: The id of one of its app roles
    default: 9047a100-0000-4000-8000-000000000003
