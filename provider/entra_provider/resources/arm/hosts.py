"""Azure resources that others create, and on which we change one thing in place."""

from typing import TypeVar

from entra_provider.azure import ids
from entra_provider.azure.transport import Json, Reply
from entra_provider.converge.resource import Setting
from entra_provider.values.model import Model

M = TypeVar("M", bound=Model)

API_MANAGEMENT = "Microsoft.ApiManagement/service"
VERSIONS = {
    "Microsoft.Compute/virtualMachines": "2024-07-01",
    "Microsoft.Compute/virtualMachineScaleSets": "2024-07-01",
    "Microsoft.Web/sites": "2023-12-01",
    "Microsoft.Web/sites/slots": "2023-12-01",
    API_MANAGEMENT: "2024-05-01",
}


class HostSetting(Setting[M]):
    on_arm = True
    lags = False

    @property
    def host_id(self) -> str:
        raise NotImplementedError

    @property
    def host_type(self) -> str:
        return next(known for known in VERSIONS if known == ids.resource_type(self.host_id))

    @property
    def id(self) -> str:
        return self.host_id

    @property
    def turn(self) -> str:
        # A host takes one change at a time, and each is derived from a read of it.
        return self.host_id.lower()

    @property
    def timeout_s(self) -> float:
        return 3 * 3600 if self.host_type == API_MANAGEMENT else super().timeout_s

    async def read_host(self) -> Json:
        return await self.arm.get(self.host_id, version=VERSIONS[self.host_type])

    async def patch_host(self, body: Json) -> Reply:
        return await self.arm.send("PATCH", self.host_id, body, version=VERSIONS[self.host_type])


def busy_with(host: Json) -> str:
    """API Management can say `Succeeded` while it is working; only its target state tells."""
    properties = host.get("properties") or {}
    state = properties.get("targetProvisioningState") or properties.get("provisioningState") or "Succeeded"
    return "" if state in ("Succeeded", "Failed", "Canceled") else f"the resource is busy ({state})"
