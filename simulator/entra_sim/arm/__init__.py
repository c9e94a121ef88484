"""Azure Resource Manager."""

from entra_sim.core.service import Service

SERVICE = Service("Resource Manager")
