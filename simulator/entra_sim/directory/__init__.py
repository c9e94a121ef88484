"""Microsoft Graph's directory: its collections, and the routes that are written by hand."""

import pkgutil
from importlib import import_module

from entra_sim.core.evidence import Behaviour, Duration, Fault
from entra_sim.core.service import Service
from entra_sim.directory import (
    app_roles,
    applications,
    claims_mapping,
    collection,
    delegated_grants,
    faults,
    federated_credentials,
    fresh,
    groups,
    invitations,
    key_evidence,
    logos,
    organization,
    reads,
    recycle_bin,
    role_assignments,
    service_principals,
    templates,
    token_signing,
    users,
)
from entra_sim.directory.behaviours import BEHAVIOURS
from entra_sim.directory.collection_routes import routes_of
from entra_sim.directory.permissions import MANAGE_ROLES

_MODULES = [import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__)]
_VALUES = [value for module in _MODULES for value in vars(module).values()]
COLLECTIONS = tuple({each.path: each for each in _VALUES if isinstance(each, collection.Collection)}.values())
"""Every `Collection` that a module of this package declares."""
collection.register(COLLECTIONS)

_EVIDENCE = [claim for each in COLLECTIONS for claim in each.evidence]
_EVIDENCE += (*key_evidence.OF_KEYS, *key_evidence.OF_SIGNING)
_EVIDENCE += [*delegated_grants.BEHAVIOURS, *federated_credentials.BEHAVIOURS, *templates.BEHAVIOURS]

SERVICE = Service(
    "Directory",
    routes=(
        *map(routes_of, COLLECTIONS),
        reads.routes,
        groups.routes,
        users.routes,
        invitations.routes,
        applications.routes,
        federated_credentials.routes,
        service_principals.routes,
        token_signing.routes,
        app_roles.routes,
        delegated_grants.routes,
        claims_mapping.routes,
        templates.routes,
        role_assignments.routes,
        recycle_bin.routes,
        organization.routes,
        logos.routes,
    ),
    faults=(*faults.FAULTS, *(claim for claim in _EVIDENCE if isinstance(claim, Fault))),
    durations=(*faults.DURATIONS, *(claim for claim in _EVIDENCE if isinstance(claim, Duration))),
    behaviours=(
        *BEHAVIOURS,
        *logos.EVIDENCE,
        *(claim for claim in _EVIDENCE if isinstance(claim, Behaviour)),
    ),
    permissions=(
        *(name for each in COLLECTIONS for name in each.permissions.for_deployer),
        "AppRoleAssignment.ReadWrite.All",
        delegated_grants.MANAGE_GRANTS,
        "Domain.Read.All",
        "Organization.Read.All",
        "User.Invite.All",
        MANAGE_ROLES,
    ),
    seed=fresh.populate,
)
