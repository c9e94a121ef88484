"""Finds the groups and applications in which a principal may have access, without reading all the others."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

from entra_provider.azure.session import Connection
from entra_provider.endpoints.directory import GROUPS, SERVICE_PRINCIPALS, USERS
from entra_provider.inventory import grants
from entra_provider.inventory.directory import GROUP, Directory, DirectoryObject, groups_with
from entra_provider.inventory.reader import Reader, Wanted
from entra_provider.resources.directory.group import Group
from entra_provider.resources.directory.service_principal import ServicePrincipal

_COLLECTIONS = {each.graph_type: each for each in (USERS, GROUPS, SERVICE_PRINCIPALS)}
_MOST_EXPANDED = 20
"""Graph cuts an expanded list there, and does not say so."""
_REQUESTS_EACH = 4
"""To read one group, and to ask about one principal."""


@dataclass
class Above:
    groups: set[str] = field(default_factory=set)
    resources: set[str] = field(default_factory=set)
    """The service principals whose app roles are held."""


class Upwards:
    def __init__(self, reader: Reader, directory: Directory) -> None:
        self._reader, self._directory = reader, directory
        self._owners: asyncio.Task[dict[str, set[str]]] | None = None

    async def everything(self) -> Above:
        principals = await self._directory.all_of(ServicePrincipal)
        return Above(
            {each.id for each in await self._directory.all_of(Group)},
            {each.id for each in principals if each.outputs["type"] != "ManagedIdentity"},
        )

    async def of(self, principals: Iterable[str]) -> Above:
        """At any depth. For very many principals it is cheaper to read everything."""
        found, everything = Above(), await self.everything()
        asked, waiting = set[str](), set(principals)
        while waiting:
            asked |= waiting
            if len(asked) > len(everything.groups) + len(everything.resources) / _REQUESTS_EACH:
                return everything
            for each in await self._reader.each("groups of principals", sorted(waiting), self._directly):
                found.groups |= each.groups
                found.resources |= each.resources
            waiting = found.groups - asked
        return found

    async def _directly(self, object_id: str) -> Above:
        principal = await self._directory.find(object_id)
        if principal is None or principal.type not in _COLLECTIONS:
            return Above()
        url, label = _COLLECTIONS[principal.type].url_of(object_id), f"'{principal.name}'"
        member_of = await self._reader.read(
            Wanted(f"the groups of {label}", "Directory.Read.All"), partial(groups_with, url)
        )
        in_pim = {each.scope for each in await grants.group_schedules_of(self._reader, object_id, label)}
        resources = await self._reader.read(
            Wanted(f"the app roles of {label}", "Directory.Read.All"), partial(_resources_of, url)
        )
        return Above((member_of or set()) | in_pim | await self._owned_by(principal), resources or set())

    async def _owned_by(self, principal: DirectoryObject) -> set[str]:
        """Graph does not list a user's `ownedObjects` for an application, so all groups are listed with owners."""
        if principal.type == GROUP:
            return set()
        self._owners = self._owners or asyncio.create_task(self._groups_by_owner())
        by_owner = await self._owners
        return by_owner.get(principal.id, set()) | by_owner.get("", set())

    async def _groups_by_owner(self) -> dict[str, set[str]]:
        """Under an empty id, the groups that may have further owners."""

        async def look(azure: Connection) -> dict[str, set[str]]:
            found = defaultdict(set)
            for row in await GROUPS.on_beta.list(azure.graph, select="id", expand="owners($select=id)"):
                owners = [each["id"] for each in row["owners"]]
                for owner in owners if len(owners) < _MOST_EXPANDED else [""]:
                    found[owner].add(row["id"])
            return found

        return await self._reader.read(Wanted("the owners of the groups", "Directory.Read.All"), look) or {}


async def _resources_of(principal_url: str, azure: Connection) -> set[str]:
    return {row["resourceId"] for row in await azure.graph.list(f"{principal_url}/appRoleAssignments")}
