"""What groups, applications, service principals and users have in common."""

from typing import Annotated, Any, ClassVar, TypeVar

from entra_provider.azure import directory, ids
from entra_provider.azure.error_table import already_there
from entra_provider.azure.transport import Json
from entra_provider.converge.resource import Grant, Marked, Match, Object, Observation, Step, UndeclaredLink
from entra_provider.endpoints.codec import LOCAL, from_wire, on_wire, properties, to_wire
from entra_provider.endpoints.pim.graph_planes import GroupPlane
from entra_provider.resources.directory.links import Link, Owner
from entra_provider.resources.fields import ObjectId
from entra_provider.values.compare import merged
from entra_provider.values.model import FIXED, Model, Values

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

    def desired(self) -> Values:
        declared = self.inputs.declared()
        return on_wire(self.inputs) | {name: declared[name] for name in self.also_writes if name in declared}

    def needs_replacing(self, name: str, stored: Any) -> bool:
        # Naming the object that the resource has already must not delete it.
        return super().needs_replacing(name, self.id if name == "existing_id" else stored)

    def values_of(self, raw: Json) -> Values:
        return from_wire(type(self.inputs), raw)

    def outputs_of(self, raw: Json) -> Values:
        return from_wire(self.Outputs, raw)

    def body_of(self, values: Values, live: Json) -> Json:
        """Graph resets what is left out of a nested object, so the live one is sent whole."""
        body = to_wire(type(self.inputs), values)
        return merged({name: live[name] for name in body if name in live}, body)

    async def observe(self) -> Observation | None:
        select = {*properties(type(self.inputs), self.Outputs), *self.also_selects}
        raw = await self.graph.get(self.path, select=",".join(sorted(select)))
        return Observation(self.values_of(raw), self.outputs_of(raw), raw)

    async def update(self, observed: Observation, changes: Values) -> Step | None:
        # All that is declared in a changed block is sent, in case the live copy of it was stale.
        desired = self.desired()
        await self.graph.send(
            "PATCH", self.path, self.body_of({name: desired[name] for name in changes}, observed.raw)
        )
        return None

    async def touch(self, object_id: str) -> None:
        await self.graph.send("PATCH", f"/v1.0/{self.collection}/{object_id}", {})

    async def remove(self) -> None:
        await self.graph.send("DELETE", self.path)


class OwnedObject(DirectoryObject[M], Marked[M]):
    link_fields: ClassVar[tuple[str, ...]] = ("owners",)
    listed_fields: ClassVar[tuple[str, ...]] = link_fields

    def link(self, field: str, object_id: str) -> Grant[Any]:
        return Owner(self.context, Link.between(self.collection, self.id, object_id))

    async def undeclared_links(self, object_id: str) -> list[UndeclaredLink]:
        found = []
        for field in self.strange_fields:
            # Only beta lists service principals.
            linked = await self.graph.list(f"/beta/{self.collection}/{object_id}/{field}", select="id")
            expected = set(getattr(self.inputs, field) or [])
            plane = GroupPlane(self, object_id, field.removesuffix("s"))
            found += [
                UndeclaredLink(f"{plane.access} {item['id']}", plane.key("assignment", item["id"]))
                for item in linked
                if item["id"] not in expected and not self.context.is_caller(item["id"])
            ]
        return sorted(found)

    @property
    def strange_fields(self) -> tuple[str, ...]:
        return self.link_fields

    async def undeclared_credentials(self, object_id: str) -> list[UndeclaredLink]:
        kinds = ("passwordCredentials", "keyCredentials")
        raw = await self.graph.get(f"/v1.0/{self.collection}/{object_id}", select=",".join(kinds))
        key_ids = [found["keyId"] for kind in kinds for found in raw.get(kind) or []]
        snapshot = await self.context.run.stack.snapshot(self.context.origin.urn) if key_ids else None
        return [
            UndeclaredLink(f"credential {key_id}", f"{object_id}/password/{key_id}")
            for key_id in key_ids
            if not (snapshot and snapshot.remembers("key_id", key_id))
        ]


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

    async def holder(self) -> Match:
        return Match((await self.graph.get(self._by_marker, select="id"))["id"], self.marker)

    async def create(self) -> str:
        body = self.defaults() | self.body_of(self.desired(), {})
        reply = await self.graph.send("PATCH", self._by_marker, body, "create-if-missing")
        if reply.status != 201:
            raise already_there(self.label)
        self.context.ledger.outputs |= self.outputs_of(reply.body)
        return str(reply.body["id"])

    async def kept_for_repair(self) -> str | None:
        # After a rename or a replacement, the restored object lacks the marker that a create tries first.
        is_found_again = self.memory.get("marker") == self.context.origin.marker(self.marked_name, 0)
        if is_found_again or not self.context.record.owned:
            return None
        is_restorable = await directory.name_if_deleted(self.graph, self.id)
        return "it is resumed if you restore it from the recycle bin first" if is_restorable else None

    @property
    def _any_generation(self) -> str:
        return self.context.origin.marker(self.marked_name, 0).removesuffix("0")

    async def retired_markers(self) -> dict[str, str]:
        retired: dict[str, str] = self.context.run.cache.setdefault(f"recycle bin:{self.collection}", {})
        if self.marker not in retired.values():
            bin_path = f"/v1.0/directory/deletedItems/microsoft.graph.{self.collection.removesuffix('s')}"
            deleted = await self.graph.list(bin_path, select="id,uniqueName", top="999")
            retired |= {item["id"]: item["uniqueName"] for item in deleted if item.get("uniqueName")}
        return retired

    async def duplicate_names(self) -> list[str]:
        if not getattr(self.inputs, "prevent_duplicate_names", False):
            return []
        named = await self.graph.list(
            f"/v1.0/{self.collection}",
            filter=ids.equals(displayName=self.marked_name),
            select="id,uniqueName",
        )
        return sorted(
            item["id"]
            for item in named
            if item["id"] != self.memory.get("id")
            and not (item.get("uniqueName") or "").startswith(self._any_generation)
        )
