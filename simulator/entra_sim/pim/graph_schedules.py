"""Graph's routes for the requests, schedules and instances of groups and of Entra roles."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from entra_sim.arm import wire
from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError
from entra_sim.core.http import Json, Response, no_content
from entra_sim.core.router import Routes
from entra_sim.directory.permissions import MANAGE_ROLES
from entra_sim.pim import access, directory_scopes, requests, schedules
from entra_sim.pim.graph_dialects import DIALECTS, Dialect
from entra_sim.pim.graph_queries import collection, entity, expansions, long_collection, pinned
from entra_sim.pim.periods import Period
from entra_sim.pim.planes import ENTRA_ROLES
from entra_sim.pim.requests import Request
from entra_sim.pim.schedules import LEVELS, Level, Schedule

routes = Routes("graph", around=access.licensed)

_REQUEST_FIELDS = ("action", "scheduleInfo", "justification", "ticketInfo", "isValidationOnly", "customData")
# Generated clients send these along, and the service ignores them.
_IGNORED = (
    "id",
    "status",
    "createdBy",
    "createdDateTime",
    "completedDateTime",
    "approvalId",
    "targetScheduleId",
)
_FILTERABLE = ("id", "principalId", "status", "memberType", "assignmentType", "createdUsing", "action")


def post_request(call: Call, dialect: Dialect, level: Level) -> Response:
    body = wire.only(call.json(), (*_REQUEST_FIELDS, *_IGNORED, "principalId", *dialect.key_fields))
    key = dialect.read_key(call, body)
    request = requests.read(call, level, key, call.tenant.new_id(), body.get("action"), body)
    request = replace(request, validation_only=bool(wire.optional(body, "isValidationOnly", bool)))
    done = requests.submit(call, directory_scopes.as_understood(call, request))
    return entity(call, _request(call, dialect, directory_scopes.as_answered(call, request, done)), 201)


def list_requests(call: Call, dialect: Dialect, level: Level) -> Response:
    dialect.listed_scope(call)
    rows = [_request(call, dialect, each) for each in requests.listed(call, dialect.plane, level)]
    return collection(call, rows, (*_FILTERABLE, *dialect.key_fields, "targetScheduleId"))


def get_request(call: Call, dialect: Dialect, level: Level) -> Response:
    return entity(call, _request(call, dialect, _require_request(call, dialect, level)))


def cancel_request(call: Call, dialect: Dialect, level: Level) -> Response:
    if (dialect.plane, level) == (ENTRA_ROLES, "Eligibility"):
        access.require_any(call, [MANAGE_ROLES])
    requests.cancel(call, _require_request(call, dialect, level))
    return no_content()


def list_schedules(call: Call, dialect: Dialect, level: Level) -> Response:
    def rows() -> list[Json]:
        return [_schedule(call, dialect, *each) for each in _listed(call, dialect, level)]

    return long_collection(call, rows, (*_FILTERABLE, *dialect.key_fields))


def get_schedule(call: Call, dialect: Dialect, level: Level) -> Response:
    return entity(call, _schedule(call, dialect, _require_schedule(call, dialect, level), "Direct"))


def list_instances(call: Call, dialect: Dialect, level: Level) -> Response:
    started = [each for each in _listed(call, dialect, level) if each[0].period.start <= call.now]
    rows = [_instance(call, dialect, *each) for each in started]
    return collection(call, rows, (*_FILTERABLE, *dialect.key_fields, dialect.schedule_id_field(level)))


def get_instance(call: Call, dialect: Dialect, level: Level) -> Response:
    schedule = _require_schedule(call, dialect, level)
    if schedule.period.start > call.now:
        raise _not_found()
    return entity(call, _instance(call, dialect, schedule, "Direct"))


def _listed(call: Call, dialect: Dialect, level: Level) -> list[tuple[Schedule, str]]:
    """Each schedule with its member type."""
    scope, principal = dialect.listed_scope(call), pinned(call, "principalId")
    direct = schedules.listed(call, dialect.plane, level, scope=scope, principal=principal)
    found = [(each, "Direct") for each in direct if dialect.scope_exists(call, each.key)]
    if principal and level == "Assignment":
        found += [(each, "Group") for each in dialect.inherited_from_groups(call, principal)]
    return found


def _require_request(call: Call, dialect: Dialect, level: Level) -> Request:
    request = requests.find(call, dialect.plane, level, call.params["id"])
    if request is None:
        raise ApiError(404, "RoleAssignmentRequestNotFound", "The role assignment request is not found.")
    return request


def _require_schedule(call: Call, dialect: Dialect, level: Level) -> Schedule:
    for each in schedules.listed(call, dialect.plane, level):
        if dialect.schedule_id(each.key, each.name) == call.params["id"] and dialect.scope_exists(
            call, each.key
        ):
            return each
    raise _not_found()


def _request(call: Call, dialect: Dialect, request: Request) -> Json:
    made_schedule = request.period is not None and request.outcome != "Failed"
    return {
        "id": request.name,
        "status": request.status(call.now),
        "createdDateTime": wire.stamp(request.created),
        "completedDateTime": wire.stamp(request.period.start) if request.period else None,
        "approvalId": None,
        "customData": None,
        "action": request.action,
        "isValidationOnly": request.validation_only,
        "justification": request.justification,
        "targetScheduleId": dialect.schedule_id(request.key, request.name) if made_schedule else None,
        "createdBy": {"user": {"displayName": None, "id": request.requestor}},
        "scheduleInfo": request.period and _schedule_info(request.period, dated=True),
        "ticketInfo": request.ticket,
        **_key(call, dialect, request),
    }


def _schedule(call: Call, dialect: Dialect, schedule: Schedule, member_type: str) -> Json:
    return {
        **_common(call, dialect, schedule, member_type),
        "createdUsing": None if schedule.plain else schedule.name,
        "createdDateTime": None if schedule.plain else wire.stamp(schedule.created),
        "modifiedDateTime": None,
        "status": schedule.status(call.now),
        "scheduleInfo": _schedule_info(schedule.period, dated=not schedule.plain),
    }


def _instance(call: Call, dialect: Dialect, schedule: Schedule, member_type: str) -> Json:
    return {
        **_common(call, dialect, schedule, member_type),
        "startDateTime": None if schedule.plain else wire.stamp(schedule.period.start),
        "endDateTime": schedule.period.end_stamp,
        dialect.schedule_id_field(schedule.level): dialect.schedule_id(schedule.key, schedule.name),
    }


def _common(call: Call, dialect: Dialect, schedule: Schedule, member_type: str) -> Json:
    row = {"id": dialect.schedule_id(schedule.key, schedule.name), "memberType": dialect.spell(member_type)}
    if schedule.level == "Assignment":
        row["assignmentType"] = dialect.spell("Activated" if schedule.activates else "Assigned")
    return {**row, **_key(call, dialect, schedule)}


def _key(call: Call, dialect: Dialect, owner: Request | Schedule) -> Json:
    related = expansions(call.query.get("$expand", ""), dialect.relationships)
    expanded = {name: dialect.related(call, owner.key, name) for name in related}
    return {"principalId": owner.key.principal, **dialect.show_key(call, owner.key), **expanded}


def _schedule_info(period: Period, *, dated: bool) -> Json:
    end = None if period.duration else period.end_stamp
    return {
        "startDateTime": wire.stamp(period.start) if dated else None,
        "recurrence": None,
        "expiration": {"type": period.type, "endDateTime": end, "duration": period.duration},
    }


def _not_found() -> ApiError:
    return ApiError(404, "RoleAssignmentNotFound", "The role assignment is not found.")


_Handler = Callable[[Call, Dialect, Level], Response]
_OPERATIONS: tuple[tuple[str, str, _Handler], ...] = (
    ("POST", "Requests", post_request),
    ("GET", "Requests", list_requests),
    ("GET", "Requests/{id}", get_request),
    ("POST", "Requests/{id}/cancel", cancel_request),
    ("GET", "s", list_schedules),
    ("GET", "s/{id}", get_schedule),
    ("GET", "Instances", list_instances),
    ("GET", "Instances/{id}", get_instance),
)


def _permitted(handler: _Handler, dialect: Dialect, level: Level, call: Call) -> Response:
    family = f"{dialect.permission_prefix}{level}Schedule"
    reads_requests = dialect.plane is ENTRA_ROLES and handler in (list_requests, get_request)
    access.require_permission(call, dialect.plane, family, as_write=reads_requests)
    return handler(call, dialect, level)


for _dialect in DIALECTS:
    for _level in LEVELS:
        for _method, _ending, _handler in _OPERATIONS:
            _template = f"{_dialect.path_prefix}{_level}Schedule{_ending}"
            routes.add(_method, _template)(partial(_permitted, _handler, _dialect, _level))
