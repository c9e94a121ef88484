"""Reading directory objects, one or many, and what they are linked to."""

from functools import partial

from entra_sim.core import odata
from entra_sim.core.call import GUID, Call
from entra_sim.core.errors import ApiError, bad_request, not_found
from entra_sim.core.http import Json, Response
from entra_sim.core.paging import page
from entra_sim.core.store import View
from entra_sim.directory import model, objects, query
from entra_sim.directory.collection import DIRECTORY_OBJECTS, Collection, Relationship, collection_of
from entra_sim.directory.routing import directory_routes

routes = directory_routes()

# A cast to one of these is valid, and gives an empty list.
_UNMODELLED_TYPES = (
    "#microsoft.graph.device",
    "#microsoft.graph.directoryRole",
    "#microsoft.graph.orgContact",
)


def list_objects(collection: Collection, call: Call) -> Response:
    node = query.parse_filter(call, collection)
    rows = query.keep(node, query.search(query.list_view(call), collection.table, node), collection)
    return page(call, rows, context=collection.path[1:], render=query.renderer(call, collection))


def get_object(collection: Collection, call: Call) -> Response:
    render = query.renderer(call, collection)
    row = objects.to_read(call, collection)
    shown = collection.with_selected(call, row, render(row)) if "$select" in call.query else render(row)
    return query.one(call, collection.path[1:], shown)


@routes.get("/directoryObjects/{id}")
def get_any_object(call: Call) -> Response:
    if not GUID.match(call.params["id"]):
        raise bad_request(f"Invalid object identifier '{call.params['id']}'.")
    row = model.find_object(call.replica, call.params["id"])
    if row is None:
        raise not_found(call.params["id"])
    call.require(*collection_of(row).permissions.read)
    return query.one(call, "directoryObjects", query.mixed_renderer(call, call.query.get("$select"))(row))


def list_targets(collection: Collection, name: str, call: Call) -> Response:
    source, view = _readable_source(call, collection, name), query.list_view(call)
    links = collection.links[name]
    node = link_filter(call)
    ids = odata.pinned(node, "id") if node else None
    if ids is None:
        rows = model.targets(view, links.table, source)
    else:  # without walking a large group
        rows = [row for each in dict.fromkeys(ids) if (row := _target(view, links, source, str(each)))]
    return mixed_page(call, [row for row in query.keep(node, rows) if _listed(call, links, row)])


def get_target(collection: Collection, name: str, call: Call) -> Response:
    source, wanted = _readable_source(call, collection, name), call.params["target"]
    links = collection.links[name]
    row = _target(call.replica, links, source, wanted)
    if row is None or not _listed(call, links, row):
        raise not_found(wanted)
    return query.one(call, "directoryObjects", link_renderer(call)(row))


def list_sources(collection: Collection, name: str, call: Call) -> Response:
    if name == "members" and collection.odata_type == model.USER:
        call.require(*DIRECTORY_OBJECTS[model.GROUP].permissions.read)
    rows = query.linked_from(query.list_view(call), name, objects.to_read(call, collection))
    return mixed_page(call, query.keep(link_filter(call), rows))


def _readable_source(call: Call, collection: Collection, name: str) -> str:
    source = objects.to_read(call, collection)
    collection.links[name].check_read(call, source)
    return str(source["id"])


def _target(view: View, links: Relationship, source: str, target: str) -> Json | None:
    return model.find_object(view, target) if model.is_linked(view, links.table, source, target) else None


def _listed(call: Call, links: Relationship, row: Json) -> bool:
    return call.version != "v1.0" or row["@odata.type"] not in links.omitted_on_v1 or "cast" in call.params


def link_filter(call: Call) -> odata.Filter | None:
    node = query.parse_filter(call, *DIRECTORY_OBJECTS.values())
    if node and not query.is_advanced(call) and any(each.field != "id" for each in odata.clauses(node)):
        message = "The specified filter to the reference property query is currently not supported."
        raise ApiError(400, "Request_UnsupportedQuery", message)
    return node


def mixed_page(call: Call, rows: list[Json]) -> Response:
    if "cast" in call.params:
        cast = f"#microsoft.graph.{call.params['cast']}".lower()
        if cast not in map(str.lower, (*DIRECTORY_OBJECTS, *_UNMODELLED_TYPES)):
            raise ApiError(400, "BadRequest", f"Resource not found for the segment '{cast[1:]}'.")
        rows = [row for row in rows if row["@odata.type"].lower() == cast]
    return page(call, rows, context="directoryObjects", render=link_renderer(call))


def link_renderer(call: Call) -> query.Render:
    """Renders linked objects, or only their URLs if the path ends in `$ref`."""
    if call.request.path.endswith("/$ref"):
        return partial(_reference, call)
    return query.mixed_renderer(call, call.query.get("$select"))


def _reference(call: Call, row: Json) -> Json:
    return {"@odata.id": f"{call.origin}/{call.version}/directoryObjects/{row['id']}"}
