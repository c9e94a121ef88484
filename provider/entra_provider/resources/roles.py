"""Turns a role's name into its GUID."""

from collections.abc import Awaitable, Callable
from difflib import get_close_matches
from typing import Any

from entra_provider.azure import ids
from entra_provider.azure.error_table import NO_SUCH_ROLE
from entra_provider.azure.errors import ApiError, Problem
from entra_provider.azure.transport import Api, Json
from entra_provider.converge.resource import Resource

DIRECTORY_ROLES = "/v1.0/roleManagement/directory/roleDefinitions"
AZURE_ROLES = "/providers/Microsoft.Authorization/roleDefinitions"
AUTHORIZATION_VERSION = "2022-04-01"


def actions(resource_type: str, *verbs: str) -> tuple[str, ...]:
    return tuple(f"{resource_type}/{verb}" for verb in verbs)


def authorization(collection: str, *verbs: str) -> tuple[str, ...]:
    return actions(f"Microsoft.Authorization/{collection}", *verbs)


async def directory_roles_named(graph: Api, name: str) -> list[Json]:
    return await graph.list(DIRECTORY_ROLES, filter=ids.equals(displayName=name))


async def azure_roles_named(arm: Api, scope: str, name: str) -> list[Json]:
    return await arm.list(
        scope + AZURE_ROLES, filter=ids.equals(roleName=name), version=AUTHORIZATION_VERSION
    )


def role_of(resource: Resource[Any], given: str) -> str:
    """The role's GUID. Until a name is resolved, the name stands in for it.

    `str` is what ends a preview's question about a role that is not known yet.
    """
    return str(resource.memory.get("role") or ids.Role.meaning(str(given)))


async def resolve_directory_role(resource: Resource[Any], given: str) -> None:
    async def all_names() -> list[str]:
        return [
            role["displayName"] for role in await resource.graph.list(DIRECTORY_ROLES, select="displayName")
        ]

    await _resolve(
        resource, given, "directory", lambda: directory_roles_named(resource.graph, given), all_names
    )


async def resolve_azure_role(resource: Resource[Any], given: str, scope: str) -> None:
    async def all_names() -> list[str]:
        listed = await resource.arm.list(scope + AZURE_ROLES, version=AUTHORIZATION_VERSION)
        return [role["properties"]["roleName"] for role in listed]

    await _resolve(
        resource, given, scope.lower(), lambda: azure_roles_named(resource.arm, scope, given), all_names
    )


async def _resolve(
    resource: Resource[Any],
    given: str,
    where: str,
    named: Callable[[], Awaitable[list[Json]]],
    all_names: Callable[[], Awaitable[list[str]]],
) -> None:
    run, key = resource.context.run, f"role:{where}:{given.lower()}"
    if guid := ids.Role(given).guid:
        resource.memory["role"] = guid
        return
    async with run.locks[key]:
        if key not in run.cache:
            await run.connect()
            if not (found := await named()):
                if (names := f"role names:{where}") not in run.cache:
                    run.cache[names] = await all_names()
                raise ApiError(
                    404, NO_SUCH_ROLE, f"no role is named '{given}'.{_nearest(given, run.cache[names])}"
                )
            run.cache[key] = _only(given, [ids.Role.meaning(role["id"]) for role in found])
    resource.memory["role"] = run.cache[key]


def _nearest(given: str, names: list[str]) -> str:
    spellings = {name.lower(): name for name in names}
    close = get_close_matches(given.lower(), spellings, n=1)
    return f" Did you mean '{spellings[close[0]]}'?" if close else ""


def _only(name: str, guids: list[str]) -> str:
    if len(guids) > 1:
        raise Problem(
            f"{len(guids)} roles are named '{name}'. Give the id of one: {', '.join(sorted(guids))}."
        )
    return guids[0]
