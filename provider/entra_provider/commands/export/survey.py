"""Reads as much of the tenant as a selection needs."""

from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

from entra_provider.access.access_map import Role
from entra_provider.access.grants import Access, Over, Tenure
from entra_provider.azure import ids
from entra_provider.azure.errors import Problem
from entra_provider.azure.tokens import Caller
from entra_provider.commands.export import arguments, kinds
from entra_provider.commands.export.leaving_out import why_not_entity
from entra_provider.commands.export.selection import PIM, Selection
from entra_provider.inventory import (
    certificates,
    claims_mapping,
    consents,
    grants,
    policies,
    roles,
    scopes,
    workloads,
)
from entra_provider.inventory.certificates import KeyCredential
from entra_provider.inventory.consents import AdminConsent
from entra_provider.inventory.directory import Directory
from entra_provider.inventory.entities import Listed, read_permission
from entra_provider.inventory.policies import EditedPolicy
from entra_provider.inventory.reader import Gap, Reader
from entra_provider.inventory.scopes import Scope
from entra_provider.inventory.workloads import Credential
from entra_provider.resources.conditional_access.strength import AuthenticationStrengthPolicy
from entra_provider.resources.directory.application import Application
from entra_provider.resources.directory.group import Group
from entra_provider.resources.directory.service_principal import ServicePrincipal
from entra_provider.resources.graph_entity import GraphEntity
from entra_provider.resources.references import LinksTo

_NO_LICENCE = Gap(
    "The tenant has no Microsoft Entra ID P2 or Governance licence, so all its access counts as standing. "
    f"If that is as it should be, pass `--without {PIM}`.",
    "PIM's policies and schedules",
)


@dataclass
class Tenant:
    """What was found. It may be more than was selected, such as the roles that decide what to protect."""

    caller: Caller
    directory: Directory
    gaps: set[Gap]
    subscription_id: str
    """That of the sign-in, if it has one."""
    now: float = 0
    links: dict[tuple[str, str], list[str]] = field(default_factory=dict)
    """By an entity's id and its input, such as `owners`. Those of groups are among the `accesses`."""
    identities: list[Listed] = field(default_factory=list)
    credentials: dict[str, list[Credential]] = field(default_factory=dict)
    """By kind."""
    certificates: dict[str, list[KeyCredential]] = field(default_factory=dict)
    """By kind."""
    accesses: list[Access] = field(default_factory=list)
    claims_assignments: list[claims_mapping.Assignment] = field(default_factory=list)
    consents: list[AdminConsent] = field(default_factory=list)
    policies: list[EditedPolicy] = field(default_factory=list)
    scopes: list[Scope] = field(default_factory=list)
    """Where Azure's lists were read."""
    subscriptions: list[Scope] = field(default_factory=list)
    entra_roles: dict[str, str] | None = None
    azure_roles: dict[str, str] = field(default_factory=dict)
    custom_azure_roles: list[Listed] = field(default_factory=list)
    callers_groups: set[str] = field(default_factory=set)


class Survey:
    def __init__(self, reader: Reader, selection: Selection, caller: Caller, subscription_id: str) -> None:
        self.reader = reader
        self.selection = selection
        self.directory = Directory(reader)
        self.tenant = Tenant(caller, self.directory, reader.gaps, subscription_id)

    async def run(self) -> Tenant:
        selection, tenant = self.selection, self.tenant
        if selection.azure_scopes or not selection.has_scopes:
            await self._azure()  # first, since a mistyped --scope should not wait for the rest
        if not (selection.roles or selection.has_scopes):
            await self._entities()
            await self._groups()
            tenant.consents = (
                await consents.for_all_users(self.reader) if selection.wants(kinds.CONSENT) else []
            )
        if selection.directory_scopes or not selection.has_scopes:
            await self._entra_roles()
        if selection.wants(*kinds.over(Over.APPLICATION)) and not selection.has_scopes:
            await self._app_roles()
        await self._principals()
        if self.reader.unlicensed and selection.wants(*kinds.of_pim()):
            tenant.gaps.add(_NO_LICENCE)
        tenant.now = self.reader.azure.now
        return tenant

    def _chosen(self, found: list[Listed]) -> list[Listed]:
        return [
            each
            for each in found
            if self.selection.has_name(each.name) and not why_not_entity(each, self.directory, self.selection)
        ]

    def _wants_eligible(self, over: Over) -> bool:
        return self.selection.wants(kinds.GRANTS[over, Tenure.ELIGIBLE])

    async def _entities(self) -> None:
        for name, kind in kinds.entity_kinds().items():
            if not self.selection.wants(name):
                continue
            chosen = self._chosen(await self.directory.all_of(kind))
            if chosen and arguments.refers_to_others(kind.Inputs):
                await self.directory.list_principals()
            for input_name in kind.Inputs.annotated(LinksTo) if kind is not Group else ():
                title = f"{input_name} of {kind.endpoint.noun}s"
                await self.reader.each(title, chosen, partial(self._links, kind, input_name))
        if self.selection.wants(*kinds.CONFIGURATIONS.values()):
            await self.directory.all_of(AuthenticationStrengthPolicy)
        if self.selection.wants(kinds.APPLICATION_CREDENTIAL, kinds.FLEXIBLE_CREDENTIAL):
            chosen = self._chosen(await self.directory.all_of(Application))
            look = partial(workloads.credentials_of_application, self.reader)
            found = await self.reader.each("credentials of applications", chosen, look)
            for each in chain(*found):
                name = kinds.FLEXIBLE_CREDENTIAL if each.is_flexible else kinds.APPLICATION_CREDENTIAL
                if self.selection.wants(name):
                    self.tenant.credentials.setdefault(name, []).append(each)
        for name in filter(self.selection.wants, kinds.CERTIFICATES):
            kind = kinds.entity_kinds()[kinds.CERTIFICATES[name][0]]
            chosen = self._chosen(await self.directory.all_of(kind))
            self.tenant.certificates[name] = await certificates.of_holders(self.reader, kind.endpoint, chosen)
        if self.selection.wants(kinds.CLAIMS_ASSIGNMENT):
            self.tenant.claims_assignments = await claims_mapping.assignments(self.reader, self.directory)

    async def _links(self, kind: type[GraphEntity], input_name: str, entity: Listed) -> None:
        links = kind.Inputs.annotated(LinksTo)[input_name].endpoint
        if not (entity.is_dynamic and links.relation == "member"):
            found = await self.directory.linked(links, entity, read_permission(kind))
            self.tenant.links[entity.id, input_name] = found or []

    async def _groups(self) -> None:
        reader, selection = self.reader, self.selection
        if selection.wants(*kinds.over(Over.GROUP)):
            chosen = self._chosen(await self.directory.all_of(Group))
            look = partial(grants.of_group, reader, self.directory, eligible=self._wants_eligible(Over.GROUP))
            self.tenant.accesses += chain(*await reader.each("members of groups", chosen, look))
        if selection.wants(kinds.GROUP_LICENSE):
            await self.directory.all_of(Group)
        if selection.wants(kinds.POLICIES[Over.GROUP]):
            governable = list(filter(grants.is_governable, self._chosen(await self.directory.all_of(Group))))
            found = await reader.each("policies of groups", governable, partial(policies.of_group, reader))
            self.tenant.policies += chain(*found)

    async def _entra_roles(self) -> None:
        reader, selection, tenant = self.reader, self.selection, self.tenant
        for object_id in filter(None, (scope.rpartition("/")[2] for scope in selection.directory_scopes)):
            if await self.directory.find(object_id) is None and object_id in self.directory.absent:
                raise Problem(
                    f"--scope: the directory has no {object_id}. Give the object id of a unit or an application."
                )
        wants_grants = selection.wants(*kinds.over(Over.ENTRA))
        wants_policies = selection.wants(kinds.POLICIES[Over.ENTRA]) and not selection.names
        # The members of a group are protected if the group is a Global Administrator.
        if wants_grants or any(each.over is Over.GROUP for each in tenant.accesses):
            eligible = self._wants_eligible(Over.ENTRA)
            tenant.accesses += await grants.of_entra_roles(reader, self.directory, eligible=eligible)
        if wants_policies and selection.has_directory_scope("/"):
            tenant.policies += await policies.of_entra_roles(reader)
        if wants_grants or wants_policies:
            found = await roles.entra_roles(reader)
            tenant.entra_roles = None if found is None else _names_of(found)

    async def _app_roles(self) -> None:
        principals = await self.directory.all_of(ServicePrincipal)
        with_roles = [each for each in principals if each.outputs["type"] != "ManagedIdentity"]
        look = partial(grants.of_app_roles, self.reader)
        self.tenant.accesses += chain(*await self.reader.each("app role assignments", with_roles, look))

    async def _azure(self) -> None:
        selection, tenant = self.selection, self.tenant
        wants_grants = selection.wants(*kinds.over(Over.AZURE))
        wants_policies = selection.wants(kinds.POLICIES[Over.AZURE]) and not selection.names
        wants_identities = selection.wants(kinds.IDENTITY, kinds.IDENTITY_CREDENTIAL) and not selection.roles
        wants_roles = selection.wants(kinds.AZURE_ROLE) and not selection.roles
        if not (wants_grants or wants_policies or wants_identities or wants_roles):
            return
        await self._find_scopes()
        enabled = [each for each in tenant.scopes if not each.is_disabled]
        if wants_grants or wants_policies:
            await self._azure_roles(enabled, wants_grants=wants_grants, wants_policies=wants_policies)
        if wants_roles:
            tenant.custom_azure_roles = await roles.every_custom_azure_role(self.reader)
        if wants_identities:
            await self._identities([each for each in enabled if not each.is_management_group])

    async def _azure_roles(self, places: list[Scope], *, wants_grants: bool, wants_policies: bool) -> None:
        eligible = wants_policies or self._wants_eligible(Over.AZURE)

        async def look(scope: Scope) -> list[Access]:
            found = await grants.of_azure_roles(self.reader, self.directory, scope, eligible=eligible)
            return [
                each if scope.contains(each.scope) else replace(each, tenure=Tenure.INHERITED)
                for each in found
            ]

        found = chain(*await self.reader.each("Azure role assignments", places, look))
        accesses = list(dict.fromkeys(each for each in found if not _is_listed_again(each, places)))
        edited = await self._azure_policies(places, accesses) if wants_policies else []
        here = [each for each in accesses if each.tenure is not Tenure.INHERITED]
        in_use = {each.role: each.scope for each in here} | {each.role: each.scope for each in edited}
        self.tenant.azure_roles = _names_of(await roles.azure_roles(self.reader, in_use))
        self.tenant.accesses += accesses if wants_grants else []
        self.tenant.policies += edited

    async def _find_scopes(self) -> None:
        reader, tenant = self.reader, self.tenant
        if not self.selection.azure_scopes:
            tenant.scopes = await scopes.of_tenant(reader, tenant.caller.tenant_id)
        for given in self.selection.azure_scopes:
            if await scopes.is_missing(reader, given):
                raise Problem(
                    f"--scope: Azure has no {given}. Check the id, and the tenant that you signed in to."
                )
            tenant.scopes += await scopes.from_here_down(reader, given)
        tenant.scopes = scopes.outermost(tenant.scopes)
        tenant.subscriptions = [each for each in tenant.scopes if each.is_subscription]
        parts = [each for each in tenant.scopes if not (each.is_subscription or each.is_management_group)]
        for subscription in sorted({ids.with_parents(each.id)[-1].lower() for each in parts}):
            tenant.subscriptions.append(await scopes.subscription_of(reader, subscription))

    async def _azure_policies(self, tops: list[Scope], accesses: list[Access]) -> list[EditedPolicy]:
        """A resource has policies too, and is looked at only if PIM has a schedule there."""
        reader = self.reader
        subscriptions = [each for each in tops if each.is_subscription]
        groups = await reader.each("resource groups", subscriptions, partial(scopes.resource_groups, reader))
        in_pim = [each for each in accesses if each.tenure in (Tenure.ELIGIBLE, Tenure.SCHEDULED)]
        with_schedules = sorted(Scope.at(each.scope) for each in in_pim)
        places = {each.id.lower(): each for each in chain(with_schedules, *groups, tops)}
        look = partial(policies.of_azure_scope, reader)
        return list(chain(*await reader.each("policies of Azure roles", sorted(places.values()), look)))

    async def _identities(self, places: list[Scope]) -> None:
        reader, tenant = self.reader, self.tenant
        found = await reader.each("managed identities", places, partial(workloads.identities, reader))
        tenant.identities = sorted(chain(*found), key=lambda each: each.id.lower())
        if self.selection.wants(kinds.IDENTITY_CREDENTIAL):
            look = partial(workloads.credentials_of_identity, reader)
            trusted = await reader.each("credentials of identities", self._chosen(tenant.identities), look)
            tenant.credentials[kinds.IDENTITY_CREDENTIAL] = list(chain(*trusted))

    async def _principals(self) -> None:
        tenant = self.tenant
        accesses = [each for each in tenant.accesses if each.tenure is not Tenure.INHERITED]
        scoped = [each.scope.rpartition("/")[2] for each in accesses if each.over is Over.ENTRA]
        await self.directory.find_all(
            chain(
                (each.principal for each in accesses),
                filter(ids.is_guid, scoped),
                *tenant.links.values(),
                (each.holder for each in tenant.claims_assignments),
                *((each.client, each.api) for each in tenant.consents),
                *(each.approvers for each in tenant.policies),
            )
        )
        if accesses:
            tenant.callers_groups = await self.directory.groups_of(tenant.caller)


def _names_of(found: dict[str, Role]) -> dict[str, str]:
    return {guid: role.name for guid, role in found.items()}


def _is_listed_again(access: Access, listed: list[Scope]) -> bool:
    """Each subscription repeats the grants of its management groups."""
    return access.tenure is Tenure.INHERITED and any(
        each.is_management_group and each.contains(access.scope) for each in listed
    )
