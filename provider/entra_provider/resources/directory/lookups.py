"""What look-ups in the directory share: finding one object by its properties, or many by a list of keys."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, ClassVar

from entra_provider.azure import ids
from entra_provider.azure.transport import Json
from entra_provider.converge.resource import Ambiguous, Lookup
from entra_provider.converge.state.record import digest
from entra_provider.endpoints.codec import LOCAL, Wire, from_wire, on_wire, properties, to_wire
from entra_provider.endpoints.graph import LARGEST_PAGE, Collection, References
from entra_provider.resources.fields import ObjectId
from entra_provider.values.model import Model, Values

MOST_VALUES_IN_A_FILTER = 15

ById = Annotated[ObjectId | None, LOCAL]


def only(label: str, matches: list[Json]) -> Json | None:
    if len(matches) > 1:
        found = ", ".join(sorted(match["id"] for match in matches))
        raise Ambiguous(f"{len(matches)} objects match {label}. Look one up by its id: {found}.")
    return matches[0] if matches else None


def in_a_list(path: str) -> Wire:
    """pulumi-azuread's look-ups give a block as a list, which is empty if the object lacks it."""
    return Wire(path, read=lambda block: [block] if block else [])


def _with_flags(inputs: Model, rows: list[Json]) -> list[Json]:
    """Those that have each declared flag, such as `security_enabled`."""
    asked = to_wire(type(inputs), on_wire(inputs))
    flags = {name: value for name, value in asked.items() if isinstance(value, bool)}
    return [raw for raw in rows if flags.items() <= raw.items()]


class Found(Model):
    id: str
    """The same as `object_id`."""
    object_id: Annotated[str, Wire("id")]
    """Its id in the directory."""
    display_name: str
    """The name that people see."""


class DirectoryLookup(Lookup):
    """Finds one object, by its id or by all the properties that are given."""

    endpoint: ClassVar[Collection]

    @property
    def label(self) -> str:
        return f"{self.endpoint.noun} with " + " and ".join(
            f"{name} '{value}'" for name, value in self.inputs.declared().items()
        )

    @property
    def query(self) -> dict[str, str]:
        return self.endpoint.selecting(properties(self.Outputs))

    @property
    def filter(self) -> str:
        asked = to_wire(self.Inputs, on_wire(self.inputs))
        return ids.equals(**{name: value for name, value in asked.items() if isinstance(value, str)})

    async def find(self) -> Values | None:
        if object_id := getattr(self.inputs, "object_id", None):
            matches = [await self.graph.get(self.endpoint.url_of(object_id), **self.query)]
        else:
            matches = await self.endpoint.list(self.graph, filter=self.filter, **self.query)
        raw = only(self.label, _with_flags(self.inputs, matches))
        return raw and await self.result_of(raw)

    async def result_of(self, raw: Json) -> Values:
        return from_wire(self.Outputs, raw)

    async def linked(self, links: References, raw: Json) -> list[str]:
        return sorted(await links.ids(self.graph, raw["id"], top=LARGEST_PAGE))


class FoundAll(Model):
    id: str
    """A digest of the ids of what was found."""


def id_of_all(found: Iterable[str]) -> str:
    return digest(" ".join(found), length=32)


class ManyInputs(Model):
    return_all: Annotated[bool | None, LOCAL] = None
    """Find all that the tenant has."""
    ignore_missing: Annotated[bool | None, LOCAL] = None
    """Leave out what is not found, without waiting for it."""

    def needs_one_of(self, *names: str) -> Iterator[str]:
        if sum(getattr(self, name) is not None for name in names) + bool(self.return_all) != 1:
            yield f"set exactly one of {', '.join(names)}, return_all=True"


class FoundMany(FoundAll):
    return_all: bool | None
    """As it was given."""
    ignore_missing: bool | None
    """As it was given."""


class ManyLookup(Lookup):
    """Finds the objects that a list names, or all of them."""

    inputs: ManyInputs
    collection: ClassVar[Collection]
    listed_in: ClassVar[str]
    """The result that has the objects."""
    keys: ClassVar[Mapping[str, str]]
    """By field of an object, Graph's property. The field's plural is both an argument and a result."""
    by_key_also: ClassVar[Mapping[str, str]] = {}
    """More of the query, such as an `$expand` that would be too dear for the whole collection."""

    _missing: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return f"{self.collection.noun} {', '.join(self._missing)}".strip()

    @property
    def _item(self) -> type[Model]:
        return self.Outputs.lists_of_blocks()[self.listed_in]

    async def find(self) -> Values | None:
        if (found := await self.matches()) is None:
            return None
        items = [from_wire(self._item, raw) for raw in found]
        given = {name: getattr(self.inputs, name) for name in self.Inputs.model_fields}
        lists = {f"{key}s": [item[key] for item in items if item[key]] for key in self.keys}
        return given | lists | {"id": id_of_all(lists["object_ids"]), self.listed_in: items}

    async def matches(self) -> list[Json] | None:
        """None while one that was asked for is missing."""
        key = next((key for key in self.keys if getattr(self.inputs, f"{key}s") is not None), None)
        if key is None:
            return await self.all_of()
        matches = await self._each(self.keys[key], getattr(self.inputs, f"{key}s"))
        self._missing = tuple(asked for asked, raw in matches.items() if raw is None)
        if self._missing and not self.inputs.ignore_missing:
            return None
        return [raw for raw in matches.values() if raw]

    async def all_of(self, **query: str) -> list[Json]:
        # One that changes between two pages can be on both.
        by_id = {raw["id"]: raw for raw in await self._list(top=LARGEST_PAGE, **query)}
        return [by_id[key] for key in sorted(by_id)]

    async def _each(self, name: str, values: list[str]) -> dict[str, Json | None]:
        by_value: dict[str, list[Json]] = {value.lower(): [] for value in values}
        asked = list(by_value)
        for start in range(0, len(asked), MOST_VALUES_IN_A_FILTER):
            literals = ",".join(map(ids.literal, asked[start : start + MOST_VALUES_IN_A_FILTER]))
            for raw in await self._list(filter=f"{name} in ({literals})", **self.by_key_also):
                by_value.get((raw.get(name) or "").lower(), []).append(raw)
        return {value: only(f"'{value}'", rows) for value, rows in by_value.items()}

    async def _list(self, **query: str) -> list[Json]:
        rows = await self.collection.list(self.graph, select=",".join(properties(self._item)), **query)
        return _with_flags(self.inputs, rows)
