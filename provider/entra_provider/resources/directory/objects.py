"""What groups, applications, service principals and users have in common."""

from typing import Annotated, Any, ClassVar, TypeVar

from entra_provider.azure import ids
from entra_provider.azure.transport import Json
from entra_provider.converge.compare import merged
from entra_provider.converge.model import FIXED, Model, Values
from entra_provider.converge.part import Grant, Holder, Marked, Object, Seen, Step
from entra_provider.converge.verdicts import already_there
from entra_provider.resources.directory.links import Link, Owner
from entra_provider.resources.directory.wire import LOCAL, from_wire, on_wire, properties, to_wire
from entra_provider.resources.fields import ObjectId

M = TypeVar("M", bound=Model)

ExistingId = Annotated[ObjectId | None, FIXED, LOCAL]


class DirectoryObject(Object[M]):
    collection: ClassVar[str]
    also_selects: ClassVar[tuple[str, ...]] = ()
    """Properties that the resource needs beyond those of its inputs and outputs."""
    also_writes: ClassVar[tuple[str, ...]] = ()
    """Inputs with no one property of their own, which `values_of` and `body_of` translate."""

    @property
    def path(self) -> str:
        return f"/v1.0/{self.collection}/{self.id}"

    def wanted(self) -> Values:
        declared = self.want.declared()
        return on_wire(self.want) | {name: declared[name] for name in self.also_writes if name in declared}

    def needs_replacing(self, name: str, stored: Any) -> bool:
        # Naming the object that the resource has already must not delete it.
        return super().needs_replacing(name, self.id if name == "existing_id" else stored)

    def values_of(self, raw: Json) -> Values:
        return from_wire(type(self.want), raw)

    def outputs_of(self, raw: Json) -> Values:
        return from_wire(self.Outputs, raw)

    def body_of(self, values: Values, live: Json) -> Json:
        """Graph resets what is left out of a nested object, so the live one is sent whole."""
        body = to_wire(type(self.want), values)
        return merged({name: live[name] for name in body if name in live}, body)

    async def observe(self) -> Seen | None:
        select = {*properties(type(self.want), self.Outputs), *self.also_selects}
        raw = await self.graph.get(self.path, select=",".join(sorted(select)))
        return Seen(self.values_of(raw), self.outputs_of(raw), raw)

    async def update(self, seen: Seen, changes: Values) -> Step | None:
        # All that is declared in a changed block is sent, in case the live copy of it was stale.
        wanted = self.wanted()
        await self.graph.send(
            "PATCH", self.path, self.body_of({name: wanted[name] for name in changes}, seen.raw)
        )
        return None

    async def remove(self) -> None:
        await self.graph.send("DELETE", self.path)


class OwnedObject(DirectoryObject[M], Marked[M]):
    link_fields: ClassVar[tuple[str, ...]] = ("owners",)

    def link(self, field: str, object_id: str) -> Grant[Any]:
        return Owner(self.context, Link.between(self.collection, self.id, object_id))

    async def strangers(self, object_id: str) -> list[str]:
        found = []
        for field in self.strange_fields:
            # Only beta lists service principals.
            linked = await self.graph.list(f"/beta/{self.collection}/{object_id}/{field}", select="id")
            expected = set(getattr(self.want, field) or [])
            found += [
                f"{field.removesuffix('s')} {item['id']}"
                for item in linked
                if item["id"] not in expected and not self.context.is_caller(item["id"])
            ]
        return sorted(found)

    @property
    def strange_fields(self) -> tuple[str, ...]:
        return self.link_fields

    async def strange_credentials(self, object_id: str) -> list[str]:
        kinds = ("passwordCredentials", "keyCredentials")
        raw = await self.graph.get(f"/v1.0/{self.collection}/{object_id}", select=",".join(kinds))
        return [f"credential {found['keyId']}" for kind in kinds for found in raw.get(kind) or []]


class UniquelyNamed(OwnedObject[M]):
    """A group or an application. Its marker is its `uniqueName`, which makes its create repeatable."""

    @property
    def key(self) -> str:
        return f"{self.collection}:{self.context.origin.urn}"

    @property
    def label(self) -> str:
        return f"the {self.collection.removesuffix('s')} '{self.marked_name}'"

    @property
    def keyed_by_marker(self) -> bool:
        return True

    @property
    def _by_marker(self) -> str:
        return f"/v1.0/{self.collection}(uniqueName='{self.marker}')"

    def defaults(self) -> Json:
        """What Graph demands of a new object, where the program does not say."""
        return {}

    async def holder(self) -> Holder:
        return Holder((await self.graph.get(self._by_marker, select="id"))["id"], self.marker)

    async def create(self) -> str:
        body = self.defaults() | self.body_of(self.wanted(), {})
        reply = await self.graph.send("PATCH", self._by_marker, body, "create-if-missing")
        if reply.status != 201:
            raise already_there(self.label)
        return str(reply.body["id"])

    async def retired_markers(self) -> set[str]:
        retired: set[str] = self.context.run.cache.setdefault(f"recycle bin:{self.collection}", set())
        if self.marker not in retired:
            bin_path = f"/v1.0/directory/deletedItems/microsoft.graph.{self.collection.removesuffix('s')}"
            deleted = await self.graph.list(bin_path, select="id,uniqueName", top="999")
            retired.update(item["uniqueName"] for item in deleted if item.get("uniqueName"))
        return retired

    async def namesake(self) -> str | None:
        if not getattr(self.want, "prevent_duplicate_names", False):
            return None
        named = await self.graph.list(
            f"/v1.0/{self.collection}",
            filter=ids.equals(displayName=self.marked_name),
            select="id,uniqueName",
        )
        any_generation = self.context.origin.marker(self.marked_name, 0).removesuffix("0")
        others = [
            item["id"]
            for item in named
            if item["id"] != self.memory.get("id")
            and not (item.get("uniqueName") or "").startswith(any_generation)
        ]
        return min(others, default=None)
