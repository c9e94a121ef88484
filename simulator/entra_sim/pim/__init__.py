"""Privileged Identity Management, for groups, Entra roles and Azure resources."""

from entra_sim.core.service import Service

SERVICE = Service("Privileged Identity Management")
