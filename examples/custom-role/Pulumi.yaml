name: custom-role
description: A custom Entra role and a custom Azure role, each given to somebody by the run that makes it
runtime: python
# The defaults are those of a fresh simulator tenant. On a real tenant, set each with `pulumi config set`.
config:
  supporterId:
    description: The object id of the user who gets both roles
    default: b0b00000-0000-4000-8000-000000000001
