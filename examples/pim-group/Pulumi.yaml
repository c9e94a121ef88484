name: pim-group
description: A group whose membership people activate for two hours, with approval
runtime: python
# The defaults are what a fresh simulator tenant has. On a real tenant, set each with `pulumi config set`.
config:
  responderIds:
    description: The object ids of those who can activate membership
    type: array
    items: {type: string}
    default: [b0b00000-0000-4000-8000-000000000001, ca401000-0000-4000-8000-000000000001]
  leadId:
    description: The object id of the user who can activate ownership
    default: ca401000-0000-4000-8000-000000000001
  approverGroupId:
    description: The object id of a group whose members approve
    default: a9940e45-0000-4000-8000-000000000001
  scope:
    description: Where the group is Contributor
    default: /subscriptions/5b5c4100-0000-4000-8000-000000000001/resourceGroups/example
