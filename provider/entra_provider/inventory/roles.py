"""Entra roles, Azure roles and app roles, by their GUIDs."""

from functools import partial

from entra_provider.access import privileged
from entra_provider.access.access_map import Role
from entra_provider.azure import ids
from entra_provider.azure.session import Connection
from entra_provider.azure.transport import Json
from entra_provider.endpoints.arm import AZURE_ROLES
from entra_provider.endpoints.directory import ENTRA_ROLES
from entra_provider.inventory.directory import is_microsoft_graph
from entra_provider.inventory.entities import Listed
from entra_provider.inventory.reader import Reader, Wanted
from entra_provider.resources.custom_roles.azure import RoleDefinition
from entra_provider.resources.directory.permission_names import DEFAULT_ACCESS

_READ_AZURE_ROLES = "Microsoft.Authorization/roleDefinitions/read"


async def entra_roles(reader: Reader, *, with_marks: bool = False) -> dict[str, Role] | None:
    """Only Graph's beta says which roles are privileged."""
    endpoint = ENTRA_ROLES.on_beta if with_marks else ENTRA_ROLES

    async def look(azure: Connection) -> dict[str, Role]:
        rows = await endpoint.list(
            azure.graph, select="id,displayName,isBuiltIn" + ",isPrivileged" * with_marks
        )
        return {
            row["id"].lower(): Role(
                row["displayName"], privileged.is_privileged_entra_role(row), bool(row.get("isBuiltIn"))
            )
            for row in rows
        }

    return await reader.read(Wanted("the Entra roles", "RoleManagement.Read.Directory"), look)


async def azure_roles(reader: Reader, in_use: dict[str, str]) -> dict[str, Role]:
    """The built-in ones, and the custom ones in `in_use`, which gives for each GUID a scope where it is held."""
    found = await built_in_azure_roles(reader)
    return found | await custom_azure_roles(
        reader, {guid: in_use[guid] for guid in in_use.keys() - found.keys()}
    )


async def built_in_azure_roles(reader: Reader) -> dict[str, Role]:
    async def look(azure: Connection) -> dict[str, Role]:
        return {row["name"].lower(): _azure_role(row) for row in await AZURE_ROLES.list(azure.arm, "")}

    return await reader.read(Wanted("the Azure roles", _READ_AZURE_ROLES), look) or {}


async def custom_azure_roles(reader: Reader, in_use: dict[str, str]) -> dict[str, Role]:
    async def look(guid: str, azure: Connection) -> Role:
        return _azure_role(
            await AZURE_ROLES.get(azure.arm, AZURE_ROLES.id_of(in_use[guid], ids.segment(guid)))
        )

    async def one(guid: str) -> Role | None:
        return await reader.read(Wanted(f"the Azure role {guid}", _READ_AZURE_ROLES), partial(look, guid))

    guids = sorted(in_use)
    found = await reader.each("custom Azure roles", guids, one)
    return {guid: role for guid, role in zip(guids, found, strict=True) if role}


async def every_custom_azure_role(reader: Reader) -> list[Listed]:
    async def look(azure: Connection) -> list[Listed]:
        rows = await AZURE_ROLES.list(azure.arm, "", filter=ids.equals(type="CustomRole"))
        return [
            Listed(row["name"].lower(), "Azure role", seen.values["name"], seen.values, seen.outputs, row)
            for row in sorted(rows, key=lambda row: row["name"])
            for seen in [RoleDefinition.decode(row)]
        ]

    return await reader.read(Wanted("the custom Azure roles", _READ_AZURE_ROLES), look) or []


def _azure_role(row: Json) -> Role:
    raw = row["properties"]
    is_privileged = privileged.is_privileged_azure_role(raw.get("permissions") or ())
    return Role(raw["roleName"], is_privileged, raw.get("type") == "BuiltInRole")


def app_roles(resource: Listed) -> dict[str, Role]:
    """Those that a service principal defines."""
    names = {
        raw["id"]: raw.get("value") or raw.get("displayName") for raw in resource.raw.get("appRoles") or ()
    }
    listed = privileged.GRAPH_PERMISSIONS if is_microsoft_graph(resource) else ()
    return {
        guid: Role(name or guid, name in listed)
        for guid, name in ({DEFAULT_ACCESS: "default access"} | names).items()
    }
