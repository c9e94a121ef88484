name: failed-run
description: A group with Global Administrator, for trying a mistyped member and its revert
runtime: python
# The default is Alice, who is in a fresh simulator tenant.
config:
  admins:
    description: The object ids of the members, with commas between them
    default: a11ce000-0000-4000-8000-000000000001
