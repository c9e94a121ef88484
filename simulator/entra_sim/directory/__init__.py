"""Microsoft Graph's directory: users, groups, applications, service principals and roles."""

from entra_sim.core.service import Service
from entra_sim.directory import (
    app_roles,
    applications,
    faults,
    federated_credentials,
    fresh,
    groups,
    invitations,
    links,
    organization,
    passwords,
    reads,
    recycle_bin,
    role_assignments,
    service_principals,
    users,
)
from entra_sim.directory.behaviours import BEHAVIOURS

SERVICE = Service(
    "Directory",
    routes=(
        reads.routes,
        links.routes,
        groups.routes,
        users.routes,
        invitations.routes,
        applications.routes,
        passwords.routes,
        federated_credentials.routes,
        service_principals.routes,
        app_roles.routes,
        role_assignments.routes,
        recycle_bin.routes,
        organization.routes,
    ),
    faults=faults.FAULTS,
    durations=faults.DURATIONS,
    behaviours=BEHAVIOURS,
    seed=fresh.populate,
)
