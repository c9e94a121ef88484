"""The tree of management groups, subscriptions, resource groups and resources. It never reads stale."""

from collections.abc import Callable

from entra_sim.arm import fixed, ids
from entra_sim.core.errors import ApiError
from entra_sim.core.http import Json
from entra_sim.core.store import Table
from entra_sim.core.tenant import Tenant

RESOURCES: Table[Json] = Table("resources")
"""Every node of the tree as a GET shows it, by its id in lower case."""
PARENTS: Table[str] = Table("managementGroupParents")
"""The management group above a subscription or another management group, since their ids do not say."""

_ROOT = fixed.ROOT_MANAGEMENT_GROUP.lower()


class Removals:
    """What to run for each removed node, so that its role assignments and PIM policies are removed too."""

    def __init__(self) -> None:
        self.listeners: list[Callable[[Tenant, Json], None]] = []


def find(tenant: Tenant, scope: str) -> Json | None:
    return tenant.primary.get(RESOURCES, scope.lower())


def save(tenant: Tenant, row: Json) -> Json:
    tenant.store.put(RESOURCES, row["id"].lower(), row)
    return row


def revision(tenant: Tenant, scope: str) -> int:
    """How many times the node has been written, for making etags."""
    return len(tenant.store.versions(RESOURCES).get(scope.lower(), ()))


def below(tenant: Tenant, scope: str) -> list[Json]:
    prefix = f"{scope.lower()}/"
    return [row for row in tenant.primary.all(RESOURCES) if row["id"].lower().startswith(prefix)]


def remove(tenant: Tenant, row: Json) -> None:
    for node in (*below(tenant, row["id"]), row):
        tenant.store.delete(RESOURCES, node["id"].lower())
        for listener in tenant.state(Removals).listeners:
            listener(tenant, node)


def lineage(tenant: Tenant, scope: str) -> list[str]:
    """The scope and each one above it, in lower case, ending with `/`."""
    chain = [scope.lower()]
    while chain[-1] != "/":
        chain.append(_parent(tenant, chain[-1]))
    return chain


def _parent(tenant: Tenant, key: str) -> str:
    if resource := ids.parse(key) or ids.outside_groups(key):
        return resource.parent
    if (subscription := ids.subscription_of(key)) and subscription != key:
        return subscription
    return "/" if key == _ROOT or ids.is_namespace(key) else tenant.primary.get(PARENTS, key) or _ROOT


def related(tenant: Tenant, scope: str, other: str) -> bool:
    """Whether one of the two is at or above the other."""
    return other.lower() in lineage(tenant, scope) or scope.lower() in lineage(tenant, other)


def require(tenant: Tenant, scope: str) -> Json:
    """The node, or the error for the outermost missing part of its id."""
    if row := find(tenant, scope):
        return row
    name = scope.rpartition("/")[2]
    if scope == "/" or ids.is_namespace(scope):
        return {"id": scope, "name": name or "/", "type": "tenant"}
    if resource := ids.outside_groups(scope):
        require(tenant, resource.parent)
        raise ApiError(404, "ResourceNotFound", f"The Resource '{resource.type}/{name}' was not found.")
    if ids.is_management_group(scope):
        raise ApiError(404, "ManagementGroupNotFound", f"The management group '{name}' cannot be found.")
    subscription = ids.subscription_of(scope)
    if not subscription:
        raise ApiError(
            404, "MissingSubscription", "The request did not have a subscription or a valid scope."
        )
    if subscription == scope.lower():
        raise ApiError(404, "SubscriptionNotFound", f"The subscription '{name}' could not be found.")
    require(tenant, subscription)
    if resource := ids.parse(scope):
        require(tenant, f"{subscription}/resourceGroups/{resource.group}")
        where = f"'{resource.type}/{name}' under resource group '{resource.group}'"
        raise ApiError(404, "ResourceNotFound", f"The Resource {where} was not found.")
    if scope.lower() == f"{subscription}/resourcegroups/{name.lower()}":
        raise ApiError(404, "ResourceGroupNotFound", f"Resource group '{name}' could not be found.")
    raise ApiError(400, "InvalidResourceId", f"The scope '{scope}' is not a valid resource id.")
