"""Routes for Azure role assignments, and for the permissions that they give the caller."""

from entra_sim import seed
from entra_sim.arm import evidence, gate, ids, rbac, wire
from entra_sim.arm.builtin_roles import GUIDS
from entra_sim.arm.filters import GrantFilter
from entra_sim.arm.lag import too_new
from entra_sim.core.call import GUID, Call
from entra_sim.core.errors import ApiError
from entra_sim.core.http import Json, Response, no_content, reply
from entra_sim.core.paging import page
from entra_sim.core.router import Routes
from entra_sim.directory import model

routes = Routes("arm")

_ALL = "{scope*}/providers/Microsoft.Authorization/roleAssignments"
_ONE = _ALL + "/{name}"
_WRITABLE = (
    "roleDefinitionId",
    "principalId",
    "principalType",
    "description",
    "condition",
    "conditionVersion",
)
_IGNORED = ("scope", "createdOn", "updatedOn", "createdBy", "updatedBy", "delegatedManagedIdentityResourceId")
_CACHED_FOR_S = 600


@routes.get(_ALL)
def list_assignments(call: Call) -> Response:
    scope = gate.admit_extension(call, "roleAssignments")
    wanted = GrantFilter(call, scope, ("atscope", "principalid", "assignedto"))
    is_cached = wanted.principal is not None and call.fires(evidence.ROLES_BY_PRINCIPAL_CACHED)
    rows = (call.behind(_CACHED_FOR_S) if is_cached else call.replica).all(rbac.ASSIGNMENTS)
    return page(
        call, [_show(row) for row in rows if wanted.matches(row["scope"], row["role"], row["principalId"])]
    )


@routes.get(_ONE)
def get_assignment(call: Call) -> Response:
    scope, name = gate.admit_extension(call, "roleAssignments"), call.params["name"]
    row = call.replica.get(rbac.ASSIGNMENTS, name.lower())
    if row is None or row["scope"].lower() != scope.lower():
        raise ApiError(404, "RoleAssignmentNotFound", f"The role assignment '{name}' is not found.")
    return reply(_show(row))


@routes.put(_ONE)
def put_assignment(call: Call) -> Response:
    scope, name = gate.admit_extension(call, "roleAssignments"), call.params["name"]
    if not GUID.match(name):
        message = f"The role assignment ID '{name}' is not valid. The role assignment ID must be a GUID."
        raise ApiError(400, "InvalidRoleAssignmentId", message)
    asked = wire.only(wire.required(call.json(), "properties", dict), (*_WRITABLE, *_IGNORED))
    role = require_role(call, wire.required(asked, "roleDefinitionId", str), scope)
    principal = _require_principal(call, asked)
    old = _same_assignment(call, name, scope, role, principal["id"])
    row = rbac.assign(
        call.tenant,
        name,
        scope,
        role,
        principal,
        description=wire.optional(asked, "description", str),
        **read_condition(asked),
        createdOn=old["createdOn"] if old else wire.stamp(call.now),
        createdBy=call.caller.object_id,
        updatedBy=call.caller.object_id,
    )
    return reply(_show({**row, "createdBy": None}), 201)


@routes.delete(_ONE)
def delete_assignment(call: Call) -> Response:
    scope = gate.admit_extension(call, "roleAssignments")
    row = call.primary.get(rbac.ASSIGNMENTS, call.params["name"].lower())
    if row is None or row["scope"].lower() != scope.lower():
        return no_content()
    if _is_last_owner(call, row) and not call.tenant.arranging:
        message = "Cannot delete the last RBAC admin assignment"
        raise ApiError(412, "CannotDeleteLastRbacAdminAssignment", message)
    rbac.unassign(call.tenant, row)
    return reply(_show(row))


@routes.get("{scope*}/providers/Microsoft.Authorization/permissions")
def list_permissions(call: Call) -> Response:
    scope = gate.admit_extension(call, "permissions")
    return reply({"value": rbac.permissions(call.tenant, call.caller.object_id, scope)})


def require_role(call: Call, role_definition_id: str, scope: str) -> str:
    """The GUID of a role that this replica knows to be assignable at `scope`."""
    guid = ids.role_guid(role_definition_id)
    if guid is None or not GUID.match(guid):
        message = f"The role definition ID '{role_definition_id}' is not valid."
        raise ApiError(400, "InvalidRoleDefinitionId", message)
    role = rbac.find_role(call.tenant, call.primary, guid, scope)
    if role is None or rbac.find_role(call.tenant, call.replica, guid, scope) is None:
        message = f"The specified role definition with ID '{guid.replace('-', '')}' does not exist."
        raise ApiError(400, "RoleDefinitionDoesNotExist", message)
    has_data_actions = any(each["dataActions"] for each in role["permissions"])
    if role["type"] == "CustomRole" and has_data_actions and ids.is_management_group(scope):
        message = "A custom role with data actions cannot be assigned at the scope of a management group."
        raise ApiError(400, "InvalidCreateOrUpdateRoleAssignmentRequest", message)
    return guid


def read_condition(asked: Json) -> Json:
    """Conditions are stored, not evaluated; only their version and their brackets are checked."""
    condition = wire.optional(asked, "condition", str) or None
    version = wire.optional(asked, "conditionVersion", str) or "2.0"
    if condition and (version != "2.0" or condition.count("(") != condition.count(")")):
        message = "The given role assignment condition is invalid."
        raise ApiError(400, "InvalidCreateOrUpdateRoleAssignmentRequest", message)
    return {"condition": condition, "conditionVersion": condition and version}


def _require_principal(call: Call, asked: Json) -> Json:
    principal_id = wire.required(asked, "principalId", str)
    claimed = wire.optional(asked, "principalType", str)
    if not GUID.match(principal_id):
        message = f"The Principal ID '{principal_id}' is not valid. Principal ID must be a GUID."
        raise ApiError(400, "InvalidPrincipalId", message)
    principal = model.find_principal(call.primary, principal_id)
    vouched_for = wire.choice(claimed, ("User", "ServicePrincipal"))
    if principal is None or (
        not vouched_for and too_new(call, principal_id, evidence.PRINCIPAL_NOT_FOUND, evidence.PRINCIPAL_LAG)
    ):
        raise ApiError(
            400,
            "PrincipalNotFound",
            f"Principal {principal_id.replace('-', '')} does not exist in the directory {seed.TENANT_ID}. "
            "Check that you have the correct principal ID. If you are creating this principal and then "
            "immediately assigning a role, this error might be related to a replication delay.",
        )
    actual = model.principal_type(principal)
    if claimed and claimed.lower() != actual.lower():
        raise ApiError(
            400,
            "UnmatchedPrincipalType",
            f"The PrincipalId '{principal_id.replace('-', '')}' has type '{actual}', which is different from "
            f"specified PrincipalType '{claimed}'.",
        )
    return principal


def _same_assignment(call: Call, name: str, scope: str, role: str, principal_id: str) -> Json | None:
    """The assignment that this write updates, if any. Name and content must agree on which that is."""
    by_name = call.primary.get(rbac.ASSIGNMENTS, name.lower())
    by_content = rbac.find_assignment(call.primary, scope, role, principal_id)
    if by_name and by_name is not by_content:
        message = "Tenant ID, application ID, principal ID, and scope are not allowed to be updated."
        raise ApiError(400, "RoleAssignmentUpdateNotPermitted", message)
    if by_content and not by_name:
        message = "The role assignment already exists."
        if call.tenant.chance.random() < 0.5:  # only some servers name it
            message += f" The ID of the existing role assignment is {by_content['name'].replace('-', '')}."
        raise ApiError(409, "RoleAssignmentExists", message)
    return by_name


def _is_last_owner(call: Call, row: Json) -> bool:
    if row["scope"].lower() != ids.subscription_of(row["scope"]):
        return False
    here = call.primary.find(rbac.ASSIGNMENTS, "scope", row["scope"])
    return [each for each in here if each["role"] == GUIDS["Owner"]] == [row]


def _show(row: Json) -> Json:
    properties = {name: value for name, value in row.items() if name not in ("name", "role")}
    return {
        "properties": {"roleDefinitionId": ids.role_definition_id(row["scope"], row["role"]), **properties},
        "id": f"{row['scope'].rstrip('/')}{ids.AUTHORIZATION}/roleAssignments/{row['name']}",
        "type": "Microsoft.Authorization/roleAssignments",
        "name": row["name"],
    }
