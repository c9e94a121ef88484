"""Tells what a directory id stands for: a user, a group, a service principal, or nothing any more."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from entra_provider.azure import ids
from entra_provider.azure.error_table import ErrorClass, classify
from entra_provider.azure.errors import ApiError
from entra_provider.azure.session import Connection
from entra_provider.azure.tokens import Caller
from entra_provider.azure.transport import Json
from entra_provider.endpoints.directory import GROUPS, SERVICE_PRINCIPALS, USERS
from entra_provider.endpoints.graph import LARGEST_PAGE, References
from entra_provider.inventory.entities import Listed, list_entities
from entra_provider.inventory.reader import Reader, Wanted
from entra_provider.resources.directory.group import Group
from entra_provider.resources.directory.service_principal import ServicePrincipal
from entra_provider.resources.graph_entity import GraphEntity

USER, GROUP, SERVICE_PRINCIPAL = USERS.graph_type, GROUPS.graph_type, SERVICE_PRINCIPALS.graph_type
PRINCIPALS = (USER, GROUP, SERVICE_PRINCIPAL)

# https://learn.microsoft.com/troubleshoot/entra/entra-id/governance/verify-first-party-apps-sign-in
_MICROSOFTS_TENANTS = ("f8cdef31-a31e-4b4a-93e4-5f571e91255a", "72f988bf-86f1-41af-91ab-2d7cd011db47")
_MICROSOFT_GRAPH = "00000003-0000-0000-c000-000000000000"
_OF_A_USER = "id,displayName,userPrincipalName,createdDateTime,mail,userType,accountEnabled"


@dataclass(frozen=True, slots=True)
class DirectoryObject:
    id: str
    type: str
    """In Graph's schema, such as `servicePrincipal`."""
    name: str
    sign_in_name: str = ""
    created: str = ""
    mail: str = ""
    is_guest: bool = False
    is_disabled: bool = False

    @classmethod
    def of(cls, raw: Json, graph_type: str = "") -> "DirectoryObject":
        sign_in_name = raw.get("userPrincipalName") or ""
        # A look-up by id does not show `userType`.
        is_guest = raw["userType"] == "Guest" if raw.get("userType") else "#EXT#" in sign_in_name
        return cls(
            raw["id"],
            graph_type or raw.get("@odata.type", "object").rpartition(".")[2],
            raw.get("displayName") or raw["id"],
            sign_in_name,
            raw.get("createdDateTime") or "",
            raw.get("mail") or "",
            is_guest,
            raw.get("accountEnabled") is False,
        )


class Directory:
    """Lists the tenant's principals once, when it is first asked about an id that it does not know."""

    def __init__(self, reader: Reader) -> None:
        self.objects: dict[str, DirectoryObject] = {}
        self.absent: set[str] = set()
        """Ids that the directory does not have. An id that is in neither could not be looked up."""
        self.entities: dict[type[GraphEntity], list[Listed] | None] = {}
        self.microsofts: set[str] = set()
        """The service principals of Microsoft's own applications."""
        self._reader = reader
        self._listing: asyncio.Task[bool] | None = None
        self._looking: dict[str, asyncio.Task[None]] = {}

    async def all_of(self, kind: type[GraphEntity]) -> list[Listed]:
        """If they cannot be read, `entities` has None, and the reader has the gap."""
        if kind not in self.entities:
            found = self.entities[kind] = await list_entities(self._reader, kind)
            graph_type = kind.endpoint.graph_type
            self.objects |= {
                each.id: DirectoryObject(each.id, graph_type, each.name, created=each.created)
                for each in found or ()
            }
            self.microsofts |= _microsofts(found or []) if kind is ServicePrincipal else set()
        return self.entities[kind] or []

    async def find(self, object_id: str) -> DirectoryObject | None:
        if object_id not in self.objects and await self.list_principals() and object_id not in self.objects:
            if object_id not in self._looking:
                self._looking[object_id] = asyncio.create_task(self._look_up(object_id))
            await self._looking[object_id]
        return self.objects.get(object_id)

    async def find_all(self, object_ids: Iterable[str]) -> None:
        wanted = set(object_ids)
        if wanted - self.objects.keys():
            await self.list_principals()
        await self._reader.each("unlisted principals", sorted(wanted - self.objects.keys()), self.find)

    async def list_principals(self) -> bool:
        """Returns whether all could be read."""
        self._listing = self._listing or asyncio.create_task(self._list_principals())
        return await self._listing

    async def linked(self, links: References, parent: Listed, permission: str) -> list[str] | None:
        """The ids of an entity's members or owners."""
        if parent.hides_members and links.relation == "member":
            permission = "Member.Read.Hidden"

        async def look(azure: Connection) -> list[DirectoryObject]:
            return list(map(DirectoryObject.of, await links.rows(azure.graph, parent.id, top=LARGEST_PAGE)))

        wanted = Wanted(f"the {links.relation}s of {parent.label}", permission, parent.id)
        if (found := await self._reader.read(wanted, look)) is None:
            return None
        # A group of 5,000 devices would otherwise cost a look-up for each.
        self.objects |= {each.id: each for each in found if each.type in ("device", "orgContact")}
        return sorted({each.id for each in found})

    async def groups_of(self, caller: Caller) -> set[str]:
        """The groups that the signed-in principal is in, at any depth."""
        found: set[str] = set()
        members = [(USERS if caller.is_user else SERVICE_PRINCIPALS).url_of(caller.object_id)]
        for member in members:  # grows while it is walked
            wanted = Wanted("the groups of the signed-in principal", "Directory.Read.All")
            new = (await self._reader.read(wanted, partial(groups_with, member)) or set()) - found
            found |= new
            members += map(GROUPS.url_of, sorted(new))
        return found

    async def _list_principals(self) -> bool:
        self._reader.progress.step("users", 0, 0)
        users = await self._reader.read(Wanted("the users", "User.Read.All"), _users)
        self.objects |= {each.id: each for each in users or ()}
        await self.all_of(Group)
        await self.all_of(ServicePrincipal)
        return None not in (users, self.entities[Group], self.entities[ServicePrincipal])

    async def _look_up(self, object_id: str) -> None:
        """A principal that was made a moment ago is in no list either, so one 404 does not show that it is gone."""
        wanted = Wanted(f"the directory object {object_id}", "Directory.Read.All")
        for _ in range(self._reader.poller(wanted.what).conclusive_reads):
            raw = await self._reader.read(wanted, partial(_object_or_nothing, object_id))
            if raw:
                self.objects[object_id] = DirectoryObject.of(raw)
            if raw != {}:
                return
        self.absent.add(object_id)


async def _users(azure: Connection) -> list[DirectoryObject]:
    rows = await USERS.list(azure.graph, select=_OF_A_USER, top=LARGEST_PAGE)
    return [DirectoryObject.of(raw, USER) for raw in rows]


async def groups_with(member: str, azure: Connection) -> set[str]:
    found = map(DirectoryObject.of, await azure.graph.list(f"{member}/memberOf", select="id"))
    return {each.id for each in found if each.type == GROUP}


async def _object_or_nothing(object_id: str, azure: Connection) -> Json:
    try:
        return await azure.graph.get(f"/v1.0/directoryObjects/{ids.segment(object_id)}")
    except ApiError as error:
        if classify(error).error_class is not ErrorClass.MISSING:
            raise
        return {}


def is_microsoft_graph(principal: Listed) -> bool:
    return bool(principal.values["client_id"] == _MICROSOFT_GRAPH)


def _microsofts(principals: list[Listed]) -> set[str]:
    """In a national cloud Microsoft has another tenant, which is the one that Microsoft Graph comes from."""
    homes = {each.id: each.outputs["application_tenant_id"] for each in principals}
    of_graph = [homes[each.id] for each in principals if is_microsoft_graph(each)]
    tenants = {*_MICROSOFTS_TENANTS, *filter(None, of_graph)}
    return {object_id for object_id, home in homes.items() if home in tenants}
