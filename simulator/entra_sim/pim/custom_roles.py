"""What PIM has to do with the delete of a custom role."""

from entra_sim.core.store import View
from entra_sim.core.tenant import Tenant
from entra_sim.directory import model
from entra_sim.pim import policies, schedules
from entra_sim.pim.planes import AZURE_ROLES


def scopes_of_schedules(tenant: Tenant, view: View, role: str) -> list[str]:
    """Where an Azure role is eligible or still to start. What is active is a role assignment too."""
    return [
        row.key.scope
        for row in view.all(schedules.SCHEDULES)
        if (row.key.plane, row.key.role) == (AZURE_ROLES, role)
        and schedules.current(view, tenant.now, row.level, row.key) is row
        and model.find_principal(view, row.key.principal)
    ]


def forget(tenant: Tenant, role: str) -> None:
    for row in tenant.primary.all(schedules.SCHEDULES):
        if row.key.role == role:
            schedules.discard(tenant, row.level, row.key)
    policies.forget_role(tenant, role)
