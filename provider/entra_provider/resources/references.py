"""Members and owners. A `GroupMember` and an entry in a group's `members` are the same link."""

from abc import abstractmethod
from dataclasses import dataclass

from entra_provider.access.grants import Access
from entra_provider.azure.error_table import LAST_OWNER, classify
from entra_provider.azure.errors import ApiError
from entra_provider.azure.needs import Need
from entra_provider.converge.context import Context
from entra_provider.converge.inputs import Links
from entra_provider.converge.interfaces import GivesAccess, KeyInId
from entra_provider.converge.ownership.adopted import Adopted, Grant, Required
from entra_provider.converge.resource import Backend, Observation, Resource
from entra_provider.endpoints.binding import add_to_new_group
from entra_provider.endpoints.directory import APPLICATIONS, GROUP_MEMBERS, GROUP_OWNERS, GROUPS
from entra_provider.endpoints.graph import LARGEST_PAGE, References
from entra_provider.endpoints.pim.graph_planes import GroupPlane
from entra_provider.resources.directory.last_owner import why_last_owner
from entra_provider.values.model import Model

IF_ROLE_ASSIGNABLE = Need("RoleManagement.ReadWrite.Directory", where="the group is role-assignable")
IF_HIDDEN = Need("Member.Read.Hidden", where="the group hides its members")
TO_TELL_ACTIVATIONS = Need(
    "PrivilegedAssignmentSchedule.Read.AzureADGroup",
    to="tell a PIM activation from a standing membership",
    optional=True,
)


def key_of_link(endpoint: References, parent_id: str, object_id: str) -> str:
    """For a group this is also the key of PIM's active assignment, since that is the same access."""
    return f"{parent_id}/{endpoint.relation}/assignment/{object_id}".lower()


class Reference(Grant, KeyInId, GivesAccess):
    endpoint: References
    ownership = Adopted()
    backend = Backend(drops_writes=False)

    @property
    @abstractmethod
    def ends(self) -> tuple[str, str]:
        """The ids of the parent and of the linked object."""

    @property
    def principal(self) -> str:
        return self.ends[1]

    @property
    def subjects(self) -> tuple[str, ...]:
        return self.principal, self.ends[0]

    @property
    def key(self) -> str:
        return key_of_link(self.endpoint, *self.ends)

    @property
    def id(self) -> str:
        return f"{self.ends[0]}/{self.endpoint.relation}/{self.principal}"

    @classmethod
    def key_in(cls, resource_id: str) -> str:
        parent_id, _, object_id = resource_id.split("/")
        return key_of_link(cls.endpoint, parent_id, object_id)

    @property
    def label(self) -> str:
        return f"{self.endpoint.relation} {self.principal} of {self.endpoint.parent.noun} {self.ends[0]}"

    @property
    def write_lock_key(self) -> str | None:
        # Graph refuses concurrent writes to one application.
        return self.ends[0] if self.endpoint.parent is APPLICATIONS else None

    def access(self, observed: Observation | None = None) -> Access | None:
        if self.endpoint.parent is not GROUPS:
            return None
        return Access(*GroupPlane(self, self.ends[0], self.endpoint.relation).held, self.principal)

    async def observe(self) -> Observation | None:
        return Observation() if await self.endpoint.has(self.graph, *self.ends) else None

    async def create(self) -> None:
        await self.endpoint.add(self.graph, *self.ends)

    async def remove(self) -> None:
        await self.endpoint.remove(self.graph, *self.ends)

    async def why_not_ours(self) -> str | None:
        if self.endpoint.parent is not GROUPS:
            return None
        return await GroupPlane(self, self.ends[0], self.endpoint.relation).temporary_access(self.principal)

    async def why_required(self) -> str | None:
        return await why_last_owner(self, self.ends[0]) if self.endpoint is GROUP_OWNERS else None

    def may_go_first(self, *, has_others: bool) -> bool:
        # A group may not be without an owner even for a moment, and being an owner may be what lets us add others.
        return self.endpoint.relation != "owner" or (
            has_others and not self.context.is_caller(self.principal)
        )

    def required_by(self, error: ApiError) -> Required | None:
        is_last_owner = classify(error) is LAST_OWNER
        return (
            Required(self.ends[0], "Azure does not remove a group's last owner.") if is_last_owner else None
        )


class ListEntry(Reference):
    def __init__(self, context: Context, endpoint: References, ends: tuple[str, str]) -> None:
        super().__init__(context, _NO_INPUTS)
        self.endpoint, self._ends = endpoint, ends

    @property
    def ends(self) -> tuple[str, str]:
        return self._ends

    async def create(self) -> None:
        if self.endpoint is GROUP_MEMBERS and self.ends[0] in self.context.run.made:
            await add_to_new_group(self.graph, *self.ends)
        else:
            await super().create()

    async def why_not_adoptable(self) -> str | None:
        # The quota lets a large takeover write 20 members a second, which are too few to share a listing.
        await self.context.run.follow_waiting_writes(self.context.report)
        return await super().why_not_adoptable()


_NO_INPUTS = Model.model_construct()


@dataclass(frozen=True)
class LinksTo(Links):
    """On an input such as `members`, with the endpoint of those links."""

    endpoint: References

    def grant(self, resource: Resource, item: str) -> Grant:
        return ListEntry(resource.context, self.endpoint, (resource.id, item))

    async def live_items(self, resource: Resource) -> set[str]:
        return set(await self.endpoint.ids(resource.graph, resource.id, top=LARGEST_PAGE))
