name: group-pim-policy
description: Sets the PIM policy of a group that is created in the same run
runtime: python
# The defaults are what a fresh simulator tenant has. On a real tenant, set each with `pulumi config set`.
config:
  approversId:
    description: The object id of the group that approves activations
    default: a9940e45-0000-4000-8000-000000000001
