"""Lists managed identities, and the federated credentials with which workloads sign in."""

from dataclasses import dataclass

from entra_provider.azure import ids
from entra_provider.azure.session import Connection
from entra_provider.azure.transport import Json
from entra_provider.endpoints.arm import IDENTITIES, IDENTITY_TRUSTS
from entra_provider.endpoints.codec import from_wire
from entra_provider.endpoints.directory import APPLICATION_TRUSTS, APPLICATIONS
from entra_provider.inventory.entities import Listed
from entra_provider.inventory.reader import Reader, Wanted
from entra_provider.inventory.scopes import Scope
from entra_provider.resources.arm.identity import UserAssignedIdentity
from entra_provider.resources.arm.identity_credential import FederatedIdentityCredential
from entra_provider.resources.directory.application_credential import ApplicationFederatedIdentityCredential
from entra_provider.resources.directory.flexible_credential import (
    ApplicationFlexibleFederatedIdentityCredential,
)
from entra_provider.values.model import Values


@dataclass(frozen=True)
class Credential:
    parent: Listed
    """An application or a managed identity."""
    name: str
    values: Values
    """In the shape of its kind's inputs, without the parent."""
    is_flexible: bool = False


async def identities(reader: Reader, scope: Scope) -> list[Listed]:
    """Those in a subscription or a resource group, or the one that the scope itself is."""
    container = "/".join(scope.id.split("/")[:5])

    async def look(azure: Connection) -> list[Listed]:
        rows = [row for row in await IDENTITIES.list(azure.arm, container) if scope.contains(row["id"])]
        return [Listed.of("managed identity", UserAssignedIdentity.decode(row)) for row in rows]

    wanted = Wanted(f"the managed identities of {scope.label}", f"{ids.IDENTITY_TYPE}/read")
    return await reader.read(wanted, look) or []


async def credentials_of_identity(reader: Reader, identity: Listed) -> list[Credential]:
    async def look(azure: Connection) -> list[Credential]:
        return [
            Credential(
                identity, row["name"], {"name": row["name"]} | FederatedIdentityCredential.decode(row).values
            )
            for row in await IDENTITY_TRUSTS.list(azure.arm, identity.id)
        ]

    action = f"{ids.IDENTITY_TYPE}/federatedIdentityCredentials/read"
    return await reader.read(Wanted(f"the federated credentials of {identity.label}", action), look) or []


async def credentials_of_application(reader: Reader, application: Listed) -> list[Credential]:
    """Ordinary and flexible ones. Only beta shows the expression of the latter."""

    def decoded(raw: Json) -> Credential:
        is_flexible = bool(raw.get("claimsMatchingExpression"))
        kind = (
            ApplicationFlexibleFederatedIdentityCredential
            if is_flexible
            else ApplicationFederatedIdentityCredential
        )
        return Credential(application, raw["name"], from_wire(kind.Inputs, raw), is_flexible)

    async def look(azure: Connection) -> list[Credential]:
        trusts = APPLICATION_TRUSTS.on_beta.under(APPLICATIONS, application.id)
        return list(map(decoded, await trusts.list(azure.graph)))

    wanted = Wanted(f"the federated credentials of {application.label}", "Application.Read.All")
    return await reader.read(wanted, look) or []
