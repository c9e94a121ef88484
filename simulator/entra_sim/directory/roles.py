"""Built-in Entra roles and their assignments, which PIM also makes."""

import base64
import uuid
from collections.abc import Callable

from entra_sim.core.http import Json
from entra_sim.core.tenant import Tenant
from entra_sim.directory.model import indexed
from entra_sim.well_known import ENTRA_ROLES

TEMPLATE_IDS = ENTRA_ROLES.ids
IMPLICIT = ENTRA_ROLES.marked("implicit")
"""The ids of roles such as Guest User, which Entra gives by the type of an account and nobody can assign."""
_PRIVILEGED = ENTRA_ROLES.marked("privileged")

ROLE_DEFINITIONS: dict[str, Json] = {
    template_id: {
        "id": template_id,
        "description": f"The built-in {name} role.",
        "displayName": name,
        "isBuiltIn": True,
        "isEnabled": True,
        "isPrivileged": template_id in _PRIVILEGED,
        "resourceScopes": ["/"],
        "templateId": template_id,
        "version": "1",
        "rolePermissions": [],
    }
    for name, template_id in TEMPLATE_IDS.items()
}

ROLE_ASSIGNMENTS = indexed("roleAssignments", "principalId", "roleDefinitionId")


class Deletions:
    """What to run for each custom role that is deleted, of Entra or of Azure, so that PIM forgets it."""

    def __init__(self) -> None:
        self.listeners: list[Callable[[Tenant, str], None]] = []


def note_deleted(tenant: Tenant, role_id: str) -> None:
    for listener in tenant.state(Deletions).listeners:
        listener(tenant, role_id)


def assignment_id(role_id: str, principal_id: str, scope: str = "/") -> str:
    """The GUIDs' little-endian bytes in base64url, as in the documentation's samples."""
    guids = [role_id, principal_id, *([scope.rpartition("/")[2]] if scope != "/" else [])]
    packed = b"".join(uuid.UUID(guid).bytes_le for guid in guids)
    return base64.urlsafe_b64encode(packed).rstrip(b"=").decode() + "-1"


def assign_role(tenant: Tenant, role_id: str, principal_id: str, scope: str = "/") -> Json:
    row = {
        "id": assignment_id(role_id, principal_id, scope),
        "principalId": principal_id.lower(),
        "directoryScopeId": scope,
        "roleDefinitionId": role_id.lower(),
    }
    tenant.store.put(ROLE_ASSIGNMENTS, row["id"], row)
    return row


def unassign_role(tenant: Tenant, role_id: str, principal_id: str, scope: str = "/") -> None:
    tenant.store.delete(ROLE_ASSIGNMENTS, assignment_id(role_id, principal_id, scope))
