"""The owners of an application or a service principal, and the caller who can manage only what it owns."""

import contextlib
import math
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Annotated

from entra_provider.azure.error_table import ErrorClass, already_there, classify
from entra_provider.azure.error_table.applications import NEW_OWNER
from entra_provider.azure.errors import ApiError
from entra_provider.azure.needs import Need, Needs
from entra_provider.azure.permissions import may_have
from entra_provider.azure.transport import Json
from entra_provider.converge.context import Context
from entra_provider.converge.ownership.adopted import Grant
from entra_provider.converge.resource import Resource
from entra_provider.endpoints.directory import APPLICATION_OWNERS, APPLICATIONS
from entra_provider.endpoints.graph import reference_to
from entra_provider.resources.fields import ObjectId
from entra_provider.resources.markers import created_at
from entra_provider.resources.references import LinksTo, ListEntry, Reference
from entra_provider.values.model import FIXED, Model

MANAGE_ALL = "Application.ReadWrite.All"
MANAGE_OWNED = "Application.ReadWrite.OwnedBy"
ADMINISTRATOR = "Cloud Application Administrator"

TO_ADD_OWNERS = Need("Directory.Read.All", given=("owners",), where="one of them is not an owner yet")


def manages_all(context: Context) -> bool:
    """A user's token does not show it: there the permission only passes on what the user may do."""
    caller = context.caller
    return caller is not None and not caller.is_user and MANAGE_ALL in caller.permissions


def depends_on_owning(context: Context) -> bool:
    return (
        context.caller is not None and MANAGE_OWNED in context.caller.permissions and not manages_all(context)
    )


def first_owner(resource: Resource) -> Json:
    """For the body of a create. A caller that depends on owning the object could not add itself afterwards."""
    caller = resource.context.caller
    if caller and depends_on_owning(resource.context):
        return {"owners@odata.bind": [reference_to(resource.graph, caller.object_id)]}
    return {}


@contextlib.asynccontextmanager
async def as_owner(
    resource: Resource, *, application_id: str = "", client_id: str = ""
) -> AsyncIterator[None]:
    """Around a write to the resource's own object, or to the application that is named.

    Graph may show a new object before it honours its owner: azuread#535. So for a caller that depends on
    owning it, a 403 is final only once the object is older than the settle window.
    """
    try:
        yield
    except ApiError as error:
        may_pass = classify(error).error_class is ErrorClass.FORBIDDEN and depends_on_owning(resource.context)
        if (
            may_pass
            and await _age(resource, application_id, client_id) < resource.context.run.certainty.settle_s
        ):
            raise ApiError(error.status, NEW_OWNER, error.message) from error
        raise


async def _age(resource: Resource, application_id: str, client_id: str) -> float:
    """In seconds, and never more than the true age."""
    graph, record = resource.graph, resource.context.record
    if application_id:
        return resource.now - created_at(await APPLICATIONS.get(graph, application_id, "createdDateTime"))
    if client_id:
        return resource.now - created_at(
            await APPLICATIONS.get_by(graph, "appId", client_id, "createdDateTime")
        )
    return resource.now - record.written if record.owned else math.inf


class _Owner(Reference):
    """An owner of an object that the caller may be able to manage only as an owner itself."""

    @property
    def _application_id(self) -> str:
        """Empty for an entry in the `owners` of the object's own resource."""
        return ""

    @property
    def _is_callers_right(self) -> bool:
        """Whether this is the entry by which the caller may manage the object at all."""
        return depends_on_owning(self.context) and self.context.is_caller(self.principal)

    async def create(self) -> None:
        # Without Directory.Read.All, Graph answers 403 before it notices that the owner is there.
        if self._is_callers_right and await self.observe():
            raise already_there(self.label)
        may_add = self._is_callers_right or may_have(await self.graph.caller(), TO_ADD_OWNERS.name)
        async with (
            as_owner(self, application_id=self._application_id) if may_add else contextlib.nullcontext()
        ):
            await super().create()

    async def remove(self) -> None:
        async with as_owner(self, application_id=self._application_id):
            await super().remove()

    async def why_not_ours(self) -> str | None:
        why = f"with only {MANAGE_OWNED}, the signed-in principal would lose the right to manage it"
        return why if self._is_callers_right else None

    async def why_not_adoptable(self) -> str | None:
        return None


class _ListedOwner(_Owner, ListEntry):
    pass


@dataclass(frozen=True)
class OwnersOf(LinksTo):
    def grant(self, resource: Resource, item: str) -> Grant:
        return _ListedOwner(resource.context, self.endpoint, (resource.id, item))


class ApplicationOwnerInputs(Model):
    application_id: Annotated[ObjectId, FIXED]
    """The object id of the application, not its client id."""
    owner_object_id: Annotated[ObjectId, FIXED]
    """The user or service principal. An owner can add a secret, and so act as the application."""


class ApplicationOwner(_Owner):
    """One owner of an application."""

    inputs: ApplicationOwnerInputs
    permissions = Needs(
        MANAGE_ALL, Need(TO_ADD_OWNERS.name, where="it is not an owner yet"), user_role=ADMINISTRATOR
    )
    endpoint = APPLICATION_OWNERS

    @property
    def ends(self) -> tuple[str, str]:
        return self.inputs.application_id, self.inputs.owner_object_id

    @property
    def _application_id(self) -> str:
        return self.inputs.application_id
