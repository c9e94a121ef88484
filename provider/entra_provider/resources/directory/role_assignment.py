from typing import Annotated

from entra_provider.azure import ids
from entra_provider.azure.error_table import not_there
from entra_provider.converge.resource import Grant, Observation
from entra_provider.endpoints.pim.graph_planes import DirectoryPlane
from entra_provider.resources.fields import DirectoryScope, ObjectId, Role
from entra_provider.resources.roles import resolve_directory_role, role_of
from entra_provider.values.model import FIXED, Model

ASSIGNMENTS = "/v1.0/roleManagement/directory/roleAssignments"


class DirectoryRoleAssignmentInputs(Model):
    role_id: Annotated[Role, FIXED]
    """The Entra role, by name or id. It need not be activated first."""
    principal_object_id: Annotated[ObjectId, FIXED]
    """The user, role-assignable group or service principal that gets the role."""
    directory_scope_id: Annotated[DirectoryScope, FIXED] = "/"
    """`/` for the tenant, `/administrativeUnits/{id}`, or `/{object id}` for one application."""


class DirectoryRoleAssignment(Grant[DirectoryRoleAssignmentInputs]):
    """A standing Entra role, outside PIM."""

    Inputs = DirectoryRoleAssignmentInputs
    permissions = ("RoleManagement.ReadWrite.Directory",)
    role_fields = ("role_id",)
    drops_writes = False
    is_role = True

    @property
    def _plane(self) -> DirectoryPlane:
        return DirectoryPlane(self, role_of(self, self.inputs.role_id), self.inputs.directory_scope_id)

    @property
    def principal(self) -> str:
        return self.inputs.principal_object_id

    @property
    def key(self) -> str:
        return self._plane.key("assignment", self.principal)

    @property
    def label(self) -> str:
        return f"the Entra role {self.inputs.role_id} for {self.principal}"

    async def prepare(self) -> None:
        await resolve_directory_role(self, self.inputs.role_id)

    async def observe(self) -> Observation | None:
        matching = ids.equals(principalId=self.principal, roleDefinitionId=self._plane.role)
        listed = await self.graph.list(ASSIGNMENTS, filter=matching)
        return next((Observation(raw=raw) for raw in listed if self._plane.is_here(raw)), None)

    async def create(self) -> None:
        await self.graph.send("POST", ASSIGNMENTS, self._plane.subject(self.principal))

    async def remove(self) -> None:
        if (observed := await self.observe()) is None:
            raise not_there(self.label)
        await self.graph.send("DELETE", f"{ASSIGNMENTS}/{ids.segment(observed.raw['id'])}")

    async def held_by_pim(self) -> str | None:
        return await self._plane.temporary_access(self.principal)
