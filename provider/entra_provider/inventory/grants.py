"""Lists the access to groups, Entra roles, Azure roles and app roles."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from entra_provider.access.grants import Access, Over, Tenure
from entra_provider.azure import ids
from entra_provider.azure.session import Connection
from entra_provider.azure.transport import Json
from entra_provider.endpoints.arm import AZURE_ROLE_ASSIGNMENTS
from entra_provider.endpoints.directory import (
    APP_ROLE_ASSIGNMENTS,
    ENTRA_ROLE_ASSIGNMENTS,
    GROUP_MEMBERS,
    GROUP_OWNERS,
    SERVICE_PRINCIPALS,
)
from entra_provider.endpoints.graph import LARGEST_PAGE
from entra_provider.endpoints.pim.azure_plane import VERSION, azure_schedule
from entra_provider.endpoints.pim.graph_planes import schedule_from
from entra_provider.endpoints.pim.plane import Level
from entra_provider.inventory.access import Listing, Sources, held, merged, under
from entra_provider.inventory.directory import Directory
from entra_provider.inventory.entities import Listed
from entra_provider.inventory.reader import Reader, Wanted
from entra_provider.inventory.scopes import Scope

_PIM_LISTS: tuple[tuple[Level, str, str], ...] = (
    ("eligibility", "Schedules", "eligibilities"),
    ("assignment", "Schedules", "active assignments"),
    ("assignment", "ScheduleInstances", "active assignments"),
)
"""In the order of `Sources`: the level, how the collection's name ends, and how a gap refers to it."""


async def of_group(
    reader: Reader, directory: Directory, group: Listed, *, eligible: bool, by_rule: bool = False
) -> list[Access]:
    """Its owners and members. Only with `by_rule`, also those whom a rule has picked."""
    lists = (GROUP_OWNERS, GROUP_MEMBERS) if by_rule or not group.is_dynamic else (GROUP_OWNERS,)

    async def plain() -> list[Access]:
        return [
            Access(Over.GROUP, group.id, links.relation, principal)
            for links in lists
            for principal in await directory.linked(links, group, "Group.Read.All") or ()
        ]

    def listing(level: Level, ending: str, noun: str) -> Listing:
        return _of_group_pim(level, ending, f"PIM's {noun} for {group.label}", groupId=group.id)

    if not is_governable(group):
        return await plain()
    sources = Sources(plain, *(listing(*each) for each in _PIM_LISTS))
    return await held(reader, directory, sources, eligible=eligible)


async def group_schedules_of(reader: Reader, principal: str, label: str) -> list[Access]:
    """What PIM has for one principal, in any group."""
    listings = [
        _of_group_pim(level, ending, f"PIM's {noun} of {label} for groups", principalId=principal)
        for level, ending, noun in _PIM_LISTS[:2]
    ]
    return [found for each in listings for found in await reader.read(each.wanted, each.look) or ()]


def _of_group_pim(level: Level, ending: str, what: str, **narrowed: str) -> Listing:
    def decode(raw: Json) -> Access:
        return Access(Over.GROUP, raw["groupId"].lower(), raw["accessId"].lower(), raw["principalId"])

    path = f"/v1.0/identityGovernance/privilegedAccess/group/{level}{ending}"
    permission = f"Privileged{level.title()}Schedule.Read.AzureADGroup"
    look = partial(_graph_schedules, path, {"filter": ids.equals(**narrowed)}, level, decode)
    return Listing(Wanted(what, permission, narrowed.get("groupId", "")), look)


def is_governable(group: Listed) -> bool:
    return not (group.is_dynamic or group.is_synchronised)


async def of_entra_roles(reader: Reader, directory: Directory, *, eligible: bool) -> list[Access]:
    async def assignments(azure: Connection) -> list[Access]:
        return list(map(_entra_access, await ENTRA_ROLE_ASSIGNMENTS.list(azure.graph)))

    async def plain() -> list[Access]:
        wanted = Wanted("the assignments of Entra roles", "RoleManagement.Read.Directory")
        return await reader.read(wanted, assignments) or []

    def listing(level: Level, ending: str, noun: str) -> Listing:
        path = f"/v1.0/roleManagement/directory/role{level.title()}{ending}"
        look = partial(_graph_schedules, path, {"expand": "roleDefinition"}, level, _entra_access)
        return Listing(
            Wanted(f"PIM's {noun} for Entra roles", f"Role{level.title()}Schedule.Read.Directory"), look
        )

    reader.progress.step("Entra role assignments", 0, 0)
    sources = Sources(plain, *(listing(*each) for each in _PIM_LISTS))
    return await held(reader, directory, sources, eligible=eligible)


def _entra_access(raw: Json) -> Access:
    # The schedule of a custom role has an id for it that only PIM uses. The public one is its template's.
    role = (raw.get("roleDefinition") or {}).get("templateId") or raw["roleDefinitionId"]
    scope = raw.get("directoryScopeId") or f"app scope {raw.get('appScopeId')}"
    return Access(Over.ENTRA, scope, role.lower(), raw["principalId"], condition=raw.get("condition") or None)


async def _graph_schedules(
    path: str, query: dict[str, str], level: Level, decode: Callable[[Json], Access], azure: Connection
) -> list[Access]:
    schedules = sorted(
        map(schedule_from, await azure.graph.list(path, **query)), key=lambda each: -each.created
    )
    return [
        under(decode(each.raw), each, level, azure.now) for each in schedules if each.is_current(azure.now)
    ]


async def of_azure_roles(
    reader: Reader, directory: Directory, scope: Scope, *, eligible: bool
) -> list[Access]:
    """Those at the scope, and those that it inherits. Within a subscription, also those below it."""
    query = scope.listing_query
    above: list[Access] = []

    async def assignments(azure: Connection) -> list[Access]:
        rows = await AZURE_ROLE_ASSIGNMENTS.list(azure.arm, scope.id, **query)
        return [replace(_azure_access(row["properties"]), name=row["name"].lower()) for row in rows]

    async def plain() -> list[Access]:
        wanted = Wanted(
            f"the role assignments of {scope.label}", "Microsoft.Authorization/roleAssignments/read"
        )
        found = await reader.read(wanted, assignments) or []
        above.extend(each for each in found if not scope.contains(each.scope))
        return [each for each in found if scope.contains(each.scope)]

    def listing(level: Level, ending: str, noun: str) -> Listing:
        collection = f"Microsoft.Authorization/role{level.title()}{ending}"
        look = partial(_azure_schedules, f"{scope.id.rstrip('/')}/providers/{collection}", query, level)
        return Listing(Wanted(f"PIM's {noun} for {scope.label}", f"{collection}/read"), look)

    sources = Sources(plain, *(listing(*each) for each in _PIM_LISTS))
    found = await held(reader, directory, sources, eligible=eligible)
    active_above = [
        each for each in found if not scope.contains(each.scope) and each.tenure is not Tenure.ELIGIBLE
    ]
    return list(dict.fromkeys(found + merged(above, active_above)))


def _azure_access(raw: Json) -> Access:
    return Access(
        Over.AZURE,
        raw["scope"].rstrip("/") or "/",
        ids.Role.meaning(raw["roleDefinitionId"]),
        raw["principalId"].lower(),
        condition=raw.get("condition") or None,
        description=raw.get("description") or None,
        is_foreign=raw.get("principalType") == "ForeignGroup",
    )


async def _azure_schedules(path: str, query: dict[str, str], level: Level, azure: Connection) -> list[Access]:
    rows = await azure.arm.list(path, **query, version=VERSION)
    schedules = sorted(
        (azure_schedule(level, row["properties"]) for row in rows), key=lambda each: -each.created
    )
    return [
        under(_azure_access(each.raw), each, level, azure.now)
        for each in schedules
        if each.is_current(azure.now)
    ]


async def of_app_roles(reader: Reader, resource: Listed) -> list[Access]:
    """Who has the roles that this service principal defines."""

    async def look(azure: Connection) -> list[Access]:
        rows = await APP_ROLE_ASSIGNMENTS.under(SERVICE_PRINCIPALS, resource.id).list(
            azure.graph, top=LARGEST_PAGE
        )
        return [Access(Over.APPLICATION, resource.id, raw["appRoleId"], raw["principalId"]) for raw in rows]

    wanted = Wanted(f"the app role assignments of {resource.label}", "Application.Read.All")
    return list(dict.fromkeys(await reader.read(wanted, look) or ()))
