"""What Resource Manager's policies and schedules have in common on the wire."""

from entra_sim.arm import ids, rbac, scopes
from entra_sim.core.call import Call
from entra_sim.core.http import Json


def object_id(scope: str, collection: str, name: str) -> str:
    alias = ids.SUBSCRIPTION_ALIAS if ids.subscription_of(scope) else ""
    return f"{alias}{scope.rstrip('/')}{ids.AUTHORIZATION}/{collection}/{name}"


def envelope(scope: str, collection: str, name: str, properties: Json) -> Json:
    """PIM leaves out a property that has no value."""
    return {
        "properties": {field: value for field, value in properties.items() if value is not None},
        "name": name,
        "id": object_id(scope, collection, name),
        "type": f"Microsoft.Authorization/{collection}",
    }


def describe_scope(call: Call, scope: str) -> Json:
    row = scopes.find(call.tenant, scope) or {}
    scope_type = row.get("type", "subscription")
    if not ids.parse(scope):
        scope_type = scope_type.rpartition("/")[2].lower().removesuffix("s")
    return {"id": scope, "displayName": row.get("displayName") or row.get("name"), "type": scope_type}


def describe_role(call: Call, scope: str, guid: str) -> Json:
    role = rbac.find_role(call.tenant, call.primary, guid, "/") or {}
    return {
        "id": ids.role_definition_id(scope, guid),
        "displayName": role.get("roleName"),
        "type": role.get("type"),
    }
