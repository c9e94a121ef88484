from collections.abc import Iterator
from typing import Annotated

from entra_provider.azure.error_table import if_readable
from entra_provider.azure.error_table.conditional_access import CONTEXT_IN_USE, JUST_UNPUBLISHED
from entra_provider.azure.errors import ApiError
from entra_provider.azure.needs import Need, Needs
from entra_provider.azure.permissions import may_have
from entra_provider.azure.transport import Json
from entra_provider.converge.ownership.owned import Owned
from entra_provider.converge.resource import Observation
from entra_provider.endpoints.codec import LOCAL, Derived, Wire
from entra_provider.endpoints.conditional_access import CONTEXTS, EVERY_POLICY
from entra_provider.resources.conditional_access.described import Description, KeyedSuffix
from entra_provider.resources.conditional_access.fields import ContextId
from entra_provider.resources.conditional_access.listed import ADMINISTRATOR, READ
from entra_provider.resources.fields import Name
from entra_provider.resources.graph_entity import GraphEntity
from entra_provider.values.compare import at
from entra_provider.values.model import FIXED, Model, Values

_MANAGE = "AuthenticationContext.ReadWrite.All"
_TARGETED = ("conditions", "applications", "includeAuthenticationContextClassReferences")


class AuthenticationContextInputs(Model):
    context_id: Annotated[ContextId, FIXED, Derived(("id",), lambda raw: raw["id"])]
    """Its id, from `c1` to `c99`. It is also this resource's `id`."""
    display_name: Name
    """The name that people see."""
    description: Description | None = None
    """What it is for. An empty text clears it."""
    published: Annotated[bool, Wire("isAvailable", read=bool)] = True
    """Let applications and PIM use it."""
    existing_id: Annotated[ContextId | None, FIXED, LOCAL] = None
    """The same as `context_id`, to take over a context that exists."""

    def conflicts(self) -> Iterator[str]:
        if self.existing_id is not None and self.existing_id != self.context_id:
            yield "existing_id and context_id name different contexts: make them the same"


class _ById(KeyedSuffix):
    def name(self, entity: "AuthenticationContext") -> str:
        return entity.inputs.context_id

    async def having_the_key(self, entity: GraphEntity) -> list[Json]:
        assert isinstance(entity, AuthenticationContext)
        return [raw for raw in await CONTEXTS.list(entity.graph) if raw["id"] == entity.inputs.context_id]

    async def create(self, entity: GraphEntity, body: Json) -> str:
        assert isinstance(entity, AuthenticationContext)
        await CONTEXTS.patch(entity.graph, entity.inputs.context_id, self._with(body, entity.memory.marker))
        return entity.inputs.context_id


class AuthenticationContext(GraphEntity):
    """A label that a PIM policy or an application can demand, and that conditional access policies give meaning.

    Graph would overwrite a context that has this id, so a create stops if the stack did not make it. The stack's
    marker goes at the end of its description.
    """

    inputs: AuthenticationContextInputs
    endpoint = CONTEXTS
    ownership = Owned(_ById())
    changed_by_remove = (("published",),)
    permissions = Needs(
        _MANAGE,
        Need(READ, to="keep it published while a policy targets it", optional=True),
        user_role=ADMINISTRATOR,
    )

    _is_unpublished = False

    @property
    def key(self) -> str:
        return f"authentication context:{self.inputs.context_id}"

    @property
    def label(self) -> str:
        return f"the authentication context {self.inputs.context_id} '{self.inputs.display_name}'"

    @property
    def id_to_be(self) -> str:
        return self.inputs.context_id

    async def namesakes(self) -> list[str]:
        return []

    async def touch(self, object_id: str) -> None:
        """No write can tell a deleted context from a live one, since each makes it. So this writes all of it."""
        await self.create()

    async def update(self, observed: Observation, changes: Values) -> None:
        await super().update(observed, self.desired())  # if it was deleted a moment ago, this makes it again

    async def remove(self) -> None:
        """Graph deletes no published context. The DELETE comes first, since a PATCH would make one that is gone."""
        if await self._delete():
            return
        if not self._is_unpublished:
            await self._refuse_if_targeted()
            await CONTEXTS.patch(self.graph, self.id, {"isAvailable": False})
            self._is_unpublished = True
            if await self._delete():
                return
        raise ApiError(409, JUST_UNPUBLISHED, "Graph deletes a context only once it is unpublished")

    async def _delete(self) -> bool:
        """False for the 403 that a published context gets. No source has the words of that, or of the 400."""
        try:
            await super().remove()
        except ApiError as error:
            if error.status == 400:
                await self._refuse_if_targeted()
                raise ApiError(400, CONTEXT_IN_USE, error.message) from None
            if error.status != 403 or not may_have(await self.graph.caller(), _MANAGE):
                raise
            return False
        return True

    async def _refuse_if_targeted(self) -> None:
        for policy in await if_readable(EVERY_POLICY.list(self.graph)) or []:
            if self.id in (at(policy, _TARGETED) or ()):
                raise ApiError(400, CONTEXT_IN_USE, f"the policy '{policy.get('displayName')}' targets it")
