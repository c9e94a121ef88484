"""Turns a role's name into its GUID."""

from collections.abc import Awaitable, Callable
from typing import Any

from entra_provider.azure import ids
from entra_provider.azure.errors import Problem, Refusal
from entra_provider.azure.transport import Api, Json
from entra_provider.converge.part import Part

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


def role_of(part: Part[Any], given: str) -> str:
    """The role's GUID. Until a name is resolved, the name stands in for it.

    `str` is what ends a preview's question about a role that is not known yet.
    """
    return str(part.memory.get("role") or ids.Role.meaning(str(given)))


async def resolve_directory_role(part: Part[Any], given: str) -> None:
    await _resolve(part, given, "directory", lambda: directory_roles_named(part.graph, given))


async def resolve_azure_role(part: Part[Any], given: str, scope: str) -> None:
    await _resolve(part, given, scope.lower(), lambda: azure_roles_named(part.arm, scope, given))


async def _resolve(
    part: Part[Any], given: str, where: str, named: Callable[[], Awaitable[list[Json]]]
) -> None:
    run, key = part.context.run, f"role:{where}:{given.lower()}"
    if guid := ids.Role(given).guid:
        part.memory["role"] = guid
        return
    async with run.locks[key]:
        if key not in run.cache:
            await run.connect()
            run.cache[key] = _only(given, [ids.Role.meaning(role["id"]) for role in await named()])
    part.memory["role"] = run.cache[key]


def _only(name: str, guids: list[str]) -> str:
    if not guids:
        raise Refusal(404, "RoleDefinitionDoesNotExist", f"no role is named '{name}'")
    if len(guids) > 1:
        raise Problem(
            f"{len(guids)} roles are named '{name}'. Give the id of one: {', '.join(sorted(guids))}."
        )
    return guids[0]
