"""Azure Resource Manager: scopes, roles, managed identities, and the resources that host them."""

from entra_sim.arm import (
    api_management,
    compute,
    containers,
    deny_assignments,
    evidence,
    fresh,
    resources,
    role_assignments,
    role_definitions,
)
from entra_sim.core.service import Service

SERVICE = Service(
    "Resource Manager",
    routes=(
        role_assignments.routes,
        role_definitions.routes,
        deny_assignments.routes,
        containers.routes,
        compute.routes,
        api_management.routes,
        resources.routes,
    ),
    faults=evidence.FAULTS,
    durations=evidence.DURATIONS,
    behaviours=evidence.BEHAVIOURS,
    seed=fresh.populate,
)
