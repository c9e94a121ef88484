"""Lists the certificates of applications or of service principals, each with its public key."""

from dataclasses import dataclass
from itertools import chain

from entra_provider.azure.session import Connection
from entra_provider.azure.transport import Json
from entra_provider.endpoints.graph import LARGEST_PAGE, Collection
from entra_provider.inventory.entities import Listed
from entra_provider.inventory.reader import Reader, Wanted
from entra_provider.resources.directory.credential_arrays import KEYS

_READ = "Application.Read.All"


@dataclass(frozen=True)
class KeyCredential:
    holder: Listed
    raw: Json
    is_for_signing: bool
    """It is the public key of a certificate whose private key Entra has."""


async def of_holders(reader: Reader, collection: Collection, holders: list[Listed]) -> list[KeyCredential]:
    """Only a read of one object shows its keys, and a tenant has 150 of those a minute. So a list comes first."""

    async def ids_with_keys(azure: Connection) -> set[str]:
        rows = await collection.list(azure.graph, **collection.selecting(("id", KEYS)), top=LARGEST_PAGE)
        return {row["id"] for row in rows if row[KEYS]}

    async def of_one(holder: Listed) -> list[KeyCredential]:
        async def look(azure: Connection) -> list[KeyCredential]:
            entries = (await collection.get(azure.graph, holder.id, KEYS))[KEYS]
            signing = {each["customKeyIdentifier"] for each in entries if each["usage"] == "Sign"}
            return [
                KeyCredential(holder, each, each["customKeyIdentifier"] in signing)
                for each in entries
                if each["usage"] != "Sign"
            ]

        return await reader.read(Wanted(f"the certificates of {holder.label}", _READ), look) or []

    title = f"certificates of {collection.noun}s"
    wanted = (await reader.read(Wanted(f"the {title}", _READ), ids_with_keys) if holders else None) or set()
    return list(chain(*await reader.each(title, [each for each in holders if each.id in wanted], of_one)))
