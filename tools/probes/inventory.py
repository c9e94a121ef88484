"""Notes what a request has made, so that no probe can forget to, and deletes it again."""

import asyncio
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from tools.probes.client import Client, Json, Reply

GROUPS = "/v1.0/groups"
USERS = "/v1.0/users"
APPLICATIONS = "/v1.0/applications"
UNITS = "/v1.0/directory/administrativeUnits"
LOCATIONS = "/v1.0/identity/conditionalAccess/namedLocations"
POLICIES = "/v1.0/identity/conditionalAccess/policies"
STRENGTHS = "/v1.0/policies/authenticationStrengthPolicies"
ROLE_DEFINITIONS = "/v1.0/roleManagement/directory/roleDefinitions"
INVITATIONS = "/v1.0/invitations"
CLAIMS_POLICIES = "/v1.0/policies/claimsMappingPolicies"
INSTANTIATE = "/v1.0/applicationTemplates/8adf8e6e-67b2-4cf2-a259-e3dc5476c621/instantiate"
IP_LOCATION: Json = {
    "@odata.type": "#microsoft.graph.ipNamedLocation",
    "ipRanges": [{"@odata.type": "#microsoft.graph.iPv4CidrRange", "cidrAddress": "192.0.2.0/24"}],
}
"""In every write of a location. The range is kept for documentation, so nobody signs in from it."""

# A service principal goes with its application, and everything in Azure with its resource group.
_COLLECTIONS = {
    path: path
    for path in (GROUPS, USERS, APPLICATIONS, UNITS, LOCATIONS, POLICIES, STRENGTHS, ROLE_DEFINITIONS)
} | {INVITATIONS: USERS, CLAIMS_POLICIES: CLAIMS_POLICIES, INSTANTIATE: APPLICATIONS}
_WHOLE_LISTS = {STRENGTHS: STRENGTHS, POLICIES: POLICIES.replace("v1.0", "beta")}
"""Strengths cannot be filtered by name, and v1.0 leaves some policies out."""
_RESOURCE_GROUP = re.compile(r"/subscriptions/[^/]+/resourceGroups/[^/]+")
_CLEAR_REFUSALS = (400, 401, 403, 409, 429)
_UNITS_ON_BETA = "/beta/administrativeUnits"
_PAUSE_S = 3.0
_SWEEP = "the sweep"


def now() -> float:
    return asyncio.get_running_loop().time()


@dataclass
class Item:
    path: str
    name: str
    owner: str
    """The probe that made it."""
    made_at: float
    is_deleted: bool = False
    refusal: Reply | None = None


class Inventory:
    """Every object of a run has a name that begins with `prefix`, which is random."""

    def __init__(self, client: Client, prefix: str, window: float) -> None:
        self.prefix = prefix
        self._client = client
        self._window = window
        self._items: dict[str, Item] = {}
        self._in_flight: dict[asyncio.Task[Reply], str] = {}
        self._in_doubt: dict[str, float] = {}
        """For each collection, when a create last ended without an id or a clear refusal."""

    @property
    def left(self) -> list[Item]:
        return [item for item in self._items.values() if not item.is_deleted]

    @property
    def unsearched(self) -> list[str]:
        """The collections that may hold an object whose id never arrived."""
        return sorted(self._in_doubt)

    async def request(
        self, owner: str, method: str, path: str, body: Json | None, headers: dict[str, str] | None
    ) -> Reply:
        """A write outlives Ctrl-C, since its reply has the id of what it made."""
        if method == "GET":
            return await self._client.request(method, path, body, headers)

        async def write() -> Reply:
            reply = await self._client.request(method, path, body, headers)
            self._note(owner, method, path, body or {}, reply)
            return reply

        task = asyncio.create_task(write())
        self._in_flight[task] = owner
        task.add_done_callback(self._in_flight.pop)
        return await asyncio.shield(task)

    async def clean_up(self, owner: str) -> None:
        if writes := [task for task, whose in self._in_flight.items() if whose == owner]:
            await asyncio.wait(writes)
        await asyncio.gather(*(self._delete(item) for item in self.left if item.owner == owner))

    async def sweep(self) -> None:
        """Looks by name for what an unanswered create may have made, once every replica would list it."""
        await asyncio.gather(*(self._search(*each) for each in [*self._in_doubt.items()]))
        await self.clean_up(_SWEEP)

    def _note(self, owner: str, method: str, path: str, body: Json, reply: Reply) -> None:
        collection = _COLLECTIONS.get(path.replace("/beta/", "/v1.0/").partition("(")[0])
        if method == "DELETE":
            if reply.ok and (item := self._items.get(path.replace(_UNITS_ON_BETA, UNITS))):
                item.is_deleted = True
        elif reply.status in _CLEAR_REFUSALS:
            return
        elif _RESOURCE_GROUP.fullmatch(path):
            self._add(path, path.rpartition("/")[2], owner)
        elif collection and (object_id := _made_by(reply).get("id")):
            name = body.get("displayName") or body.get("invitedUserDisplayName", "")
            self._add(f"{collection}/{object_id}", name, owner)
        elif collection:
            self._in_doubt[collection] = now()

    def _add(self, path: str, name: str, owner: str) -> None:
        self._items.setdefault(path, Item(path, name, owner, now()))

    def _found(self, path: str, name: str) -> None:
        """Also one that was deleted: an upsert may have brought it back. If the list was stale, it gets 404."""
        item = self._items.setdefault(path, Item(path, name, _SWEEP, made_at=-math.inf))
        if item.is_deleted:
            item.owner, item.is_deleted = _SWEEP, False

    async def _search(self, collection: str, since: float) -> None:
        await asyncio.sleep(since + self._window - now())
        path: str | None = _WHOLE_LISTS.get(
            collection, f"{collection}?$filter=startswith(displayName,'{self.prefix}')"
        )
        for _ in self._tries():
            while path and (reply := await self._client.request("GET", path)).ok:
                for row in reply.body.get("value", []):
                    if str(row.get("displayName")).startswith(self.prefix):
                        self._found(f"{collection}/{row['id']}", row["displayName"])
                path = self._client.path_of(reply.body.get("@odata.nextLink", ""))
            if not path:
                del self._in_doubt[collection]
                return
            await asyncio.sleep(_PAUSE_S)

    async def _delete(self, item: Item) -> None:
        for _ in self._tries():
            # Only a replica that has had time to learn of the object can be believed when it says 404.
            is_known_everywhere = now() > item.made_at + self._window
            reply = await self._client.request("DELETE", _where_to_delete(item.path))
            if reply.ok or (
                reply.status == 404 and is_known_everywhere and not reply.says("Directory_Object")
            ):
                item.is_deleted = True
                return
            item.refusal = reply
            if reply.says("Trusted location"):
                await self._client.request("PATCH", item.path, IP_LOCATION | {"isTrusted": False})
            await asyncio.sleep(_PAUSE_S)

    def _tries(self) -> Iterator[None]:
        give_up_at = now() + 2 * self._window + 10 * _PAUSE_S
        while now() < give_up_at:
            yield


def _made_by(reply: Reply) -> Json:
    made: Json = reply.body.get("invitedUser") or reply.body.get("application") or reply.body
    return made


def _where_to_delete(path: str) -> str:
    """Terraform deletes a unit on beta, because v1.0 has refused the path."""
    return path.replace(UNITS, _UNITS_ON_BETA)
