"""The tenant's true state, read without any of the provider's code: a shared mistake would cancel out.

    census.py      every row of every table, to compare the whole tenant before and after
    queries.py     single questions, such as who is in a group
    summary.py     the access that a program has added, by display name
    planes.py      PIM's schedules and policies on each plane
    reader.py      what the reader of one resource does; graph, directory, pim and azure have the readers

`tenant` is an `Inspector`. Readers use only its public routes, so they work on a live tenant too.
"""

from tests.support.truth.census import census, changes, inventory
from tests.support.truth.queries import (
    applications,
    attached,
    azure_readers,
    azure_roles_of,
    eligible_readers,
    entra_roles,
    groups,
    guests,
    identities,
    identities_of,
    longest_activation,
    members,
    named,
    secrets_of,
)

__all__ = [
    "applications",
    "attached",
    "azure_readers",
    "azure_roles_of",
    "census",
    "changes",
    "eligible_readers",
    "entra_roles",
    "groups",
    "guests",
    "identities",
    "identities_of",
    "inventory",
    "longest_activation",
    "members",
    "named",
    "secrets_of",
]
