"""The routes for permanent assignments of Entra roles."""

from entra_sim import seed
from entra_sim.core.call import GUID, Call
from entra_sim.core.errors import bad_request, not_found
from entra_sim.core.http import Json, Response, no_content
from entra_sim.core.paging import page
from entra_sim.directory import model, query, role_definitions, roles
from entra_sim.directory.entity import Entity
from entra_sim.directory.permissions import MANAGE_ROLES, READ_ALL
from entra_sim.directory.routing import directory_routes
from entra_sim.directory.schema import guid, invalid_value, text

routes = directory_routes()

_ASSIGNMENTS = "roleManagement/directory/roleAssignments"
_READ = (MANAGE_ROLES, "RoleManagement.Read.Directory", "RoleManagement.Read.All", *READ_ALL)

_ASSIGNMENT = Entity(
    "UnifiedRoleAssignment",
    {
        "id": text(access="read", filter="yes"),
        "appScopeId": text(shown=False, filter="yes"),
        "condition": text(shown=False),
        "directoryScopeId": text(required=True, filter="yes"),
        "principalId": guid(required=True, filter="yes"),
        "principalOrganizationId": text(default=seed.TENANT_ID, access="read", beta=True),
        "roleDefinitionId": guid(required=True, filter="yes"),
    },
)


@routes.get(f"/{_ASSIGNMENTS}", needs=_READ)
def list_assignments(call: Call) -> Response:
    node = query.parse_filter(call, _ASSIGNMENT)
    rows = query.keep(node, query.search(call.replica, roles.ROLE_ASSIGNMENTS, node), _ASSIGNMENT)
    return page(call, rows, context=_ASSIGNMENTS, render=_renderer(call))


@routes.get(f"/{_ASSIGNMENTS}/{{id}}", needs=_READ)
def get_assignment(call: Call) -> Response:
    row = call.replica.get(roles.ROLE_ASSIGNMENTS, call.params["id"])
    if row is None:
        raise not_found(call.params["id"])
    return query.one(call, _ASSIGNMENTS, _renderer(call)(row))


@routes.post(f"/{_ASSIGNMENTS}", needs=(MANAGE_ROLES,))
def post_assignment(call: Call) -> Response:
    values = _ASSIGNMENT.checker(call).creation(_ASSIGNMENT.shape, call.json())
    role_id = role_definitions.require(call.replica, values["roleDefinitionId"])["id"]
    role_definitions.check_assignable(role_id)
    principal_id = values["principalId"]
    scope = _scope(call, values["directoryScopeId"])
    principal = model.find_principal(call.replica, principal_id) and model.find_principal(
        call.primary, principal_id
    )
    if not principal:
        raise not_found(principal_id)
    if principal["@odata.type"] == model.GROUP and not principal.get("isAssignableToRole"):
        raise bad_request("Groups without IsAssignableToRole property set cannot be added to roles.")
    if call.primary.get(roles.ROLE_ASSIGNMENTS, roles.assignment_id(role_id, principal_id, scope)):
        raise bad_request(
            "A conflicting object with one or more of the specified property values is present in the "
            "directory."
        )
    role_definitions.check_enabled(call.primary, role_id)
    row = roles.assign_role(call.tenant, role_id, principal_id, scope)
    return query.one(call, _ASSIGNMENTS, _renderer(call)(row), 201)


@routes.delete(f"/{_ASSIGNMENTS}/{{id}}", needs=(MANAGE_ROLES,))
def delete_assignment(call: Call) -> Response:
    key = call.params["id"]
    if not all(view.get(roles.ROLE_ASSIGNMENTS, key) for view in (call.replica, call.primary)):
        raise not_found(key)
    call.store.delete(roles.ROLE_ASSIGNMENTS, key)
    return no_content()


def _scope(call: Call, scope: str) -> str:
    """The tenant, one object, or an administrative unit."""
    parent, slash, key = scope.rpartition("/")
    if scope != "/" and not (slash and parent in ("", "/administrativeUnits") and GUID.match(key)):
        raise invalid_value("directoryScopeId", _ASSIGNMENT.name)
    if key and model.find_object(call.replica, key) is None:
        raise not_found(key)
    return f"{parent}/{key.lower()}"


def _renderer(call: Call) -> query.Render:
    render, expand = query.renderer(call, _ASSIGNMENT), call.query.get("$expand")
    if expand is None:
        return render
    if expand == "roleDefinition":
        return lambda row: (
            render(row) | {expand: role_definitions.expanded(call, call.replica, row["roleDefinitionId"])}
        )
    if expand != "principal":
        raise bad_request("Only 'principal' or 'roleDefinition' can be expanded.")
    render_principal = query.mixed_renderer(call, None)

    def with_principal(row: Json) -> Json:
        principal = model.find_principal(call.replica, row["principalId"])
        return render(row) | {"principal": principal and render_principal(principal)}

    return with_principal
