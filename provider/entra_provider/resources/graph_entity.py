"""An entity in one of Graph's collections. Its model and its endpoint say all that a plain one needs."""

from typing import Any, ClassVar

from entra_provider.azure import directory
from entra_provider.azure.transport import Api, Json
from entra_provider.converge.interfaces import Repairable
from entra_provider.converge.ownership.entity import Entity, UndeclaredLink
from entra_provider.converge.ownership.marker import Marker
from entra_provider.converge.resource import Observation, Step
from entra_provider.endpoints.codec import from_wire, on_wire, properties, to_wire, type_annotation
from entra_provider.endpoints.graph import Collection
from entra_provider.resources.references import LinksTo, key_of_link
from entra_provider.values.compare import merged
from entra_provider.values.model import Values


class GraphMarker(Marker[Any]):
    """A marker among the properties of a Graph entity. `markers.py` has the common ones."""

    def name(self, entity: Any) -> str:
        return str(entity.inputs.display_name)

    async def create(self, entity: Any, body: Json) -> str:
        """Sends the create, with the marker added. Returns the id."""
        return str((await entity.endpoint.create(entity.graph, body))["id"])

    def keep(self, entity: Any, body: Json, live: Json) -> Json:
        """The body of an update, changed so that it does not erase the marker."""
        return body

    def hide(self, raw: Json) -> Json:
        """The object as the program declared it."""
        return raw


class GraphEntity(Entity, Repairable):
    endpoint: ClassVar[Collection]
    also_selects: ClassVar[tuple[str, ...]] = ()
    """Properties that the kind reads beyond those of its inputs and outputs."""

    @classmethod
    def _marker(cls) -> GraphMarker:
        assert isinstance(cls.ownership.marker, GraphMarker)
        return cls.ownership.marker

    @classmethod
    def selected(cls) -> list[str]:
        return sorted({*properties(cls.Inputs, cls.Outputs), *cls.also_selects})

    @classmethod
    def decode(cls, raw: Json) -> Observation:
        unmarked = cls._marker().hide(raw)
        return Observation(from_wire(cls.Inputs, unmarked), from_wire(cls.Outputs, unmarked), raw)

    @classmethod
    async def list_all(cls, graph: Api, *also: str, **query: str) -> list[Observation]:
        """Every object of the collection, as inputs and outputs. `also` are further properties, for `raw`."""
        rows = await cls.endpoint.list(graph, **query, **cls.endpoint.selecting([*cls.selected(), *also]))
        return [cls.decode(raw) for raw in rows]

    @property
    def key(self) -> str:
        return f"{self.endpoint.path}:{self.context.origin.urn}"

    @property
    def label(self) -> str:
        return f"the {self.endpoint.noun} '{self._marker().name(self)}'"

    @property
    def lock_key(self) -> str:
        # Two keyless entities of one name could each take the other's new object for its own lost create.
        marker = self._marker().for_entity(self)
        return self.key if marker.has_unique_key else f"{self.endpoint.path}:{marker.name(self)}".lower()

    @property
    def listed_among(self) -> str | None:
        """Lets a refresh of many list them, with this filter or an empty one. A row must have all that a GET gives."""
        return None

    def desired(self) -> Values:
        return on_wire(self.inputs)

    def defaults(self) -> Json:
        """What Graph demands of a new object, where the program does not say."""
        return {}

    def encode(self, values: Values, live: Json) -> Json:
        """Graph resets what is left out of a nested object, so the live one is sent whole."""
        body = to_wire(self.Inputs, values)
        return type_annotation(self.inputs) | merged(
            {name: live[name] for name in body if name in live}, body
        )

    async def observe(self) -> Observation:
        if self.listed_among is None:
            return self.decode(await self.endpoint.get(self.graph, self.id, *self.selected()))
        return self.decode(
            await self.endpoint.get_among(self.graph, self.listed_among, self.id, *self.selected())
        )

    async def create(self) -> str:
        return await self._marker().create(self, self.defaults() | self.encode(self.desired(), {}))

    async def update(self, observed: Observation, changes: Values) -> Step | None:
        # All that is declared in a changed block is sent, in case the live copy of it was stale.
        desired = self.desired()
        body = self.encode({name: desired[name] for name in changes}, observed.raw)
        await self.endpoint.patch(self.graph, self.id, self._marker().keep(self, body, observed.raw))
        return None

    async def touch(self, object_id: str) -> None:
        await self.endpoint.patch(self.graph, object_id, self.encode({}, {}))

    async def remove(self) -> None:
        await self.endpoint.delete(self.graph, self.id)

    async def namesakes(self) -> list[str]:
        name = getattr(self.inputs, "display_name", None)
        return sorted(raw["id"] for raw in await self.endpoint.named(self.graph, name, "id")) if name else []

    async def undeclared_links(self, object_id: str) -> list[UndeclaredLink]:
        return await self.undeclared_in(object_id, *self.Inputs.annotated(LinksTo))

    async def undeclared_in(self, object_id: str, *names: str) -> list[UndeclaredLink]:
        found = []
        for name in names:
            links, declared = self.Inputs.annotated(LinksTo)[name].endpoint, getattr(self.inputs, name) or []
            found += [
                UndeclaredLink(f"{links.relation} {linked}", key_of_link(links, object_id, linked))
                for linked in await links.ids(self.graph, object_id)
                if linked not in declared and not self.context.is_caller(linked)
            ]
        return sorted(found)

    async def kept_for_repair(self) -> str | None:
        """After a rename or a replacement, a restored object lacks the marker that a create looks for."""
        marker = self._marker()
        if not (self.context.record.owned and marker.is_stored and marker.allows_duplicates(self)):
            return None
        if self.memory.marker == self.context.origin.marker(marker.name(self), 0):
            return None
        is_restorable = await directory.name_if_deleted(self.graph, self.id)
        return "it is resumed if you restore it from the recycle bin first" if is_restorable else None
