import uuid
from collections.abc import Iterator
from typing import Annotated, Literal

from entra_provider.azure import ids
from entra_provider.azure.transport import Json
from entra_provider.converge.model import AT_CREATE, FIXED, Model, Values
from entra_provider.converge.part import Grant, Seen
from entra_provider.converge.verdicts import already_there, if_readable, not_there
from entra_provider.resources.fields import ObjectId, Role, Scope, exactly_one
from entra_provider.resources.pim.azure_plane import AzurePlane
from entra_provider.resources.pim.for_azure_roles import (
    Condition,
    condition_properties,
    kept_condition,
    last_condition,
)
from entra_provider.resources.roles import AUTHORIZATION_VERSION, authorization, resolve_azure_role, role_of


class RoleAssignmentInputs(Condition):
    scope: Annotated[Scope, FIXED]
    """A management group, a subscription, a resource group or a resource."""
    principal_id: Annotated[ObjectId, FIXED]
    """The object id of the user, group or service principal that gets the role."""
    role_definition_id: Annotated[Role | None, FIXED] = None
    """The role, by name, by GUID or by any spelling of its id."""
    role_definition_name: Annotated[Role | None, FIXED] = None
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


class RoleAssignment(Grant[RoleAssignmentInputs]):
    """A standing Azure role at a scope, outside PIM."""

    Inputs = RoleAssignmentInputs
    Outputs = RoleAssignmentOutputs
    permissions = (
        *authorization("roleAssignments", "read", "write", "delete"),
        *authorization("roleAssignmentSchedules", "read"),
        *authorization("roleDefinitions", "read"),
    )
    on_arm = True
    drops_writes = False
    is_role = True
    carried_outputs = ("condition",)
    role_fields = ("role_definition_id", "role_definition_name")

    @property
    def _role(self) -> str:
        return self.want.role_definition_id or self.want.role_definition_name or ""

    @property
    def _plane(self) -> AzurePlane:
        return AzurePlane(self, self.want.scope, role_of(self, self._role))

    @property
    def principal(self) -> str:
        return self.want.principal_id

    @property
    def key(self) -> str:
        return self._plane.key("assignment", self.principal)

    @property
    def id(self) -> str:
        return self._path(self.memory["name"])

    @property
    def knows_its_id(self) -> bool:
        return "name" in self.memory

    @property
    def permission_scope(self) -> str:
        return self.want.scope

    @property
    def _new_name(self) -> str:
        return self.want.name or self.memory.get("name") or str(uuid.uuid5(uuid.NAMESPACE_URL, self.key))

    @property
    def label(self) -> str:
        return f"the role {self._role} for {self.principal} at {self.want.scope}"

    def _path(self, name: str) -> str:
        return self._plane.path(f"roleAssignments/{name}")

    async def prepare(self) -> None:
        await resolve_azure_role(self, self._role, self.want.scope)

    def wanted(self) -> Values:
        shown = ("name", "principal_type", "description", "condition")
        return {name: value for name, value in self.want.declared().items() if name in shown}

    async def observe(self) -> Seen | None:
        """By what it grants: somebody else's assignment has a name that we cannot guess."""
        rows = await self.arm.list(
            self._plane.path("roleAssignments"),
            filter=ids.equals(principalId=self.principal),
            version=AUTHORIZATION_VERSION,
        )
        row = next((row for row in rows if self._plane.is_here(row["properties"])), None)
        if row is None:
            return None
        raw = row["properties"]
        outputs = {
            "name": row["name"].lower(),
            "principal_type": raw.get("principalType"),
            "condition": raw.get("condition"),
        }
        return Seen(outputs | {"description": raw.get("description")}, outputs, raw)

    async def kept_for_repair(self) -> str | None:
        return kept_condition(self)

    async def obstacle(self) -> str | None:
        name = self.want.name
        if name is None:
            return None
        taken = await if_readable(self.arm.get(self._path(name), version=AUTHORIZATION_VERSION))
        return f"another role assignment has the name {name}" if taken else None

    def remember(self, seen: Seen) -> None:
        self.memory["name"] = seen.outputs["name"]

    async def create(self) -> None:
        seen = await self.observe()
        # A PUT to the name of an existing assignment succeeds, and would hide that we are adopting it.
        if seen and self.want.name:
            raise already_there(self.label)
        assumed = {"principalType": "ServicePrincipal"} if self.want.skip_service_principal_aad_check else {}
        # After a rename it has our name too, and the PUT would drop a condition that we do not declare.
        await self._put(self._new_name, assumed | (seen.raw if seen else last_condition(self)))
        self.memory["name"] = self._new_name

    async def update(self, seen: Seen, changes: Values) -> None:
        await self._put(seen.outputs["name"], seen.raw)

    async def _put(self, name: str, live: Json) -> None:
        want = self.want
        properties = {
            "roleDefinitionId": self._plane.role_id,
            "principalId": self.principal,
            "principalType": want.principal_type or live.get("principalType"),
            "description": live.get("description") if want.description is None else want.description,
        }
        given = {key: value for key, value in properties.items() if value} | condition_properties(
            want.condition, live
        )
        await self.arm.send("PUT", self._path(name), {"properties": given}, version=AUTHORIZATION_VERSION)

    async def remove(self) -> None:
        seen = await self.observe()
        path = self._path(seen.outputs["name"] if seen else self._new_name)
        if (await self.arm.send("DELETE", path, version=AUTHORIZATION_VERSION)).status == 204:
            raise not_there(self.label)

    async def held_by_pim(self) -> str | None:
        return await self._plane.temporary_hold(self.principal)
