"""The Azure resources of a fresh tenant, and functions that add more without a request."""

from entra_sim import seed
from entra_sim.arm import containers, fixed, host_identity, ids, operations, rbac, scopes, wire
from entra_sim.arm.builtin_roles import GUIDS
from entra_sim.arm.host_identity import Identities
from entra_sim.arm.resources import type_named
from entra_sim.core.call import GUID
from entra_sim.core.http import Json
from entra_sim.core.tenant import Tenant
from entra_sim.directory import model

_DEPLOYER = {"@odata.type": model.SERVICE_PRINCIPAL, "id": seed.DEPLOYER_ID}


def populate(tenant: Tenant) -> None:
    tenant.state(scopes.Removals).listeners += [host_identity.forget, rbac.forget_scope, operations.preempt]
    for scope in (fixed.ROOT_MANAGEMENT_GROUP, fixed.MANAGEMENT_GROUP, fixed.EXISTING_IDENTITY):
        add(tenant, scope)
    both = {"type": "SystemAssigned, UserAssigned", host_identity.USERS: {fixed.EXISTING_IDENTITY: {}}}
    add(tenant, fixed.VIRTUAL_MACHINE, {"identity": both})
    add(tenant, fixed.SCALE_SET)
    add(tenant, fixed.WEB_APP)
    add(tenant, fixed.API_MANAGEMENT, {"identity": {"type": "SystemAssigned"}})
    for scope, name in fixed.DEPLOYER_ASSIGNMENTS.items():
        rbac.assign(tenant, name, scope, GUIDS["Owner"], _DEPLOYER)


def add(tenant: Tenant, scope: str, body: Json | None = None) -> Json:
    """Makes sure that a scope or resource exists, and all above it, and lays `body` over it.

    Raises ValueError if `scope` is not an id, and `ApiError` for a malformed `identity`.
    """
    row = scopes.find(tenant, scope) or _make(tenant, scope)
    if not body:
        return row
    row = wire.merge(row, {key: value for key, value in body.items() if key not in ("id", "identity")})
    target = ids.parse(scope)
    if target is None:
        return scopes.save(tenant, row)
    identities = host_identity.described(body) if "identity" in body else Identities.of(row)
    for key in body.get("identity", {}).get(host_identity.USERS) or ():
        add(tenant, key)
    return type_named(target.type).finish(tenant, row, identities)


def _make(tenant: Tenant, scope: str) -> Json:
    subscription, name = ids.subscription_of(scope), scope.rpartition("/")[2]
    if ids.is_management_group(scope):
        return containers.add_management_group(tenant, name)
    if scope.lower() == subscription and GUID.match(name):
        return containers.add_subscription(tenant, name)
    if subscription and scope.lower() == f"{subscription}/resourcegroups/{name.lower()}":
        return containers.add_resource_group(tenant, add(tenant, subscription)["id"], name)
    if scope == "/" or ids.is_namespace(scope):
        return scopes.require(tenant, scope)
    if outside := ids.outside_groups(scope):
        add(tenant, outside.parent)
        return scopes.save(tenant, {"id": scope, "name": name, "type": outside.type})
    target = ids.parse(scope)
    if target is None:
        raise ValueError(f"{scope!r} is not the id of an Azure scope or resource.")
    add(tenant, target.parent)
    resource_type = type_named(target.type)
    return resource_type.finish(tenant, resource_type.blank(target), Identities.of(None))


def set_deployer_role(tenant: Tenant, role: str | None, scope: str = fixed.ROOT_MANAGEMENT_GROUP) -> None:
    """Leaves the deployer with one built-in role, given by name, or with no Azure rights at all."""
    for assignment in tenant.primary.find(rbac.ASSIGNMENTS, "principalId", seed.DEPLOYER_ID):
        rbac.unassign(tenant, assignment)
    if role is not None:
        rbac.assign(tenant, tenant.new_id(), scope, GUIDS[role], _DEPLOYER)
