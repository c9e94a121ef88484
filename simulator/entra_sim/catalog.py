"""The simulated services, and everything that they declare."""

from entra_sim import arm, conditional_access, control, directory, pim, signin
from entra_sim.core import batch, faults
from entra_sim.core.router import Router
from entra_sim.core.service import Service

SERVICES = (
    Service(
        "Every API", routes=(signin.routes, control.routes), faults=faults.FAULTS, behaviours=batch.BEHAVIOURS
    ),
    directory.SERVICE,
    conditional_access.SERVICE,
    pim.SERVICE,  # ahead of Resource Manager, whose last routes take any resource id
    arm.SERVICE,
)

FAULTS = {fault.name: fault for service in SERVICES for fault in service.faults}
DURATIONS = {duration.name: duration for service in SERVICES for duration in service.durations}
# Nothing as broad as Directory.ReadWrite.All, so that a request fails when its one permission is taken away.
DEPLOYER_PERMISSIONS = frozenset(name for service in SERVICES for name in service.permissions)
DEPLOYER_ROLES = frozenset({"Privileged Authentication Administrator"})
ROUTER = Router(routes for service in SERVICES for routes in service.routes)
