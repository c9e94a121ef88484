"""Parts: grants that are one slot of another object, such as an app role. `consistency/sharing.py` writes them."""

from abc import abstractmethod
from typing import Any, ClassVar

from entra_provider.azure.deadline import Deadline, monotonic
from entra_provider.azure.error_table import already_there, not_there
from entra_provider.azure.error_table.applications import PREPARING
from entra_provider.azure.errors import ApiError
from entra_provider.azure.transport import Json
from entra_provider.converge.consistency.sharing import SharedEndpoint, SharedObject
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.inspection import forecast
from entra_provider.converge.inspection.forecast import Action, Forecast
from entra_provider.converge.interfaces import InArray
from entra_provider.converge.ownership.adopted import Adopted, Grant
from entra_provider.converge.program.keeping import kept_by_delete
from entra_provider.converge.resource import Backend, Observation, Step
from entra_provider.converge.state.record import MISSING
from entra_provider.values.model import Values
from entra_provider.values.slots import Edits, Slot

_IS_EMPTY = "is empty"


class Patched(Adopted):
    """A part is left to its parent's resource once that declares the whole array."""

    def takes_over(self, resource: Grant) -> bool:
        """It may: a new list of redirect URIs replaces the one that the application has."""
        return resource.previous is None

    async def update(self, wait: Wait, old: Grant, new: Grant) -> Observation:
        if MISSING in new.context.record.drift:
            new.context.record.set_unsure(new.key, True)  # so it is granted again, whatever a read says
        return await super().update(wait, old, new)

    async def release(self, resource: Grant, deadline: Deadline) -> None:
        assert isinstance(resource, Part)
        array = {resource.array_key: resource.array_label} if resource.slot.entry is not None else {}
        if not await kept_by_delete(Wait(resource, deadline), array):
            await super().release(resource, deadline)

    async def forecast_acquire(self, wait: Wait, resource: Grant) -> Forecast:
        found = await super().forecast_acquire(wait, resource)
        is_empty = found.action is Action.ADOPT and found.observed and found.observed.raw[_IS_EMPTY]
        return Forecast(Action.CREATE, resource.label) if is_empty else found

    async def forecast_release(self, wait: Wait, resource: Grant) -> Forecast:
        assert isinstance(resource, Part)
        if kept := forecast.kept_by(resource, resource.array_key):
            return kept
        if resource.may_be_empty and (seen := await forecast.look_at_stored(wait)) and seen.raw[_IS_EMPTY]:
            return Forecast(Action.LEAVE, resource.label, "it is empty already")
        return await super().forecast_release(wait, resource)


class Part(Grant, InArray):
    parent: ClassVar[SharedEndpoint]
    backend = Backend(is_patched=True)
    ownership = Patched(
        on_destroy="Removed from its object, with a warning if it existed before the stack adopted it."
    )

    _has_tried_create = _has_tried_removal = _is_going = False
    _first_steps, _next_first_step_at = 0, 0.0

    @property
    @abstractmethod
    def parent_id(self) -> str: ...

    @property
    @abstractmethod
    def slot(self) -> Slot: ...

    @abstractmethod
    def encode(self, current: Any) -> Any:
        """The slot's value. `current` is what it has, or None, and supplies what the program does not declare."""

    @abstractmethod
    def decode(self, value: Any) -> Values:
        """The slot's value in the shape of `desired`."""

    def when_removed(self) -> Any:
        """The slot's value after a removal."""
        return None

    def is_present(self, value: Any) -> bool:
        return value is not None

    @property
    def may_be_empty(self) -> bool:
        """Whether a slot with nothing in it is what the program declares, or last did, as with `redirect_uris=[]`."""
        return False

    async def first_step(self, current: Any, wanted: Any) -> Edits | None:
        """Edits that must have landed before the slot can go from the one value to the other."""
        return None

    async def write(self, edits: Edits) -> None:
        await self.shared.write(self.context, edits)

    @property
    def shared(self) -> SharedObject:
        return self.parent.of(self.context, self.parent_id)

    @property
    def key(self) -> str:
        return self.slot.key_on(self.parent_id)

    @property
    def array_key(self) -> str:
        return self.slot.whole.key_on(self.parent_id)

    @property
    def array_label(self) -> str:
        return f"the list {'.'.join(self.slot.path)} of {self.parent.collection.noun} {self.parent_id}"

    @property
    def subjects(self) -> tuple[str, ...]:
        return (self.parent_id,)

    async def read(self, *names: str) -> Json:
        """One read of these properties of the parent, as Azure shows them."""
        return await self.parent.read(self.graph, self.parent_id, names)

    async def observe(self) -> Observation | None:
        value = self.slot.value_in(await self.read(self.slot.path[0]))
        is_empty = not self.is_present(value)
        if is_empty and (self._is_going or not self.may_be_empty):
            return None
        return Observation(self.decode(value), raw={_IS_EMPTY: is_empty})

    async def create(self) -> None:
        current = await self._current()
        # At a second attempt the entry may be ours, from a write that Azure dropped.
        if not self._has_tried_create and self.is_present(current):
            await self.shared.keep(self.context, self.slot, current)
            self._has_tried_create = True
            raise already_there(self.label)
        self._has_tried_create = True
        await self._change_or_prepare(current, self.encode(current))

    async def update(self, observed: Observation, changes: Values) -> Step | None:
        current = await self._current()
        return await self._change(current, self.encode(current))

    async def remove(self) -> None:
        self._is_going = True
        current = await self._current()
        if not (self._has_tried_removal or self.is_present(current)):
            await self.shared.keep(self.context, self.slot, current)
            raise not_there(self.label)
        self._has_tried_removal = True
        await self._change_or_prepare(current, self.when_removed())

    async def _current(self) -> Any:
        return self.slot.value_in(await self.shared.view(self.context, self.slot.path[:1]))

    async def _change(self, current: Any, wanted: Any) -> Step | None:
        if not (first := await self.first_step(current, wanted)):
            await self.write({self.slot: wanted})
            return None
        if monotonic() >= self._next_first_step_at:
            await self.write(first)
            self._first_steps += 1
            self._next_first_step_at = monotonic() + 4**self._first_steps  # in case Azure has dropped it
        return Step.PREPARED

    async def _change_or_prepare(self, current: Any, wanted: Any) -> None:
        if await self._change(current, wanted) is Step.PREPARED:
            raise ApiError(409, PREPARING, f"Azure has yet to show the first step for {self.label}")
