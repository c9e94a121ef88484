"""Annotations for inputs that name a role. They turn a name into its GUID, with one request for each run."""

from abc import abstractmethod
from difflib import get_close_matches
from typing import Annotated, ClassVar

from pydantic import AfterValidator

from entra_provider.azure import ids
from entra_provider.azure.error_table import NO_SUCH_ROLE, ErrorClass, classify, if_readable
from entra_provider.azure.errors import ApiError, Problem
from entra_provider.azure.transport import Api, Json
from entra_provider.converge.inputs import NamesRole, role_of
from entra_provider.converge.program.claims import object_key
from entra_provider.converge.resource import Resource
from entra_provider.endpoints.arm import AZURE_ROLES
from entra_provider.endpoints.directory import ENTRA_ROLES
from entra_provider.endpoints.graph import Collection

ROLE_ADMINISTRATOR = "Privileged Role Administrator"
ACTIVATED_ROLES = Collection("directoryRoles", "activated Entra role", "directoryRole")
"""Graph's older view of the built-in roles, in which each has an object id of its own."""


def _role_guid(text: str) -> str:
    if (guid := ids.role(text).guid) is None:
        raise ValueError(f"'{text}' is not a role's id, such as 00000000-1111-2222-3333-444444444444")
    return guid


RoleGuid = Annotated[str, AfterValidator(_role_guid)]


def actions(resource_type: str, *verbs: str) -> tuple[str, ...]:
    return tuple(f"{resource_type}/{verb}" for verb in verbs)


def authorization(collection: str, *verbs: str) -> tuple[str, ...]:
    return actions(f"Microsoft.Authorization/{collection}", *verbs)


async def entra_roles_named(graph: Api, name: str) -> list[Json]:
    """Graph's filter heeds letter case here, so all are listed. An exact match outranks one in another case."""
    roles = await ENTRA_ROLES.list(graph, select="id,templateId,displayName,description,isBuiltIn")
    alike = [role for role in roles if role["displayName"].casefold() == name.casefold()]
    return [role for role in alike if role["displayName"] == name] or alike


class RoleCatalog(NamesRole):
    noun: ClassVar[str]
    custom_kind: ClassVar[str]
    """The kind that defines a role of this sort."""
    custom_inputs: ClassVar[tuple[str, ...]]
    """Its inputs that give the role a name or an id."""

    @abstractmethod
    async def _named(self, resource: Resource, name: str) -> list[Json]: ...

    @abstractmethod
    async def _all_names(self, resource: Resource) -> list[str]: ...

    def _scope(self, resource: Resource) -> str:
        return str(getattr(resource.inputs, self.scope_input)) if self.scope_input else "directory"

    def key_of(self, name: str) -> str:
        """The natural key of the custom role with this name."""
        return f"custom {self.noun}:{name}".casefold()

    def is_declared(self, resource: Resource, role: ids.Role) -> bool | None:
        given = [
            each.inputs[name]
            for each in resource.context.run.stack.manifest().declarations.values()
            if each.kind == self.custom_kind
            for name in self.custom_inputs
            if name in each.inputs
        ]
        if any(role == text for text in given):
            return True
        return False if all(isinstance(text, str) for text in given) else None

    def _of_this_run(self, resource: Resource, role: ids.Role) -> str | None:
        """A read may lack a role that the program declares, or still show a deleted one of that name."""
        run = resource.context.run
        claim = run.claims.on(object_key(role.guid) if role.guid else self.key_of(role))
        if claim is None or claim.origin.kind != self.custom_kind:
            return None
        if role.guid:
            return role.guid if role.guid in run.made else None
        guid = run.claims.resources[claim.origin.urn].memory.id
        if guid is None and claim.origin.urn not in run.stack.manifest().failures:
            raise ApiError(404, NO_SUCH_ROLE, f"{claim.origin.name} has yet to make the role '{role}'.")
        return guid

    async def guid_of(self, resource: Resource, role: ids.Role) -> str:
        if guid := self._of_this_run(resource, role):
            return guid
        run, key = resource.context.run, f"role:{self._scope(resource).lower()}:{role}"
        async with run.locks[key]:
            if key not in run.cache:
                await run.connect()
                run.cache[key] = await self._look_up(resource, role)
        return str(run.cache[key])

    async def _look_up(self, resource: Resource, role: ids.Role) -> str:
        name = f"{role}"
        if not (found := await self._named(resource, name)):
            raise ApiError(404, NO_SUCH_ROLE, f"no role is named '{name}'.{await self._hint(resource, name)}")
        return _only(name, [ids.Role.meaning(each["id"]) for each in found])

    async def _hint(self, resource: Resource, given: str) -> str:
        cache, key = resource.context.run.cache, f"role names:{self._scope(resource)}".lower()
        if key not in cache:
            cache[key] = {name.lower(): name for name in await self._all_names(resource)}
        close = get_close_matches(given.lower(), cache[key], n=1)
        return f" Did you mean '{cache[key][close[0]]}'?" if close else ""


class _EntraRoles(RoleCatalog):
    noun = "Entra role"
    custom_kind = "CustomDirectoryRole"
    custom_inputs = ("display_name", "template_id")
    has_second_ids = True

    async def _look_up(self, resource: Resource, role: ids.Role) -> str:
        if role.guid is None:
            return await super()._look_up(resource, role)
        try:
            return ids.Role.meaning((await ENTRA_ROLES.get(resource.graph, role.guid))["id"])
        except ApiError as error:
            if classify(error).error_class is ErrorClass.FORBIDDEN:
                return role.guid  # PIM's own permission is enough for a schedule whose role is given by id
            if classify(error).error_class is not ErrorClass.MISSING:
                raise
        if activated := await if_readable(ACTIVATED_ROLES.get(resource.graph, role.guid, "roleTemplateId")):
            return ids.Role.meaning(activated["roleTemplateId"])
        raise ApiError(
            404, NO_SUCH_ROLE, f"no Entra role has the id {role.guid}. Check it, or give the name."
        )

    async def name_of(self, resource: Resource, guid: str) -> str:
        return str((await ENTRA_ROLES.get(resource.graph, guid))["displayName"])

    async def _named(self, resource: Resource, name: str) -> list[Json]:
        return await entra_roles_named(resource.graph, name)

    async def _all_names(self, resource: Resource) -> list[str]:
        return [role["displayName"] for role in await ENTRA_ROLES.list(resource.graph, select="displayName")]


class _AzureRoles(RoleCatalog):
    noun = "Azure role"
    custom_kind = "RoleDefinition"
    custom_inputs = ("name", "role_definition_id")
    scope_input = "scope"

    async def name_of(self, resource: Resource, guid: str) -> str:
        raw = await AZURE_ROLES.get(resource.arm, AZURE_ROLES.id_of(self._scope(resource), guid))
        return str(raw["properties"]["roleName"])

    async def _named(self, resource: Resource, name: str) -> list[Json]:
        return await AZURE_ROLES.list(resource.arm, self._scope(resource), filter=ids.equals(roleName=name))

    async def _all_names(self, resource: Resource) -> list[str]:
        listed = await AZURE_ROLES.list(resource.arm, self._scope(resource))
        return [role["properties"]["roleName"] for role in listed]


ENTRA_ROLE, AZURE_ROLE = _EntraRoles(), _AzureRoles()


async def public_entra_role(resource: Resource, given: str) -> str:
    """State may have a custom role's second id, where an earlier release stored the id as it was given."""
    stored = ids.Role(role_of(resource))
    is_as_given = ids.Role(given).guid == stored.guid
    return (await if_readable(ENTRA_ROLE.guid_of(resource, stored)) if is_as_given else None) or role_of(
        resource
    )


def _only(name: str, guids: list[str]) -> str:
    if len(guids) > 1:
        raise Problem(
            f"{len(guids)} roles are named '{name}'. Give the id of one: {', '.join(sorted(guids))}."
        )
    return guids[0]
