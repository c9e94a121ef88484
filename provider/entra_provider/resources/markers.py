"""Where a Graph entity keeps the stack's marker."""

import re

from entra_provider.azure.error_table import already_there
from entra_provider.azure.spelling import parse_time
from entra_provider.azure.transport import Json
from entra_provider.converge.ownership.marker import Match
from entra_provider.resources.graph_entity import GraphEntity, GraphMarker

_SUFFIX = re.compile(r" ?\[(pulumi-[0-9a-f]{10}-[0-9a-f]{16}-\d+)\]\Z")
LONGEST_SUFFIX = 40


class UniqueName(GraphMarker):
    """The `uniqueName` of a group or an application. It is a key, so the create is safe to repeat."""

    def allows_duplicates(self, entity: GraphEntity) -> bool:
        return True

    async def matches(self, entity: GraphEntity) -> list[Match]:
        marker = str(entity.memory.marker)
        raw = await entity.endpoint.get_by(entity.graph, "uniqueName", marker, "id")
        return [Match(raw["id"], marker)]

    async def create(self, entity: GraphEntity, body: Json) -> str:
        reply = await entity.endpoint.upsert(entity.graph, "uniqueName", str(entity.memory.marker), body)
        if reply.status != 201:
            raise already_there(entity.label)
        entity.context.ledger.outputs |= entity.decode(reply.body).outputs
        return str(reply.body["id"])

    async def in_recycle_bin(self, entity: GraphEntity) -> dict[str, str]:
        known: dict[str, str] = entity.context.run.cache.setdefault(f"recycle bin:{entity.endpoint.path}", {})
        if entity.memory.marker not in known.values():
            deleted = await entity.endpoint.list_deleted(entity.graph, "id", "uniqueName")
            known |= {raw["id"]: raw["uniqueName"] for raw in deleted if raw.get("uniqueName")}
        return known

    async def duplicate_names(self, entity: GraphEntity) -> list[str]:
        if not _prevents_duplicates(entity):
            return []
        named = await entity.endpoint.named(entity.graph, self.name(entity), "id", "uniqueName")
        return _of_others(self, entity, [Match(raw["id"], raw.get("uniqueName")) for raw in named])


class SuffixOf(GraphMarker):
    """The end of a text property, in brackets. Graph cannot search for it, so the object is found by its name."""

    has_unique_key = False

    def __init__(self, text_property: str) -> None:
        self.property = text_property

    def _marker_in(self, raw: Json) -> str | None:
        found = _SUFFIX.search(raw.get(self.property) or "")
        return found[1] if found else None

    def _with(self, body: Json, marker: str | None) -> Json:
        text = body.get(self.property)
        return body | {self.property: f"{text} [{marker}]" if text else f"[{marker}]"} if marker else body

    async def matches(self, entity: GraphEntity) -> list[Match]:
        named = await entity.endpoint.named(entity.graph, self.name(entity), "id", self.property)
        return sorted((Match(raw["id"], self._marker_in(raw)) for raw in named), key=lambda match: match.id)

    async def create(self, entity: GraphEntity, body: Json) -> str:
        return await super().create(entity, self._with(body, entity.memory.marker))

    def keep(self, entity: GraphEntity, body: Json, live: Json) -> Json:
        # An object that was taken over may have the marker of another stack.
        return (
            self._with(body, entity.memory.marker or self._marker_in(live)) if self.property in body else body
        )

    def hide(self, raw: Json) -> Json:
        return raw | {self.property: _SUFFIX.sub("", raw.get(self.property) or "")}

    async def duplicate_names(self, entity: GraphEntity) -> list[str]:
        return _of_others(self, entity, await self.matches(entity)) if _prevents_duplicates(entity) else []


class NameAndTime(GraphMarker):
    """For an entity with no place for a marker. It is known by its name and by when Azure created it."""

    has_unique_key = False
    is_stored = False

    async def matches(self, entity: GraphEntity) -> list[Match]:
        named = await entity.endpoint.named(entity.graph, self.name(entity), "id", "createdDateTime")
        return sorted((Match(raw["id"], None, created_at(raw)) for raw in named), key=lambda match: match.id)


def created_at(raw: Json) -> float:
    """0 for an object that is so old that Azure does not know."""
    created = raw.get("createdDateTime")
    return parse_time(created).timestamp() if created else 0


def _prevents_duplicates(entity: GraphEntity) -> bool:
    return bool(getattr(entity.inputs, "prevent_duplicate_names", False))


def _of_others(marker: GraphMarker, entity: GraphEntity, matches: list[Match]) -> list[str]:
    any_generation = entity.context.origin.marker(marker.name(entity), 0).removesuffix("0")
    return sorted(
        match.id
        for match in matches
        if match.id != entity.memory.id and not (match.marker or "").startswith(any_generation)
    )
