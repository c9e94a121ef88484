from dataclasses import dataclass
from typing import Annotated

from entra_provider.access.grants import Access, Over
from entra_provider.azure.error_table import ErrorClass, classify, if_readable, not_there
from entra_provider.azure.error_table.applications import INVALID_PRINCIPAL, IS_AN_APPLICATION
from entra_provider.azure.errors import ApiError
from entra_provider.azure.needs import Needs
from entra_provider.azure.transport import Json
from entra_provider.converge.interfaces import GivesAccess, NamesIds
from entra_provider.converge.ownership.adopted import Adopted, Grant
from entra_provider.converge.resource import Backend, Observation, Resource
from entra_provider.converge.state.memory import Memory
from entra_provider.endpoints.codec import Wire, from_wire, on_wire, to_wire
from entra_provider.endpoints.directory import APP_ROLE_ASSIGNMENTS, APPLICATIONS, SERVICE_PRINCIPALS
from entra_provider.endpoints.graph import LARGEST_PAGE, Collection
from entra_provider.resources.directory.application_owners import ADMINISTRATOR
from entra_provider.resources.directory.permission_names import DEFAULT_ACCESS, permissions_of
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


@dataclass
class AppRoleAssignmentMemory(Memory):
    assignment: str | None = None
    """Azure's id for it, which saves listing all the assignments."""


async def refuse_an_application(resource: Resource, name: str) -> None:
    """For the input `name`. Azure answers an application's id as it does that of a service principal that is new."""
    try:
        raw = await APPLICATIONS.get(resource.graph, getattr(resource.inputs, name), "displayName")
    except ApiError:
        return  # the create's own error says whether it may have landed
    message = f"{name} names the application '{raw['displayName']}', and not a service principal."
    raise ApiError(400, IS_AN_APPLICATION, message)


class AppRoleAssignment(Grant, NamesIds, GivesAccess):
    """Gives an app role to a user, a group or a service principal. For a service principal, this is admin consent.

    To give a role of Microsoft Graph itself, a signed-in user must be a Privileged Role Administrator.
    """

    inputs: AppRoleAssignmentInputs
    memory: AppRoleAssignmentMemory
    Outputs = AppRoleAssignmentOutputs
    permissions = Needs("AppRoleAssignment.ReadWrite.All", "Application.Read.All", user_role=ADMINISTRATOR)
    endpoint = APP_ROLE_ASSIGNMENTS
    ownership = Adopted()
    backend = Backend(drops_writes=False)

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

    def access(self, observed: Observation | None = None) -> Access:
        return Access(
            Over.APPLICATION, self.inputs.resource_object_id, self.inputs.app_role_id, self.principal
        )

    async def names_of_ids(self) -> dict[str, str]:
        return {DEFAULT_ACCESS: "'default access'"} | await permissions_of(
            self, self.inputs.resource_object_id
        )

    @property
    def _assignments(self) -> Collection:
        return self.endpoint.under(SERVICE_PRINCIPALS, self.inputs.resource_object_id)

    async def observe(self) -> Observation | None:
        known = self.memory.assignment
        raw = await if_readable(self._assignments.get(self.graph, known)) if known else None
        if raw is None and not self._id_is_certain:
            raw = await self._search()
        return Observation(outputs=from_wire(self.Outputs, raw)) if raw else None

    async def _search(self) -> Json | None:
        """The id is Azure's, and the list cannot be filtered by principal or role."""
        desired = on_wire(self.inputs)
        for raw in await self._assignments.list(self.graph, top=LARGEST_PAGE):
            if from_wire(self.Inputs, raw) == desired:
                self.memory.assignment = raw["id"]
                return raw
        return None

    async def create(self) -> None:
        try:
            created = await self._assignments.create(self.graph, to_wire(self.Inputs, on_wire(self.inputs)))
        except ApiError as error:
            if classify(error) is INVALID_PRINCIPAL:
                await refuse_an_application(self, "principal_object_id")
            elif classify(error).error_class is ErrorClass.MISSING:
                await refuse_an_application(self, "resource_object_id")
            raise
        self.memory.assignment, self._id_is_certain = created["id"], True

    async def remove(self) -> None:
        if not (self.memory.assignment or await self._search()):
            raise not_there(self.label)
        await self._assignments.delete(self.graph, str(self.memory.assignment))
        self._id_is_certain = True
