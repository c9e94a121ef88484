"""What examples/api-and-client must leave in the tenant."""

from collections.abc import Iterator
from typing import Any

from entra_sim.inspector import Inspector, Json


def _named(tenant: Inspector, collection: str, name: str) -> list[Json]:
    return tenant.list(f"/v1.0/{collection}", filter=f"displayName eq '{name}'")


def client_has_consent(tenant: Inspector) -> Iterator[tuple[str, Any, Any]]:
    (api,), (shop,) = (_named(tenant, "applications", name) for name in ("Orders API", "Shop"))
    (resource,), (client,) = (_named(tenant, "servicePrincipals", name) for name in ("Orders API", "Shop"))
    (role,), (scope,) = api["appRoles"], api["api"]["oauth2PermissionScopes"]
    asked = {
        (each["resourceAppId"], permission["id"], permission["type"])
        for each in shop["requiredResourceAccess"]
        for permission in each["resourceAccess"]
    }
    consents = tenant.list("/v1.0/oauth2PermissionGrants", filter=f"clientId eq '{client['id']}'")
    assigned = tenant.list(f"/v1.0/servicePrincipals/{resource['id']}/appRoleAssignedTo")
    yield "identifier URIs", api["identifierUris"], [f"api://{api['appId']}"]
    yield "redirect URIs", shop["web"]["redirectUris"], ["https://shop.example.com/signin"]
    yield "asked for", asked, {(api["appId"], role["id"], "Role"), (api["appId"], scope["id"], "Scope")}
    yield (
        "consent",
        [(each["resourceId"], each["consentType"], each["scope"].split()) for each in consents],
        [(resource["id"], "AllPrincipals", ["Orders.Read"])],
    )
    yield (
        "app roles",
        [(each["principalId"], each["appRoleId"]) for each in assigned],
        [(client["id"], role["id"])],
    )


def both_are_gone(tenant: Inspector) -> Iterator[tuple[str, Any, Any]]:
    for collection in ("applications", "servicePrincipals"):
        yield collection, [*_named(tenant, collection, "Orders API"), *_named(tenant, collection, "Shop")], []
