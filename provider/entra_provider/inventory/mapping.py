"""Reads as much of a tenant's access as a question needs, and makes an `AccessMap` of it."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial
from itertools import chain

from entra_provider.access.access_map import EVERYBODY, AccessMap, Principal, Role
from entra_provider.access.grants import Access, Over, Target, Tenure
from entra_provider.access.terms import Protections
from entra_provider.access.wording import Wording
from entra_provider.azure import ids
from entra_provider.inventory import grants, policies, principals, roles
from entra_provider.inventory.azure_access import AzureAccess
from entra_provider.inventory.directory import GROUP, Directory
from entra_provider.inventory.entities import Listed
from entra_provider.inventory.reader import Reader
from entra_provider.inventory.scopes import Scope
from entra_provider.inventory.upwards import Upwards
from entra_provider.resources.directory.group import Group
from entra_provider.resources.directory.service_principal import ServicePrincipal

_NO_PRINCIPALS = ("device", "orgContact")


class Mapper:
    """The caller reads the grants of roles, keeps those that matter, and has the groups behind them read."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.directory = Directory(reader)
        self.azure = AzureAccess(reader, self.directory)
        self.upwards = Upwards(reader, self.directory)
        self.roles: dict[tuple[Over, str, str], Role] = {}
        self._defined: set[Over] = set()
        self._of_groups: dict[str, list[Access]] = {}

    async def define(self, over: Over) -> dict[tuple[Over, str, str], Role]:
        """Reads the roles of one sort, apart from Azure's custom ones. Returns them."""
        if over not in self._defined:
            self._defined.add(over)
            for scope, found in (await self._definitions(over)).items():
                self.roles |= {(over, scope, guid): role for guid, role in found.items()}
        return {key: role for key, role in self.roles.items() if key[0] is over}

    async def _definitions(self, over: Over) -> dict[str, dict[str, Role]]:
        if over is Over.ENTRA:
            return {"": await roles.entra_roles(self.reader, with_marks=True) or {}}
        if over is Over.AZURE:
            return {"": await roles.built_in_azure_roles(self.reader)}
        return {each.id: roles.app_roles(each) for each in await self.directory.all_of(ServicePrincipal)}

    async def define_azure_roles(self, targets: Iterable[Target]) -> None:
        known = await self.define(Over.AZURE)
        in_use = {each.role: each.scope for each in targets if (Over.AZURE, "", each.role) not in known}
        found = await roles.custom_azure_roles(self.reader, in_use) if known else {}
        self.roles |= {(Over.AZURE, "", guid): role for guid, role in found.items()}

    async def entra_roles(self) -> list[Access]:
        await self.define(Over.ENTRA)
        found = await grants.of_entra_roles(self.reader, self.directory, eligible=True)
        return [replace(each, scope=each.scope.lower()) for each in _own(found)]

    async def azure_roles(self, scopes: list[Scope]) -> list[Access]:
        found = _own(await self.azure.read(scopes))
        await self.define_azure_roles(each.target for each in found)
        return found

    async def app_roles(self, resources: Collection[str]) -> list[Access]:
        await self.define(Over.APPLICATION)
        chosen = [each for each in await self.directory.all_of(ServicePrincipal) if each.id in resources]
        look = partial(grants.of_app_roles, self.reader)
        return list(chain(*await self.reader.each("app role assignments", chosen, look)))

    async def read_groups(self, candidates: Iterable[str]) -> None:
        """The members, owners and schedules of those that are groups, and have not been read yet."""
        if not (new := set(candidates) - self._of_groups.keys()):
            return
        await self.directory.find_all(new)
        listed = {each.id: each for each in await self.directory.all_of(Group)}
        found = filter(None, map(self.directory.objects.get, sorted(new)))
        # A group that is too new for the list has been looked up by itself.
        groups = [
            listed.get(each.id) or Listed(each.id, "group", each.name, {}, {}, {})
            for each in found
            if each.type == GROUP
        ]
        look = partial(grants.of_group, self.reader, self.directory, eligible=True, by_rule=True)
        for group, held in zip(
            groups, await self.reader.each("members of groups", groups, look), strict=True
        ):
            self._of_groups[group.id] = [each for each in _own(held) if self._is_of_a_principal(each)]

    async def read_below(self, principal_ids: Iterable[str]) -> None:
        """The groups among these, and the groups in those, at any depth."""
        seen, waiting = set[str](), set(principal_ids)
        while waiting:
            seen |= waiting
            await self.read_groups(waiting)
            waiting = {each.principal for group in waiting for each in self._of_groups.get(group, ())} - seen

    @property
    def named_by_denials(self) -> set[str]:
        return {each for denial in self.azure.denials for each in denial.principals | denial.excluded} - {
            EVERYBODY
        }

    def outline_of(self, of_roles: Iterable[Access]) -> AccessMap:
        """Enough to tell what leads where. It names nobody, and so costs no request."""
        return AccessMap([*of_roles, *chain(*self._of_groups.values())], places=dict(self.azure.places))

    async def map_of(self, of_roles: Iterable[Access], also_naming: Iterable[str] = ()) -> AccessMap:
        """These grants, and those of each group that was read. It has no policies yet."""
        outline = self.outline_of(of_roles)
        named = await self._principals(outline.grants, also_naming)
        return replace(outline, principals=named, roles=dict(self.roles), denials=list(self.azure.denials))

    async def policies_for(self, access: AccessMap, targets: Iterable[Target]) -> dict[Target, Protections]:
        wanted, words = sorted({each.governed_as for each in targets}), Wording(access)

        async def one(target: Target) -> Protections | None:
            spelled = target._replace(scope=words.id_of(target.scope))
            return await policies.protections_of(self.reader, spelled, words.what(target))

        found = await self.reader.each("PIM policies", wanted, one)
        return {target: each for target, each in zip(wanted, found, strict=True) if each}

    async def _principals(self, held: list[Access], further: Iterable[str]) -> dict[str, Principal]:
        foreign = {each.principal for each in held if each.is_foreign}
        found = await principals.described(
            self.reader, self.directory, {*objects_in(held), *further} - foreign
        )
        return found | {each: Principal(each, each, "group", flags=("foreign",)) for each in foreign}

    def _is_of_a_principal(self, grant: Access) -> bool:
        found = self.directory.objects.get(grant.principal)
        return found is None or found.type not in _NO_PRINCIPALS


def _own(found: Iterable[Access]) -> list[Access]:
    """PIM may also list each member of a group that has a role. The paths find those by themselves."""
    return [each for each in found if each.tenure is not Tenure.INHERITED]


def eligibilities_in(held: Iterable[Access]) -> set[Target]:
    return {each.target for each in held if each.tenure is Tenure.ELIGIBLE}


def objects_in(held: Collection[Access]) -> set[str]:
    """The ids of the principals, and of the groups, units and applications that the access is over."""
    scopes = {each.scope.rpartition("/")[2] for each in held if each.over is not Over.AZURE}
    return {*(each.principal for each in held), *filter(ids.is_guid, scopes)}
