"""Create, patch and delete, for any collection. What differs between them is asked of the `Collection`."""

from contextlib import nullcontext
from typing import Any

from entra_sim import seed
from entra_sim.core.call import Call
from entra_sim.core.errors import bad_request
from entra_sim.core.global_faults import stale_copy
from entra_sim.core.http import Json, Response, no_content
from entra_sim.directory import app_owners, faults, links, objects, query, recycle_bin
from entra_sim.directory.collection import Collection
from entra_sim.directory.contention import exclusive
from entra_sim.directory.schema import Shape, check_fixed, merged


def post(collection: Collection, call: Call) -> Response:
    _require_read(call, collection)
    return _create(call, collection, call.json())


def patch(collection: Collection, call: Call) -> Response:
    _require_read(call, collection)
    body, (name, value) = call.json(), objects.address(call, collection)
    if name in collection.keys[:1] and objects.wants_creation(call):
        return _upsert(call, collection, name, value, body)
    return _update(call, collection, objects.to_change(call, collection), body)


def delete(collection: Collection, call: Call) -> Response:
    _require_read(call, collection)
    collection.before_delete(call)
    row = objects.to_change(call, collection)
    if collection.is_directory_object:
        recycle_bin.soft_delete(call, row)
    else:
        collection.check_delete(call, row)
        call.store.delete(collection.table, row["id"])
    return no_content()


def _require_read(call: Call, collection: Collection) -> None:
    if collection.permissions.write_needs_read:
        call.require(*collection.permissions.read)


def _upsert(call: Call, collection: Collection, name: str, value: str, body: Json) -> Response:
    if body.get(name, value) != value:
        raise bad_request(f"The value of '{name}' in the body differs from the one in the URL.")
    row = call.primary.first(collection.table, name, value)
    if row is None:
        return _create(call, collection, {**body, name: value})
    unseen = stale_copy(call).get(collection.table, row["id"]) is None
    if name == "uniqueName" and call.fires(faults.UPSERT_CONFLICT, due=unseen):
        raise objects.conflict(name)
    objects.require_control(call, collection, row)
    return _update(call, collection, row, body)


def _create(call: Call, collection: Collection, body: Json) -> Response:
    bindings = links.take_bindings(call, collection, body)
    entity = collection.entity_of(body)
    row = collection.build(call, entity.checker(call).creation(entity.shape, body))
    collection.check(call, row, before={})
    links.check_bindings(call, row, bindings)
    row = collection.save(call, row, before={})
    if collection.permissions.creator_becomes_owner and not call.may(*collection.permissions.write):
        app_owners.bind_with_creator(call, row, bindings)
    else:
        links.bind(call, row, bindings)
    return _created(call, collection, row)


def _created(call: Call, collection: Collection, row: Json) -> Response:
    shown = collection.entity_of(row).shown[call.version]
    body = {name: row.get(name, default) for name, default in shown.items()}
    response = query.one(call, collection.path[1:], body, 201)
    location = f"{call.version}{collection.path}/{row['id']}"
    if collection.is_directory_object:
        location = (
            f"v2/{seed.TENANT_ID}/directoryObjects/{row['id']}/Microsoft.DirectoryServices.{collection.name}"
        )
    response.headers["Location"] = f"{call.origin}/{location}"
    return response


def _update(call: Call, collection: Collection, row: Json, body: Json) -> Response:
    bindings = links.take_bindings(call, collection, body)
    if collection.patch_may_repeat_id and body.get("id") == row["id"]:
        del body["id"]
    entity = collection.entity_of(body)
    if entity is not collection.entity_of(row):
        raise bad_request("Property '@odata.type' cannot be changed after the object is created.")
    changes = entity.checker(call).update(entity.shape, body)
    check_fixed(entity.shape, row, changes)
    wanted = collection.apply(call, row, changes)
    collection.check(call, wanted, before=row)
    links.check_bindings(call, wanted, bindings)
    with exclusive(call, row) if collection.patches_collide else nullcontext():
        if kept := _not_dropped(call, collection, row, changes):
            collection.save(call, row | {name: wanted[name] for name in kept}, before=row)
        links.bind(call, row, bindings)
    return no_content()


def _not_dropped(call: Call, collection: Collection, row: Json, changes: Json) -> list[str]:
    """The properties of a PATCH that are written. Two faults drop some or all of them, and still reply 204."""
    if changes and call.fires(faults.PATCH_DROPPED):
        return []
    shape = collection.entity_of(row).shape
    stale = stale_copy(call).get(collection.table, row["id"]) or row
    lost = [
        name
        for name, value in changes.items()
        if stale is not row
        and _has_value(shape, stale, name, value)
        and not _has_value(shape, row, name, value)
    ]
    if call.fires(faults.PATCH_DROPPED_AS_UNCHANGED, due=bool(lost)):
        return [name for name in changes if lost and name not in lost]
    return list(changes)


def _has_value(shape: Shape, row: Json, name: str, value: Any) -> bool:
    return bool(merged(shape, row, {name: value})[name] == row.get(name, shape[name].default))
