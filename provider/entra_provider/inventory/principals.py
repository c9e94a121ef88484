"""Says of each holder of access what a reviewer needs to know: its name, its sort, and what is odd about it."""

from collections.abc import Collection

import inflection

from entra_provider.access.access_map import Principal
from entra_provider.azure.directory import find_deleted
from entra_provider.azure.error_table import if_readable
from entra_provider.inventory.directory import Directory, DirectoryObject
from entra_provider.inventory.entities import Listed
from entra_provider.inventory.reader import Reader, Wanted
from entra_provider.resources.directory.group import Group
from entra_provider.resources.directory.service_principal import ServicePrincipal


async def described(
    reader: Reader, directory: Directory, object_ids: Collection[str]
) -> dict[str, Principal]:
    """Those that could not be looked up are left out."""

    async def deleted(object_id: str) -> Principal:
        wanted = Wanted(f"the deleted object {object_id}", "Directory.Read.All")
        raw = await reader.read(wanted, lambda azure: if_readable(find_deleted(azure.graph, object_id)))
        known = _principal(DirectoryObject.of(raw), None) if raw else Principal(object_id, object_id)
        # The recycle bin puts the id before a user's sign-in name.
        address = known.address.removeprefix(object_id.replace("-", ""))
        return Principal(object_id, known.name, known.noun, address, ("deleted",))

    await directory.find_all(object_ids)
    listed = {
        each.id: each for kind in (Group, ServicePrincipal) for each in directory.entities.get(kind) or ()
    }
    live = (directory.objects[each] for each in object_ids if each in directory.objects)
    gone = await reader.each("deleted principals", sorted(directory.absent.intersection(object_ids)), deleted)
    return {each.id: each for each in (*(_principal(found, listed.get(found.id)) for found in live), *gone)}


def _principal(found: DirectoryObject, listed: Listed | None) -> Principal:
    raw = listed.raw if listed else {}
    flags = {
        "guest": found.is_guest,
        "disabled": found.is_disabled or raw.get("accountEnabled") is False,
        "dynamic": listed and listed.is_dynamic,
        "synchronised": listed and listed.is_synchronised,
        "public": raw.get("visibility") == "Public" and "Unified" in (raw.get("groupTypes") or ()),
    }
    is_identity = raw.get("servicePrincipalType") == "ManagedIdentity"
    return Principal(
        found.id,
        found.name,
        "managed identity" if is_identity else inflection.underscore(found.type).replace("_", " "),
        found.mail if found.is_guest and found.mail else found.sign_in_name,
        tuple(flag for flag, is_set in flags.items() if is_set),
    )
