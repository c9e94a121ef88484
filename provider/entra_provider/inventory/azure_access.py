"""Reads Azure's scopes one by one, and puts together their roles, their deny assignments and their tree."""

from dataclasses import replace
from functools import partial

from entra_provider.access.access_map import Denial, Place
from entra_provider.access.grants import Access
from entra_provider.azure import ids
from entra_provider.azure.session import Connection
from entra_provider.azure.transport import Json
from entra_provider.endpoints.arm import DENY_ASSIGNMENTS, MANAGEMENT_GROUPS
from entra_provider.inventory import grants, scopes
from entra_provider.inventory.directory import Directory
from entra_provider.inventory.reader import Reader, Wanted
from entra_provider.inventory.scopes import Scope


class AzureAccess:
    def __init__(self, reader: Reader, directory: Directory) -> None:
        self.places: dict[str, Place] = {}
        self.denials: dict[Denial, None] = {}
        self._reader, self._directory = reader, directory

    async def read(self, tops: list[Scope]) -> list[Access]:
        """The grants at these scopes and above them, and within a subscription those below."""
        for each in tops:
            self.note(each.id, each.title)
        await self._read_tree([each for each in tops if each.is_management_group])
        await self._name_subscriptions(tops)
        listed = await self._reader.each("Azure role assignments", tops, self._at)
        root = f"/{MANAGEMENT_GROUPS.path}/{(await self._reader.azure.arm.caller()).tenant_id}"
        if (known := self.places.get(root.lower())) is None or ids.is_guid(known.name):
            self.note(root, "Tenant Root Group")
        own = [each for here, _ in listed for each in here]
        # Each subscription repeats the grants above it. A caller who may not read those scopes sees them only so.
        keys = {(each.key, each.slot) for each in own}
        return list(
            dict.fromkeys(
                own + [each for _, above in listed for each in above if (each.key, each.slot) not in keys]
            )
        )

    def note(self, scope_id: str, name: str = "", above: frozenset[str] = frozenset()) -> None:
        known = self.places.get(scope_id.lower()) or Place(scope_id, Scope.at(scope_id).name)
        self.places[scope_id.lower()] = replace(known, name=name or known.name, above=known.above | above)

    async def _at(self, scope: Scope) -> tuple[list[Access], list[Access]]:
        found = await grants.of_azure_roles(self._reader, self._directory, scope, eligible=True)
        denials = await self._denials_at(scope)
        self.denials |= dict.fromkeys(denials)
        for each in found:
            self.note(each.scope)
        plain = [replace(each, scope=each.scope.lower(), name=None, description=None) for each in found]
        named = {each.scope for each in plain} | {each.scope for each in denials}
        groups_above = (
            each for each in named if Scope.at(each).is_management_group and not scope.contains(each)
        )
        self.note(ids.with_parents(scope.id)[-1], above=frozenset(groups_above))
        here = [each for each in plain if scope.contains(each.scope)]
        return here, [each for each in plain if not scope.contains(each.scope)]

    async def _denials_at(self, scope: Scope) -> list[Denial]:
        async def look(azure: Connection) -> list[Denial]:
            return [
                _denial(row["properties"])
                for row in await DENY_ASSIGNMENTS.list(azure.arm, scope.id, **scope.listing_query)
            ]

        wanted = Wanted(
            f"the deny assignments of {scope.label}", "Microsoft.Authorization/denyAssignments/read"
        )
        return await self._reader.read(wanted, look) or []

    async def _read_tree(self, groups: list[Scope]) -> None:
        """One list of descendants serves all the groups below. The root, which has a GUID for a name, goes first."""
        parents: dict[str, str] = {}
        for group in sorted(groups, key=lambda each: not ids.is_guid(each.name)):
            if group.id.lower() not in parents:
                parents |= await scopes.parents_below(self._reader, group)
        for scope in parents:
            line = [parents[scope]]
            while line[-1] in parents and len(line) <= len(parents):
                line.append(parents[line[-1]])
            self.note(scope, above=frozenset(line))

    async def _name_subscriptions(self, tops: list[Scope]) -> None:
        named = {
            each.id.lower(): each for each in tops if each.is_subscription and not ids.is_guid(each.name)
        }
        others = {
            ids.with_parents(each.id.lower())[-1] for each in tops if each.is_in_subscription
        } - named.keys()
        found = await self._reader.each(
            "subscriptions", sorted(others), partial(scopes.subscription_of, self._reader)
        )
        for each in (*named.values(), *found):
            self.note(each.id, each.name)


def _denial(raw: Json) -> Denial:
    def principals(name: str) -> frozenset[str]:
        return frozenset(each["id"].lower() for each in raw.get(name) or ())

    return Denial(
        raw["denyAssignmentName"],
        raw["scope"].lower().rstrip("/") or "/",
        principals("principals"),
        principals("excludePrincipals"),
        reaches_below=not raw.get("doNotApplyToChildScopes"),
    )
