"""Lists when the secrets and certificates of applications end. No part of a secret is kept, not even its hint."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

from entra_provider.azure.session import Connection
from entra_provider.azure.spelling import parse_time
from entra_provider.endpoints.directory import APPLICATIONS, SERVICE_PRINCIPALS
from entra_provider.endpoints.graph import LARGEST_PAGE, Collection
from entra_provider.inventory.reader import Reader, Wanted

_KINDS = {"passwordCredentials": "secret", "keyCredentials": "certificate"}


@dataclass(frozen=True, order=True)
class Secret:
    end: datetime
    holder: str
    """The name of the application or the service principal."""
    holder_id: str
    client_id: str
    kind: str
    name: str
    key_id: str


async def of_tenant(reader: Reader) -> list[Secret]:
    found: list[Secret] = []
    for collection in (APPLICATIONS, SERVICE_PRINCIPALS):
        reader.progress.step(f"secrets of {collection.noun}s", 0, 0)
        wanted = Wanted(f"the secrets of the {collection.noun}s", "Application.Read.All")
        found += await reader.read(wanted, partial(_secrets_in, collection)) or ()
    return sorted(found)


async def _secrets_in(collection: Collection, azure: Connection) -> list[Secret]:
    selected = (
        "id",
        "appId",
        "displayName",
        *_KINDS,
        *["servicePrincipalType"] * (collection is SERVICE_PRINCIPALS),
    )
    return [
        Secret(
            parse_time(raw["endDateTime"]),
            row["displayName"] or row["appId"],
            row["id"],
            row["appId"],
            kind,
            raw.get("displayName") or "",
            raw["keyId"],
        )
        for row in await collection.list(azure.graph, **collection.selecting(selected), top=LARGEST_PAGE)
        if row.get("servicePrincipalType") != "ManagedIdentity"  # Azure renews those certificates itself
        for name, kind in _KINDS.items()
        for raw in row.get(name) or ()
        if raw.get("endDateTime")
    ]
