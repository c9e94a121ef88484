"""Writes to an object whose arrays several resources share, such as an application's roles.

A PATCH replaces a whole array, and Graph has no ETag for it. A lock is not enough: A adds x, B reads a replica
without x and adds y, and x is gone although both got 204. In the same way B brings back what A has removed. So:

- Every write is built on a read with all of this run's accepted edits laid over it. Then no age of that read can
  undo one, and the next write repeats an edit that Azure dropped.
- The rest of the array is what earlier runs and other people wrote. It is taken only from many agreeing reads, and
  a resource that wrote ends only after as many, for the sake of the next run.
- Edits that wait for the lock travel in one PATCH, since Graph refuses writes that follow each other closely.
- A PATCH that got no answer is sent again before any other. After such an action, as `addPassword` is one, nobody
  else writes until its resource knows what became of it.
- No write is built on a read that lacks what an action has added.
- Provider processes take turns, and one that follows another starts from agreeing reads again.
"""

import contextlib
from collections.abc import AsyncIterator, Callable, Collection, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, Any

from entra_provider.azure.error_table import PASSING, ErrorClass, classify
from entra_provider.azure.error_table.applications import NOT_OUR_TURN
from entra_provider.azure.error_table.certificates import STALE_CREDENTIALS
from entra_provider.azure.errors import ApiError
from entra_provider.azure.transport import Api, Json
from entra_provider.azure.wire import WRITES_SENT
from entra_provider.converge.consistency.overlay import Overlay
from entra_provider.converge.consistency.polling import Poller
from entra_provider.converge.context import Context
from entra_provider.endpoints import graph
from entra_provider.values.slots import Edits, Slot, edited, then

if TYPE_CHECKING:
    from entra_provider.converge.run import Run


@dataclass(frozen=True)
class Sender:
    """The resource whose write is under way in this task."""

    wait: Poller
    has_write_lock: bool


SENDER: ContextVar[Sender] = ContextVar("sender")


@dataclass(frozen=True)
class SharedEndpoint:
    collection: graph.Collection
    sendable: Callable[[Json], Json]
    """A read, less what Graph refuses to be sent back."""
    consequences: Callable[[Json, Json], Edits] = lambda _before, _after: {}
    """Further edits without which Graph would refuse a change."""

    async def read(self, graph: Api, object_id: str, names: Collection[str]) -> Json:
        # A tenant can select `keyCredentials` only 150 times a minute. The whole object has them too.
        raw = await self.collection.get(graph, object_id, *(() if "keyCredentials" in names else names))
        return self.sendable({name: raw.get(name) for name in names})

    def of(self, context: Context, object_id: str) -> "SharedObject":
        shared = context.run.shared_objects
        if object_id not in shared:
            shared[object_id] = SharedObject(context.run, self, object_id)
        return shared[object_id]


@dataclass(eq=False)
class _Change:
    edits: Edits
    also: Json
    sent: list[bool]
    """Its resource's `WRITES_SENT`, from which the ledger learns of a PATCH that another resource sent."""
    is_accepted: bool = False


class SharedObject:
    """One object in one run. Call it from within a resource's write."""

    def __init__(self, run: "Run", endpoint: SharedEndpoint, object_id: str) -> None:
        self._run, self._endpoint, self._id = run, endpoint, object_id
        self._overlay = Overlay(run.certainty.conclusive_reads, is_new=object_id in run.made)
        self._waiting: list[_Change] = []
        self._sent: set[str] = set()
        self._unanswered: tuple[Context, Edits] | None = None
        """An action without an answer."""
        self._writers: set[str] = set()
        self._turn, self._has_turn = 0, False

    async def view(self, writer: Context, names: Collection[str]) -> Json:
        """These properties as they are once every edit of this run has landed."""
        async with self._locked(writer):
            await self._await_turn(writer)
            return await self._agreed_view(names, {})

    async def write(self, writer: Context, edits: Edits, also: Json | None = None) -> None:
        """`also` has properties that nobody shares, such as the display name."""
        sent = WRITES_SENT.get()
        self._waiting.append(change := _Change(edits, also or {}, [] if sent is None else sent))
        try:
            async with self._locked(writer):
                if not change.is_accepted:
                    await self._await_turn(writer)
                    await self._send_with_others(change)
        finally:
            self._waiting.remove(change)

    async def keep(self, writer: Context, slot: Slot, value: Any) -> None:
        """For a resource that finds nothing to do: no later write of this run changes the slot.

        An earlier one may have, if it was built on a read from before a killed run's write. So that is repeated.
        An entry that no read shows may only be new, as after Ctrl-C, so its absence is not held on to.
        """
        if slot.path[0] in self._sent:
            await self.write(writer, {slot: value})
        elif value:
            self._overlay.accept({slot: value})

    @contextlib.asynccontextmanager
    async def acting(self, writer: Context, edits: Edits | None = None) -> AsyncIterator[None]:
        """Around an action that changes an array, such as `removePassword`, with the edits that it makes."""
        async with self._locked(writer):
            await self._await_turn(writer)
            earlier, self._unanswered = self._unanswered, (writer, edits or {})
            self._overlay.note_action()
            try:
                yield
            except ApiError as error:
                # A removal that got 404 may have landed too, and the next PATCH would bring its entry back.
                error_class = classify(error).error_class
                if not (error_class is ErrorClass.UNKNOWN or (edits and error_class is ErrorClass.MISSING)):
                    self._unanswered = earlier
                raise
            self._overlay.accept(then(earlier[1] if earlier else {}, edits or {}))
            self._unanswered = None

    def expect(self, slot: Slot) -> None:
        """No write is built on a read that lacks this entry, which an action has added."""
        self._overlay.expect(slot, self._run.certainty.settle_s)

    def leave(self, writer: Context, *, has_succeeded: bool) -> None:
        if self._unanswered and self._unanswered[0].origin.urn == writer.origin.urn:
            self._overlay.accept(self._unanswered[1] if has_succeeded else {})  # which it has read back
            self._unanswered = None
        self._writers.remove(writer.origin.urn)
        if self._has_turn and not self._writers:
            self._run.stack.turns.end(self._id)
            self._has_turn = False

    def _locked(self, writer: Context) -> contextlib.AbstractAsyncContextManager[None]:
        self._writers.add(writer.origin.urn)
        self._run.writing_to[writer.origin.urn] = self
        return contextlib.nullcontext() if SENDER.get().has_write_lock else self._run.write_lock(self._id)

    async def _await_turn(self, writer: Context) -> None:
        if self._unanswered and (other := self._unanswered[0].origin).urn != writer.origin.urn:
            # An error and not a pause, since that resource needs the lock for its next attempt.
            raise ApiError(409, NOT_OUR_TURN, f"a write of {other.name} to it has no answer yet")
        wait = SENDER.get().wait
        wait.reset_backoff()
        while not self._has_turn:
            if (turn := self._run.stack.turns.take(self._id)) is None:
                await wait.pause("another provider of this program is writing to it")
                continue
            if turn != self._turn + 1:
                self._overlay = Overlay(self._run.certainty.conclusive_reads, is_new=False)
            self._turn, self._has_turn = turn, True

    async def _agreed_view(self, names: Collection[str], pending: Edits) -> Json:
        wait = SENDER.get().wait
        while not self._overlay.is_agreed(names):
            try:
                shown = await self._endpoint.read(self._run.azure.graph, self._id, names)
            except ApiError as error:
                if classify(error).error_class not in PASSING:
                    raise
                await wait.back_off_or_raise(error)
                continue
            if why := self._overlay.note_read(shown, pending):
                await wait.pause(why, "Look for another client that keeps changing the object.")
        return self._overlay.view(names)

    async def _send_with_others(self, own: _Change) -> None:
        """If Azure refuses them together, half are tried, so that a mistake fails only its own resource."""
        wait, batch = SENDER.get().wait, [own]
        most: int | None = None
        unanswered: ApiError | None = None
        while True:
            if not unanswered:
                others = (each for each in self._waiting if each is not own and not each.is_accepted)
                batch = [own, *others][:most]
            try:
                return await self._patch(batch)
            except ApiError as error:
                error_class = classify(error).error_class
                unanswered = error if error_class is ErrorClass.UNKNOWN else unanswered
                # A certificate that has landed can be refused when it is sent again, until a read shows it.
                may_have_landed = error_class is ErrorClass.MISSING or classify(error) in STALE_CREDENTIALS
                if error_class in PASSING or (unanswered and may_have_landed):
                    await wait.back_off_or_raise(error)
                elif len(batch) > 1 and error_class not in (ErrorClass.MISSING, ErrorClass.FORBIDDEN):
                    most, unanswered = len(batch) // 2, None  # had it landed, it would not be refused
                elif unanswered:
                    raise unanswered from None  # the ledger must hear of it. The next attempt meets the refusal
                else:
                    raise

    async def _patch(self, batch: list[_Change]) -> None:
        edits = reduce(then, (each.edits for each in batch))
        replaced = {slot.path[0] for slot in edits if slot == Slot(slot.path[:1])}
        built_on = sorted({slot.path[0] for slot in edits} - replaced)
        before = dict.fromkeys(sorted(replaced)) | await self._agreed_view(built_on, edits)
        edits = then(edits, self._endpoint.consequences(before, edited(before, edits)))
        body = edited(before, edits) | {name: value for each in batch for name, value in each.also.items()}
        SENDER.get().wait.stop_if_cancelled()
        self._sent |= body.keys()
        with _recorded_for(batch[1:]):
            await self._endpoint.collection.patch(self._run.azure.graph, self._id, body)
        self._overlay.accept(edits)
        for each in batch:
            each.is_accepted = True


@contextlib.contextmanager
def _recorded_for(carried: list[_Change]) -> Iterator[None]:
    for each in carried:
        each.sent.append(False)
    try:
        yield
    except ApiError as error:
        for each in carried if classify(error).error_class is not ErrorClass.UNKNOWN else ():
            each.sent.pop()
        raise
    for each in carried:
        each.sent[-1] = True


def leave_shared(writer: Context, *, has_succeeded: bool) -> None:
    if shared := writer.run.writing_to.pop(writer.origin.urn, None):
        shared.leave(writer, has_succeeded=has_succeeded)
