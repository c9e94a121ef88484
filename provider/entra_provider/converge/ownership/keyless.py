"""Finds or creates an entity that has no unique key, so that a second create would make a second object.

A create that got no reply is therefore not repeated until the settle window has passed without a read showing its
object. We know that object by its marker. Where there is no place for one, as on a named location, we know it by
its name and by Azure's creation time.
"""

from typing import Any

from entra_provider.azure.clock import CLOCKS_AGREE_WITHIN_S
from entra_provider.azure.error_table import MAY_HAVE_LANDED, classify
from entra_provider.azure.errors import ApiError
from entra_provider.converge.consistency.polling import monotonic
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.ownership.entity import Entity, is_live
from entra_provider.converge.ownership.marker import Marker, Match
from entra_provider.converge.ownership.search import Search
from entra_provider.converge.program.claims import object_key
from entra_provider.converge.program.stack import Snapshot, Stored
from entra_provider.converge.state.memory import Memory

OLDEST_KILLED_CREATE_S = 86_400
"""State says that a create was killed, but not when. An unmarked object that is older is somebody else's."""
SHARE_OF_WINDOW = 0.1
"""How long every read must show somebody else's object before it stops the create. It may have just been deleted."""


class KeylessSearch(Search):
    def __init__(self, wait: Wait, entity: Entity, marker: Marker[Any]) -> None:
        super().__init__(wait, entity, marker)
        self.snapshot: Snapshot | None = None
        self.was_killed = False
        self.last_unanswered_at = 0.0
        self.seen_before: set[str] = set()
        """The ids of objects that were there before our first create."""

    async def find_or_create(self) -> bool:
        await self._prepare()
        self.was_killed = await self.entity.context.had_killed_create()
        while True:
            if match := await self._await_our_match():
                if await is_live(self.wait, self.entity, match):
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
            found = await self.wait.agree(self._unclaimed, self.wait.confirming_reads) or []
            return next((match for match in found if self._fits_record(match, self.entity.memory)), None)

        return await self.wait.await_unanswered(ours, self.entity.context.record.written, "its create")

    async def made_by_killed_create(self) -> Match | None:
        await self._prepare()
        self.was_killed = True
        return await self._our_match()

    async def _prepare(self) -> None:
        self.snapshot = await self.wait.run.stack.snapshot(self.origin.urn)
        if self.marker.is_stored:
            self.entity.memory.marker = self.origin.marker(self.marker.name(self.entity), 0)

    async def _unclaimed(self) -> list[Match]:
        """The objects with our name that no resource of this stack has."""
        run = self.wait.run
        return [
            match
            for match in await self.marker.matches(self.entity)
            if not (match.id in run.removed or run.claims.on(object_key(match.id)))
            if object_key(match.id) not in run.claims.outgoing
            if not (self.snapshot and self.snapshot.with_id(match.id, self.origin.kind))
        ]

    def _fits_record(self, match: Match, memory: Memory) -> bool:
        """Whether the create that `memory` tells of could have made it."""
        if self.marker.is_stored:
            return match.marker is not None and match.marker == memory.marker
        sent_at = memory.unanswered_at
        is_new = sent_at is not None and match.created >= sent_at - CLOCKS_AGREE_WITHIN_S
        return is_new and match.id not in self.seen_before

    def _unfinished_creates(self) -> list[Stored]:
        """Earlier creates of our kind and name that got no reply."""
        kind = type(self.entity)

        def name_in(stored: Stored) -> str:
            return self.marker.name(kind(self.entity.context, kind.Inputs.stored(stored.values))).lower()

        return [
            stored
            for stored in (self.snapshot.resources if self.snapshot else [])
            if stored.kind == self.origin.kind and stored.record.get("has_placeholder_id")
            # A secret name is not in the snapshot, and could be ours.
            if stored.record.get("secrets") or name_in(stored) == self.marker.name(self.entity).lower()
        ]

    async def _is_ours(self, match: Match) -> bool:
        if self._fits_record(match, self.entity.memory):
            return await self._fits(match)
        if self.marker.is_stored:
            return False
        earlier = (
            Memory.of(each.memory) for each in self._unfinished_creates() if each.urn == self.origin.urn
        )
        if any(self._fits_record(match, memory) for memory in earlier):
            return await self._fits(match)
        is_recent = match.created >= self.entity.now - OLDEST_KILLED_CREATE_S
        return self.was_killed and is_recent and await self._differences_of(match) == []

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
        if not self.last_unanswered_at:  # the read above has told us Azure's time
            own = [
                each.record.get("written", 0)
                for each in self._unfinished_creates()
                if each.urn == self.origin.urn
            ]
            self.last_unanswered_at = self.entity.now if self.was_killed else max(own, default=0)
        if self.last_unanswered_at + self.wait.window <= self.entity.now:
            return None
        return await self.wait.await_unanswered(self._our_match, self.last_unanswered_at, "an earlier create")

    async def _refuse_same_name(self) -> None:
        """Without a marker, a later run could not tell somebody else's object from ours."""
        if self.marker.is_stored:
            return
        lasting: list[Match] | None = None
        until, reads = monotonic() + SHARE_OF_WINDOW * self.wait.window, 0
        while lasting is None or (
            lasting and (reads < 2 * self.wait.conclusive_reads or monotonic() < until)
        ):
            found = await self._others()
            lasting, reads = [match for match in found if lasting is None or match in lasting], reads + 1
            if lasting and reads >= 2 * self.wait.conclusive_reads:
                await self.wait.pause(f"{lasting[0].id} has this name, unless it was deleted a moment ago")
        if lasting:
            raise self._not_ours(lasting[0], "this stack did not make it", advice="")

    async def _others(self) -> list[Match]:
        """What the delete of an unfinished create will remove is not somebody else's."""
        found = await self.wait.require(self._unclaimed)
        memories = [self.entity.memory, *(Memory.of(each.memory) for each in self._unfinished_creates())]
        others = [match for match in found if not any(self._fits_record(match, each) for each in memories)]
        if self.entity.memory.unanswered_at is None:
            self.seen_before.update(match.id for match in others)
        return others

    async def _create(self) -> bool:
        """One attempt. Returns whether Azure answered with an id."""
        memory, sent_at = self.entity.memory, int(self.entity.now)
        earlier, memory.unanswered_at = memory.unanswered_at, memory.unanswered_at or sent_at
        try:
            self._take_new(await self.wait.send(self.entity.create, f"created {self.entity.label}"))
        except ApiError as error:
            if classify(error).error_class in MAY_HAVE_LANDED:
                self.last_unanswered_at = self.entity.now
            else:
                memory.unanswered_at = earlier
            await self.wait.back_off_or_raise(error)
            return False
        self.wait.reset_backoff()
        return True
