from collections.abc import Iterator
from typing import Annotated

from entra_provider.azure.needs import Needs
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.inputs import role_of
from entra_provider.converge.inspection.forecast import Action, Forecast
from entra_provider.converge.ownership.observed import Observed
from entra_provider.converge.resource import Backend, Observation, Resource
from entra_provider.endpoints.directory import ENTRA_ROLES
from entra_provider.resources.fields import Role, exactly_one
from entra_provider.resources.roles import ENTRA_ROLE, RoleGuid
from entra_provider.values.model import FIXED, STABLE, Model


class DirectoryRoleInputs(Model):
    display_name: Annotated[Role | None, FIXED, ENTRA_ROLE] = None
    """Such as `Global Reader`, in any letter case."""
    template_id: Annotated[RoleGuid | None, FIXED, ENTRA_ROLE] = None
    """The role's id, which is the same in every tenant."""

    def conflicts(self) -> Iterator[str]:
        return exactly_one(self, "display_name", "template_id")


class DirectoryRoleOutputs(Model):
    object_id: Annotated[str, STABLE]
    """The same as `template_id`. Every argument that names an Entra role takes it."""
    template_id: Annotated[str, STABLE]
    display_name: str
    description: str | None
    """What it allows."""


class Found(Observed):
    async def forecast_acquire(self, wait: Wait, resource: Resource) -> Forecast:
        """With what was read, so that a plan can name the role in the grants that refer to this resource."""
        observed = await wait.read(resource.observe)
        return Forecast(Action.LEAVE, resource.label, "the run only reads it", observed=observed)


class DirectoryRole(Resource):
    """A built-in Entra role, for programs that come from pulumi-azuread.

    It only reads, since a role need not be activated to be assigned. A new program can give the role's name instead.
    """

    inputs: DirectoryRoleInputs
    Outputs = DirectoryRoleOutputs
    permissions = Needs("RoleManagement.Read.Directory")
    ownership = Found()
    backend = Backend(drops_writes=False)

    @property
    def key(self) -> str:
        """Several resources may stand for one role."""
        return f"built-in role:{role_of(self)}:{self.context.origin.urn}"

    @property
    def id(self) -> str:
        return role_of(self)

    @property
    def label(self) -> str:
        return f"the Entra role {self.inputs.display_name or self.inputs.template_id}"

    async def observe(self) -> Observation:
        raw = await ENTRA_ROLES.get(self.graph, self.id, "id", "templateId", "displayName", "description")
        outputs = {
            "object_id": raw["id"],
            "template_id": raw.get("templateId") or raw["id"],
            "display_name": raw["displayName"],
            "description": raw.get("description"),
        }
        return Observation(outputs=outputs, raw=raw)
