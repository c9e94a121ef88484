"""Resource Manager's routes for the requests, schedules and instances of Azure roles."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from entra_sim.arm import gate, ids, rbac, scopes, wire
from entra_sim.arm.filters import GrantFilter
from entra_sim.arm.role_assignments import read_condition, require_role
from entra_sim.core.call import GUID, Call
from entra_sim.core.errors import ApiError
from entra_sim.core.http import Json, Response, reply
from entra_sim.core.paging import page
from entra_sim.core.router import Routes
from entra_sim.directory import model
from entra_sim.pim import access, requests, schedules
from entra_sim.pim.azure_shapes import describe_role, describe_scope, envelope, object_id
from entra_sim.pim.periods import Period, invalid_request
from entra_sim.pim.planes import AZURE_ROLES, Key
from entra_sim.pim.requests import Request
from entra_sim.pim.schedules import LEVELS, Level, Schedule

routes = Routes("arm", around=access.licensed)

_Row = TypeVar("_Row", Request, Schedule)

_TERMS = ("atscope", "principalid", "roledefinitionid", "assignedto", "astarget")
_FIELDS = (
    "scope",
    "principalId",
    "roleDefinitionId",
    "requestType",
    "scheduleInfo",
    "justification",
    "ticketInfo",
    "condition",
    "conditionVersion",
    "linkedRoleEligibilityScheduleId",
)


def _both_levels(ending: str) -> list[str]:
    return [f"{{scope*}}{ids.AUTHORIZATION}/role{level}Schedule{ending}" for level in LEVELS]


@routes.put(*_both_levels("Requests/{name}"))
def put_request(call: Call) -> Response:
    (scope, level), name = _admit(call, "Requests"), call.params["name"]
    targets = (f"targetRole{level}ScheduleId", f"targetRole{level}ScheduleInstanceId")
    body = wire.only(wire.required(call.json(), "properties", dict), (*_FIELDS, *targets))
    if not GUID.match(name):
        raise invalid_request("The request name must be a GUID.")
    if requests.name_is_taken(call, name):
        raise ApiError(409, "Conflict", f"A role assignment request with Id: {name} already exists")
    _require_right_to_assign(call, scope, body)
    role = require_role(call, wire.required(body, "roleDefinitionId", str), scope)
    key = Key(AZURE_ROLES, scope, role, wire.required(body, "principalId", str).lower())
    request = requests.read(call, level, key, name, body.get("requestType"), body)
    request = replace(request, condition=read_condition(body)["condition"])
    return reply(_request(call, requests.submit(call, request)), 201)


@routes.get(*_both_levels("Requests"))
def list_requests(call: Call) -> Response:
    scope, level = _admit(call, "Requests")
    found = _matching(GrantFilter(call, scope, _TERMS), requests.listed(call, AZURE_ROLES, level))
    return page(call, [_request(call, request) for request in found])


@routes.get(*_both_levels("Requests/{name}"))
def get_request(call: Call) -> Response:
    return reply(_request(call, _require_request(call)))


@routes.post(*_both_levels("Requests/{name}/cancel"))
def cancel_request(call: Call) -> Response:
    requests.cancel(call, _require_request(call))
    return Response(200)


@routes.delete(*_both_levels("Requests/{name}"))
def delete_request(call: Call) -> Response:
    """Not even an Owner may delete a request. A schedule is removed by a new request."""
    scope, level = _admit(call, "Requests")
    raise gate.forbidden(call, f"Microsoft.Authorization/role{level}ScheduleRequests/delete", scope)


@routes.get(*_both_levels("s"))
def list_schedules(call: Call) -> Response:
    return page(call, [_schedule(call, *each) for each in _listed(call, "s")])


@routes.get(*_both_levels("s/{name}"))
def get_schedule(call: Call) -> Response:
    return _named(call, [_schedule(call, *each) for each in _listed(call, "s")])


@routes.get(*_both_levels("Instances"))
def list_instances(call: Call) -> Response:
    return page(call, _instances(call))


@routes.get(*_both_levels("Instances/{name}"))
def get_instance(call: Call) -> Response:
    return _named(call, _instances(call))


def _require_right_to_assign(call: Call, scope: str, body: Json) -> None:
    """Resource Manager lets the request in, and PIM then asks for more (MicrosoftDocs/azure-docs#98303)."""
    if str(body.get("requestType")).lower().startswith("admin"):
        _require_on_role_assignments(call, scope, "write")


def _require_on_role_assignments(call: Call, scope: str, verb: str) -> None:
    action = f"Microsoft.Authorization/roleAssignments/{verb}"
    if not rbac.allows(call.tenant, call.caller.object_id, action, scope):
        raise ApiError(
            400, "InsufficientPermissions", "The requestor does not have permissions for this request."
        )


def _admit(call: Call, ending: str) -> tuple[str, Level]:
    level = LEVELS["/roleassignmentschedule" in call.request.path.lower()]
    return gate.admit_extension(call, f"role{level}Schedule{ending}"), level


def _matching(wanted: GrantFilter, rows: Sequence[_Row]) -> list[_Row]:
    return [row for row in rows if wanted.matches(row.key.scope, row.key.role, row.key.principal)]


def _listed(call: Call, ending: str) -> list[tuple[Schedule, str]]:
    """Each schedule with its member type."""
    scope, level = _admit(call, ending)
    wanted, above = GrantFilter(call, scope, _TERMS), scopes.lineage(call.tenant, scope)[1:]
    if not wanted.is_callers_own:
        _require_on_role_assignments(call, scope, "read")

    def member_type(key: Key) -> str:
        if wanted.through_group(key.principal):
            return "Group"
        # An eligibility from above is `Direct` too. Only its scope tells that it is not here.
        return "Inherited" if level == "Assignment" and key.scope.lower() in above else "Direct"

    found = _matching(
        wanted,
        schedules.listed(call, AZURE_ROLES, level, principal=wanted.principal, may_match=wanted.is_related),
    )
    return [(schedule, member_type(schedule.key)) for schedule in found]


def _instances(call: Call) -> list[Json]:
    return [_instance(call, *each) for each in _listed(call, "Instances") if each[0].period.start <= call.now]


def _named(call: Call, rows: list[Json]) -> Response:
    wanted = (call.params["name"].lower(), ids.scope_in_path(call.params["scope"]).lower())
    for row in rows:
        if (row["name"].lower(), row["properties"]["scope"].lower()) == wanted:
            return reply(row)
    raise ApiError(404, "RoleAssignmentNotFound", "The role assignment is not found.")


def _require_request(call: Call) -> Request:
    scope, level = _admit(call, "Requests")
    request = requests.find(call, AZURE_ROLES, level, call.params["name"])
    if request is None or request.key.scope != scope:
        raise ApiError(404, "RoleAssignmentRequestNotFound", "The role assignment request is not found.")
    return request


def _request(call: Call, request: Request) -> Json:
    scope, level = request.key.scope, request.level
    properties = {
        f"targetRole{level}ScheduleId": request.period
        and object_id(scope, f"role{level}Schedules", request.name),
        **_grant(call, request.key, request.condition),
        "requestType": _capitalised(request.action),
        "status": request.status(call.now),
        "scheduleInfo": request.period and _schedule_info(request.period),
        "ticketInfo": wire.without_nulls(request.ticket),
        "justification": request.justification,
        "requestorId": request.requestor,
        "createdOn": wire.stamp(request.created),
    }
    return envelope(scope, f"role{level}ScheduleRequests", request.name, properties)


def _schedule_info(period: Period) -> Json:
    """A request spells its times with an offset, and a schedule with `Z`."""
    end = None if period.duration else period.end_stamp
    expiration = {
        "type": _capitalised(period.type),
        "endDateTime": end and end.replace("Z", "+00:00"),
        "duration": period.duration,
    }
    start = wire.stamp(period.start).replace("Z", "+00:00")
    return {"startDateTime": start, "expiration": wire.without_nulls(expiration)}


def _schedule(call: Call, schedule: Schedule, member_type: str) -> Json:
    scope, level = schedule.key.scope, schedule.level
    request_id = None if schedule.plain else object_id(scope, f"role{level}ScheduleRequests", schedule.name)
    properties = {
        f"role{level}ScheduleRequestId": request_id,
        **_common(call, schedule, member_type),
        "updatedOn": wire.stamp(schedule.created),
    }
    return envelope(scope, f"role{level}Schedules", schedule.name, properties)


def _instance(call: Call, schedule: Schedule, member_type: str) -> Json:
    scope, level = schedule.key.scope, schedule.level
    origin = f"{scope}{ids.AUTHORIZATION}/roleAssignments/{schedule.name}"
    properties = {
        f"role{level}ScheduleId": object_id(scope, f"role{level}Schedules", schedule.name),
        "originRoleAssignmentId": origin if level == "Assignment" else None,
        **_common(call, schedule, member_type),
    }
    return envelope(scope, f"role{level}ScheduleInstances", schedule.name, properties)


def _common(call: Call, schedule: Schedule, member_type: str) -> Json:
    key, eligibility = schedule.key, schedule.activates
    assignment_type = "Activated" if eligibility else "Assigned"
    return {
        "linkedRoleEligibilityScheduleId": eligibility
        and object_id(key.scope, "roleEligibilitySchedules", eligibility),
        "assignmentType": assignment_type if schedule.level == "Assignment" else None,
        **_grant(call, key, schedule.condition),
        "status": schedule.status(call.now),
        "startDateTime": wire.stamp(schedule.period.start),
        "endDateTime": schedule.period.end_stamp,
        "memberType": member_type,
        "createdOn": wire.stamp(schedule.created),
    }


def _grant(call: Call, key: Key, condition: str | None) -> Json:
    principal = model.find_principal(call.primary, key.principal) or {}
    principal_type = model.principal_type(principal) if principal else None
    who = {"id": key.principal, "displayName": principal.get("displayName"), "email": principal.get("mail")}
    return {
        "scope": key.scope,
        "roleDefinitionId": ids.role_definition_id(key.scope, key.role),
        "principalId": key.principal,
        "principalType": principal_type,
        "condition": condition,
        "conditionVersion": condition and "2.0",
        "expandedProperties": {
            "principal": wire.without_nulls({**who, "type": principal_type}),
            "roleDefinition": describe_role(call, key.scope, key.role),
            "scope": describe_scope(call, key.scope),
        },
    }


def _capitalised(word: str) -> str:
    return word[0].upper() + word[1:]
