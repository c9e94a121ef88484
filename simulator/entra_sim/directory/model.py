"""The directory's tables, and the operations on them that PIM and Resource Manager share with Graph.

A row is the object's JSON as Graph spells it, with its `@odata.type`. Ids are stored in lower case.
"""

from collections.abc import Callable
from typing import NamedTuple

from entra_sim.core.http import Json
from entra_sim.core.store import Table, View
from entra_sim.core.tenant import Tenant
from entra_sim.core.times import iso

USER = "#microsoft.graph.user"
GROUP = "#microsoft.graph.group"
APPLICATION = "#microsoft.graph.application"
SERVICE_PRINCIPAL = "#microsoft.graph.servicePrincipal"


class Link(NamedTuple):
    source: str
    target: str


def indexed(name: str, *properties: str) -> Table[Json]:
    """A table of JSON rows with an index on each of `properties`, whose values are text or lists of text."""

    def values_of(key: str) -> Callable[[Json], list[str | None]]:
        return lambda row: value if isinstance(value := row.get(key), list) else [value]

    return Table(name, {key: values_of(key) for key in properties})


def link_table(name: str) -> Table[Link]:
    return Table(name, {"source": lambda link: [link.source], "target": lambda link: [link.target]})


TABLES: dict[str, Table[Json]] = {}
"""The tables of directory objects, by `@odata.type`. `collection.register` fills it."""
DELETED = indexed("deletedItems", "@odata.type", "uniqueName", "appId")

# A link to a deleted object stays in its table but is not served, so restoring the object brings it back.
MEMBERS = link_table("members")
OWNERS = link_table("owners")
MANAGERS = link_table("manager")


def find_object(view: View, object_id: str) -> Json | None:
    object_id = object_id.lower()
    for table in TABLES.values():
        if row := view.get(table, object_id):
            return row
    return None


def find_principal(view: View, object_id: str) -> Json | None:
    """A user, group or service principal. Pass `call.behind(seconds)` to look with some lag."""
    row = find_object(view, object_id)
    return row if row and row["@odata.type"] in (USER, GROUP, SERVICE_PRINCIPAL) else None


def principal_type(principal: Json) -> str:
    """`User`, `Group` or `ServicePrincipal`."""
    name: str = principal["@odata.type"].rpartition(".")[2]
    return name[0].upper() + name[1:]


def save(tenant: Tenant, row: Json) -> Json:
    tenant.store.put(TABLES[row["@odata.type"]], row["id"], row)
    return row


def is_linked(view: View, links: Table[Link], source: str, target: str) -> bool:
    return view.get(links, f"{source}/{target}".lower()) is not None


def link(tenant: Tenant, links: Table[Link], source: str, target: str) -> None:
    """Adds `target` to the `MEMBERS` or `OWNERS` of `source`, unless it is there."""
    if not is_linked(tenant.primary, links, source, target):
        tenant.store.put(links, f"{source}/{target}".lower(), Link(source.lower(), target.lower()))


def unlink(tenant: Tenant, links: Table[Link], source: str, target: str) -> None:
    if is_linked(tenant.primary, links, source, target):
        tenant.store.delete(links, f"{source}/{target}".lower())


def targets(view: View, links: Table[Link], source: str) -> list[Json]:
    """The members or owners of `source`."""
    return [row for each in view.find(links, "source", source) if (row := find_object(view, each.target))]


def sources(view: View, links: Table[Link], target: str) -> list[Json]:
    """The objects of which `target` is a member or an owner."""
    return [row for each in view.find(links, "target", target) if (row := find_object(view, each.source))]


def new_object(tenant: Tenant, odata_type: str, properties: Json) -> Json:
    """A row that is not stored yet. Properties that it lacks are served with their defaults."""
    object_id = properties.get("id") or tenant.new_id()
    return {"@odata.type": odata_type, "id": object_id, "createdDateTime": iso(tenant.now), **properties}


def create_managed_identity(tenant: Tenant, name: str, resource_id: str, *, user_assigned: bool) -> Json:
    """Stores a managed identity's service principal: `id` is its principal id, `appId` its client id."""
    app_id = tenant.new_id()
    properties = {
        "appId": app_id,
        "displayName": name,
        "servicePrincipalType": "ManagedIdentity",
        "servicePrincipalNames": [app_id],
        "alternativeNames": [f"isExplicit={user_assigned}", resource_id],
    }
    return save(tenant, new_object(tenant, SERVICE_PRINCIPAL, properties))


def delete_managed_identity(tenant: Tenant, principal_id: str) -> None:
    tenant.store.delete(TABLES[SERVICE_PRINCIPAL], principal_id.lower())
