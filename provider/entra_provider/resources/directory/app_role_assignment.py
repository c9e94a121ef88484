from typing import Annotated

from entra_provider.azure import ids
from entra_provider.azure.error_table import if_readable, not_there
from entra_provider.azure.transport import Json
from entra_provider.converge.resource import Grant, Observation
from entra_provider.endpoints.codec import Wire, from_wire, on_wire, to_wire
from entra_provider.resources.fields import ObjectId
from entra_provider.values.model import FIXED, Model


class AppRoleAssignmentInputs(Model):
    app_role_id: Annotated[ObjectId, FIXED]
    """The role, from the `app_role_ids` of an application or a service principal. All zeros is default access."""
    principal_object_id: Annotated[ObjectId, FIXED, Wire("principalId")]
    """The user, group or service principal that gets the role."""
    resource_object_id: Annotated[ObjectId, FIXED, Wire("resourceId")]
    """The service principal that defines the role."""


class AppRoleAssignmentOutputs(Model):
    principal_type: str
    """`User`, `Group` or `ServicePrincipal`."""
    principal_display_name: str | None
    """The name of the principal."""
    resource_display_name: str | None
    """The name of the service principal that defines the role."""


class AppRoleAssignment(Grant[AppRoleAssignmentInputs]):
    """Gives an app role to a user, a group or a service principal. For a service principal, this is admin consent."""

    Inputs = AppRoleAssignmentInputs
    Outputs = AppRoleAssignmentOutputs
    permissions = ("AppRoleAssignment.ReadWrite.All", "Application.Read.All")
    drops_writes = False

    _id_is_certain = False

    @property
    def principal(self) -> str:
        return self.inputs.principal_object_id

    @property
    def subjects(self) -> tuple[str, ...]:
        return self.principal, self.inputs.resource_object_id

    @property
    def key(self) -> str:
        return f"{self.inputs.resource_object_id}/appRoles/{self.inputs.app_role_id}/{self.principal}".lower()

    @property
    def label(self) -> str:
        return f"app role {self.inputs.app_role_id} of {self.inputs.resource_object_id} for {self.principal}"

    @property
    def _all(self) -> str:
        return f"/v1.0/servicePrincipals/{self.inputs.resource_object_id}/appRoleAssignedTo"

    @property
    def _ours(self) -> str:
        return f"{self._all}/{ids.segment(self.memory['assignment'])}"

    async def observe(self) -> Observation | None:
        raw = await if_readable(self.graph.get(self._ours)) if "assignment" in self.memory else None
        if raw is None and not self._id_is_certain:
            raw = await self._search()
        return Observation(outputs=from_wire(self.Outputs, raw)) if raw else None

    async def _search(self) -> Json | None:
        """The id is Azure's, and the list cannot be filtered by principal or role."""
        desired = on_wire(self.inputs)
        for raw in await self.graph.list(self._all, top="999"):
            if from_wire(self.Inputs, raw) == desired:
                self.memory["assignment"] = raw["id"]
                return raw
        return None

    async def create(self) -> None:
        reply = await self.graph.send("POST", self._all, to_wire(self.Inputs, on_wire(self.inputs)))
        self.memory["assignment"], self._id_is_certain = reply.body["id"], True

    async def remove(self) -> None:
        if "assignment" not in self.memory and not await self._search():
            raise not_there(self.label)
        await self.graph.send("DELETE", self._ours)
        self._id_is_certain = True
