"""Deleting directory objects, which keeps them for 30 days, and purging or restoring them."""

from functools import partial

from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError, bad_request, denied, not_found
from entra_sim.core.http import Json, Response, no_content
from entra_sim.core.paging import page
from entra_sim.core.tenant import Tenant
from entra_sim.core.times import iso
from entra_sim.directory import faults, model, objects, query, roles
from entra_sim.directory.kinds import (
    APPLICATION,
    GROUP,
    KINDS,
    MANAGE_ROLES,
    SERVICE_PRINCIPAL,
    USER,
    Kind,
    kind_of,
)
from entra_sim.directory.routing import directory_routes

routes = directory_routes()

_RETENTION_SECONDS = 30 * 86_400
_UNIQUE = ("userPrincipalName", "proxyAddresses", "uniqueName", "appId", "identifierUris")


def delete_object(kind: Kind, call: Call) -> Response:
    _delete(call, objects.to_change(call, kind))
    return no_content()


@routes.delete(*GROUP.paths("/members/{target}"), needs=GROUP.any_write)
def delete_member_itself(call: Call) -> Response:
    """Without `/$ref`, Graph deletes the member rather than the membership."""
    group, member = objects.to_write(call, GROUP), model.find_object(call.primary, call.params["target"])
    if member is None or not model.is_linked(call.replica, model.MEMBERS, group["id"], member["id"]):
        raise not_found(call.params["target"])
    call.require(*kind_of(member).write)
    _delete(call, member)
    return no_content()


@routes.get("/directory/deletedItems")
def list_without_type(call: Call) -> Response:
    raise ApiError(400, "Request_UnsupportedQuery", "Searches against this resource are not supported.")


def list_deleted(kind: Kind, call: Call) -> Response:
    node = query.parse_filter(call, kind)
    rows = [row for row in query.search(query.list_view(call), model.DELETED, node) if kind_of(row) is kind]
    return page(call, query.keep(node, rows), context=kind.collection, render=query.renderer(call, kind))


for _kind in KINDS.values():
    routes.delete(*_kind.paths(), needs=_kind.any_write)(partial(delete_object, _kind))
    routes.get(f"/directory/deletedItems/{_kind.odata_type[1:]}", needs=_kind.read)(
        partial(list_deleted, _kind)
    )


@routes.get("/directory/deletedItems/{id}")
def get_deleted(call: Call) -> Response:
    row = call.replica.get(model.DELETED, call.params["id"].lower())
    if row is None:
        raise not_found(call.params["id"])
    call.require(*kind_of(row).read)
    return query.one(call, "directoryObjects", query.mixed_renderer(call, call.query.get("$select"))(row))


@routes.delete("/directory/deletedItems/{id}")
def purge(call: Call) -> Response:
    row = _binned(call)
    if kind_of(row) is GROUP and call.fires(faults.GROUP_PURGE_DENIED):
        raise denied()
    _purge(call.tenant, row)
    return no_content()


@routes.post("/directory/deletedItems/{id}/restore")
def restore(call: Call) -> Response:
    row: Json = {**_binned(call), "deletedDateTime": None}
    kind = kind_of(row)
    if kind is USER:
        row["userPrincipalName"] = row["userPrincipalName"].removeprefix(row["id"].replace("-", ""))
    for name in _UNIQUE:
        if name in kind.table.indexes:
            objects.require_unique(call, kind, row, name)
    call.store.delete(model.DELETED, row["id"])
    model.save(call.tenant, row)
    return query.one(call, "directoryObjects", query.mixed_renderer(call, None)(row))


def _delete(call: Call, row: Json) -> None:
    if row.get("isAssignableToRole"):
        call.require(MANAGE_ROLES)
    if row.get("servicePrincipalType") == "ManagedIdentity":
        raise bad_request("A managed identity is deleted through its Azure resource.")
    _move_to_bin(call.tenant, row)
    if kind_of(row) is APPLICATION:
        for principal in call.primary.find(SERVICE_PRINCIPAL.table, "appId", row["appId"]):
            _move_to_bin(call.tenant, principal)


def _move_to_bin(tenant: Tenant, row: Json) -> None:
    binned = {**row, "deletedDateTime": iso(tenant.now)}
    if kind_of(row) is USER:  # which frees the name for a new user
        binned["userPrincipalName"] = row["id"].replace("-", "") + row["userPrincipalName"]
    tenant.store.delete(kind_of(row).table, row["id"])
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
    kind = kind_of(row)
    if kind is USER:
        call.require("User.DeleteRestore.All")
    else:
        call.require(*kind.any_write)
        objects.require_control(call, kind, row)
    return row
