from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated

from entra_provider.access.grants import Access
from entra_provider.azure import ids
from entra_provider.azure.error_table import not_there
from entra_provider.azure.needs import Needs
from entra_provider.converge.inputs import role_of
from entra_provider.converge.interfaces import GivesAccess
from entra_provider.converge.ownership.adopted import Adopted, Grant
from entra_provider.converge.ownership.narrowed import Narrowed
from entra_provider.converge.resource import Backend, Observation
from entra_provider.converge.state.memory import Memory
from entra_provider.endpoints.directory import ENTRA_ROLE_ASSIGNMENTS
from entra_provider.endpoints.pim.graph_planes import DirectoryPlane
from entra_provider.endpoints.pim.plane import ScopeWidened
from entra_provider.resources.fields import DirectoryScope, ObjectId, Role
from entra_provider.resources.roles import ENTRA_ROLE, ROLE_ADMINISTRATOR, public_entra_role
from entra_provider.values.model import FIXED, Model


class DirectoryRoleAssignmentInputs(Model):
    role_id: Annotated[Role, FIXED, ENTRA_ROLE]
    """The Entra role, by name or id. It need not be activated first."""
    principal_object_id: Annotated[ObjectId, FIXED]
    """The user, role-assignable group or service principal that gets the role."""
    directory_scope_id: Annotated[DirectoryScope, FIXED] = "/"
    """`/` for the tenant, `/administrativeUnits/{id}`, or `/{object id}` for one application."""


@dataclass
class AssignmentMemory(Memory):
    widened: str | None = None
    """The id of a tenant-wide assignment with which Azure answered our create, until it is dealt with."""


class StandingRole(Grant, Narrowed, GivesAccess):
    """Its three forms have one key for one grant, so a program can move between them without a gap."""

    memory: AssignmentMemory
    permissions = Needs("RoleManagement.ReadWrite.Directory", user_role=ROLE_ADMINISTRATOR)
    ownership = Adopted(is_role=True)
    backend = Backend(drops_writes=False)

    @property
    @abstractmethod
    def principal(self) -> str: ...

    @property
    @abstractmethod
    def role_as_given(self) -> str: ...

    @property
    def scope(self) -> str:
        return "/"

    @property
    def _plane(self) -> DirectoryPlane:
        return DirectoryPlane(self, role_of(self), self.scope)

    @property
    def key(self) -> str:
        return self._plane.key("assignment", self.principal)

    @property
    def label(self) -> str:
        return f"the Entra role {self.role_as_given}{self._plane.limit} for {self.principal}"

    def access(self, observed: Observation | None = None) -> Access:
        return Access(*self._plane.held, self.principal)

    async def observe(self) -> Observation | None:
        role = await public_entra_role(self, self.role_as_given)
        matching = ids.equals(principalId=self.principal, roleDefinitionId=role)
        listed = await ENTRA_ROLE_ASSIGNMENTS.list(self.graph, filter=matching)
        return next((Observation(raw=raw) for raw in listed if self._plane.is_at_scope(raw)), None)

    async def create(self) -> None:
        made = await ENTRA_ROLE_ASSIGNMENTS.create(self.graph, self._plane.subject(self.principal))
        if made.get("directoryScopeId") == "/" != self.scope:
            self.memory.widened = made["id"]
            raise ScopeWidened

    async def remove(self) -> None:
        if (observed := await self.observe()) is None:
            raise not_there(self.label)
        await ENTRA_ROLE_ASSIGNMENTS.delete(self.graph, observed.raw["id"])

    async def why_not_ours(self) -> str | None:
        return await self._plane.temporary_access(self.principal)

    async def other_keys(self) -> list[str]:
        role = await public_entra_role(self, self.role_as_given)
        return await self._plane.other_keys("assignment", self.principal, role)

    def widened(self) -> Grant | None:
        if self.scope == "/":
            return None
        given = {"role_id": self.role_as_given, "principal_object_id": self.principal}
        return _Widened(self.context, DirectoryRoleAssignmentInputs.stored(given))

    @property
    def can_recognise_widened(self) -> bool:
        return self.memory.widened is not None

    def disown(self, widened: Observation | None) -> None:
        self.memory.widened = None


class DirectoryRoleAssignment(StandingRole):
    """A standing Entra role, outside PIM."""

    inputs: DirectoryRoleAssignmentInputs

    @property
    def principal(self) -> str:
        return self.inputs.principal_object_id

    @property
    def role_as_given(self) -> str:
        return self.inputs.role_id

    @property
    def scope(self) -> str:
        return self.inputs.directory_scope_id


class _Widened(DirectoryRoleAssignment):
    """An assignment has no text that could mark it, so only the reply to our create shows that it is ours."""

    @property
    def label(self) -> str:
        return f"{super().label} in the whole tenant"

    async def observe(self) -> Observation | None:
        observed = await super().observe()
        return observed if observed and observed.raw["id"] == self.memory.widened else None
