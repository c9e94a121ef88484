"""The steps that all directory objects share: find, check, patch, and answer a create."""

from collections.abc import Callable
from typing import Any

from entra_sim import seed
from entra_sim.core.call import GUID, Call
from entra_sim.core.errors import ApiError, bad_request, denied, not_found
from entra_sim.core.global_faults import stale_copy
from entra_sim.core.http import Json, Response
from entra_sim.core.store import View
from entra_sim.directory import faults, model, query
from entra_sim.directory.kinds import APPLICATION, USER, Kind
from entra_sim.directory.schema import Shape, defaults


def address(call: Call) -> tuple[str, str]:
    """The property and the value by which the path names its object."""
    name = next(name for name in ("id", "uniqueName", "appId") if name in call.params)
    value = call.params[name]
    return name, value if name == "id" else value.replace("''", "'")


def look_up(view: View, kind: Kind, name: str, value: str) -> Json | None:
    if name != "id":
        return view.first(kind.table, name, value)
    if GUID.match(value):
        return view.get(kind.table, value.lower())
    if kind is USER:
        return view.first(kind.table, "userPrincipalName", value)
    raise bad_request(f"Invalid object identifier '{value}'.")


def to_read(call: Call, kind: Kind) -> Json:
    """The addressed object as this request's replica has it."""
    name, value = address(call)
    row = look_up(call.replica, kind, name, value)
    if row is None:
        raise not_found(value)
    return row


def to_write(call: Call, kind: Kind) -> Json:
    """The addressed object as the primary has it, provided that the replica knows it too."""
    row = call.primary.get(kind.table, to_read(call, kind)["id"])
    if row is None:
        raise not_found(address(call)[1])
    return row


def to_change(call: Call, kind: Kind) -> Json:
    """As `to_write`, for a caller that may change every such object or owns this one."""
    row = to_write(call, kind)
    require_control(call, kind, row)
    return row


def require_control(call: Call, kind: Kind, row: Json) -> None:
    if call.may(*kind.write):
        return
    if not model.is_linked(call.replica, model.OWNERS, row["id"], call.caller.object_id):
        raise denied()


def conflict(name: str) -> ApiError:
    message = f"Another object with the same value for property {name} already exists."
    return bad_request(message, {"code": "ObjectConflict", "message": message, "target": name})


def require_unique(call: Call, kind: Kind, row: Json, name: str) -> None:
    held = row.get(name) or []
    for value in held if isinstance(held, list) else [held]:
        if any(other["id"] != row["id"] for other in call.primary.find(kind.table, name, value)):
            raise conflict(name)


def check_unique_name(call: Call, kind: Kind, row: Json, before: Json) -> None:
    key = row.get("uniqueName")
    if key == before.get("uniqueName"):
        return
    if key is None or before.get("uniqueName") is not None:
        raise bad_request("Property 'uniqueName' is immutable once it has a value.")
    require_unique(call, kind, row, "uniqueName")
    holders = call.primary.find(model.DELETED, "uniqueName", key)
    if any(holder["@odata.type"] == kind.odata_type for holder in holders):
        held = call.fires(faults.DELETED_HOLDS_UNIQUE_NAME)
        if held or kind is APPLICATION:
            raise conflict("uniqueName")


def merged(shape: Shape, row: Json, changes: Json) -> Json:
    """Nested objects are merged; collections are replaced."""
    result = dict(row)
    for name, value in changes.items():
        each = shape.get(name)
        if each and each.type == "object" and isinstance(value, dict):
            value = merged(each.shape, row.get(name) or defaults(each.shape), value)
        result[name] = value
    return result


def check_fixed(shape: Shape, row: Json, changes: Json) -> None:
    for name, value in changes.items():
        if shape[name].access == "create" and (value or None) != (row.get(name) or None):
            raise bad_request(f"Property '{name}' cannot be changed after the object is created.")


def surviving(call: Call, kind: Kind, row: Json, changes: Json) -> Json:
    """What is left of an acknowledged PATCH once the faults have had their turn."""
    if changes and call.fires(faults.PATCH_DROPPED):
        return {}
    stale = stale_copy(call).get(kind.table, row["id"]) or row
    lost = [
        name
        for name, value in changes.items()
        if stale is not row and _holds(kind, stale, name, value) and not _holds(kind, row, name, value)
    ]
    if call.fires(faults.PATCH_DROPPED_AS_UNCHANGED, due=bool(lost)):
        return {name: value for name, value in changes.items() if lost and name not in lost}
    return changes


def _holds(kind: Kind, row: Json, name: str, value: Any) -> bool:
    return bool(merged(kind.shape, row, {name: value})[name] == row.get(name, kind.shape[name].default))


def upsert(
    call: Call,
    kind: Kind,
    create: Callable[[Call, Json], Response],
    update: Callable[[Call, Json, Json], Response],
) -> Response:
    """A PATCH, which creates the object if it is addressed by its key and the caller asks for that."""
    body, (name, value) = call.json(), address(call)
    if name != kind.keys[0] or not wants_creation(call):
        return update(call, to_change(call, kind), body)
    if body.get(name, value) != value:
        raise bad_request(f"The value of '{name}' in the body differs from the one in the URL.")
    row = call.primary.first(kind.table, name, value)
    if row is None:
        return create(call, {**body, name: value})
    unseen = stale_copy(call).get(kind.table, row["id"]) is None
    if name == "uniqueName" and call.fires(faults.UPSERT_CONFLICT, due=unseen):
        raise conflict(name)
    require_control(call, kind, row)
    return update(call, row, body)


def wants_creation(call: Call) -> bool:
    return "create-if-missing" in call.request.headers.get("prefer", "").lower()


def created(call: Call, kind: Kind, row: Json) -> Response:
    body = {name: row.get(name, default) for name, default in kind.shown[call.version].items()}
    response = query.one(call, kind.collection, body, 201)
    response.headers["Location"] = (
        f"{call.origin}/v2/{seed.TENANT_ID}/directoryObjects/{row['id']}/Microsoft.DirectoryServices.{kind.name}"
    )
    return response
