"""Finds or creates an entity that has no unique key, so that a second create would make a second object.

A create that got no reply is therefore not repeated until the settle window has passed without a read showing its
object. We know that object by its marker. Where there is no place for one, as on a named location, we know it by
its name and by Azure's creation time.
"""

from typing import Any

from entra_provider.azure.clock import CLOCKS_AGREE_WITHIN_S
from entra_provider.azure.deadline import monotonic
from entra_provider.azure.error_table import MAY_HAVE_LANDED, classify
from entra_provider.azure.errors import ApiError
from entra_provider.converge.consistency.settling import note_write
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.ownership.entity import Entity, is_live
from entra_provider.converge.ownership.marker import MOST_GENERATIONS, Marker, Match, is_marker_of
from entra_provider.converge.ownership.search import Search
from entra_provider.converge.program.stack import Snapshot, Stored
from entra_provider.converge.state.ledger import Effect
from entra_provider.converge.state.record import Record

OLDEST_KILLED_CREATE_S = 86_400
"""State says that a create was killed, but not when. An unmarked object that is older is somebody else's."""
SHARE_OF_WINDOW = 0.1
"""How long every read must show somebody else's object before it stops the create. It may have just been deleted."""


class KeylessSearch(Search):
    def __init__(self, wait: Wait, entity: Entity, marker: Marker[Any]) -> None:
        super().__init__(wait, entity, marker)
        self.snapshot: Snapshot | None = None
        self.was_killed = False
        self.generation = 0

    async def find_or_create(self) -> bool:
        await self._prepare()
        self.was_killed = await self.entity.context.had_killed_create()
        while True:
            if match := await self._await_our_match():
                if await self._stays_free(match) and await is_live(self.wait, self.entity, match):
                    await self._refuse_undeclared_links(match)
                    self._resume(match)
                    break
            else:
                await self._refuse_same_name()
                if await self._create():
                    break
        self.entity.memory.unanswered_at = None
        return self.entity.id in self.wait.run.made

    async def made_by_unfinished_create(self) -> Match | None:
        self.snapshot = await self.wait.run.stack.snapshot(self.origin.urn)

        async def ours() -> Match | None:
            for match in await self.wait.agree(self._unclaimed, self.wait.confirming_reads) or []:
                if await self._was_made_by(self.entity, match):
                    return match
            return None

        return await self.wait.await_unanswered(ours, self.entity.context.record.written, "its create")

    async def made_by_killed_create(self) -> Match | None:
        await self._prepare()
        self.was_killed = True
        return await self._our_match()

    async def _foresee(self) -> Match | None:
        await self._prepare()
        self.was_killed = bool(self.snapshot and self.origin.urn in self.snapshot.creating)
        return await self._our_match() or await self.lookalike()

    async def lookalike(self) -> Match | None:
        others = None if self.marker.is_stored else await self.wait.confirm(self._others)
        return others[0] if others else None

    async def _prepare(self) -> None:
        self.snapshot = await self.wait.run.stack.snapshot(self.origin.urn)
        if self.marker.is_stored:
            self.entity.memory.marker = self._marker_text()

    def _marker_text(self) -> str:
        return self.origin.marker(self.marker.name(self.entity), self.generation)

    async def _unclaimed(self) -> list[Match]:
        """The objects with our name that no resource of this stack has."""
        return [
            match
            for match in await self.marker.matches(self.entity)
            if self._is_free(match)
            if not (self.snapshot and self.snapshot.with_id(match.id, self.origin.kind))
        ]

    def _could_have_made(self, record: Record, match: Match) -> bool:
        """Whether the unanswered creates that the record tells of could have made it."""
        if self.marker.is_stored or match.marker:
            return match.marker is not None and match.marker == record.memory.marker
        if (first_sent := record.memory.unanswered_at) is None:
            return False
        # Without the upper bound, a location that somebody makes by hand next week would count as ours.
        return first_sent - CLOCKS_AGREE_WITHIN_S <= match.created <= record.written + self.wait.window

    def _unfinished_creates(self, urn: str | None = None) -> list[Record]:
        """Earlier creates of our kind and name that got no reply; with `urn`, only that resource's."""
        kind = type(self.entity)

        def has_our_name(stored: Stored) -> bool:
            name = self.marker.name(kind(self.entity.context, kind.Inputs.stored(stored.values)))
            # A secret name is not in the snapshot, and could be ours.
            return bool(stored.record.get("secrets")) or name.lower() == self.marker.name(self.entity).lower()

        return [
            Record.of(stored.values)
            for stored in (self.snapshot.resources if self.snapshot else [])
            if stored.kind == self.origin.kind and urn in (None, stored.urn)
            if stored.record.get("has_placeholder_id") and has_our_name(stored)
        ]

    async def _was_made_by(self, creator: Entity, match: Match) -> bool:
        """Without a marker, it must also have the values that the create sent."""
        if not self._could_have_made(creator.context.record, match):
            return False
        if match.marker is not None or not self.marker.create_sends_values:
            return True
        wrong = await self._differences_of(match, creator)
        return wrong is not None and all(each.path in creator.changed_by_remove for each in wrong)

    async def _is_ours(self, match: Match) -> bool:
        if self.marker.is_stored or match.marker:
            return is_marker_of(self.entity, self.marker, match.marker) and await self._fits(match)
        if await self._was_made_by(self.entity, match):
            return await self._fits(match)
        if isinstance(self.predecessor, Entity) and await self._was_made_by(self.predecessor, match):
            return await self._fits(match)
        is_recent = match.created >= self.entity.now - OLDEST_KILLED_CREATE_S
        if not (self.was_killed and is_recent):
            return False
        return not self.marker.create_sends_values or await self._differences_of(match, self.entity) == []

    async def _our_match(self) -> Match | None:
        # Without state, we cannot know whether a run was killed a moment ago.
        reads = self.wait.confirming_reads if self.snapshot else self.wait.conclusive_reads
        for match in await self.wait.first_found(self._unclaimed, reads) or []:
            if await self._is_ours(match):
                return match
        return None

    async def _await_our_match(self) -> Match | None:
        if match := await self._our_match():
            return match
        record = self.entity.context.record
        if not record.written:  # the read above has told us Azure's time
            earlier = (each.written for each in self._unfinished_creates(self.origin.urn))
            record.written = self.entity.now if self.was_killed else max(earlier, default=0)
        if record.written + self.wait.window <= self.entity.now:
            return None
        return await self.wait.await_unanswered(self._our_match, record.written, "an earlier create")

    async def _stays_free(self, match: Match) -> bool:
        """Without state: an alias may have moved the object to another resource, which has yet to be declared."""
        if self.snapshot is None and not self.wait.may_have_landed:
            await self.wait.wait_until_idle()
        return self._is_free(match)

    async def _refuse_same_name(self) -> None:
        """Without a marker, a later run could not tell somebody else's object from ours."""
        if self.marker.is_stored:
            return
        lasting, until = await self._others(), monotonic() + SHARE_OF_WINDOW * self.wait.window
        reads_left = 2 * self.wait.conclusive_reads
        while lasting and (reads_left > 0 or monotonic() < until):
            if reads_left <= 0:
                await self.wait.pause(f"{lasting[0].id} has this name, unless it was deleted a moment ago")
            lasting, reads_left = [each for each in await self._others() if each in lasting], reads_left - 1
        if lasting:
            # Any create of ours has had its settle window, and made nothing.
            self.entity.context.ledger.rule_out(self.entity.key, Effect.UNKNOWN)
            raise self._not_ours(lasting[0], "this stack did not make it", advice="")

    async def _others(self) -> list[Match]:
        """The unmarked ones. What the delete of an unfinished create will remove is not somebody else's."""
        unfinished = self._unfinished_creates()
        found = await self.wait.require(self._unclaimed)
        return [
            match
            for match in found
            if match.marker is None and not any(self._could_have_made(each, match) for each in unfinished)
        ]

    async def _create(self) -> bool:
        """One attempt. Returns whether Azure answered with an id."""
        memory, sent_at = self.entity.memory, int(self.entity.now)
        earlier, memory.unanswered_at = memory.unanswered_at, memory.unanswered_at or sent_at
        try:
            self._take_new(await self.wait.send(self.entity.create, f"created {self.entity.label}"))
        except ApiError as error:
            if classify(error).error_class in MAY_HAVE_LANDED:
                note_write(self.wait)
            else:
                memory.unanswered_at = earlier
            if self.marker.is_taken(self.entity, error) and self.generation + 1 < MOST_GENERATIONS:
                self.generation += 1
                memory.marker = self._marker_text()
            else:
                await self.wait.back_off_or_raise(error)
            return False
        self.wait.reset_backoff()
        return True
