"""Grants that Azure accepts, and that may then break something. What a refresh would warn of is said at once."""

from functools import partial

from entra_provider.converge.consistency import subjects
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.inspection.forecast import Forecast
from entra_provider.converge.interfaces import ChecksRefresh
from entra_provider.converge.ownership.adopted import Adopted, Grant
from entra_provider.converge.resource import Observation


class Cautioned(Adopted):
    async def acquire(self, wait: Wait, resource: Grant) -> Observation:
        observed = await super().acquire(wait, resource)
        if concern := await _concern(wait, observed):
            resource.context.report.warning(concern)
        return observed

    async def forecast_acquire(self, wait: Wait, resource: Grant) -> Forecast:
        found = await super().forecast_acquire(wait, resource)
        if concern := await _concern(wait, found.observed or Observation()):
            found.warnings.append(concern)
        return found


async def _concern(wait: Wait, observed: Observation) -> str | None:
    assert isinstance(wait.resource, ChecksRefresh)
    return await subjects.ask_on_the_side(wait, partial(wait.resource.concern, observed))
