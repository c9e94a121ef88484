"""Writes to an object whose arrays several resources share, such as an application's roles.

A PATCH replaces a whole array, and Graph has no ETag for it. A lock is not enough: A adds x, B reads a replica
without x and adds y, and x is gone although both got 204. In the same way B brings back what A has removed. So:

- Every write is built on a read with all of this run's accepted edits laid over it. Then no age of that read can
  undo one, and the next write repeats an edit that Azure dropped.
- The rest of the array is what earlier runs and other people wrote. It is taken only from many agreeing reads, and
  a resource that wrote ends only after as many, for the sake of the next run.
- After a write that got no answer, nobody else writes until its resource knows what became of it.
- Provider processes take turns, and one that follows another starts from agreeing reads again.

Nothing here waits. It raises an error that passes, and the resource's own `Wait` tries again.
"""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from entra_provider.azure.error_table import PASSING, ErrorClass, classify
from entra_provider.azure.error_table.applications import NOT_OUR_TURN
from entra_provider.azure.errors import ApiError
from entra_provider.azure.transport import Json
from entra_provider.converge.context import Context
from entra_provider.endpoints import graph
from entra_provider.values.slots import Edits, Slot, edited

if TYPE_CHECKING:
    from entra_provider.converge.run import Run


@dataclass(frozen=True)
class SharedEndpoint:
    collection: graph.Collection
    sendable: Callable[[Json], Json]
    """A read, less what Graph refuses to be sent back."""

    def of(self, context: Context, object_id: str) -> "SharedObject":
        shared = context.run.shared_objects
        if object_id not in shared:
            shared[object_id] = SharedObject(context.run, self, object_id)
        return shared[object_id]


class SharedObject:
    """One object in one run. Its methods are called from a resource's write, under the object's write lock."""

    def __init__(self, run: "Run", endpoint: SharedEndpoint, object_id: str) -> None:
        self._run, self._endpoint, self._id = run, endpoint, object_id
        self._edits: dict[Slot, Any] = {}
        self._unanswered: dict[Slot, Any] = {}
        self._unanswered_of: Context | None = None
        self._sent: set[str] = set()
        self._agreed: dict[str, tuple[Any, int]] = {}
        """By property, what the last reads showed once our edits were made, and how many did."""
        self._is_new = object_id in run.made
        """Then it has nothing but what this run wrote, and one read is enough."""
        self._writers: set[str] = set()
        self._turn = 0

    async def view(self, writer: Context, names: Collection[str]) -> Json:
        """These properties as they are once every edit of this run has landed."""
        self._enter(writer)
        while names:
            raw = await self._endpoint.collection.get(self._run.azure.graph, self._id, *names)
            shown = self._endpoint.sendable({name: raw.get(name) for name in names})
            view = edited(edited(shown, self._edits), self._unanswered)
            if min(self._count_reading(name, view[name]) for name in names) >= self._reads_needed:
                return view
        return {}

    async def write(self, writer: Context, edits: Edits, also: Json | None = None) -> None:
        """One PATCH. `also` has properties that nobody shares, such as the display name."""
        replaced = {slot.path[0] for slot in edits if slot == Slot(slot.path[:1])}
        built_on = sorted({slot.path[0] for slot in edits} - replaced)
        body = edited(dict.fromkeys(sorted(replaced)) | await self.view(writer, built_on), edits)
        earlier = self._unanswered, self._unanswered_of
        self._unanswered, self._unanswered_of = _then(self._unanswered, edits), writer
        self._sent |= body.keys()
        try:
            await self._endpoint.collection.patch(self._run.azure.graph, self._id, body | (also or {}))
        except ApiError as error:
            error_class = classify(error).error_class
            if error_class is not ErrorClass.UNKNOWN:
                # A 429 says nothing of an earlier attempt. A refusal does: that attempt would have met it too.
                is_open = error_class in (*PASSING, ErrorClass.MISSING)
                self._unanswered, self._unanswered_of = earlier if is_open else ({}, None)
            raise
        self._accept_unanswered()
        for name, value in body.items():
            self._agreed[name] = _content(value), self._reads_needed

    async def keep(self, writer: Context, slot: Slot, value: Any) -> None:
        """For a resource that finds nothing to do: no later write of this run changes the slot.

        An earlier one may have, if it was built on a read from before a killed run's write. So that is repeated.
        """
        if slot.path[0] in self._sent:
            await self.write(writer, {slot: value})
        else:
            self._edits = _then(self._edits, {slot: value})

    def leave(self, writer: Context, *, has_succeeded: bool) -> None:
        """A resource that succeeds has read its edits back, whether or not their write was answered."""
        if self._is_unanswered_of(writer):
            if has_succeeded:
                self._accept_unanswered()
            self._unanswered, self._unanswered_of = {}, None
        self._writers.remove(writer.origin.urn)
        if not self._writers:
            self._run.stack.turns.end(self._id)

    @property
    def _reads_needed(self) -> int:
        return self._run.certainty.conclusive_reads

    def _enter(self, writer: Context) -> None:
        if not self._writers:
            self._take_turn()
        self._writers.add(writer.origin.urn)
        self._run.writing_to[writer.origin.urn] = self
        if self._unanswered_of and not self._is_unanswered_of(writer):
            raise _not_our_turn(f"a write of {self._unanswered_of.origin.name} to it has no answer yet")

    def _take_turn(self) -> None:
        if (turn := self._run.stack.turns.take(self._id)) is None:
            raise _not_our_turn("another provider of this program is writing to it")
        if turn != self._turn + 1:
            self._edits, self._agreed, self._is_new = {}, {}, False
        self._turn = turn

    def _count_reading(self, name: str, value: Any) -> int:
        content = _content(value)
        last, count = self._agreed.get(name, (content, self._reads_needed * self._is_new))
        self._agreed[name] = content, count + 1 if content == last else 1
        if content != last:
            raise _not_our_turn(f"Azure's replicas disagree about its {name}")
        return count + 1

    def _is_unanswered_of(self, writer: Context) -> bool:
        return self._unanswered_of is not None and self._unanswered_of.origin.urn == writer.origin.urn

    def _accept_unanswered(self) -> None:
        self._edits = _then(self._edits, self._unanswered)
        self._unanswered, self._unanswered_of = {}, None


def leave_shared(writer: Context, *, has_succeeded: bool) -> None:
    if shared := writer.run.writing_to.pop(writer.origin.urn, None):
        shared.leave(writer, has_succeeded=has_succeeded)


def _then(earlier: Edits, later: Edits) -> dict[Slot, Any]:
    return {slot: value for slot, value in earlier.items() if slot not in later} | dict(later)


def _content(value: Any) -> Any:
    """Without order and without empty values, in which Azure's copy of an edit may differ from ours."""
    if isinstance(value, dict):
        return {name: inner for name, item in value.items() if (inner := _content(item))} or None
    if isinstance(value, list):
        return sorted(json.dumps(_content(item), sort_keys=True) for item in value) or None
    return value or None


def _not_our_turn(why: str) -> ApiError:
    return ApiError(409, NOT_OUR_TURN, why)
