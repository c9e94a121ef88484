"""Entra roles in PIM: their names, custom ones, and scopes."""

from tools.probes import make
from tools.probes.client import Json
from tools.probes.inventory import ROLE_DEFINITIONS
from tools.probes.make import FOR_APPLICATIONS, FOR_ROLES, FOR_UNITS, FOR_USERS, Made
from tools.probes.pim import Eligibility
from tools.probes.probe import CouldNotTell, Finding, agrees_if, probe
from tools.probes.tenant import Tenant

FOR_HOLDERS = (*FOR_USERS, *FOR_ROLES)
ROLES = "/v1.0/roleManagement/directory"
HELPDESK_ADMINISTRATOR = "729827e3-9c14-49f7-bb1b-9608f156bbb8"
"""The readers' roles cannot be limited to a unit."""
READ_APPLICATIONS = "microsoft.directory/applications/standard/read"
REPORTS_READER = "4a5d8f65-41da-4de4-8968-e035b65339cf"
RESTRICTED_GUEST_USER = "2af84b1e-32c8-42b7-82bc-daa82404023b"


@probe("role_name_filter_heeds_case", needs=FOR_ROLES)
async def role_name_in_lower_case(tenant: Tenant) -> Finding:
    """A filter on an Entra role's name heeds letter case."""
    if not await tenant.rows(f"{ROLE_DEFINITIONS}?$filter=displayName eq 'Reports Reader'"):
        raise CouldNotTell("the role was not found in its own case")
    found = len(await tenant.rows(f"{ROLE_DEFINITIONS}?$filter=displayName eq 'reports reader'"))
    return agrees_if(not found, f"in lower case it found {found}")


@probe("Entra role definitions come 100 to a page", needs=FOR_ROLES)
async def page_of_roles(tenant: Tenant) -> Finding:
    """The list of Entra role definitions comes 100 to a page."""
    count = len((await tenant.read(ROLE_DEFINITIONS))["value"])
    return agrees_if(count == 100, f"the first page had {count}")


@probe("are listed, and cannot be assigned", needs=FOR_HOLDERS)
async def assignment_of_implicit_role(tenant: Tenant) -> Finding:
    """An assignment of the role Restricted Guest User gets 400."""
    user = await make.user(tenant)
    await tenant.settle()
    reply = await tenant.send("POST", f"{ROLES}/roleAssignments", assignment(RESTRICTED_GUEST_USER, user))
    return agrees_if(reply.status == 400, f"it got {reply}")


@probe("pim_new_role_not_found", needs=FOR_HOLDERS)
async def request_for_new_role(tenant: Tenant) -> Finding:
    """A validation-only request for a new custom role gets `RoleNotFound` for a while."""
    user = await make.user(tenant)
    await tenant.settle()
    eligibility = Eligibility.for_entra_role(tenant, user, (await make.custom_role(tenant)).id)
    refused_at = None
    async for elapsed in tenant.polls():
        if (reply := await eligibility.validate()).code != "RoleNotFound":
            break
        refused_at = elapsed
    if not reply.ok:
        raise CouldNotTell(f"it was never accepted: {reply}", reply.message)
    return agrees_if(
        refused_at is not None,
        "accepted at once" if refused_at is None else f"refused until {refused_at:.0f} s",
    )


@probe("pim_second_role_id_demanded", needs=FOR_HOLDERS)
async def request_by_public_id(tenant: Tenant) -> Finding:
    """A validation-only request that names a custom role by its public id gets `RoleNotFound`, also after the lag."""
    role, user = await make.custom_role(tenant), await make.user(tenant)
    await tenant.settle()
    await tenant.settle()
    reply = await Eligibility.for_entra_role(tenant, user, role.id).validate()
    return agrees_if(reply.code == "RoleNotFound", f"it got {reply}")


@probe("take either id of a custom role", "has a second id", needs=(*FOR_HOLDERS, *FOR_APPLICATIONS))
async def second_id_of_custom_role(tenant: Tenant) -> Finding:
    """PIM shows a second id for a custom role. A request and a plain assignment take it too."""
    role, user = await make.custom_role(tenant), await make.user(tenant)
    # Not users: User Administrator cannot delete one who has a custom role.
    first, second = [await make.service_principal(tenant, await make.application(tenant)) for _ in range(2)]
    await tenant.must("POST", f"{ROLES}/roleAssignments", assignment(role.id, first), to="assign the role")
    await tenant.settle()
    rows = await tenant.rows(f"{ROLES}/roleAssignmentSchedules?$filter=principalId eq '{first.id}'")
    if not rows:
        raise CouldNotTell("PIM did not list a plain assignment")
    if (second_id := rows[0]["roleDefinitionId"]) == role.id:
        return agrees_if(False, "PIM showed the public id")
    request = await Eligibility.for_entra_role(tenant, user, second_id).validate()
    plain = await tenant.send("POST", f"{ROLES}/roleAssignments", assignment(second_id, second))
    return agrees_if(
        request.ok and plain.ok, f"by the second id, a request got {request}, and an assignment {plain}"
    )


def assignment(role_id: str, principal: Made) -> Json:
    return {"roleDefinitionId": role_id, "principalId": principal.id, "directoryScopeId": "/"}


async def scopes_after_request(tenant: Tenant, unit: Made, user: Made) -> tuple[str, str]:
    """For an eligibility in the unit: the scope in the reply, and that of the schedule."""
    eligibility = Eligibility.for_entra_role(
        tenant, user, HELPDESK_ADMINISTRATOR, f"/administrativeUnits/{unit.id}"
    )
    request = await eligibility.grant()
    await tenant.settle()
    return request["directoryScopeId"], (await eligibility.schedule())["directoryScopeId"]


def widened(in_reply: str, in_schedule: str) -> Finding:
    reply, schedule = ("the tenant" if scope == "/" else "the unit" for scope in (in_reply, in_schedule))
    return agrees_if(
        in_schedule == "/", f"one try: the schedule was for {schedule}, and the reply named {reply}"
    )


@probe("pim_unknown_scope_widened", "pim_widened_reply_echoes_scope", needs=(*FOR_HOLDERS, *FOR_UNITS))
async def eligibility_in_new_unit(tenant: Tenant) -> Finding:
    """An eligibility in a unit that was made a moment ago is made for the whole tenant."""
    user = await make.user(tenant)
    await tenant.settle()
    return widened(*await scopes_after_request(tenant, await make.unit(tenant), user))


@probe("pim_first_scope_widened", needs=(*FOR_HOLDERS, *FOR_UNITS))
async def first_eligibility_in_unit(tenant: Tenant) -> Finding:
    """The first eligibility in a unit is made for the whole tenant, even once the unit has replicated."""
    unit, user = await make.unit(tenant), await make.user(tenant)
    await tenant.settle()
    await tenant.settle()
    return widened(*await scopes_after_request(tenant, unit, user))


@probe("The first assignment of a built-in role activates it", needs=FOR_HOLDERS)
async def assigned_roles_are_activated(tenant: Tenant) -> Finding:
    """Reports Reader is among the activated roles once somebody has it."""

    async def is_activated() -> bool:
        return REPORTS_READER in [row["roleTemplateId"] for row in await tenant.rows("/v1.0/directoryRoles")]

    if await is_activated():
        raise CouldNotTell("the role was activated already")
    user = await make.user(tenant)
    await tenant.settle()
    await tenant.must(
        "POST", f"{ROLES}/roleAssignments", assignment(REPORTS_READER, user), to="assign a role"
    )
    await tenant.settle()
    found = await is_activated()
    return agrees_if(found, "it was listed" if found else "it was not listed")


def definition(name: str, action: str = READ_APPLICATIONS, **more: object) -> Json:
    return {
        "displayName": name,
        "isEnabled": True,
        "rolePermissions": [{"allowedResourceActions": [action]}],
    } | more


@probe("may have the first one's name, but not its `templateId`", needs=FOR_ROLES)
async def second_custom_role(tenant: Tenant) -> Finding:
    """A second custom role can have the first one's name, and not its template id."""
    first = await make.custom_role(tenant)
    await tenant.settle()
    same_id = definition(tenant.new_name(), templateId=first.body["templateId"])
    by_name = await tenant.send("POST", ROLE_DEFINITIONS, definition(first.body["displayName"]))
    by_id = await tenant.send("POST", ROLE_DEFINITIONS, same_id)
    return agrees_if(
        by_name.ok and by_id.says("conflicting object"), f"the name got {by_name}, and the id {by_id}"
    )


@probe("takes only actions of `microsoft.directory`", needs=FOR_ROLES)
async def action_of_another_service(tenant: Tenant) -> Finding:
    """A custom role with an action of the Message Center gets 400."""
    body = definition(tenant.new_name(), "microsoft.office365.messageCenter/messages/read")
    reply = await tenant.send("POST", ROLE_DEFINITIONS, body)
    return agrees_if(reply.status == 400, f"it got {reply}")


async def role_and_workload(tenant: Tenant) -> tuple[Made, Made]:
    """Not a user: User Administrator cannot delete one who has a custom role."""
    made = (
        await make.custom_role(tenant),
        await make.service_principal(tenant, await make.application(tenant)),
    )
    await tenant.settle()
    return made


@probe("that is not enabled cannot be assigned", needs=(*FOR_ROLES, *FOR_APPLICATIONS))
async def assignment_of_disabled_role(tenant: Tenant) -> Finding:
    """An assignment of a custom role that is not enabled gets 400."""
    role, holder = await role_and_workload(tenant)
    await tenant.must("PATCH", role.path, {"isEnabled": False}, to="disable the role")
    await tenant.settle()
    reply = await tenant.send("POST", f"{ROLES}/roleAssignments", assignment(role.id, holder))
    return agrees_if(reply.status == 400, f"it got {reply}")


@probe("can be deleted while it is held", needs=(*FOR_ROLES, *FOR_APPLICATIONS))
async def delete_of_held_role(tenant: Tenant) -> Finding:
    """A custom role can be deleted while it is assigned, and the assignment goes with it."""
    role, holder = await role_and_workload(tenant)
    await tenant.must("POST", f"{ROLES}/roleAssignments", assignment(role.id, holder), to="assign the role")
    await tenant.settle()
    reply = await tenant.send("DELETE", role.path)
    await tenant.settle()
    left = len(await tenant.rows(f"{ROLES}/roleAssignments?$filter=principalId eq '{holder.id}'"))
    return agrees_if(reply.ok and not left, f"the delete got {reply}, and left {left} assignments")
