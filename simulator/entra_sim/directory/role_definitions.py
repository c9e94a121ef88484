"""Entra role definitions: those that are built in, and a tenant's custom ones."""

from entra_sim.core import odata
from entra_sim.core.call import Call
from entra_sim.core.errors import bad_request, denied, not_found
from entra_sim.core.evidence import Behaviour, Fault
from entra_sim.core.http import Json, Response, no_content
from entra_sim.core.store import View
from entra_sim.core.tenant import Tenant
from entra_sim.directory import query, roles
from entra_sim.directory.entity import Entity
from entra_sim.directory.model import indexed
from entra_sim.directory.permissions import MANAGE_ROLES, READ_ALL
from entra_sim.directory.roles import IMPLICIT, ROLE_DEFINITIONS
from entra_sim.directory.routing import directory_routes
from entra_sim.directory.schema import flag, guid, invalid_value, many, nested, text

routes = directory_routes()

CUSTOM_ROLES = indexed("customRoles", "_pimId")

_API = "https://learn.microsoft.com/graph/api"
_MOST_CUSTOM_ROLES = 100

NAME_FILTER_HEEDS_CASE = Fault(
    "role_name_filter_heeds_case",
    "A filter on an Entra role's `displayName` heeds letter case, unlike the directory's other filters.",
    "peer source",
    "https://github.com/Omnicit/Omnicit.EntraRBAC/blob/main/docs/development/rationale.md",
    laggy=1.0,
)
BEHAVIOURS = (
    Behaviour(
        "A custom Entra role has a second id, which PIM's schedules carry and their filters compare. A GET of "
        "the definition by that id gives the public one.",
        "reported",
        "microsoftgraph/msgraph-sdk-powershell#2797",
    ),
    Behaviour(
        "A custom role's policy is listed only under its public id, which a schedule shows as the `templateId` "
        "of its expanded `roleDefinition`.",
        "reported",
        "microsoft/EntraExporter#105",
    ),
    Behaviour(
        "A schedule request and a plain assignment take either id of a custom role. The assignment is listed "
        "under the public one.",
        "guess",
        "microsoftgraph/msgraph-sdk-powershell#2797",
    ),
    Behaviour(
        "The Entra roles User, Guest User and Restricted Guest User are listed, and cannot be assigned. The "
        "error, a 400, is a guess.",
        "documented",
        "https://learn.microsoft.com/entra/identity/role-based-access-control/permissions-reference",
    ),
    Behaviour(
        "Entra role definitions come 100 to a page, as other lists do, so the built-in ones fill more than one.",
        "guess",
        "https://learn.microsoft.com/graph/paging",
    ),
    Behaviour(
        "A custom Entra role's id is the `templateId` that it was given, and changes with that. An empty one "
        "counts as none.",
        "peer source",
        "https://github.com/hashicorp/terraform-provider-azuread/blob/main/internal/services/directoryroles/"
        "custom_directory_role_resource.go",
    ),
    Behaviour(
        "A second custom Entra role may have the first one's name, but not its `templateId`.",
        "guess",
        f"{_API}/resources/unifiedroledefinition",
    ),
    Behaviour(
        "Built-in Entra roles cannot be changed or deleted. Custom ones need a licence.",
        "documented",
        f"{_API}/unifiedroledefinition-delete",
    ),
    Behaviour(
        "A tenant has at most 100 custom Entra roles.",
        "documented",
        "https://learn.microsoft.com/entra/identity/users/directory-service-limits-restrictions",
    ),
    Behaviour(
        "A custom Entra role that is not enabled cannot be assigned. The error, a 400, is a guess.",
        "documented",
        f"{_API}/resources/unifiedroledefinition",
    ),
    Behaviour(
        "A custom Entra role can be deleted while it is held, and its assignments and schedules go with it.",
        "guess",
        f"{_API}/unifiedroledefinition-delete",
    ),
    Behaviour(
        "A custom Entra role takes only actions of `microsoft.directory`. The error is a 400.",
        "guess",
        "https://learn.microsoft.com/entra/identity/role-based-access-control/custom-create",
    ),
)

_PATH = "roleManagement/directory/roleDefinitions"
_READ = (MANAGE_ROLES, "RoleManagement.Read.Directory", "RoleManagement.Read.All", *READ_ALL)
_PERMISSION = {
    "allowedResourceActions": many(text(required=True)),
    "condition": text(),
    "excludedResourceActions": many(text()),
}
_DEFINITION = Entity(
    "UnifiedRoleDefinition",
    {
        "id": text(access="read", filter="yes"),
        "description": text(1024, blank=True),
        "displayName": text(256, required=True, filter="yes"),
        "isBuiltIn": flag(access="read", filter="yes"),
        "isEnabled": flag(required=True),
        "isPrivileged": flag(default=False, access="read", filter="yes", beta=True),
        "resourceScopes": many(text()),
        "rolePermissions": many(nested(_PERMISSION, required=True)),
        "templateId": guid(filter="yes"),
        "version": text(),
    },
)


def every(view: View) -> list[Json]:
    return [*ROLE_DEFINITIONS.values(), *map(_shown, view.all(CUSTOM_ROLES))]


def find(view: View, role_id: str) -> Json | None:
    """By either of its ids."""
    role_id = role_id.lower()
    if built_in := ROLE_DEFINITIONS.get(role_id):
        return built_in
    custom = view.get(CUSTOM_ROLES, role_id) or view.first(CUSTOM_ROLES, "_pimId", role_id)
    return custom and _shown(custom)


def require(view: View, role_id: str) -> Json:
    if (definition := find(view, role_id)) is None:
        raise not_found(role_id)
    return definition


def check_assignable(role_id: str) -> None:
    if role_id in IMPLICIT:
        raise bad_request(f"The role '{role_id}' is implicit and cannot be assigned.")


def check_enabled(view: View, role_id: str) -> None:
    if not require(view, role_id)["isEnabled"]:
        raise bad_request(f"The role '{role_id}' is disabled and cannot be assigned.")


def id_in_pim(view: View, public_id: str) -> str:
    custom = view.get(CUSTOM_ROLES, public_id)
    return str(custom["_pimId"]) if custom else public_id


def add_custom(tenant: Tenant, properties: Json, pim_id: str | None = None) -> Json:
    role_id = (properties.get("templateId") or tenant.new_id()).lower()
    defaults: Json = {"description": None, "isEnabled": True, "rolePermissions": [], "version": None}
    fixed = {"id": role_id, "templateId": role_id, "isBuiltIn": False, "resourceScopes": ["/"]}
    row = defaults | properties | fixed | {"_pimId": pim_id or tenant.new_id()}
    tenant.store.put(CUSTOM_ROLES, role_id, row)
    return _shown(row)


def expanded(call: Call, view: View, role_id: str) -> Json | None:
    """The definition as `$expand` shows it inside an assignment or a schedule."""
    row = find(view, role_id)
    return row and {name: row.get(name, default) for name, default in _DEFINITION.shown[call.version].items()}


def _shown(row: Json) -> Json:
    return {name: value for name, value in row.items() if name != "_pimId"}


@routes.get(f"/{_PATH}", needs=_READ)
def list_definitions(call: Call) -> Response:
    rows, node = every(call.replica), query.parse_filter(call, _DEFINITION)
    names = odata.pinned(node, "displayName") if node else None
    if names:  # far quicker than running the filter on every built-in role
        wanted = {str(name).lower() for name in names}
        rows = [row for row in rows if row["displayName"].lower() in wanted]
    if names and call.fires(NAME_FILTER_HEEDS_CASE):
        literals = call.query["$filter"]
        rows = [row for row in rows if "'" + row["displayName"].replace("'", "''") + "'" in literals]
    return query.listing(call, _DEFINITION, _PATH, rows)


@routes.get(f"/{_PATH}/{{id}}", needs=_READ)
def get_definition(call: Call) -> Response:
    return query.one(call, _PATH, query.renderer(call, _DEFINITION)(require(call.replica, call.params["id"])))


@routes.post(f"/{_PATH}", needs=(MANAGE_ROLES,))
def post_definition(call: Call) -> Response:
    values = _DEFINITION.checker(call).creation(_DEFINITION.shape, _body(call))
    _check_write(call, values)
    _check_id_is_free(call, values.get("templateId"))
    if len(call.primary.all(CUSTOM_ROLES)) >= _MOST_CUSTOM_ROLES:
        raise bad_request(f"A tenant can have at most {_MOST_CUSTOM_ROLES} custom roles.")
    return query.one(call, _PATH, add_custom(call.tenant, values), 201)


@routes.patch(f"/{_PATH}/{{id}}", needs=(MANAGE_ROLES,))
def patch_definition(call: Call) -> Response:
    row = _custom(call)
    values = _DEFINITION.checker(call).update(_DEFINITION.shape, _body(call))
    _check_write(call, values)
    if (new_id := values.pop("templateId", None) or row["id"]) != row["id"]:
        _check_id_is_free(call, new_id)
        _delete(call.tenant, row["id"])
    call.store.put(CUSTOM_ROLES, new_id, row | values | {"id": new_id, "templateId": new_id})
    return no_content()


@routes.delete(f"/{_PATH}/{{id}}", needs=(MANAGE_ROLES,))
def delete_definition(call: Call) -> Response:
    _delete(call.tenant, _custom(call)["id"])
    return no_content()


def _body(call: Call) -> Json:
    return {name: value for name, value in call.json().items() if (name, value) != ("templateId", "")}


def _custom(call: Call) -> Json:
    """The stored row of the role that a write names."""
    require(call.replica, call.params["id"])
    row = call.primary.get(CUSTOM_ROLES, require(call.primary, call.params["id"])["id"])
    if row is None:
        raise bad_request("Built-in role definitions cannot be modified or deleted.")
    return row


def _check_write(call: Call, values: Json) -> None:
    if not (call.tenant.licensed or call.tenant.arranging):
        raise denied("Only companies who have purchased AAD Premium may perform this operation.")
    if values.get("rolePermissions") == []:
        raise invalid_value("rolePermissions", _DEFINITION.name)
    for permission in values.get("rolePermissions", ()):
        for action in permission["allowedResourceActions"]:
            if not action.lower().startswith("microsoft.directory/"):
                raise bad_request(f"Action '{action}' is not supported for Custom Role creation.")


def _check_id_is_free(call: Call, template_id: str | None) -> None:
    if template_id and find(call.primary, template_id):
        raise bad_request(
            "A conflicting object with one or more of the specified property values is present in the directory."
        )


def _delete(tenant: Tenant, role_id: str) -> None:
    tenant.store.delete(CUSTOM_ROLES, role_id)
    for assignment in tenant.primary.find(roles.ROLE_ASSIGNMENTS, "roleDefinitionId", role_id):
        tenant.store.delete(roles.ROLE_ASSIGNMENTS, assignment["id"])
    roles.note_deleted(tenant, role_id)
