import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator

from entra_provider.access.grants import Access
from entra_provider.azure import ids
from entra_provider.azure.error_table import already_there, if_readable, not_there
from entra_provider.azure.needs import Need, Needs
from entra_provider.azure.transport import Json
from entra_provider.converge.inputs import role_of
from entra_provider.converge.interfaces import ChecksCreate, GivesAccess, Repairable
from entra_provider.converge.ownership.adopted import Adopted, Grant
from entra_provider.converge.resource import Backend, Observation
from entra_provider.converge.state.memory import Memory
from entra_provider.endpoints.arm import AZURE_ROLE_ASSIGNMENTS, FOR_MESSAGES
from entra_provider.endpoints.pim.azure_plane import AzurePlane
from entra_provider.resources.fields import ObjectId, Role, exactly_one
from entra_provider.resources.pim.for_azure_roles import (
    FIND_ROLE,
    Condition,
    condition_properties,
    kept_condition,
    last_condition,
)
from entra_provider.resources.roles import AZURE_ROLE, authorization
from entra_provider.values.model import AT_CREATE, FIXED, Model, Values


class RoleAssignmentInputs(Condition):
    scope: Annotated[str, AfterValidator(ids.assignment_scope), FIXED]
    """A management group, a subscription, a resource group or a resource.

    Also `/`, an enrolment account, or a provider such as `/providers/Microsoft.Capacity`.
    """
    principal_id: Annotated[ObjectId, FIXED]
    """The object id of the user, group or service principal that gets the role."""
    role_definition_id: Annotated[Role | None, FIXED, AZURE_ROLE] = None
    """The role, by name, by GUID or by any spelling of its id."""
    role_definition_name: Annotated[Role | None, FIXED, AZURE_ROLE] = None
    """Another name for `role_definition_id`."""
    principal_type: Literal["User", "Group", "ServicePrincipal"] | None = None
    """What the principal is. With this, Azure accepts a new principal sooner."""
    skip_service_principal_aad_check: Annotated[bool | None, AT_CREATE] = None
    """The same as `principal_type="ServicePrincipal"`, but only for the create."""
    description: str | None = None
    """Why the role was given."""
    name: Annotated[ObjectId | None, FIXED] = None
    """The assignment's GUID. By default it is derived from the scope, the role and the principal."""

    def conflicts(self) -> Iterator[str]:
        yield from exactly_one(self, "role_definition_id", "role_definition_name")
        yield from super().conflicts()


class RoleAssignmentOutputs(Model):
    name: str
    principal_type: str
    condition: str | None


def derived_name(key: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, key))


@dataclass
class RoleAssignmentMemory(Memory):
    name: str | None = None
    """The assignment's GUID. One that we adopted has a name that somebody else chose."""


class RoleAssignment(Grant, ChecksCreate, Repairable, GivesAccess):
    """A standing Azure role at a scope, outside PIM."""

    inputs: RoleAssignmentInputs
    memory: RoleAssignmentMemory
    Outputs = RoleAssignmentOutputs
    permissions = Needs(
        *authorization("roleAssignments", "read", "write", "delete"),
        FIND_ROLE,
        Need(
            "Microsoft.Authorization/roleAssignmentSchedules/read",
            to="tell a standing assignment from one that PIM made",
            optional=True,
        ),
        *FOR_MESSAGES,
        at=("scope",),
    )
    ownership = Adopted(is_role=True)
    backend = Backend(on_arm=True, drops_writes=False)

    _found_name: str | None = None
    """Under which this operation last saw or wrote it."""
    _has_written = False
    """Azure accepted a write to that name. It allows a grant only one assignment, so no other can exist."""

    @property
    def _role(self) -> str:
        return self.inputs.role_definition_id or self.inputs.role_definition_name or ""

    @property
    def _plane(self) -> AzurePlane:
        return AzurePlane(self, self.inputs.scope, role_of(self))

    @property
    def principal(self) -> str:
        return self.inputs.principal_id

    @property
    def key(self) -> str:
        return self._plane.key("assignment", self.principal)

    @property
    def id(self) -> str:
        return self._path(str(self.memory.name))

    @property
    def has_id(self) -> bool:
        return self.memory.name is not None

    @property
    def _new_name(self) -> str:
        return self.inputs.name or self.memory.name or derived_name(self.key)

    @property
    def label(self) -> str:
        return f"the role {self._role} for {self.principal} at {self.inputs.scope}"

    def access(self, observed: Observation | None = None) -> Access:
        written = condition_properties(
            self.inputs.condition, observed.raw if observed else last_condition(self)
        )
        return Access(*self._plane.held, self.principal, condition=written.get("condition"))

    def _path(self, name: str) -> str:
        return AZURE_ROLE_ASSIGNMENTS.id_of(self.inputs.scope, name)

    def desired(self) -> Values:
        shown = ("name", "principal_type", "description", "condition")
        return {name: value for name, value in self.inputs.declared().items() if name in shown}

    @staticmethod
    def decode(row: Json) -> Observation:
        raw = row["properties"]
        outputs = {
            "name": row["name"].lower(),
            "principal_type": raw.get("principalType"),
            "condition": raw.get("condition"),
        }
        return Observation(outputs | {"description": raw.get("description")}, outputs, raw)

    async def observe(self) -> Observation | None:
        """By name, and failing that by what it grants: somebody else's assignment has a name that we cannot guess.

        The list is by scope, because one that is filtered by principal may be ten minutes old.
        """
        row = await self._named(self._found_name or self._new_name)
        if not (self._is_this_grant(row) or self._has_written):
            rows = await AZURE_ROLE_ASSIGNMENTS.list(self.arm, self.inputs.scope, filter="atScope()")
            row = next(filter(self._is_this_grant, rows), None)
        if not (row and self._is_this_grant(row)):
            return None
        self._found_name = row["name"]
        return self.decode(row)

    async def _named(self, name: str) -> Json | None:
        return await AZURE_ROLE_ASSIGNMENTS.find(self.arm, self._path(name))

    def _is_this_grant(self, row: Json | None) -> bool:
        return (
            row is not None
            and row["properties"]["principalId"].lower() == self.principal
            and self._plane.is_here(row["properties"])
        )

    async def kept_for_repair(self) -> str | None:
        return kept_condition(self)

    async def obstacle(self) -> str | None:
        name, old = self.inputs.name, self.context.run.claims.predecessors.get(self.context.origin.urn)
        if name is None or (old and old.has_id and old.id.lower() == self._path(name).lower()):
            return None
        taken = await if_readable(AZURE_ROLE_ASSIGNMENTS.get(self.arm, self._path(name)))
        return f"another role assignment has the name {name}" if taken else None

    def remember(self, observed: Observation) -> None:
        self.memory.name = observed.outputs["name"]

    async def create(self) -> None:
        self._has_written = False
        row = await self._named(self._new_name)
        observed = self.decode(row) if row and self._is_this_grant(row) else None
        # A PUT to the name of an existing assignment succeeds, and would hide that we are adopting it.
        if observed and self.inputs.name:
            raise already_there(self.label)
        assumed = (
            {"principalType": "ServicePrincipal"} if self.inputs.skip_service_principal_aad_check else {}
        )
        # After a rename it has our name too, and the PUT would drop a condition that we do not declare.
        await self._put(self._new_name, assumed | (observed.raw if observed else last_condition(self)))
        self.memory.name = self._new_name

    async def update(self, observed: Observation, changes: Values) -> None:
        await self._put(observed.outputs["name"], observed.raw)

    async def _put(self, name: str, live: Json) -> None:
        inputs = self.inputs
        properties = {
            "roleDefinitionId": self._plane.role_id,
            "principalId": self.principal,
            "principalType": inputs.principal_type or live.get("principalType"),
            "description": live.get("description") if inputs.description is None else inputs.description,
        }
        given = {key: value for key, value in properties.items() if value} | condition_properties(
            inputs.condition, live
        )
        await AZURE_ROLE_ASSIGNMENTS.put(self.arm, self._path(name), {"properties": given})
        self._found_name, self._has_written = name, True

    async def remove(self) -> None:
        self._has_written = False
        name = observed.outputs["name"] if (observed := await self.observe()) else self._new_name
        # The replica may lack ours, so its name is deleted unseen, unless another grant has taken that name.
        if not observed and (row := await self._named(name)) and not self._is_this_grant(row):
            raise not_there(self.label)
        if (await AZURE_ROLE_ASSIGNMENTS.delete(self.arm, self._path(name))).status == 204:
            raise not_there(self.label)
        self._found_name, self._has_written = name, True

    async def why_not_ours(self) -> str | None:
        return await self._plane.temporary_access(self.principal)
