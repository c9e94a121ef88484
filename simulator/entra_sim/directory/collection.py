"""The declaration of a Graph collection, from which its routes, permissions and table are derived."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError, not_found
from entra_sim.core.evidence import Behaviour, Duration, Fault
from entra_sim.core.http import Json
from entra_sim.core.store import Table
from entra_sim.directory import model
from entra_sim.directory.entity import Entity
from entra_sim.directory.permissions import Permissions
from entra_sim.directory.schema import Shape, choice, invalid_value, merged


@dataclass(frozen=True)
class Relationship:
    """Links from an object to others, such as `members`. A subclass overrides the checks that it needs."""

    table: Table[model.Link]
    targets: tuple[str, ...]
    """The `@odata.type`s that can be linked."""
    write: tuple[str, ...] = ()
    """Permissions that allow changing these links, besides those that allow changing the object."""
    limit: int | None = None
    omitted_on_v1: tuple[str, ...] = ()
    """The `@odata.type`s that v1.0 leaves out of the list, unless the path asks for them by type."""

    def accepts(self, source: Json, target: Json) -> bool:
        return target["@odata.type"] in self.targets

    def source_error(self, call: Call, error: ApiError) -> ApiError:
        """The reply to an add whose source cannot be found or changed. `error` is the usual one."""
        return error

    def check_read(self, call: Call, source: Json) -> None:
        """Raises if the caller may not see these links of `source`."""

    def check_write(self, call: Call, source: Json) -> None:
        """Raises if the caller may not add or remove any of these links of `source`."""

    def check_add(self, call: Call, source: Json, target: Json) -> None:
        """Raises if this link may not be added, although `target` has a type that is accepted."""

    def check_remove(self, call: Call, source: Json, target: Json) -> None:
        """Raises if this existing link may not be removed."""


@dataclass(frozen=True, kw_only=True)
class Collection(Entity):
    """A collection such as `/groups`. A plain one is an instance; one with rules overrides some methods.

    Every collection gets list, get, create, patch and delete, with replica lag and the directory's faults.
    """

    path: str
    permissions: Permissions
    beta_path: str | None = None
    """A second address, served on beta only."""
    indexes: tuple[str, ...] = ()
    """The properties by which rows are looked up."""
    keys: tuple[str, ...] = ()
    """Alternate keys, as in `/groups(uniqueName='a')`. A PATCH by the first one can be an upsert."""
    id_alias: str | None = None
    """A property whose value may stand where the id does, as in `/users/alice@example.com`."""
    subtypes: Mapping[str, Shape] = field(default_factory=dict)
    """The further properties of each derived type, by `@odata.type`. A write must then name its type."""
    links: Mapping[str, Relationship] = field(default_factory=dict)
    single_links: Mapping[str, Table[model.Link]] = field(default_factory=dict)
    """Links to one object, such as `manager`. `$expand` shows them; their routes are written by hand."""
    is_directory_object: bool = True
    """Whether `/directoryObjects/{id}` finds its objects, and a delete moves them to the recycle bin."""
    patch_may_repeat_id: bool = False
    patches_collide: bool = False
    """Whether a PATCH soon after another write can get `Directory_ConcurrencyViolation`."""
    evidence: Sequence[Behaviour | Fault | Duration] = ()
    """What only this collection does. Its faults and delays become part of the profiles."""

    @cached_property
    def table(self) -> Table[Json]:
        return model.indexed(self.path.rpartition("/")[2], *self.indexes)

    @cached_property
    def odata_type(self) -> str:
        return f"#microsoft.graph.{self.name[0].lower()}{self.name[1:]}"

    @cached_property
    def _derived(self) -> Mapping[str, Entity]:
        return {
            odata_type: Entity(self.name, {"@odata.type": choice(odata_type), **self.shape, **shape})
            for odata_type, shape in self.subtypes.items()
        }

    def entity_of(self, row: Json) -> Entity:
        """The type of a stored row or of a request's body."""
        if not self.subtypes:
            return self
        entity = self._derived.get(str(row.get("@odata.type")))
        if entity is None:
            raise invalid_value("@odata.type", self.name)
        return entity

    def paths(self, suffix: str = "", *, root: str | None = None) -> list[str]:
        """Route templates for one object, by id and by each alternate key."""
        root = root or self.path
        return [f"{root}/{{id}}{suffix}", *(f"{root}({key}='{{{key}}}'){suffix}" for key in self.keys)]

    def build(self, call: Call, values: Json) -> Json:
        """The row for a create, from values that fit the shape. It is not stored yet."""
        return merged(
            self.entity_of(values).shape, model.new_object(call.tenant, self.odata_type, {}), values
        )

    def apply(self, call: Call, row: Json, changes: Json) -> Json:
        """The row as a PATCH asks for it. It is not stored yet, and a fault may still drop changes."""
        return merged(self.entity_of(row).shape, row, changes)

    def check(self, call: Call, row: Json, before: Json) -> None:
        """Raises if a create or a PATCH would give an invalid row. `before` is empty for a create."""

    def save(self, call: Call, row: Json, before: Json) -> Json:
        """Stores the row with the properties that Graph computes, and returns it as a create replies."""
        call.store.put(self.table, row["id"], row)
        return row

    def with_selected(self, call: Call, row: Json, shown: Json) -> Json:
        """The reply to a read of one object with `$select`, which can show more than any other read."""
        return shown

    def before_delete(self, call: Call) -> None:
        """Raises the errors that a DELETE gets whether or not its replica has the object."""

    def check_delete(self, call: Call, row: Json) -> None:
        """Raises if this object may not be deleted."""

    def check_purge(self, call: Call) -> None:
        """Raises if objects of this type may not be removed from the recycle bin for good."""

    def not_found(self, key: str) -> ApiError:
        return not_found(key)


DIRECTORY_OBJECTS: dict[str, Collection] = {}
"""The collections of directory objects, by `@odata.type`."""


def register(collections: Iterable[Collection]) -> None:
    """Lets code that has only an id or a row, such as a group's member, find its table and collection."""
    for collection in collections:
        if collection.is_directory_object:
            DIRECTORY_OBJECTS[collection.odata_type] = collection
            model.TABLES[collection.odata_type] = collection.table


def collection_of(row: Json) -> Collection:
    return DIRECTORY_OBJECTS[row["@odata.type"]]


def link_tables(name: str, target_type: str) -> list[Table[model.Link]]:
    """The tables of the relationships called `name` that can link to an object of `target_type`."""
    relationships = (each.links[name] for each in DIRECTORY_OBJECTS.values() if name in each.links)
    return list(dict.fromkeys(each.table for each in relationships if target_type in each.targets))
