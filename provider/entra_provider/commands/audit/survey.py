"""Reads the grants that a question is about, and the groups behind them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

from entra_provider.access.access_map import AccessMap
from entra_provider.access.grants import Access, Over, Target
from entra_provider.access.paths import Paths
from entra_provider.azure.errors import Problem
from entra_provider.commands.audit import resolving
from entra_provider.commands.audit.question import Question
from entra_provider.commands.privileges import warn_of_unknown, with_privileged
from entra_provider.inventory import scopes
from entra_provider.inventory.mapping import Mapper, eligibilities_in
from entra_provider.inventory.scopes import Scope
from entra_provider.inventory.upwards import Above


@dataclass(frozen=True)
class Found:
    paths: Paths
    targets: list[Target]
    principals: set[str]
    """Those that were asked about. Empty for everybody."""
    excepted: set[str]
    further_below: int
    """How many grants are below the scopes that were asked about."""


class Survey:
    def __init__(self, mapper: Mapper, question: Question, tenant_id: str) -> None:
        self._mapper, self._question, self._tenant_id = mapper, question, tenant_id
        self._places = resolving.Places()
        self._patterns: list[resolving.RolePattern] = []

    async def run(self) -> Found:
        mapper, question = self._mapper, self._question
        principals = await resolving.principals_named(mapper, "--principal", question.principals)
        excepted = await resolving.principals_named(mapper, "--except", question.excepted)
        self._places = await resolving.places_named(mapper, self._tenant_id, question.scopes)
        sorts = await self._sorts()
        above = await (mapper.upwards.of(principals) if principals else mapper.upwards.everything())

        of_roles = await self._grants_of_roles(sorts, above)
        self._refuse_unknown_roles()
        await warn_of_unknown(mapper, question.privileged_roles)
        outline = AccessMap(
            roles=with_privileged(mapper.roles, question.privileged_roles), places=mapper.azure.places
        )
        is_asked = cache(lambda target: target.over in sorts and self._is_asked(outline, target))
        below = sum(self._is_below(outline, each.target) and not is_asked(each.target) for each in of_roles)

        held = await self._read_groups(
            [each for each in of_roles if is_asked(each.target)], principals, sorts, above
        )
        access = replace(await mapper.map_of(held, principals), roles=outline.roles)
        self._refuse_unknown_ids(access, principals)
        paths, targets = await self._with_policies(Paths(access), principals, is_asked)
        return Found(paths, targets, principals, excepted, below)

    async def _read_groups(
        self, held: list[Access], principals: set[str], sorts: set[Over], above: Above
    ) -> list[Access]:
        """Those above the principals, or else those below the grants. Returns the grants that can matter."""
        mapper = self._mapper
        await mapper.read_below(mapper.named_by_denials)
        if principals:
            await mapper.read_groups(above.groups)
            return [each for each in held if each.principal in principals or each.principal in above.groups]
        named = {scope for over, scope in self._places.all if over is Over.GROUP}
        groups = (named or above.groups) if Over.GROUP in sorts else set()
        await mapper.read_below({each.principal for each in held} | groups)
        return held

    async def _with_policies(
        self, paths: Paths, principals: set[str], is_asked: Callable[[Target], bool]
    ) -> tuple[Paths, list[Target]]:
        """Only the policies on a path to what was asked are read."""
        targets = list(filter(is_asked, paths.within_reach_of(principals) if principals else paths.targets))
        behind = (grant for target in targets for grant in paths.grants_behind(target))
        policies = await self._mapper.policies_for(paths.access, eligibilities_in(behind))
        return Paths(replace(paths.access, policies=policies)), targets

    async def _sorts(self) -> set[Over]:
        question = self._question
        sorts = {over for over, _ in self._places.all} or set(Over)
        if question.privileged or (question.roles and not question.scopes):
            sorts.discard(Over.GROUP)
        if question.without_azure:
            sorts.discard(Over.AZURE)
        if not sorts:
            raise Problem("No access can match all of these options. Remove one of them.")
        self._patterns = await resolving.role_patterns(self._mapper, question.roles, sorts)
        return {over for each in self._patterns for over in each.sorts} or sorts

    async def _grants_of_roles(self, sorts: set[Over], above: Above) -> list[Access]:
        mapper = self._mapper
        found = await mapper.entra_roles() if Over.ENTRA in sorts else []
        if Over.AZURE in sorts:
            found += await mapper.azure_roles(await self._azure_scopes())
        if Over.APPLICATION in sorts:
            roles = with_privileged(await mapper.define(Over.APPLICATION), self._question.privileged_roles)
            outline = AccessMap(roles=roles)
            asked = {key[1] for key in roles if self._is_asked(outline, Target(*key))}
            found += await mapper.app_roles(asked & above.resources)
        return found

    async def _azure_scopes(self) -> list[Scope]:
        reader, tops = self._mapper.reader, self._places.azure
        if not tops:
            return await scopes.of_tenant(reader, self._tenant_id)
        if self._question.below:
            tops = [each for top in tops for each in await scopes.from_here_down(reader, top.id)]
        return scopes.outermost(tops)

    def _is_asked(self, outline: AccessMap, target: Target) -> bool:
        return self._has_role(outline, target) and (
            not self._places.all
            or any(
                over is target.over and target.scope in outline.scopes_from(over, at)
                for over, at in self._places.all
            )
            or (self._question.below and self._is_below(outline, target))
        )

    def _has_role(self, outline: AccessMap, target: Target) -> bool:
        """A role whose definition could not be read may be privileged."""
        role = outline.role(target)
        is_named = not self._patterns or any(
            each.matches(target.over, target.role, role) for each in self._patterns
        )
        return is_named and not (self._question.privileged and role.is_privileged is False)

    def _is_below(self, outline: AccessMap, target: Target) -> bool:
        places = self._places.all
        is_within = any(
            (target.over, each) in places for each in outline.scopes_from(target.over, target.scope)
        )
        return is_within and self._has_role(outline, target)

    def _refuse_unknown_roles(self) -> None:
        roles = self._mapper.roles
        for pattern in self._patterns:
            is_of_a_group = Over.GROUP in pattern.sorts and pattern.text.lower() in ("member", "owner")
            if not (
                is_of_a_group or any(pattern.matches(key[0], key[2], role) for key, role in roles.items())
            ):
                known = (role.name for role in roles.values())
                hint = " A custom Azure role is found only if somebody has it."
                what = "role that such a scope can have" if self._question.scopes else "role"
                raise resolving.nothing_named(self._mapper, "--role", what, pattern.text, known, hint)

    def _refuse_unknown_ids(self, access: AccessMap, principals: set[str]) -> None:
        holders = {each.principal for each in access.grants}
        for each in sorted(principals - holders):
            if not access.principal(each).noun:
                raise resolving.nothing_named(
                    self._mapper, "--principal", "object, live or deleted,", each, ()
                )
