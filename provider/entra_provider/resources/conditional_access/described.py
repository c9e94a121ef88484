"""The marker of a strength and of a context: each has a key of its own, and a description to bear the marker."""

from abc import abstractmethod
from typing import Annotated

from entra_provider.azure.transport import Json
from entra_provider.converge.ownership.marker import Match
from entra_provider.resources.fields import at_most
from entra_provider.resources.graph_entity import GraphEntity
from entra_provider.resources.markers import LONGEST_SUFFIX, SuffixOf, created_at

Description = Annotated[str, at_most(1024 - LONGEST_SUFFIX)]


class KeyedSuffix(SuffixOf):
    has_unique_key = True

    def __init__(self) -> None:
        super().__init__("description")

    @abstractmethod
    async def having_the_key(self, entity: GraphEntity) -> list[Json]: ...

    async def matches(self, entity: GraphEntity) -> list[Match]:
        return [
            Match(raw["id"], self._marker_in(raw), created_at(raw))
            for raw in await self.having_the_key(entity)
        ]


def without_marker(raw: Json) -> str | None:
    return SuffixOf("description").hide(raw)["description"] or None
