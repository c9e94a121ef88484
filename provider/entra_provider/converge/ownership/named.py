"""Entities that we keep unique by name, although Azure may allow two of one name, as with custom Entra roles."""

from entra_provider.azure.error_table import already_there
from entra_provider.azure.errors import ApiError
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.ownership.entity import Entity
from entra_provider.converge.ownership.keyed import KeyedSearch
from entra_provider.converge.ownership.marker import Match
from entra_provider.converge.ownership.owned import Owned
from entra_provider.converge.ownership.search import Search
from entra_provider.converge.program.stack import Stored


class OwnedByName(Owned):
    """The kind must send the same new id with each attempt of one create, so that Azure refuses a repeat."""

    def _search(self, wait: Wait, entity: Entity) -> Search:
        return _SearchByName(wait, entity, self.marker)


class _SearchByName(KeyedSearch):
    async def _create(self) -> str | ApiError:
        """Another run's create had another id, so only a read can tell of what that made."""
        if await self.wait.await_unanswered(self._look, await self._last_written(), "an earlier create"):
            return already_there(self.entity.label)
        answer = await super()._create()
        # Under `--replace` with a given id, what has that id from here on is the new object.
        self.wait.run.removed.discard(self.entity.id_to_be or "")
        return answer

    async def _look(self) -> Match | None:
        match = await self.wait.first_found(self._match, self.wait.confirming_reads)
        return None if match and match.id in self.wait.run.removed else match

    async def _last_written(self) -> float:
        """Azure's time of the last write by which this stack may have given an object the name."""
        record = self.entity.context.record
        if not record.written and await self.entity.context.had_killed_create():
            record.written = self.entity.now
        snapshot = await self.wait.run.stack.snapshot(self.origin.urn)
        namesakes = filter(self._may_have_the_name, snapshot.resources if snapshot else [])
        return max([record.written, *(float(each.record.get("written", 0)) for each in namesakes)])

    def _may_have_the_name(self, stored: Stored) -> bool:
        if stored.kind != self.origin.kind or stored.memory.get("id") in self.wait.run.removed:
            return False
        kind = type(self.entity)
        # A secret name is not in the snapshot.
        return bool(stored.record.get("secrets")) or (
            kind(self.entity.context, kind.Inputs.stored(stored.values)).key == self.entity.key
        )
