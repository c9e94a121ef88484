"""Look-ups of Entra roles and Azure roles."""

from collections.abc import Iterator
from typing import Annotated

from entra_provider.azure import ids
from entra_provider.azure.error_table import NO_SUCH_ROLE
from entra_provider.azure.errors import ApiError, Problem
from entra_provider.azure.needs import Needs
from entra_provider.azure.transport import Json
from entra_provider.converge.resource import Backend, Lookup
from entra_provider.endpoints.arm import AZURE_ROLES
from entra_provider.endpoints.codec import Wire, from_wire
from entra_provider.endpoints.directory import ENTRA_ROLES
from entra_provider.endpoints.graph import Collection
from entra_provider.resources.directory.lookups import FoundAll, id_of_all, only
from entra_provider.resources.fields import ObjectId, Role, Scope, SearchedName, exactly_one
from entra_provider.resources.roles import ACTIVATED_ROLES, entra_roles_named
from entra_provider.values.model import Model, Values

_TEMPLATES = Collection("directoryRoleTemplates", "Entra role template", "directoryRoleTemplate")


class GetDirectoryRoleInputs(Model):
    display_name: SearchedName | None = None
    """Such as `Global Reader`, in any letter case."""
    template_id: ObjectId | None = None
    """The role's id. For a custom role, the one that PIM's schedules show works too."""

    def conflicts(self) -> Iterator[str]:
        return exactly_one(self, "display_name", "template_id")


class GetDirectoryRoleResult(Model):
    id: str
    """The id that assignments and policies take."""
    template_id: str
    """The same in every tenant, for a built-in role."""
    display_name: str
    """Its name."""
    description: str | None
    """What it allows."""
    built_in: Annotated[bool, Wire("isBuiltIn")]
    """False for a custom role."""


class GetDirectoryRole(Lookup):
    """Finds an Entra role, built in or custom."""

    inputs: GetDirectoryRoleInputs
    Outputs = GetDirectoryRoleResult
    permissions = Needs("RoleManagement.Read.Directory")
    endpoint = ENTRA_ROLES

    @property
    def label(self) -> str:
        return f"Entra role '{self.inputs.display_name or self.inputs.template_id}'"

    async def find(self) -> Values | None:
        if self.inputs.display_name:
            raw = only(self.label, await entra_roles_named(self.graph, self.inputs.display_name))
        else:
            raw = await self.endpoint.get(self.graph, str(self.inputs.template_id))
        return raw and from_wire(self.Outputs, raw)


class RoleTemplate(Model):
    object_id: Annotated[str, Wire("id")]
    """The role's id, which is the same in every tenant."""
    display_name: str
    """Its name."""
    description: str | None
    """What it allows."""


class GetDirectoryRoleTemplatesResult(FoundAll):
    role_templates: list[RoleTemplate]
    """By name."""
    object_ids: list[str]
    """Their ids, in the same order."""


class GetDirectoryRoleTemplates(Lookup):
    """Lists the built-in Entra roles."""

    Outputs = GetDirectoryRoleTemplatesResult
    permissions = Needs("RoleManagement.Read.Directory")

    @property
    def label(self) -> str:
        return "list of built-in Entra roles"

    async def find(self) -> Values:
        found = _by_name(RoleTemplate, await _TEMPLATES.list(self.graph))
        object_ids = [each["object_id"] for each in found]
        return {"id": id_of_all(object_ids), "role_templates": found, "object_ids": object_ids}


class ActivatedRole(Model):
    object_id: Annotated[str, Wire("id")]
    """Its id in this tenant. An argument that names an Entra role takes either id."""
    template_id: Annotated[str, Wire("roleTemplateId")]
    """Its id in every tenant."""
    display_name: str
    """Its name."""
    description: str | None
    """What it allows."""


class GetDirectoryRolesResult(FoundAll):
    roles: list[ActivatedRole]
    """By name."""
    object_ids: list[str]
    """Their object ids, in the same order."""
    template_ids: list[str]
    """Their template ids, in the same order."""


class GetDirectoryRoles(Lookup):
    """Lists the built-in Entra roles that the tenant has activated. `get_directory_role_templates` lists them all."""

    Outputs = GetDirectoryRolesResult
    permissions = Needs("RoleManagement.Read.Directory")

    @property
    def label(self) -> str:
        return "list of activated Entra roles"

    async def find(self) -> Values:
        found = _by_name(ActivatedRole, await ACTIVATED_ROLES.list(self.graph))
        lists = {f"{name}s": [each[name] for each in found] for name in ("object_id", "template_id")}
        return {"id": id_of_all(lists["object_ids"]), "roles": found} | lists


def _by_name(model: type[Model], rows: list[Json]) -> list[Values]:
    """Graph promises no order, and a program that loops over them should get the same one each time."""
    return sorted((from_wire(model, row) for row in rows), key=lambda each: each["display_name"].casefold())


class GetRoleDefinitionInputs(Model):
    name: Role | None = None
    """Such as `Reader`."""
    role_definition_id: Role | None = None
    """The role's GUID, or any spelling of its id."""
    scope: Scope | None = None
    """Where a custom role can be assigned; by default the subscription that you are signed in to."""

    def conflicts(self) -> Iterator[str]:
        return exactly_one(self, "name", "role_definition_id")


class GetRoleDefinitionResult(Model):
    id: str
    """The role's full id at that scope."""
    role_definition_id: str
    """Its GUID."""
    name: str
    """Its name."""
    description: str | None
    """What it allows."""
    type: str
    """`BuiltInRole` or `CustomRole`."""
    assignable_scopes: list[str]
    """Where it can be assigned."""


class GetRoleDefinition(Lookup):
    """Finds an Azure role, built in or custom."""

    inputs: GetRoleDefinitionInputs
    Outputs = GetRoleDefinitionResult
    permissions = Needs("Microsoft.Authorization/roleDefinitions/read")
    backend = Backend(on_arm=True)

    @property
    def _role(self) -> ids.Role:
        return ids.Role(self.inputs.name or self.inputs.role_definition_id)

    @property
    def label(self) -> str:
        return f"Azure role '{self._role}'"

    async def find(self) -> Values | None:
        subscription = self.context.run.azure.subscription_id
        if not (self.inputs.scope or subscription):
            raise Problem("get_role_definition needs a scope. Pass one, or set ARM_SUBSCRIPTION_ID.")
        scope = self.inputs.scope or f"/subscriptions/{subscription}"
        if (raw := only(self.label, await self._matches(scope))) is None:
            return None
        properties = raw["properties"]
        return {
            "id": raw["id"],
            "role_definition_id": raw["name"],
            "name": properties["roleName"],
            "description": properties.get("description"),
            "type": properties["type"],
            "assignable_scopes": properties.get("assignableScopes") or [],
        }

    async def _matches(self, scope: str) -> list[Json]:
        if (guid := self._role.guid) is None:
            return await AZURE_ROLES.list(self.arm, scope, filter=ids.equals(roleName=self._role))
        try:
            return [await AZURE_ROLES.get(self.arm, AZURE_ROLES.id_of(scope, guid))]
        except ApiError as error:
            if error.code != NO_SUCH_ROLE:
                raise
            return []
