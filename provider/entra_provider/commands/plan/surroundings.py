"""Reads the part of a tenant's access that a run's edits touch. One new member must not cost a whole audit."""

from collections.abc import Iterable
from dataclasses import replace

from entra_provider.access.access_map import AccessMap, Role, role_key
from entra_provider.access.changes import touched
from entra_provider.access.grants import Access, Over, Target
from entra_provider.access.paths import Paths
from entra_provider.azure import ids
from entra_provider.commands.plan.intents import Intent
from entra_provider.converge.inspection.names import NOT_KNOWN_ID
from entra_provider.inventory import policies, scopes
from entra_provider.inventory.mapping import Mapper, eligibilities_in, objects_in
from entra_provider.inventory.scopes import Scope
from entra_provider.inventory.upwards import Above


class Surroundings:
    def __init__(self, mapper: Mapper, intent: Intent, *, without_azure: bool) -> None:
        self._mapper, self._intent, self._edits = mapper, intent, intent.edits
        self._without_azure = without_azure
        self._to_be_made = set(intent.new)
        """The Azure scopes that turn out not to exist yet are added."""

    async def read(self, asked: set[str]) -> AccessMap:
        """Also all that the principals in `asked` hold."""
        kept = await self._read_downwards(await self._read_upwards(asked), asked)
        named = self._existing(objects_in(self._edits.grants) | asked)
        listed = self._with_what_is_new(await self._mapper.map_of(kept, named))

        eligible = {each.governed_as for each in eligibilities_in([*listed.grants, *self._edits.grants])}
        to_come = {each for each in eligible if not self._to_be_made.isdisjoint((each.scope, each.role))}
        defaults = {each: policies.default_protections(each.over) for each in to_come}
        return replace(
            listed, policies=defaults | await self._mapper.policies_for(listed, eligible - to_come)
        )

    def _existing(self, guids: Iterable[str]) -> set[str]:
        return {each for each in guids if ids.is_guid(each) and each not in self._to_be_made}

    async def _read_upwards(self, asked: set[str]) -> list[Access]:
        """Reads the groups above what is edited. Returns the grants of each sort of role that may be concerned."""
        mapper, intent = self._mapper, self._intent
        remarked = {each.target for each in (*intent.weakenings, *intent.doubts) if each.target}
        targets = self._edits.targets | remarked
        starts = self._existing(_scopes_of(targets, Over.GROUP) | self._edits.deleted | asked)
        above = await mapper.upwards.of(starts) if starts else Above()
        await mapper.read_groups(starts | above.groups)

        found = await mapper.entra_roles() if starts or _scopes_of(targets, Over.ENTRA) else []
        found += await self._azure_roles(targets, everywhere=bool(starts) and not self._without_azure)
        resources = self._existing(
            above.resources | self._edits.deleted | _scopes_of(targets, Over.APPLICATION)
        )
        return found + (await mapper.app_roles(resources) if resources else [])

    async def _azure_roles(self, targets: set[Target], *, everywhere: bool) -> list[Access]:
        mapper, reader = self._mapper, self._mapper.reader
        tops = (
            await scopes.of_tenant(reader, (await reader.azure.arm.caller()).tenant_id) if everywhere else []
        )
        edited = await reader.each("Azure scopes", sorted(_scopes_of(targets, Over.AZURE)), self._nearest)
        if not (tops or edited):
            return []
        found = await mapper.azure_roles(scopes.outermost(tops + list(filter(None, edited))))
        await mapper.define_azure_roles(
            each for each in targets if each.over is Over.AZURE and self._existing([each.role])
        )
        return found

    async def _nearest(self, scope: str) -> Scope | None:
        """What is not made yet will inherit the roles of what it is made in."""
        for each in ids.with_parents(scope) if scope.startswith("/") else ():
            if not await scopes.is_missing(self._mapper.reader, each):
                return Scope.at(each)
            self._to_be_made.add(each)
        return None

    async def _read_downwards(self, of_roles: list[Access], asked: set[str]) -> list[Access]:
        """Reads who is behind each target that may change, and returns the grants of roles that matter.

        Somebody may keep a role, or have it already, by a path that no edit touches.
        """
        mapper, edits = self._mapper, self._edits
        outline = edits.before(mapper.outline_of(of_roles))
        old, new = Paths(outline), Paths(edits.after(outline))
        edited = edits.targets | {
            each.target for each in of_roles if each.target.governed_as in edits.policies
        }
        reached = (*edited, *new.within_reach_of(_scopes_of(edited, Over.GROUP)), *touched(old, new))
        changing = {each for target in reached for each in outline.covering(target)}

        holders = {each.principal for each in (*of_roles, *edits.grants) if each.target in changing}
        await mapper.read_below(
            self._existing(holders | _scopes_of(changing, Over.GROUP)) | mapper.named_by_denials
        )
        theirs = new.above(asked)
        return [each for each in of_roles if each.target in changing or each.principal in theirs]

    def _with_what_is_new(self, listed: AccessMap) -> AccessMap:
        principals, roles = listed.principals | self._intent.new, dict(listed.roles)
        for target, role in self._intent.roles.items():
            # An Entra role that is privileged is taken to stay so.
            stays_privileged = role.is_privileged is None and listed.role(target).is_privileged
            roles[role_key(target)] = replace(role, is_privileged=stays_privileged or role.is_privileged)
        for grant in self._edits.created:
            # An id that is not even in the recycle bin is wrong, or so new that the run will wait for it.
            if (found := listed.principal(grant.principal)).flags == ("deleted",) and not found.noun:
                principals[found.id] = replace(found, flags=("not found",))
            roles.setdefault(role_key(grant.target), self._undefined_role(grant))
        return replace(listed, principals=principals, roles=roles)

    def _undefined_role(self, grant: Access) -> Role:
        """Of all applications, only Microsoft Graph has privileged roles, and that is never new."""
        is_new = grant.scope in self._to_be_made and grant.scope != NOT_KNOWN_ID
        name = "a role that is not known yet" if grant.role == NOT_KNOWN_ID else grant.role
        name = self._intent.permissions.get(grant.role, name)
        return Role(name, False if grant.over is Over.APPLICATION and is_new else None)


def _scopes_of(targets: Iterable[Target], over: Over) -> set[str]:
    return {each.scope for each in targets if each.over is over}
