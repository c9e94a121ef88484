"""Deleting directory objects, which keeps them for 30 days, and purging or restoring them."""

from functools import partial

from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError, not_found
from entra_sim.core.http import Json, Response, no_content
from entra_sim.core.paging import page
from entra_sim.core.tenant import Tenant
from entra_sim.core.times import iso
from entra_sim.directory import model, objects, query, roles
from entra_sim.directory.collection import Collection, collection_of
from entra_sim.directory.routing import directory_routes

routes = directory_routes()

_RETENTION_SECONDS = 30 * 86_400
_UNIQUE = ("userPrincipalName", "proxyAddresses", "uniqueName", "appId", "identifierUris")


def soft_delete(call: Call, row: Json) -> None:
    collection_of(row).check_delete(call, row)
    _move_to_bin(call.tenant, row)
    if row["@odata.type"] == model.APPLICATION:
        for principal in call.primary.find(model.TABLES[model.SERVICE_PRINCIPAL], "appId", row["appId"]):
            _move_to_bin(call.tenant, principal)


def delete_member_itself(collection: Collection, call: Call) -> Response:
    """Without `/$ref`, Graph deletes the member rather than the membership."""
    source, member = (
        objects.to_write(call, collection),
        model.find_object(call.primary, call.params["target"]),
    )
    links = collection.links["members"].table
    if member is None or not model.is_linked(call.replica, links, source["id"], member["id"]):
        raise not_found(call.params["target"])
    call.require(*collection_of(member).permissions.write)
    soft_delete(call, member)
    return no_content()


@routes.get("/directory/deletedItems")
def list_without_type(call: Call) -> Response:
    raise ApiError(400, "Request_UnsupportedQuery", "Searches against this resource are not supported.")


def list_deleted(collection: Collection, call: Call) -> Response:
    node = query.parse_filter(call, collection)
    rows = [
        row
        for row in query.search(query.list_view(call), model.DELETED, node)
        if collection_of(row) is collection
    ]
    return page(
        call, query.keep(node, rows), context=collection.path[1:], render=query.renderer(call, collection)
    )


@routes.get("/directory/deletedItems/{id}")
def get_deleted(call: Call) -> Response:
    row = call.replica.get(model.DELETED, call.params["id"].lower())
    if row is None:
        raise not_found(call.params["id"])
    call.require(*collection_of(row).permissions.read)
    return query.one(call, "directoryObjects", query.mixed_renderer(call, call.query.get("$select"))(row))


@routes.delete("/directory/deletedItems/{id}")
def purge(call: Call) -> Response:
    row = _binned(call)
    collection_of(row).check_purge(call)
    _purge(call.tenant, row)
    return no_content()


@routes.post("/directory/deletedItems/{id}/restore")
def restore(call: Call) -> Response:
    row: Json = {**_binned(call), "deletedDateTime": None}
    collection = collection_of(row)
    if row["@odata.type"] == model.USER:
        row["userPrincipalName"] = row["userPrincipalName"].removeprefix(row["id"].replace("-", ""))
    for name in _UNIQUE:
        if name in collection.table.indexes:
            objects.require_unique(call, collection, row, name)
    call.store.delete(model.DELETED, row["id"])
    model.save(call.tenant, row)
    return query.one(call, "directoryObjects", query.mixed_renderer(call, None)(row))


def _move_to_bin(tenant: Tenant, row: Json) -> None:
    binned = {**row, "deletedDateTime": iso(tenant.now)}
    if row["@odata.type"] == model.USER:  # which frees the name for a new user
        binned["userPrincipalName"] = row["id"].replace("-", "") + row["userPrincipalName"]
    tenant.store.delete(collection_of(row).table, row["id"])
    tenant.store.put(model.DELETED, row["id"], binned)
    for assignment in tenant.primary.find(roles.ROLE_ASSIGNMENTS, "principalId", row["id"]):
        tenant.store.delete(roles.ROLE_ASSIGNMENTS, assignment["id"])
    tenant.at(tenant.now + _RETENTION_SECONDS, partial(_purge, tenant, binned))


def _purge(tenant: Tenant, binned: Json) -> None:
    if tenant.primary.get(model.DELETED, binned["id"]) is binned:  # not restored in the meantime
        tenant.store.delete(model.DELETED, binned["id"])


def _binned(call: Call) -> Json:
    """The deleted object to purge or restore, if the caller may."""
    key = call.params["id"].lower()
    row = call.replica.get(model.DELETED, key) and call.primary.get(model.DELETED, key)
    if not row:
        raise not_found(call.params["id"])
    collection = collection_of(row)
    if collection.permissions.restore:
        call.require(*collection.permissions.restore)
    else:
        call.require(*collection.permissions.any_write)
        objects.require_control(call, collection, row)
    return row
