"""Deny assignments, which deployment stacks and managed applications make. Only a tenant file adds one."""

from entra_sim.arm import gate, ids, scopes
from entra_sim.arm.filters import GrantFilter
from entra_sim.core.call import Call
from entra_sim.core.http import Json, Response
from entra_sim.core.paging import page
from entra_sim.core.router import Routes
from entra_sim.core.store import Table
from entra_sim.core.tenant import Tenant
from entra_sim.directory import model

routes = Routes("arm")

DENIALS: Table[Json] = Table("denyAssignments")

_TYPE = "Microsoft.Authorization/denyAssignments"
_EVERYBODY = {"id": "00000000-0000-0000-0000-000000000000", "type": "SystemDefined"}


def add(
    tenant: Tenant,
    title: str,
    scope: str,
    actions: list[str],
    principals: list[Json],
    excluded: list[Json],
    *,
    reaches_below: bool,
) -> None:
    name = tenant.new_id()
    properties = {
        "denyAssignmentName": title,
        "scope": scope,
        "permissions": [{"actions": actions, "notActions": [], "dataActions": [], "notDataActions": []}],
        "principals": list(map(_reference, principals)) or [_EVERYBODY],
        "excludePrincipals": list(map(_reference, excluded)),
        "doNotApplyToChildScopes": not reaches_below,
        "isSystemProtected": True,
    }
    path = f"{scope.rstrip('/')}{ids.AUTHORIZATION}/denyAssignments/{name}"
    tenant.store.put(DENIALS, name, {"id": path, "name": name, "type": _TYPE, "properties": properties})


def _reference(principal: Json) -> Json:
    return {"id": principal["id"], "type": model.principal_type(principal)}


@routes.get(f"{{scope*}}/providers/{_TYPE}")
def list_denials(call: Call) -> Response:
    wanted = GrantFilter(call, gate.admit_extension(call, "denyAssignments"), ("atscope",))
    rows = (row for row in call.replica.all(DENIALS) if scopes.find(call.tenant, row["properties"]["scope"]))
    return page(call, [row for row in rows if wanted.matches(row["properties"]["scope"], "", "")])
