"""Microsoft Graph's directory: users, groups, applications, service principals and roles."""

from entra_sim.core.service import Service
from entra_sim.directory import fresh

SERVICE = Service("Directory", seed=fresh.populate)
