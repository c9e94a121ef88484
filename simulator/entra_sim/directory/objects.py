"""Finding the object that a request addresses, and the checks that several collections share."""

from entra_sim.core.call import GUID, Call
from entra_sim.core.errors import ApiError, bad_request, denied
from entra_sim.core.http import Json
from entra_sim.core.store import View
from entra_sim.directory import faults, model
from entra_sim.directory.collection import Collection


def address(call: Call, collection: Collection) -> tuple[str, str]:
    """The property and the value by which the path names its object."""
    name = next(name for name in ("id", *collection.keys) if name in call.params)
    value = call.params[name]
    return name, value if name == "id" else value.replace("''", "'")


def look_up(view: View, collection: Collection, name: str, value: str) -> Json | None:
    if name != "id":
        return view.first(collection.table, name, value)
    if GUID.match(value):
        return view.get(collection.table, value.lower())
    if collection.id_alias:
        return view.first(collection.table, collection.id_alias, value)
    raise bad_request(f"Invalid object identifier '{value}'.")


def to_read(call: Call, collection: Collection) -> Json:
    """The addressed object as this request's replica has it."""
    name, value = address(call, collection)
    row = look_up(call.replica, collection, name, value)
    if row is None:
        raise collection.not_found(value)
    return row


def to_write(call: Call, collection: Collection) -> Json:
    """The addressed object as the primary has it, provided that the replica knows it too."""
    row = call.primary.get(collection.table, to_read(call, collection)["id"])
    if row is None:
        raise collection.not_found(address(call, collection)[1])
    return row


def to_change(call: Call, collection: Collection) -> Json:
    """As `to_write`, for a caller that may change every such object or owns this one."""
    row = to_write(call, collection)
    require_control(call, collection, row)
    return row


def require_control(call: Call, collection: Collection, row: Json) -> None:
    if call.may(*collection.permissions.write):
        return
    if not model.is_linked(call.replica, model.OWNERS, row["id"], call.caller.object_id):
        raise denied()


def conflict(name: str) -> ApiError:
    message = f"Another object with the same value for property {name} already exists."
    return bad_request(message, {"code": "ObjectConflict", "message": message, "target": name})


def require_unique(call: Call, collection: Collection, row: Json, name: str) -> None:
    values = row.get(name) or []
    for value in values if isinstance(values, list) else [values]:
        if any(other["id"] != row["id"] for other in call.primary.find(collection.table, name, value)):
            raise conflict(name)


def check_unique_name(call: Call, collection: Collection, row: Json, before: Json) -> None:
    key = row.get("uniqueName")
    if key == before.get("uniqueName"):
        return
    if key is None or before.get("uniqueName") is not None:
        raise bad_request("Property 'uniqueName' is immutable once it has a value.")
    require_unique(call, collection, row, "uniqueName")
    deleted = call.primary.find(model.DELETED, "uniqueName", key)
    if any(other["@odata.type"] == collection.odata_type for other in deleted):
        is_reserved = call.fires(faults.DELETED_HOLDS_UNIQUE_NAME)
        if is_reserved or collection.odata_type == model.APPLICATION:
            raise conflict("uniqueName")


def wants_creation(call: Call) -> bool:
    return "create-if-missing" in call.request.headers.get("prefer", "").lower()
