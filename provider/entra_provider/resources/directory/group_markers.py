"""How a run finds a group whose id it never learned.

An ordinary group is upserted by its `uniqueName`. Graph has refused that property on a role-assignable group
(microsoftgraph/msgraph-bicep-types#54 and #140), so such a group is made by a plain POST, which is not safe to repeat.
"""

from entra_provider.azure.error_table import classify
from entra_provider.azure.error_table.directory import NICKNAME_TAKEN
from entra_provider.azure.errors import ApiError
from entra_provider.azure.permissions import may_have
from entra_provider.azure.transport import Json
from entra_provider.converge.ownership.marker import MOST_GENERATIONS, Match, is_marker_of
from entra_provider.converge.state.record import digest
from entra_provider.resources.directory.group_writeback import writeback_in
from entra_provider.resources.graph_entity import GraphEntity, GraphMarker
from entra_provider.resources.markers import UniqueName, created_at

_SELECT = ("id", "uniqueName", "mailNickname", "isAssignableToRole", "createdDateTime")


def generated_nickname(marker: str | None) -> str:
    return digest(marker, length=12)


def _declared_nickname(group: GraphEntity) -> str | None:
    return getattr(group.inputs, "mail_nickname", None)


async def _refuse_if_only_creator(group: GraphEntity) -> None:
    """`Group.Create` allows the POST. Nobody would own the group, so the stack could neither fill nor delete it."""
    caller = await group.graph.caller()
    may_change = any(may_have(caller, name) for name in ("Group.ReadWrite.All", "Directory.ReadWrite.All"))
    if "Group.Create" in caller.permissions and not may_change:
        raise ApiError(403, "", "Group.Create could make the group, and not change or delete it")


class GroupMarker(UniqueName):
    def for_entity(self, entity: GraphEntity) -> GraphMarker:
        if not getattr(entity.inputs, "assignable_to_role", None):
            return self
        return NicknameAndTime() if _declared_nickname(entity) else GeneratedNickname()


class GeneratedNickname(GraphMarker):
    """Every group must have a mail nickname. Where the program leaves it to us, it is a digest of the marker."""

    has_unique_key = False

    async def matches(self, entity: GraphEntity) -> list[Match]:
        return [match for raw in await self._named(entity) if (match := self._as_match(entity, raw))]

    async def create(self, entity: GraphEntity, body: Json) -> str:
        await _refuse_if_only_creator(entity)
        # After a lost reply, a group without a marker counts as ours only if it has every declared value.
        writeback = writeback_in(entity.desired())
        endpoint = entity.endpoint.on_beta if writeback else entity.endpoint
        raw = await endpoint.create(entity.graph, body | writeback)
        entity.context.ledger.outputs |= entity.decode(raw).outputs
        return str(raw["id"])

    def is_taken(self, entity: GraphEntity, error: ApiError) -> bool:
        # A Microsoft 365 group's nickname is unique, and the group that is being replaced may have ours.
        return self.is_stored and classify(error) is NICKNAME_TAKEN

    async def duplicate_names(self, entity: GraphEntity) -> list[str]:
        if not getattr(entity.inputs, "prevent_duplicate_names", False):
            return []
        named = await self._named(entity)
        return [
            raw["id"] for raw in named if raw["id"] != entity.memory.id and not self._may_be_ours(entity, raw)
        ]

    async def _named(self, group: GraphEntity) -> list[Json]:
        named = await group.endpoint.named(group.graph, self.name(group), *_SELECT)
        return sorted(named, key=lambda raw: str(raw["id"]))

    def _may_be_ours(self, group: GraphEntity, raw: Json) -> bool:
        match = self._as_match(group, raw)
        # The search decides about an unmarked one, and only a create has a search.
        return bool(match and (is_marker_of(group, self, match.marker) if match.marker else not group.has_id))

    def _as_match(self, group: GraphEntity, raw: Json) -> Match | None:
        marker = self._marker_in(group, raw)
        has_our_nickname = (raw.get("mailNickname") or "").lower() == (
            _declared_nickname(group) or ""
        ).lower()
        if raw.get("isAssignableToRole") and (marker or has_our_nickname):
            return Match(raw["id"], marker, created_at(raw))
        return None

    def _marker_in(self, group: GraphEntity, raw: Json) -> str | None:
        """Earlier releases upserted role-assignable groups too, so the marker may be the `uniqueName`."""
        ours = (group.context.origin.marker(self.name(group), each) for each in range(MOST_GENERATIONS))
        in_nickname = (marker for marker in ours if generated_nickname(marker) == raw.get("mailNickname"))
        return raw.get("uniqueName") or next(in_nickname, None)


class NicknameAndTime(GeneratedNickname):
    """A declared nickname leaves no place for a marker. The group is known by its two names and its creation time."""

    is_stored = False
