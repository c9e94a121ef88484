"""Routes for management groups, subscriptions and resource groups."""

import re

from entra_sim import seed
from entra_sim.arm import fixed, gate, ids, rbac, scopes, throttling, versions, wire
from entra_sim.arm.resource_type import check_location, read_tags
from entra_sim.core.call import GUID, Call
from entra_sim.core.errors import ApiError
from entra_sim.core.http import Json, Response, reply
from entra_sim.core.paging import page
from entra_sim.core.router import Routes
from entra_sim.core.tenant import Tenant

routes = Routes("arm")

MANAGEMENT_GROUP = "Microsoft.Management/managementGroups"
SUBSCRIPTION = "Microsoft.Resources/subscriptions"
RESOURCE_GROUP = "Microsoft.Resources/resourceGroups"

_MANAGEMENT_GROUP = ids.MANAGEMENT_GROUPS + "/{name}"
_SUBSCRIPTION = "/subscriptions/{subscription}"
_RESOURCE_GROUP = _SUBSCRIPTION + "/resourceGroups/{name}"
_GROUP_ACTIONS = "Microsoft.Resources/subscriptions/resourceGroups"
_GROUP_NAME = re.compile(r"[-\w().]{0,89}[-\w()]")


def add_management_group(tenant: Tenant, name: str, parent: str = fixed.ROOT_MANAGEMENT_GROUP) -> Json:
    scope = f"{ids.MANAGEMENT_GROUPS}/{name}"
    properties = {"tenantId": seed.TENANT_ID, "displayName": name}
    tenant.store.put(scopes.PARENTS, scope.lower(), parent.lower())
    return scopes.save(
        tenant, {"id": scope, "type": MANAGEMENT_GROUP, "name": name, "properties": properties}
    )


def add_subscription(tenant: Tenant, subscription_id: str, parent: str = fixed.MANAGEMENT_GROUP) -> Json:
    scope = f"/subscriptions/{subscription_id.lower()}"
    row = {
        "id": scope,
        "subscriptionId": subscription_id.lower(),
        "tenantId": seed.TENANT_ID,
        "displayName": "Simulated subscription",
        "state": "Enabled",
    }
    tenant.store.put(scopes.PARENTS, scope, parent.lower())
    return scopes.save(tenant, row)


def add_resource_group(tenant: Tenant, subscription: str, name: str, location: str = fixed.LOCATION) -> Json:
    row = {
        "id": f"{subscription}/resourceGroups/{name}",
        "name": name,
        "type": RESOURCE_GROUP,
        "location": location,
        "properties": {"provisioningState": "Succeeded"},
    }
    return scopes.save(tenant, row)


@routes.get(ids.MANAGEMENT_GROUPS)
def list_management_groups(call: Call) -> Response:
    """It has no scope at which to refuse the caller, who sees those that it may read."""
    versions.check(call, MANAGEMENT_GROUP)
    throttling.check(call, MANAGEMENT_GROUP, "read")
    groups = [row for row in call.primary.all(scopes.RESOURCES) if row.get("type") == MANAGEMENT_GROUP]
    caller, action = call.caller.object_id, f"{MANAGEMENT_GROUP}/read"
    return page(call, [row for row in groups if rbac.allows(call.tenant, caller, action, row["id"])])


@routes.get(_MANAGEMENT_GROUP + "/descendants")
def list_descendants(call: Call) -> Response:
    top = _existing(call, f"{MANAGEMENT_GROUP}/descendants", call.request.path.rpartition("/")[0])
    rows = [
        _as_descendant(call.tenant, row)
        for row in call.primary.all(scopes.RESOURCES)
        if "subscriptionId" in row or row["type"] == MANAGEMENT_GROUP
        if top["id"].lower() in scopes.lineage(call.tenant, row["id"])[1:]
    ]
    return page(call, rows)


def _as_descendant(tenant: Tenant, row: Json) -> Json:
    parent = scopes.require(tenant, scopes.lineage(tenant, row["id"])[1])
    return {
        "id": row["id"],
        "type": row.get("type", f"{MANAGEMENT_GROUP}/subscriptions"),
        "name": row["id"].rpartition("/")[2],
        "properties": {
            "displayName": row.get("properties", row)["displayName"],
            "parent": {"id": parent["id"]},
        },
    }


@routes.get(_MANAGEMENT_GROUP)
def get_management_group(call: Call) -> Response:
    return reply(_existing(call, MANAGEMENT_GROUP))


@routes.put(_MANAGEMENT_GROUP)
def put_management_group(call: Call) -> Response:
    gate.admit(call, call.request.path, MANAGEMENT_GROUP)
    if row := scopes.find(call.tenant, call.request.path):
        return reply(row)
    asked = call.json()
    for step in ("properties", "details", "parent"):
        asked = wire.optional(asked, step, dict) or {}
    parent = wire.optional(asked, "id", str) or fixed.ROOT_MANAGEMENT_GROUP
    if not ids.is_management_group(parent):
        raise ApiError(400, "BadRequest", f"The parent '{parent}' is not a management group.")
    scopes.require(call.tenant, parent)
    return reply(add_management_group(call.tenant, call.params["name"], parent))


@routes.get("/subscriptions")
def list_subscriptions(call: Call) -> Response:
    """The caller sees those in which it has a role, if only on one resource."""
    versions.check(call, SUBSCRIPTION)
    throttling.check(call, SUBSCRIPTION, "read")
    rows = [row for row in call.primary.all(scopes.RESOURCES) if "subscriptionId" in row]
    return page(
        call, [row for row in rows if rbac.has_role_around(call.tenant, call.caller.object_id, row["id"])]
    )


@routes.get(_SUBSCRIPTION)
def get_subscription(call: Call) -> Response:
    return reply(_existing(call, SUBSCRIPTION))


@routes.put(_SUBSCRIPTION)
def put_subscription(call: Call) -> Response:
    """Azure has no such call. It lets a `Sim-Primary` request arrange a second subscription."""
    if not call.tenant.arranging or not GUID.match(call.params["subscription"]):
        raise ApiError(405, "MethodNotAllowed", "The HTTP method 'PUT' is not supported for a subscription.")
    known = scopes.find(call.tenant, call.request.path)
    return reply(known or add_subscription(call.tenant, call.params["subscription"]))


@routes.get(_SUBSCRIPTION + "/resourceGroups")
def list_resource_groups(call: Call) -> Response:
    subscription = _existing(call, _GROUP_ACTIONS, ids.subscription_of(call.request.path))
    rows = scopes.below(call.tenant, subscription["id"])
    return page(call, [row for row in rows if row["type"] == RESOURCE_GROUP])


@routes.get(_RESOURCE_GROUP)
def get_resource_group(call: Call) -> Response:
    return reply(_existing(call, _GROUP_ACTIONS))


@routes.get(_RESOURCE_GROUP + "/resources")
def list_resources(call: Call) -> Response:
    group = _existing(call, _GROUP_ACTIONS, call.request.path.rpartition("/")[0])
    return page(call, [row for row in scopes.below(call.tenant, group["id"]) if row["type"].count("/") == 1])


@routes.put(_RESOURCE_GROUP)
def put_resource_group(call: Call) -> Response:
    gate.admit(call, call.request.path, _GROUP_ACTIONS)
    subscription = scopes.require(call.tenant, ids.subscription_of(call.request.path))
    name, body, old = call.params["name"], call.json(), scopes.find(call.tenant, call.request.path)
    if not _GROUP_NAME.fullmatch(name):
        raise ApiError(400, "InvalidResourceGroup", f"The provided resource group name '{name}' is invalid.")
    location, tags = check_location(call, body, old), read_tags(body)
    row = old or add_resource_group(call.tenant, subscription["id"], name, location)
    return reply(scopes.save(call.tenant, {**row, "tags": tags or {}}), 200 if old else 201)


@routes.delete(_RESOURCE_GROUP)
def delete_resource_group(call: Call) -> Response:
    scopes.remove(call.tenant, _existing(call, _GROUP_ACTIONS))
    return Response(200)


def _existing(call: Call, resource_type: str, scope: str | None = None) -> Json:
    gate.admit(call, scope or call.request.path, resource_type)
    return scopes.require(call.tenant, scope or call.request.path)
