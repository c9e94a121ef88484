"""Reading directory objects, one or many, and what they are linked to."""

from functools import partial

from entra_sim.core import odata
from entra_sim.core.call import GUID, Call
from entra_sim.core.errors import ApiError, bad_request, not_found
from entra_sim.core.http import Json, Response
from entra_sim.core.paging import page
from entra_sim.core.store import Table, View
from entra_sim.directory import model, objects, query
from entra_sim.directory.kinds import GROUP, KINDS, SERVICE_PRINCIPAL, USER, Kind, kind_of
from entra_sim.directory.routing import directory_routes

routes = directory_routes()

_CASTS = {name.lower() for name in KINDS} | {
    f"#microsoft.graph.{name}" for name in ("administrativeunit", "device", "directoryrole", "orgcontact")
}


def list_objects(kind: Kind, call: Call) -> Response:
    node = query.parse_filter(call, kind)
    rows = query.keep(node, query.search(query.list_view(call), kind.table, node))
    return page(call, rows, context=kind.collection, render=query.renderer(call, kind))


def get_object(kind: Kind, call: Call) -> Response:
    render = query.renderer(call, kind)
    return query.one(call, kind.collection, render(objects.to_read(call, kind)))


@routes.get("/directoryObjects/{id}")
def get_any_object(call: Call) -> Response:
    if not GUID.match(call.params["id"]):
        raise bad_request(f"Invalid object identifier '{call.params['id']}'.")
    row = model.find_object(call.replica, call.params["id"])
    if row is None:
        raise not_found(call.params["id"])
    call.require(*kind_of(row).read)
    return query.one(call, "directoryObjects", query.mixed_renderer(call, call.query.get("$select"))(row))


def list_targets(kind: Kind, links: Table[model.Link], call: Call) -> Response:
    source, view = objects.to_read(call, kind)["id"], query.list_view(call)
    node = _link_filter(call)
    ids = odata.pinned(node, "id") if node else None
    if ids is None:
        rows = model.targets(view, links, source)
    else:  # without walking a large group
        rows = [row for each in dict.fromkeys(ids) if (row := _target(view, links, source, str(each)))]
    return _mixed_page(call, [row for row in query.keep(node, rows) if _listed(call, kind, row)])


def get_target(kind: Kind, links: Table[model.Link], call: Call) -> Response:
    source, wanted = objects.to_read(call, kind)["id"], call.params["target"]
    row = _target(call.replica, links, source, wanted)
    if row is None or not _listed(call, kind, row):
        raise not_found(wanted)
    render = partial(_reference, call) if _wants_references(call) else _renderer(call)
    return query.one(call, "directoryObjects", render(row))


def list_sources(kind: Kind, links: Table[model.Link], call: Call) -> Response:
    rows = model.sources(query.list_view(call), links, objects.to_read(call, kind)["id"])
    return _mixed_page(call, query.keep(_link_filter(call), rows))


@routes.get(*GROUP.paths("/transitiveMembers"), needs=GROUP.read)
def list_transitive_members(call: Call) -> Response:
    view, found = query.list_view(call), dict[str, Json]()
    pending = [objects.to_read(call, GROUP)]
    while pending:
        members = model.targets(view, model.MEMBERS, pending.pop()["id"])
        pending += [row for row in members if row["id"] not in found and kind_of(row) is GROUP]
        found.update((row["id"], row) for row in members)
    return _mixed_page(call, query.keep(_link_filter(call), list(found.values())))


@routes.get("/users/{id}/manager", "/users/{id}/manager/$ref", needs=USER.read)
def get_manager(call: Call) -> Response:
    managers = model.targets(call.replica, model.MANAGERS, objects.to_read(call, USER)["id"])
    if not managers:
        raise not_found("manager")
    render = partial(_reference, call) if _wants_references(call) else _renderer(call)
    return query.one(call, "directoryObjects", render(managers[0]))


def _target(view: View, links: Table[model.Link], source: str, target: str) -> Json | None:
    return model.find_object(view, target) if model.is_linked(view, links, source, target) else None


def _listed(call: Call, kind: Kind, row: Json) -> bool:
    """On v1.0 a group's service principals are left out, unless they are asked for by type."""
    hidden = kind is GROUP and call.version == "v1.0" and kind_of(row) is SERVICE_PRINCIPAL
    return not hidden or "cast" in call.params


def _link_filter(call: Call) -> odata.Filter | None:
    node = query.parse_filter(call, *KINDS.values())
    if node and not query.is_advanced(call) and any(each.field != "id" for each in odata.clauses(node)):
        message = "The specified filter to the reference property query is currently not supported."
        raise ApiError(400, "Request_UnsupportedQuery", message)
    return node


def _mixed_page(call: Call, rows: list[Json]) -> Response:
    if "cast" in call.params:
        cast = f"#microsoft.graph.{call.params['cast']}".lower()
        if cast not in _CASTS:
            raise ApiError(400, "BadRequest", f"Resource not found for the segment '{cast[1:]}'.")
        rows = [row for row in rows if row["@odata.type"].lower() == cast]
    render = partial(_reference, call) if _wants_references(call) else _renderer(call)
    return page(call, rows, context="directoryObjects", render=render)


def _renderer(call: Call) -> query.Render:
    return query.mixed_renderer(call, call.query.get("$select"))


def _wants_references(call: Call) -> bool:
    return call.request.path.endswith("/$ref")


def _reference(call: Call, row: Json) -> Json:
    return {"@odata.id": f"{call.origin}/{call.version}/directoryObjects/{row['id']}"}


def _list_paths(kind: Kind, name: str) -> list[str]:
    return [path for end in ("", "/$ref", "/microsoft.graph.{cast}") for path in kind.paths(f"/{name}{end}")]


def _declare(kind: Kind) -> None:
    get = partial(routes.get, needs=kind.read)
    get(f"/{kind.collection}")(partial(list_objects, kind))
    get(*kind.paths())(partial(get_object, kind))
    for name, links in kind.links.items():
        if links is not model.MANAGERS:
            get(*_list_paths(kind, name))(partial(list_targets, kind, links))
            one_target = [*kind.paths(f"/{name}/{{target}}"), *kind.paths(f"/{name}/{{target}}/$ref")]
            get(*one_target)(partial(get_target, kind, links))
    if kind in (USER, GROUP, SERVICE_PRINCIPAL):
        get(*_list_paths(kind, "memberOf"))(partial(list_sources, kind, model.MEMBERS))
    if kind in (USER, SERVICE_PRINCIPAL):
        get(*_list_paths(kind, "ownedObjects"))(partial(list_sources, kind, model.OWNERS))


for _kind in KINDS.values():
    _declare(_kind)
