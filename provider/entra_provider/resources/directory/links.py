"""Members and owners. `GroupMember` and an entry in a group's `members` are the same link."""

from typing import ClassVar, Self, TypeVar

from entra_provider.azure import ids
from entra_provider.converge.resource import Grant, Observation
from entra_provider.endpoints.pim.graph_planes import GroupPlane
from entra_provider.values.model import Model

M = TypeVar("M", bound=Model)


class Link(Model):
    collection: str
    parent_id: str
    principal_id: str

    @classmethod
    def between(cls, collection: str, parent_id: str, principal_id: str) -> Self:
        return cls.model_construct(collection=collection, parent_id=parent_id, principal_id=principal_id)


class Reference(Grant[M]):
    relation: ClassVar[str]
    drops_writes = False

    @property
    def ends(self) -> Link:
        raise NotImplementedError

    @property
    def principal(self) -> str:
        return self.ends.principal_id

    @property
    def subjects(self) -> tuple[str, ...]:
        return self.principal, self.ends.parent_id

    @property
    def _plane(self) -> GroupPlane:
        return GroupPlane(self, self.ends.parent_id, self.relation)

    @property
    def key(self) -> str:
        # The key of PIM's active assignment too, since that is the same access.
        return self._plane.key("assignment", self.principal)

    @property
    def label(self) -> str:
        return f"{self.relation} {self.principal} of {self.ends.collection.removesuffix('s')} {self.ends.parent_id}"

    @property
    def parent(self) -> str | None:
        return self.ends.parent_id if self.ends.collection == "applications" else None

    @property
    def _path(self) -> str:
        return f"{self.ends.collection}/{self.ends.parent_id}/{self.relation}s"

    async def observe(self) -> Observation | None:
        # v1.0 leaves service principals out. Members are many, so the service picks; owners are at most 100.
        narrow = {"filter": ids.equals(id=self.principal)} if self.relation == "member" else {}
        listed = await self.graph.list(f"/beta/{self._path}", select="id", **narrow)
        return Observation() if any(item["id"] == self.principal for item in listed) else None

    async def create(self) -> None:
        reference = {"@odata.id": f"{self.graph.url}/v1.0/directoryObjects/{self.principal}"}
        await self.graph.send("POST", f"/v1.0/{self._path}/$ref", reference)

    async def remove(self) -> None:
        # Without `/$ref` this would delete the principal itself.
        await self.graph.send("DELETE", f"/v1.0/{self._path}/{self.principal}/$ref")

    async def held_by_pim(self) -> str | None:
        return (
            await self._plane.temporary_access(self.principal) if self.ends.collection == "groups" else None
        )


class ListedReference(Reference[Link]):
    """One entry of another resource's list."""

    @property
    def ends(self) -> Link:
        return self.inputs


class Member(ListedReference):
    relation = "member"


class Owner(ListedReference):
    relation = "owner"

    def may_go_first(self, *, has_others: bool) -> bool:
        # An object may not be without an owner even for a moment, and we may be adding as one of its owners.
        return has_others and not self.context.is_caller(self.principal)
