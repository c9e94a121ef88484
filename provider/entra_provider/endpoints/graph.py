"""The shapes of Microsoft Graph's endpoints: a collection, a collection under a parent, and `$ref` links."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from entra_provider.azure import ids
from entra_provider.azure.error_table import not_there
from entra_provider.azure.transport import Api, Json, Reply
from entra_provider.endpoints.long_lists import LongList
from entra_provider.endpoints.read_ahead import next_answer

LARGEST_PAGE = "999"

Rows = list[Json]


def reference_to(graph: Api, object_id: str) -> str:
    """For `@odata.id` and `@odata.bind`."""
    return f"{graph.url}/v1.0/directoryObjects/{object_id}"


@dataclass(frozen=True)
class Collection:
    """Keyword arguments of `list` and `get` become the query, as in `Api`."""

    path: str
    """After the version, such as `groups`."""
    noun: str
    """How a message refers to one of its objects."""
    graph_type: str
    """The type of its objects in Graph's schema. `make lint` checks the declared properties against it."""
    has_select: bool = True
    """False where `$select` cannot name the properties of a derived type."""
    beta_delete_path: str = ""
    """Where to send a DELETE, if v1.0 is known to refuse it."""
    version: str = "v1.0"

    @property
    def on_beta(self) -> "Collection":
        """For a property that v1.0 cannot read or write."""
        return replace(self, version="beta")

    def url_of(self, object_id: str) -> str:
        return f"/{self.version}/{self.path}/{ids.segment(object_id)}"

    def selecting(self, names: Iterable[str]) -> dict[str, str]:
        return {"select": ",".join(names)} if self.has_select else {}

    async def list(self, graph: Api, **query: str) -> Rows:
        return await graph.list(f"/{self.version}/{self.path}", **query)

    async def named(self, graph: Api, display_name: str, *select: str) -> Rows:
        if len(display_name) <= ids.LONGEST_FILTER_VALUE:
            return await self.list(
                graph, filter=ids.equals(displayName=display_name), **self.selecting(select)
            )
        everything = await self.list(graph, **self.selecting({*select, "displayName"}))
        return [raw for raw in everything if (raw["displayName"] or "").lower() == display_name.lower()]

    async def list_deleted(self, graph: Api, *select: str) -> Rows:
        path = f"/v1.0/directory/deletedItems/microsoft.graph.{self.graph_type}"
        return await graph.list(path, **self.selecting(select), top=LARGEST_PAGE)

    async def get(self, graph: Api, object_id: str, *select: str) -> Json:
        return await graph.get(self.url_of(object_id), **(self.selecting(select) if select else {}))

    async def get_among(self, graph: Api, among: str, object_id: str, *select: str) -> Json:
        """As `get`, but a refresh may take it from a listing. `among` is that one's filter, or empty."""
        listed = LongList(f"/{self.version}/{self.path}", "id", among, ",".join(select), LARGEST_PAGE)
        if (rows := await next_answer(graph, listed, object_id.lower())) is None:
            return await self.get(graph, object_id, *select)
        if not rows:
            # It may just have left the filter. Only more reads than there are listings conclude that it is gone.
            raise not_there(f"the {self.noun} {object_id}")
        return rows[0]

    async def get_by(self, graph: Api, key: str, value: str, *select: str) -> Json:
        """By an alternate key, such as `appId`."""
        return await graph.get(self._url_by(key, value), **self.selecting(select))

    async def create(self, graph: Api, body: Json) -> Json:
        return (await graph.send("POST", f"/{self.version}/{self.path}", body)).body

    async def upsert(self, graph: Api, key: str, value: str, body: Json) -> Reply:
        return await graph.send("PATCH", self._url_by(key, value), body, "create-if-missing")

    async def patch(self, graph: Api, object_id: str, body: Json) -> None:
        await graph.send("PATCH", self.url_of(object_id), body)

    async def delete(self, graph: Api, object_id: str) -> None:
        on_beta = f"/beta/{self.beta_delete_path}/{ids.segment(object_id)}"
        await graph.send("DELETE", on_beta if self.beta_delete_path else self.url_of(object_id))

    def under(self, parent: "Collection", parent_id: str) -> "Collection":
        """For a collection whose `path` is relative to an object, such as an application's credentials."""
        return replace(self, path=f"{parent.path}/{parent_id}/{self.path}")

    def _url_by(self, key: str, value: str) -> str:
        return f"/{self.version}/{self.path}({key}={ids.literal(value)})"


@dataclass(frozen=True)
class References:
    """Links from the objects of a collection to other directory objects."""

    parent: Collection
    relation: str
    """`member` or `owner`."""
    read_version: str = "v1.0"

    def _path(self, parent_id: str) -> str:
        return f"{self.parent.path}/{parent_id}/{self.relation}s"

    async def rows(self, graph: Api, parent_id: str, **query: str) -> Rows:
        """Each has `id` and `@odata.type`."""
        return await graph.list(f"/{self.read_version}/{self._path(parent_id)}", select="id", **query)

    async def ids(self, graph: Api, parent_id: str, **query: str) -> list[str]:
        return [item["id"] for item in await self.rows(graph, parent_id, **query)]

    async def has(self, graph: Api, parent_id: str, object_id: str) -> bool:
        if self.relation != "member":  # owners are at most 100
            return object_id in await self.ids(graph, parent_id)
        members = LongList(
            f"/{self.read_version}/{self._path(parent_id)}", "id", select="id", top=LARGEST_PAGE
        )
        rows = await members.rows_with(graph, object_id, select="id", filter=ids.equals(id=object_id))
        return any(row["id"] == object_id for row in rows)

    async def add(self, graph: Api, parent_id: str, object_id: str) -> None:
        reference = {"@odata.id": reference_to(graph, object_id)}
        await graph.send("POST", f"/v1.0/{self._path(parent_id)}/$ref", reference)

    async def remove(self, graph: Api, parent_id: str, object_id: str) -> None:
        # Without `/$ref` this would delete the linked object itself.
        await graph.send("DELETE", f"/v1.0/{self._path(parent_id)}/{object_id}/$ref")
