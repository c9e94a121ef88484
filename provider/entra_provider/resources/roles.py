"""Annotations for inputs that name a role. They turn a name into its GUID, with one request for each run."""

from abc import abstractmethod
from difflib import get_close_matches

from entra_provider.azure import ids
from entra_provider.azure.error_table import NO_SUCH_ROLE
from entra_provider.azure.errors import ApiError, Problem
from entra_provider.azure.transport import Json
from entra_provider.converge.inputs import NamesRole
from entra_provider.converge.resource import Resource
from entra_provider.endpoints.arm import AZURE_ROLES
from entra_provider.endpoints.directory import ENTRA_ROLES


def actions(resource_type: str, *verbs: str) -> tuple[str, ...]:
    return tuple(f"{resource_type}/{verb}" for verb in verbs)


def authorization(collection: str, *verbs: str) -> tuple[str, ...]:
    return actions(f"Microsoft.Authorization/{collection}", *verbs)


class _RoleCatalog(NamesRole):
    @abstractmethod
    async def _named(self, resource: Resource, name: str) -> list[Json]: ...

    @abstractmethod
    async def _all_names(self, resource: Resource) -> list[str]: ...

    def _scope(self, resource: Resource) -> str:
        return str(getattr(resource.inputs, self.scope_input)) if self.scope_input else "directory"

    async def guid_of(self, resource: Resource, name: str) -> str:
        run, key = resource.context.run, f"role:{self._scope(resource)}:{name}".lower()
        async with run.locks[key]:
            if key not in run.cache:
                await run.connect()
                if not (found := await self._named(resource, name)):
                    raise ApiError(
                        404, NO_SUCH_ROLE, f"no role is named '{name}'.{await self._hint(resource, name)}"
                    )
                run.cache[key] = _only(name, [ids.Role.meaning(role["id"]) for role in found])
        return str(run.cache[key])

    async def _hint(self, resource: Resource, given: str) -> str:
        cache, key = resource.context.run.cache, f"role names:{self._scope(resource)}".lower()
        if key not in cache:
            cache[key] = {name.lower(): name for name in await self._all_names(resource)}
        close = get_close_matches(given.lower(), cache[key], n=1)
        return f" Did you mean '{cache[key][close[0]]}'?" if close else ""


class _EntraRoles(_RoleCatalog):
    async def _named(self, resource: Resource, name: str) -> list[Json]:
        return await ENTRA_ROLES.list(resource.graph, filter=ids.equals(displayName=name))

    async def _all_names(self, resource: Resource) -> list[str]:
        return [role["displayName"] for role in await ENTRA_ROLES.list(resource.graph, select="displayName")]


class _AzureRoles(_RoleCatalog):
    scope_input = "scope"

    async def _named(self, resource: Resource, name: str) -> list[Json]:
        return await AZURE_ROLES.list(resource.arm, self._scope(resource), filter=ids.equals(roleName=name))

    async def _all_names(self, resource: Resource) -> list[str]:
        listed = await AZURE_ROLES.list(resource.arm, self._scope(resource))
        return [role["properties"]["roleName"] for role in listed]


ENTRA_ROLE, AZURE_ROLE = _EntraRoles(), _AzureRoles()


def _only(name: str, guids: list[str]) -> str:
    if len(guids) > 1:
        raise Problem(
            f"{len(guids)} roles are named '{name}'. Give the id of one: {', '.join(sorted(guids))}."
        )
    return guids[0]
