"""Routes for built-in and custom Azure roles."""

from collections.abc import Callable

from entra_sim.arm import gate, ids, rbac, scopes, wire
from entra_sim.arm.builtin_roles import BUILT_IN, BY_LOWER_NAME
from entra_sim.arm.filters import terms_of
from entra_sim.core.call import GUID, Call
from entra_sim.core.errors import ApiError
from entra_sim.core.http import Json, Response, no_content, reply
from entra_sim.core.paging import page
from entra_sim.core.router import Routes
from entra_sim.core.store import View
from entra_sim.core.tenant import Tenant
from entra_sim.directory import roles

routes = Routes("arm")

_ALL = "{scope*}/providers/Microsoft.Authorization/roleDefinitions"
_ONE = _ALL + "/{name}"
_ACTION_LISTS = ("actions", "notActions", "dataActions", "notDataActions")
_MOST_SCOPES = 2_000


class Uses:
    """How to find the scopes at which a role is in use. PIM adds its eligibilities."""

    def __init__(self) -> None:
        self.finders: list[Callable[[Tenant, View, str], list[str]]] = [_scopes_of_assignments]


def _scopes_of_assignments(_tenant: Tenant, view: View, guid: str) -> list[str]:
    return [row["scope"] for row in view.find(rbac.ASSIGNMENTS, "role", guid)]


def _scopes_in_use(call: Call, guid: str) -> list[str]:
    """Also where the replica has yet to learn of a removal."""
    finders, views = call.tenant.state(Uses).finders, (call.primary, call.replica)
    return [scope for find in finders for view in views for scope in find(call.tenant, view, guid)]


@routes.get(_ALL)
def list_definitions(call: Call) -> Response:
    scope = gate.admit_extension(call, "roleDefinitions")
    terms = terms_of(call, ("rolename", "type", "atscopeandbelow"))
    custom = rbac.custom_roles_at(call.tenant, call.replica, "/" if "atscopeandbelow" in terms else scope)
    found = [*_built_in(terms.get("rolename")), *custom]
    for field in ("roleName", "type"):
        if field.lower() in terms:
            found = [role for role in found if role[field].lower() == terms[field.lower()]]
    return page(call, [_show(role, scope) for role in found], size=rbac.MAX_ROLES)


def _built_in(lower_name: str | None) -> list[Json]:
    if lower_name is None:
        return list(BUILT_IN.values())
    return [BY_LOWER_NAME[lower_name]] if lower_name in BY_LOWER_NAME else []


@routes.get(_ONE)
def get_definition(call: Call) -> Response:
    scope, guid = gate.admit_extension(call, "roleDefinitions"), call.params["name"].lower()
    role = rbac.find_role(call.tenant, call.replica, guid, "/")
    if role is None:
        message = f"The specified role definition with ID '{guid}' does not exist."
        raise ApiError(404, "RoleDefinitionDoesNotExist", message)
    return reply(_show(role, scope))


@routes.put(_ONE)
def put_definition(call: Call) -> Response:
    scope, guid = gate.admit_extension(call, "roleDefinitions"), _custom_guid(call)
    asked = wire.required(call.json(), "properties", dict)
    name = wire.required(asked, "roleName", str)
    same_name = call.primary.first(rbac.CUSTOM_ROLES, "roleName", name)
    if name.lower() in BY_LOWER_NAME or (same_name and same_name["name"] != guid):
        message = "A custom role with the same name already exists in this directory. Use a different name."
        raise ApiError(409, "RoleDefinitionWithSameNameExists", message)
    old, now = call.primary.get(rbac.CUSTOM_ROLES, guid), wire.stamp(call.now)
    role = {
        "name": guid,
        "roleName": name,
        "type": "CustomRole",
        "description": wire.optional(asked, "description", str),
        "assignableScopes": _assignable_scopes(call, asked),
        "permissions": [_permission(each) for each in wire.required(asked, "permissions", list)],
        "createdOn": old["createdOn"] if old else now,
        "updatedOn": now,
        "createdBy": call.caller.object_id,
        "updatedBy": call.caller.object_id,
    }
    _require_right_everywhere(call, role, *filter(None, [old]))
    if old and old["assignableScopes"] != role["assignableScopes"]:
        _refuse_orphans(call, role)
    call.store.put(rbac.CUSTOM_ROLES, guid, role)
    # The reply to an update also looks like a creation.
    return reply(_show({**role, "createdOn": now, "createdBy": None}, scope), 201)


@routes.delete(_ONE)
def delete_definition(call: Call) -> Response:
    scope, guid = gate.admit_extension(call, "roleDefinitions"), _custom_guid(call)
    role = call.primary.get(rbac.CUSTOM_ROLES, guid)
    if role is None:
        return no_content()
    _require_right_everywhere(call, role)
    if _scopes_in_use(call, guid):
        message = "There are existing role assignments referencing role."
        raise ApiError(409, "RoleDefinitionHasAssignments", message)
    call.store.delete(rbac.CUSTOM_ROLES, guid)
    roles.note_deleted(call.tenant, guid)
    return reply(_show(role, scope))


def _custom_guid(call: Call) -> str:
    guid = call.params["name"].lower()
    if not GUID.match(guid) or guid in BUILT_IN:
        raise ApiError(400, "InvalidRoleDefinitionId", f"'{guid}' cannot be the ID of a custom role.")
    return guid


def _assignable_scopes(call: Call, asked: Json) -> list[str]:
    assignable = wire.strings(asked, "assignableScopes")
    groups = [scope for scope in assignable if ids.is_management_group(scope)]
    others = [scope for scope in assignable if scope not in groups]
    if not 0 < len(assignable) <= _MOST_SCOPES or not all(scopes.find(call.tenant, each) for each in others):
        message = f"A custom role needs 1 to {_MOST_SCOPES} assignable scopes, and each must exist."
        raise ApiError(400, "InvalidAssignableScope", message)
    if len(groups) > 1:
        raise ApiError(400, "InvalidAssignableScope", "Only one management group can be an assignable scope.")
    return assignable


def _require_right_everywhere(call: Call, *versions: Json) -> None:
    action = "Microsoft.Authorization/roleDefinitions/write"
    for scope in (scope for role in versions for scope in role["assignableScopes"]):
        gate.require_linked(call, call.params["scope"], action, scope)


def _refuse_orphans(call: Call, role: Json) -> None:
    for scope in _scopes_in_use(call, role["name"]):
        if not rbac.is_assignable(call.tenant, role, scope):
            message = f"Role assignments found under scope '{scope}' which is being removed."
            raise ApiError(400, "RoleScopeBeingRemovedContainsAssignments", message)


def _permission(asked: object) -> Json:
    if not isinstance(asked, dict):
        raise wire.invalid_content("Expected an object. Path 'permissions'")
    permission = {name: wire.strings(asked, name) for name in _ACTION_LISTS}
    for action in (action for actions in permission.values() for action in actions):
        if action.count("*") > 1:
            raise ApiError(400, "InvalidActionOrNotAction", f"'{action}' contains multiple wildcards.")
    return permission


def _show(role: Json, scope: str) -> Json:
    return {
        "properties": {name: value for name, value in role.items() if name != "name"},
        "id": ids.role_definition_id(scope, role["name"]),
        "type": "Microsoft.Authorization/roleDefinitions",
        "name": role["name"],
    }
