name: branch-office
description: An administrative unit with its own helpdesk, and the office's network as a named location
runtime: python
# The defaults are users of a fresh simulator tenant. On a real tenant, set each with `pulumi config set`.
config:
  staffId:
    description: The object id of a user who works at the office
    default: b0b00000-0000-4000-8000-000000000001
  helpdeskId:
    description: The object id of the user who may administer the office's users
    default: ca401000-0000-4000-8000-000000000001
