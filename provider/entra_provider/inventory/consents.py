"""Lists delegated permission grants."""

from dataclasses import dataclass

from entra_provider.azure import ids
from entra_provider.azure.session import Connection
from entra_provider.inventory.reader import Reader, Wanted
from entra_provider.resources.directory.delegated_grant import DELEGATED_GRANTS, scopes_in


@dataclass(frozen=True, order=True)
class AdminConsent:
    """The ids are those of service principals."""

    client: str
    api: str
    scopes: tuple[str, ...]


async def for_all_users(reader: Reader) -> list[AdminConsent]:
    """What single users have consented to is theirs, and a large tenant has a million such grants."""

    async def look(azure: Connection) -> set[AdminConsent]:
        rows = await DELEGATED_GRANTS.list(azure.graph, filter=ids.equals(consentType="AllPrincipals"))
        return {
            AdminConsent(raw["clientId"], raw["resourceId"], tuple(sorted(scopes_in(raw["scope"]))))
            for raw in rows
        }

    reader.progress.step("delegated permission grants", 0, 0)
    return sorted(
        await reader.read(Wanted("the delegated permission grants", "Directory.Read.All"), look) or ()
    )
