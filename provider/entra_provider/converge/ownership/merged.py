"""Settings: declared values are merged into something that exists without us, such as a PIM policy or a VM."""

from abc import abstractmethod
from dataclasses import replace
from typing import Self, TypeVar

from entra_provider.azure.deadline import Deadline
from entra_provider.azure.error_table import if_readable
from entra_provider.converge.consistency.settling import Options, Settling
from entra_provider.converge.consistency.waiting import Wait, locked
from entra_provider.converge.inputs import listed_by
from entra_provider.converge.inspection import forecast
from entra_provider.converge.inspection.forecast import Action, Forecast
from entra_provider.converge.ownership.strategy import Ownership, settle
from entra_provider.converge.program.declared import claimants_of
from entra_provider.converge.program.handing_back import hand_back
from entra_provider.converge.program.keeping import kept_by_delete
from entra_provider.converge.resource import Observation, Resource

R = TypeVar("R", bound=Resource)


class _Merging(Ownership[R]):
    async def acquire(self, wait: Wait, resource: R) -> Observation:
        return await settle(Settling(wait))

    def settling_options(self, resource: R) -> Options:
        return Options(may_appear_later=resource.backend.lags)


class Merged(_Merging[Resource]):
    """Destroy leaves the values as they are."""

    def __init__(self, *, why_left: str) -> None:
        self.why_left = why_left
        self.on_destroy = f"Left as it is, with a notice: {why_left}."

    async def release(self, resource: Resource, deadline: Deadline) -> None:
        report = resource.context.report
        if claimant := (await claimants_of(Wait(resource, deadline), [resource.key])).get(resource.key):
            async with locked(resource, deadline) as wait:
                await hand_back(wait, claimant)
        elif not resource.context.record.unfinished:
            report.notice(f"Left {resource.label} as it is: {self.why_left}.")
        else:
            report.warning(
                f"An unfinished run wrote to {resource.label}, and that is not undone: {self.why_left}."
            )
            await _wait_while_busy(resource, deadline)

    def takes_over(self, resource: Resource) -> bool:
        return True

    async def forecast_acquire(self, wait: Wait, resource: Resource) -> Forecast:
        if observed := await forecast.look(wait):
            return forecast.of_existing(Action.TAKE_OVER, resource, observed)
        return _not_shown(resource)

    async def forecast_release(self, wait: Wait, resource: Resource) -> Forecast:
        return forecast.kept_by(resource, resource.key) or Forecast(
            Action.LEAVE, resource.label, self.why_left
        )


def _not_shown(resource: Resource) -> Forecast:
    return Forecast(Action.UNKNOWN, resource.label, "Azure does not show it yet. The run waits for it")


async def _wait_while_busy(resource: Resource, deadline: Deadline) -> None:
    """Ctrl-C does not stop a gateway's move, which would otherwise take effect long after this run was green."""
    async with locked(resource, deadline, f"the end of the change to {resource.label}") as wait:
        while (observed := await wait.read(lambda: if_readable(resource.observe()))) and observed.busy:
            await wait.pause(observed.busy)


class Attachment(Resource):
    @abstractmethod
    def note_first(self, observed: Observation) -> None:
        """Notes what was attached before our first write."""

    @abstractmethod
    def undoing(self) -> Self:
        """A resource that takes our entries away again, except those in `context.kept`."""

    @abstractmethod
    def forecast(self, observed: Observation) -> Forecast:
        """What `update` would do, with a link for each entry that it adds, adopts or removes."""


class Attached(_Merging[Attachment]):
    """Destroy takes the entries that we listed out again."""

    def __init__(self, *, on_destroy: str) -> None:
        self.on_destroy = on_destroy

    def settling_options(self, resource: Attachment) -> Options:
        return replace(super().settling_options(resource), on_first_read=resource.note_first)

    async def forecast_acquire(self, wait: Wait, resource: Attachment) -> Forecast:
        observed = await forecast.look(wait)
        return resource.forecast(observed) if observed else _not_shown(resource)

    async def forecast_update(self, wait: Wait, old: Attachment, new: Attachment) -> Forecast:
        return await self.forecast_acquire(wait, new)

    async def forecast_release(self, wait: Wait, resource: Attachment) -> Forecast:
        resource.context.kept |= set(filter(wait.run.claims.on, resource.claims()))
        undoing = resource.undoing()
        observed = await forecast.look(forecast.wait_for(undoing, wait))
        return undoing.forecast(observed) if observed else forecast.already_gone(resource)

    async def release(self, resource: Attachment, deadline: Deadline) -> None:
        listed = {key: item for key, (_, item) in listed_by(resource).items()}
        labels = dict.fromkeys(resource.claims(), resource.label) | listed
        kept = await kept_by_delete(Wait(resource, deadline), labels)
        resource.context.kept |= kept.keys()
        for claimant in dict.fromkeys(kept.values()):
            async with locked(resource, deadline) as wait:
                await hand_back(wait, claimant)
        undoing = resource.undoing()
        async with locked(undoing, deadline) as wait:
            if await wait.read(undoing.observe):
                await Settling(wait).run()
