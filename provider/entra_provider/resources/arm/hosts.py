"""Azure resources that others create, and on which we change one thing in place."""

from abc import abstractmethod

from entra_provider.azure import ids
from entra_provider.azure.transport import Json, Reply
from entra_provider.converge.interfaces import Slow
from entra_provider.converge.resource import Backend, Resource
from entra_provider.endpoints.arm import API_MANAGEMENT, HOSTS


class HostSetting(Resource, Slow):
    backend = Backend(on_arm=True, lags=False)

    @property
    @abstractmethod
    def host_id(self) -> str: ...

    @property
    def host_type(self) -> str:
        return next(known for known in HOSTS if known == ids.resource_type(self.host_id))

    @property
    def id(self) -> str:
        return self.host_id

    @property
    def lock_key(self) -> str:
        # A host takes one change at a time, and each is derived from a read of it.
        return self.host_id.lower()

    @property
    def timeout_s(self) -> float:
        return 3 * 3600 if self.host_type == API_MANAGEMENT else 0

    async def read_host(self) -> Json:
        return await HOSTS[self.host_type].get(self.arm, self.host_id)

    async def patch_host(self, body: Json) -> Reply:
        return await HOSTS[self.host_type].patch(self.arm, self.host_id, body)


def busy_with(host: Json) -> str:
    """API Management can say `Succeeded` while it is working; only its target state tells."""
    properties = host.get("properties") or {}
    state = properties.get("targetProvisioningState") or properties.get("provisioningState") or "Succeeded"
    return "" if state in ("Succeeded", "Failed", "Canceled") else f"the resource is busy ({state})"
