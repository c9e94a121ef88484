"""Checks: they wait until somebody else's resource shows the declared values, and write nothing."""

from entra_provider.azure.deadline import Deadline
from entra_provider.converge.consistency.settling import Options, Settling
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.inspection.forecast import Action, Forecast
from entra_provider.converge.inspection.leftovers import Leftover
from entra_provider.converge.ownership.strategy import Ownership, settle
from entra_provider.converge.resource import Observation, Resource


class Observed(Ownership[Resource]):
    on_destroy = "Nothing happens in Azure."

    async def acquire(self, wait: Wait, resource: Resource) -> Observation:
        return await settle(Settling(wait))

    async def update(self, wait: Wait, old: Resource, new: Resource) -> Observation:
        return await self.acquire(wait, new)

    async def release(self, resource: Resource, deadline: Deadline) -> None:
        return None

    async def forecast_acquire(self, wait: Wait, resource: Resource) -> Forecast:
        return Forecast(Action.LEAVE, resource.label, "the run waits until it has the expected values")

    async def forecast_update(self, wait: Wait, old: Resource, new: Resource) -> Forecast:
        return await self.forecast_acquire(wait, new)

    async def forecast_release(self, wait: Wait, resource: Resource) -> Forecast:
        return Forecast(Action.LEAVE, resource.label, "the stack only checked it")

    def settling_options(self, resource: Resource) -> Options:
        return Options(may_appear_later=True, read_only=True)

    async def left_by_create(self, wait: Wait, resource: Resource) -> Leftover:
        return Leftover()

    async def left_by_delete(self, wait: Wait, resource: Resource) -> list[str]:
        return []
