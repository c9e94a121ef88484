"""Client secrets: each create makes another, so none is ever adopted, and no other resource can declare ours."""

from abc import abstractmethod
from collections.abc import Sequence

from entra_provider.azure.deadline import Deadline
from entra_provider.converge.consistency.removal import remove
from entra_provider.converge.consistency.settling import Options
from entra_provider.converge.consistency.waiting import Wait, locked
from entra_provider.converge.inspection import leftovers
from entra_provider.converge.inspection.forecast import Action, Forecast
from entra_provider.converge.inspection.leftovers import RUN_AGAIN, Leftover
from entra_provider.converge.ownership.adopted import Adopted, Grant, revoke
from entra_provider.converge.resource import Observation


class Secret(Grant):
    """Its `observe` must report what a lost reply has left, and its `update` must remove that."""

    @abstractmethod
    def superseded(self) -> Sequence[Grant]:
        """The earlier secrets that its renewals have left working."""

    @property
    @abstractmethod
    def may_have_renewed(self) -> bool:
        """Whether an earlier run may have made a next secret that state lacks."""

    @abstractmethod
    async def lost_by_renewals(self) -> Sequence[Grant]:
        """One read."""


class Issued(Adopted):
    def settling_options(self, resource: Grant) -> Options:
        # Until our last write has reached every replica, a read without the secret must not make another.
        return Options(resource.create, created_at=resource.context.record.written or None)

    async def update(self, wait: Wait, old: Grant, new: Grant) -> Observation:
        if isinstance(new, Secret) and new.context.record.unfinished and new.may_have_renewed:
            await _await_renewal(wait, new)
        return await super().update(wait, old, new)

    def note_unfinished_create(self, resource: Grant) -> None:
        if not resource.has_id:
            super().note_unfinished_create(resource)

    async def release(self, resource: Grant, deadline: Deadline) -> None:
        async with locked(resource, deadline, f"{resource.label} removed") as wait:
            for other in await _others_of(wait, resource) if isinstance(resource, Secret) else ():
                await remove(
                    Wait(other, deadline, wait.goal), other.remove, other.key, goes_with=other.subjects
                )
            await revoke(wait, resource)

    async def forecast_acquire(self, wait: Wait, resource: Grant) -> Forecast:
        return Forecast(Action.CREATE, resource.label)

    async def why_not_importable(self, wait: Wait, resource: Grant) -> str | None:
        return "Azure never shows a client secret again"

    async def left_by_create(self, wait: Wait, resource: Grant) -> Leftover:
        resource.memory.unanswered_at = 0
        if not (found := await leftovers.differences_of(wait, resource)):
            return Leftover()
        return Leftover(found, "It cannot be kept.", f"{RUN_AGAIN}, which removes it. Or remove it by hand.")


async def _await_renewal(wait: Wait, secret: Secret) -> None:
    """Waits until every replica shows what an earlier run made. State does not say when one was killed."""
    record = secret.context.record
    await wait.read(secret.observe)  # which tells Azure's time
    since = record.written if record.unfinished else secret.now
    while (left := since + wait.window - secret.now) > 0:
        await wait.pause(f"if an interrupted run has renewed it, that may take {left:.0f} s more to show")


async def _others_of(wait: Wait, secret: Secret) -> list[Grant]:
    """What goes with a secret. The secret itself goes last, so that a delete which fails can be repeated."""
    if not secret.may_have_renewed:
        return [*secret.superseded()]
    await _await_renewal(wait, secret)
    return [*secret.superseded(), *(await wait.read(secret.lost_by_renewals) or ())]
