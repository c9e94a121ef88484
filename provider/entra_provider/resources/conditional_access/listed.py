"""Policies and locations are read by listing them all. At one request a second, one list must answer for many."""

from typing import ClassVar

from entra_provider.azure.error_table import not_there
from entra_provider.azure.transport import Api, Json
from entra_provider.converge.ownership.marker import Match
from entra_provider.converge.ownership.owned import Owned
from entra_provider.converge.resource import Observation
from entra_provider.endpoints.graph import Collection
from entra_provider.resources.directory.probing import ProbedByName
from entra_provider.resources.graph_entity import GraphEntity
from entra_provider.resources.markers import NameAndTime, created_at

ADMINISTRATOR = "Conditional Access Administrator"
WRITE, READ = "Policy.ReadWrite.ConditionalAccess", "Policy.Read.All"


def with_name(rows: list[Json], name: str) -> list[Json]:
    named = (raw for raw in rows if (raw.get("displayName") or "").lower() == name.lower())
    return sorted(named, key=lambda raw: raw["id"])


class _ListedNameAndTime(NameAndTime):
    async def matches(self, entity: GraphEntity) -> list[Match]:
        assert isinstance(entity, ListedEntity)
        return [Match(raw["id"], None, created_at(raw)) for raw in await entity.with_our_name()]


class ListedEntity(ProbedByName):
    """The request is the same for every resource, so `PacedGraph` sends it once for all who wait."""

    listing: ClassVar[Collection]
    ownership = Owned(_ListedNameAndTime())

    @classmethod
    async def list_all(cls, graph: Api, *_also: str, **_query: str) -> list[Observation]:
        return list(map(cls.decode, await cls.listing.list(graph)))

    async def observe(self) -> Observation:
        for raw in await self.listing.list(self.graph):
            if raw["id"].lower() == self.id:
                return self.decode(raw)
        raise not_there(self.label)

    async def with_our_name(self) -> list[Json]:
        return with_name(await self.listing.list(self.graph), self.desired()["display_name"])

    async def namesakes(self) -> list[str]:
        return [raw["id"] for raw in await self.with_our_name()]
