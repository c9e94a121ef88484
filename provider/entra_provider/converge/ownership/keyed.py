"""Finds or creates an entity that has a unique key, so that its create is safe to repeat.

The key is an input, such as a user's sign-in name, or else the marker itself, such as a group's `uniqueName`.
A marker ends in a generation, which counts up so that a replacement can exist beside the object that it replaces.
"""

from typing import Any

from entra_provider.azure.deadline import monotonic
from entra_provider.azure.error_table import ALREADY_THERE, ErrorClass, classify, if_readable
from entra_provider.azure.errors import ApiError, Problem
from entra_provider.converge.consistency.removal import remove
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.inputs import deletes_first
from entra_provider.converge.ownership.entity import Entity, is_live, match_of_unanswered_create, take
from entra_provider.converge.ownership.marker import MOST_GENERATIONS, Marker, Match
from entra_provider.converge.ownership.search import Search, with_id, with_memory
from entra_provider.converge.program.claims import object_key
from entra_provider.converge.program.stack import Stored
from entra_provider.converge.resource import Resource
from entra_provider.values.model import UNIQUE


class KeyedSearch(Search):
    def __init__(self, wait: Wait, entity: Entity, marker: Marker[Any]) -> None:
        super().__init__(wait, entity, marker)
        self.key_is_marker = marker.allows_duplicates(entity)
        self.generation = -1
        self.refused_since: float | None = None

    def _next_generation(self) -> None:
        self.generation += 1
        self.refused_since = None
        self.entity.memory.marker = self.origin.marker(self.marker.name(self.entity), self.generation)

    async def _match(self) -> Match | None:
        return await self.marker.first_match(self.entity)

    async def find_or_create(self) -> bool:
        is_new = await self._find_or_create()
        self.entity.memory.unanswered_at = None
        return is_new

    async def _find_or_create(self) -> bool:
        self._next_generation()
        while True:
            # Look first, since a create may overwrite an object that has the key.
            match = await self.wait.read(self._match)
            answer = None if match else await self._create()
            if isinstance(answer, str):
                self._take_new(answer)
                return True
            is_there = answer is not None and answer.code == ALREADY_THERE
            if not is_there and await self._is_in_recycle_bin(match):
                # Only one generation, since a live object may have the next marker although a deleted one has it too.
                self._next_generation()
                continue
            if answer and classify(answer).error_class is ErrorClass.PERMANENT:
                if self._has_predecessors_marker():
                    self._next_generation()
                    continue
                await self.wait.back_off_or_raise(answer)
            match = await self.wait.agree(self._match, self.wait.conclusive_reads)
            if match and await self._accept(match):
                return self._was_just_made(match)
            if answer and not match:
                await self._await_unseen_match(answer)

    async def made_by_unfinished_create(self) -> Match | None:
        match = await match_of_unanswered_create(self.wait, self.entity, self.marker)
        if match and match.marker is None:
            return match if self._was_made_by(self.entity, match) else None
        return match if match and match.marker == self.entity.memory.marker else None

    async def made_by_killed_create(self) -> Match | None:
        for _ in range(MOST_GENERATIONS):
            self._next_generation()
            match = await self.wait.agree(self._match, self.wait.confirming_reads)
            if match and self.origin.has_made(match.marker) and not await self._stored(match):
                return match
            if not (self.key_is_marker and (match or await self._is_in_recycle_bin(None))):
                break
        return None

    async def _foresee(self) -> Match | None:
        if self.key_is_marker:
            match = await self.made_by_killed_create()
            return match if match and (self.predecessor is None or await self._fits(match)) else None
        self._next_generation()
        match = await self.wait.agree(self._match, self.wait.confirming_reads)
        return None if match is None or object_key(match.id) in self.wait.run.claims.outgoing else match

    async def lookalike(self) -> Match | None:
        match = None if self.key_is_marker else await self.wait.confirm(self._match)
        is_unmarked = match and match.created and match.marker is None
        return match if match and is_unmarked and not await self._stored(match) else None

    async def _create(self) -> str | ApiError:
        """The id, or an error. A permanent one is returned too: a deleted group may have our mail nickname."""
        self.entity.memory.unanswered_at = self.entity.memory.unanswered_at or int(self.entity.now)
        expected = [ErrorClass.EXISTS, ErrorClass.PERMANENT]
        return await self.wait.retry_write(self.entity.create, expected, f"created {self.entity.label}")

    def _was_made_by(self, creator: Resource, match: Match) -> bool:
        """Whether Azure dates it to that resource's unanswered create. Only some kinds have such a date."""
        first_sent, last_sent = creator.memory.unanswered_at, creator.context.record.written or creator.now
        if first_sent is None or match.marker != creator.memory.marker:
            return False
        return first_sent <= match.created <= last_sent + self.wait.window

    def _was_just_made(self, match: Match) -> bool:
        """Then a user has the password that we sent. Setting it again would take an Entra role."""
        return self.wait.may_have_landed and self._was_made_by(self.entity, match)

    async def _is_ours(self, match: Match) -> bool:
        """Graph may have refused a user's marker, and made the user without it."""
        if match.marker or not self.entity.backend.lags:
            return self.origin.has_made(match.marker)
        if self._was_just_made(match) or (self.predecessor and self._was_made_by(self.predecessor, match)):
            return True
        stored = await self._stored(match)
        return bool(stored and stored.record.get("owned"))

    async def _stored(self, match: Match) -> Stored | None:
        snapshot = await self.wait.run.stack.snapshot(self.origin.urn)
        return snapshot.with_id(match.id, self.origin.kind) if snapshot else None

    def _has_predecessors_marker(self) -> bool:
        """If a stale read hid the group that is being replaced, Graph took our create for an update of that group."""
        old = self.predecessor
        return self.key_is_marker and old is not None and old.memory.marker == self.entity.memory.marker

    async def _is_in_recycle_bin(self, match: Match | None) -> bool:
        deleted = await self.wait.read(lambda: if_readable(self.marker.in_recycle_bin(self.entity))) or {}
        return match.id in deleted if match else self.entity.memory.marker in deleted.values()

    async def _await_unseen_match(self, error: ApiError) -> None:
        self.refused_since = self.refused_since or monotonic()
        if monotonic() - self.refused_since <= self.wait.window:
            await self.wait.pause(f"{error}, but no read shows what has the name")
        elif self.key_is_marker:
            self._next_generation()  # no live object has it, so it is in a recycle bin that we cannot list
        else:
            raise self.wait.failure(str(error), "Something that we cannot see has that name. Choose another.")

    async def _accept(self, match: Match) -> bool:
        """Takes the match and returns true, or prepares another attempt, or raises."""
        if not await self._is_ours(match):
            if not getattr(self.entity.inputs, "use_existing", None):
                raise self._not_ours(match, "this stack did not make it")
            take(self.entity, match.id, owned=False)
            return True
        if self.entity.backend.lags and match.id in self.wait.run.removed:
            await self.wait.pause("a replica still shows the object that this replaces")
            return False
        stored = await self._entry_of(match)
        if await self._is_taken(match, stored):
            await self._free_the_key(match, stored)
            return False
        if not (stored or self.wait.may_have_landed or await is_live(self.wait, self.entity, match)):
            return False
        if stored and await self._is_same_object(stored):
            self._inherit(stored.values)
        else:
            await self._refuse_undeclared_links(match)
            if self.predecessor and self.predecessor.context.record.has_placeholder_id:
                self._inherit(self.predecessor.inputs.declared())
        self._resume(match)
        return True

    async def _is_same_object(self, stored: Stored) -> bool:
        """A directory object's id is never used again. An identity's is, by anybody who makes one of that name."""
        if self.entity.backend.lags:
            return True
        as_stored = with_memory(self.entity, self.entity.memory_type.of(stored.memory))
        return await self.wait.read(as_stored.observe) is not None

    def _is_outgoing(self, match: Match) -> bool:
        """Whether this run is replacing it.

        An identity that moves to another region is deleted first, and made again under the same id. An object
        with that id is then the new one, which a killed run made.
        """
        old = self.predecessor
        is_gone_already = deletes_first(self.entity) and old and old.has_id and old.id == match.id
        return object_key(match.id) in self.wait.run.claims.outgoing and not is_gone_already

    async def _entry_of(self, match: Match) -> Stored | None:
        """Under `--replace`, only state tells the object that is being replaced from one that a killed run made."""
        if self.wait.run.claims.on(object_key(match.id)) or self._is_outgoing(match):
            return None
        snapshot = await self.wait.run.stack.snapshot(self.origin.urn)
        stored = snapshot.with_id(match.id, self.origin.kind) if snapshot else None
        may_have_moved = snapshot is None or (stored and not self.key_is_marker)
        if may_have_moved and not (self.wait.may_have_landed or (stored and stored.urn == self.origin.urn)):
            # An alias may have moved the object to another resource, which has yet to be declared.
            await self.wait.wait_until_idle()
        return stored

    async def _is_taken(self, match: Match, stored: Stored | None) -> bool:
        if self.wait.run.claims.rival(object_key(match.id), self.origin) or self._is_outgoing(match):
            return True
        if not self.key_is_marker:
            # In another resource's state, it is being renamed without an alias.
            is_own = stored and stored.urn == self.origin.urn and not stored.is_replaced
            return bool(is_own and not self.entity.Inputs.having(UNIQUE))
        if stored and not (stored.is_replaced and self.predecessor):
            return True
        # An edit that is reverted after its replacement failed gets the first object again, if that fits.
        return self.predecessor is not None and not await self._fits(match)

    async def _free_the_key(self, match: Match, stored: Stored | None) -> None:
        rival = self.wait.run.claims.rival(object_key(match.id), self.origin)
        if self.key_is_marker:
            self._next_generation()
        elif stored and not rival:
            # An application has one service principal. Deleting it here, and not before every replacement,
            # keeps it when the new client_id is a mistake.
            old = with_id(self.entity, match.id)
            await remove(Wait(old, self.wait.deadline), old.remove, old.id)
        else:
            owner = rival.name if rival else "the resource that is being replaced"
            raise Problem(f"{self.origin.name}: {self.entity.label} belongs to {owner}. Choose another name.")
