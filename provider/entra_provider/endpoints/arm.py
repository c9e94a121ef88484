"""The types of Azure Resource Manager that we read or write, each with its API version."""

from dataclasses import dataclass

from entra_provider.azure import ids
from entra_provider.azure.errors import ApiError
from entra_provider.azure.needs import Need
from entra_provider.azure.transport import Api, Json, Reply


@dataclass(frozen=True)
class ResourceType:
    path: str
    """Under a scope or a parent resource."""
    version: str

    def id_of(self, parent_id: str, name: str) -> str:
        return f"{parent_id.rstrip('/')}/{self.path}/{name}"

    async def get(self, arm: Api, resource_id: str) -> Json:
        return await arm.get(resource_id, version=self.version)

    async def find(self, arm: Api, resource_id: str) -> Json | None:
        """None for a 404."""
        try:
            return await self.get(arm, resource_id)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    async def put(self, arm: Api, resource_id: str, body: Json) -> Reply:
        return await arm.send("PUT", resource_id, body, version=self.version)

    async def patch(self, arm: Api, resource_id: str, body: Json) -> Reply:
        return await arm.send("PATCH", resource_id, body, version=self.version)

    async def delete(self, arm: Api, resource_id: str) -> Reply:
        return await arm.send("DELETE", resource_id, version=self.version)

    async def list(self, arm: Api, parent_id: str, **query: str) -> list[Json]:
        return await arm.list(f"{parent_id.rstrip('/')}/{self.path}", **query, version=self.version)


MANAGEMENT_GROUPS = ResourceType("providers/Microsoft.Management/managementGroups", "2021-04-01")
DESCENDANTS = ResourceType("descendants", MANAGEMENT_GROUPS.version)
SUBSCRIPTIONS = ResourceType("subscriptions", "2022-12-01")
RESOURCE_GROUPS = ResourceType("resourceGroups", "2021-04-01")
IDENTITIES = ResourceType(f"providers/{ids.IDENTITY_TYPE}", "2024-11-30")
IDENTITY_TRUSTS = ResourceType("federatedIdentityCredentials", IDENTITIES.version)
AZURE_ROLES = ResourceType("providers/Microsoft.Authorization/roleDefinitions", "2022-04-01")
AZURE_ROLE_ASSIGNMENTS = ResourceType("providers/Microsoft.Authorization/roleAssignments", "2022-04-01")
DENY_ASSIGNMENTS = ResourceType("providers/Microsoft.Authorization/denyAssignments", "2022-04-01")
OWN_PERMISSIONS = ResourceType("providers/Microsoft.Authorization/permissions", "2022-04-01")
FOR_MESSAGES = (
    Need("Microsoft.Authorization/permissions/read", to="tell which actions are missing", optional=True),
    Need("Microsoft.Resources/subscriptions/read", to="name the subscription", optional=True),
)

API_MANAGEMENT = "Microsoft.ApiManagement/service"
HOSTS = {
    name: ResourceType(f"providers/{name}", version)
    for name, version in {
        "Microsoft.Compute/virtualMachines": "2024-07-01",
        "Microsoft.Compute/virtualMachineScaleSets": "2024-07-01",
        "Microsoft.Web/sites": "2023-12-01",
        "Microsoft.Web/sites/slots": "2023-12-01",
        API_MANAGEMENT: "2024-05-01",
    }.items()
}
"""Resources that others create, and on which we change one thing in place."""


async def is_missing_scope(arm: Api, scope: str) -> bool:
    """False also if Azure refuses to say."""
    try:
        await OWN_PERMISSIONS.list(arm, scope)
    except ApiError as error:
        return error.status == 404
    return False
