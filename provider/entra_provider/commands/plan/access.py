"""Reads the access that a run's edits touch, and compares it with what they would make of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from entra_provider.access.access_map import AccessMap, Role, role_key
from entra_provider.access.changes import AccessChange, compare, lifted_denials, touched
from entra_provider.access.edits import Edits
from entra_provider.access.grants import Access, Over, Target
from entra_provider.access.paths import Path, Paths
from entra_provider.access.wording import Wording
from entra_provider.azure import ids
from entra_provider.commands.plan.intents import Intent, Remark
from entra_provider.commands.privileges import with_privileged
from entra_provider.converge.inspection.names import NOT_KNOWN_ID
from entra_provider.inventory import policies, scopes
from entra_provider.inventory.mapping import Mapper, eligibilities_in
from entra_provider.inventory.reader import Gap, Progress, Reader
from entra_provider.inventory.scopes import Scope
from entra_provider.inventory.upwards import Above
from entra_provider.resources.directory.group import Group
from entra_provider.resources.directory.service_principal import ServicePrincipal


@dataclass(frozen=True)
class Options:
    privileged_roles: Sequence[str] = ()
    without_azure: bool = False


@dataclass
class AccessPlan:
    """For one tenant."""

    words: Wording
    after: Paths
    given: list[Access]
    changes: list[AccessChange]
    weakenings: list[Remark]
    doubts: list[Remark]
    gaps: set[Gap]
    still_held: dict[str, dict[Target, Path]] = field(default_factory=dict)
    """By each principal who is disabled, or from whom a grant is taken."""


async def access_plan(intent: Intent, options: Options, progress: Progress) -> AccessPlan:
    return await _Comparison(intent, options, Mapper(Reader(intent.run.azure, intent.run, progress))).run()


class _Comparison:
    def __init__(self, intent: Intent, options: Options, mapper: Mapper) -> None:
        self._intent, self._options, self._mapper = intent, options, mapper
        self._edits: Edits = intent.edits
        self._to_be_made = set(intent.new)
        """With the Azure scopes that do not exist yet."""

    async def run(self) -> AccessPlan:
        intent, edits = self._intent, self._edits
        edits.deleted |= await self._principals_of_applications()
        leavers = await self._leavers()
        by_rule = await self._groups_whose_rule_may_match()
        remarks = [*intent.weakenings, *intent.doubts, *by_rule]
        asked = {*leavers, *filter(None, map(_subject_of, remarks))}
        of_roles = await self._read_upwards(asked)
        listed = await self._read_downwards(of_roles, asked)

        before = edits.before(listed)
        old, new = Paths(before), Paths(edits.after(before))
        words = Wording(before, intent.run.mask)
        lifted = [
            Remark(f"{words.who(who)} is no longer bound by {words.denial(denial)}", principal=who)
            for who, denial in lifted_denials(old, new)
        ]
        doubts = intent.doubts + [each for each in by_rule if _leads_to_a_role(new, each)]
        plan = AccessPlan(
            words,
            new,
            edits.given,
            compare(old, new),
            intent.weakenings + lifted,
            doubts,
            self._mapper.reader.gaps,
        )
        plan.still_held = _held_by(new, leavers - edits.deleted)
        return plan

    def _real(self, object_ids: Iterable[str]) -> set[str]:
        return {each for each in object_ids if ids.is_guid(each) and each not in self._to_be_made}

    async def _principals_of_applications(self) -> set[str]:
        client_ids = self._intent.deleted_client_ids
        listed = await self._mapper.directory.all_of(ServicePrincipal) if client_ids else []
        return {each.id for each in listed if each.values["client_id"] in client_ids}

    async def _leavers(self) -> set[str]:
        directory = self._mapper.directory
        losing = self._real(each.principal for each in self._edits.revoked)
        await directory.find_all(losing)
        people = {
            each for each in losing if each in directory.objects and directory.objects[each].type != "group"
        }
        return people | self._intent.disabled

    async def _groups_whose_rule_may_match(self) -> list[Remark]:
        """A new `department` can put a user into a dynamic group, and so can joining a group that its rule names."""
        names = [f"user.{each}".lower() for each in self._intent.attributes]
        names += self._real(each.scope for each in self._edits.given if each.over is Over.GROUP)
        return [
            Remark(f"the rule of {group.label} may match other users after this run", principal=group.id)
            for group in (await self._mapper.directory.all_of(Group) if names else [])
            if group.is_dynamic
            and any(each in (group.raw.get("membershipRule") or "").lower() for each in names)
        ]

    async def _read_upwards(self, asked: set[str]) -> list[Access]:
        """The groups above what is edited, and the grants of every sort of role that those or the edits may have."""
        mapper, edits = self._mapper, self._edits
        targets = {*(each.target for each in edits.grants), *edits.policies}
        starts = self._real(
            {*(each.scope for each in targets if each.over is Over.GROUP), *edits.deleted, *asked}
        )
        above = await mapper.upwards.of(starts) if starts else Above()
        await mapper.read_groups(starts | above.groups)

        targets |= {each.target for each in (*self._intent.weakenings, *self._intent.doubts) if each.target}
        found = (
            await mapper.entra_roles() if starts or any(each.over is Over.ENTRA for each in targets) else []
        )
        of_azure = [each for each in targets if each.over is Over.AZURE]
        if tops := await self._azure_scopes(
            of_azure, everywhere=bool(starts) and not self._options.without_azure
        ):
            found += await mapper.azure_roles(tops)
        if of_azure:
            await mapper.define_azure_roles(each for each in of_azure if self._real([each.role]))
        resources = (
            above.resources
            | edits.deleted
            | {each.scope for each in targets if each.over is Over.APPLICATION}
        )
        return found + (await mapper.app_roles(resources) if self._real(resources) else [])

    async def _azure_scopes(self, edited: list[Target], *, everywhere: bool) -> list[Scope]:
        reader, run = self._mapper.reader, self._intent.run
        visible = (
            await scopes.of_tenant(reader, (await run.azure.arm.caller()).tenant_id) if everywhere else []
        )

        async def existing(scope: str) -> list[Scope]:
            """What is not made yet will inherit the roles of what it is made in."""
            for each in ids.with_parents(scope) if scope.startswith("/") else ():
                if not await scopes.is_missing(reader, each):
                    return [Scope.at(each)]
                self._to_be_made.add(each)
            return []

        found = await reader.each("Azure scopes", sorted({each.scope for each in edited}), existing)
        return scopes.outermost(visible + [scope for each in found for scope in each])

    async def _read_downwards(self, of_roles: list[Access], asked: set[str]) -> AccessMap:
        """Who is behind each target that may change, since somebody may keep it by a path that no edit touches."""
        mapper, edits = self._mapper, self._edits
        outline = edits.before(mapper.outline_of(of_roles))
        old, new = Paths(outline), Paths(edits.after(outline))
        edited = {*(each.target for each in edits.grants), *edits.policies}
        edited |= {each.target for each in of_roles if each.target.governed_as in edits.policies}
        edited.update(new.within_reach_of([each.scope for each in edited if each.over is Over.GROUP]))
        changing = {each for target in (*edited, *touched(old, new)) for each in outline.covering(target)}
        theirs = new.above(asked)
        kept = [each for each in of_roles if each.target in changing or each.principal in theirs]
        behind = {each.principal for each in (*kept, *edits.grants) if each.target in changing}
        groups = {each.scope for each in changing if each.over is Over.GROUP}
        await mapper.read_below(self._real(behind | groups) | mapper.named_by_denials)

        named = (
            name
            for each in edits.grants
            for name in (each.principal, each.scope.rpartition("/")[2] * (each.over is not Over.AZURE))
        )
        listed = self._with_what_is_new(await mapper.map_of(kept, self._real({*named, *asked})))
        eligible = {each.governed_as for each in eligibilities_in([*listed.grants, *edits.grants])}
        to_come = {each for each in eligible if not self._to_be_made.isdisjoint((each.scope, each.role))}
        defaults = {each: policies.default_protections(each.over) for each in to_come}
        return replace(listed, policies=defaults | await mapper.policies_for(listed, eligible - to_come))

    def _with_what_is_new(self, listed: AccessMap) -> AccessMap:
        principals, roles = listed.principals | self._intent.new, dict(listed.roles)
        for grant in self._edits.created:
            if (found := listed.principal(grant.principal)).flags == ("deleted",) and not found.noun:
                principals[found.id] = replace(
                    found, flags=("not found",)
                )  # a wrong id, or one that is brand new
            name = "a role that is not known yet" if grant.role == NOT_KNOWN_ID else grant.role
            is_of_a_new_application = grant.over is Over.APPLICATION and grant.scope in self._to_be_made - {
                NOT_KNOWN_ID
            }
            roles.setdefault(role_key(grant.target), Role(name, False if is_of_a_new_application else None))
        return replace(
            listed, principals=principals, roles=with_privileged(roles, self._options.privileged_roles)
        )


def _subject_of(remark: Remark) -> str | None:
    """The group or the principal whose roles decide how much it matters."""
    return remark.target.scope if remark.target and remark.target.over is Over.GROUP else remark.principal


def roles_behind(paths: Paths, remark: Remark) -> list[Target]:
    if subject := _subject_of(remark):
        return [each for each in paths.within_reach_of([subject]) if each.over is not Over.GROUP]
    return [remark.target] if remark.target else []


def _leads_to_a_role(paths: Paths, remark: Remark) -> bool:
    return bool(roles_behind(paths, remark))


def _held_by(paths: Paths, principals: set[str]) -> dict[str, dict[Target, Path]]:
    held: dict[str, dict[Target, Path]] = {each: {} for each in sorted(principals)}
    for target in paths.within_reach_of(principals):
        for principal, its in paths.to(target).items():
            if principal in held:
                held[principal][target] = its[0]
    return held
