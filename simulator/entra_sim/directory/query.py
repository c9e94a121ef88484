"""`$filter`, `$select` and `$expand`, as far as the directory supports them."""

import re
from collections.abc import Callable, Sequence

from entra_sim.core import odata
from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError, not_found
from entra_sim.core.http import Json, Response, reply
from entra_sim.core.paging import page
from entra_sim.core.store import Table, View
from entra_sim.directory import model
from entra_sim.directory.app_evidence import POST_RESPONSE_SELECT_REFUSED
from entra_sim.directory.collection import DIRECTORY_OBJECTS, Collection, collection_of, link_tables
from entra_sim.directory.entity import Entity
from entra_sim.directory.faults import INDEX_LAG

Render = Callable[[Json], Json]

_OPTIONS = frozenset(("$count", "$expand", "$filter", "$select", "$skiptoken", "$top"))
_BASIC_OPERATORS = frozenset(("eq", "in", "ge", "le", "startswith"))
_ADVANCED_OPERATORS = _BASIC_OPERATORS | {"ne", "gt", "lt", "endswith"}
_MAX_IN_VALUES = 15
_MAX_VALUE_LENGTH = 120
_MAX_EXPANDED = 20
_EXPANSION = re.compile(r"(\w+)(?:\(\$select=([\w, ]+)\))?")


def is_advanced(call: Call) -> bool:
    eventual = call.request.headers.get("consistencylevel", "").lower() == "eventual"
    return eventual and call.query.get("$count") == "true"


def list_view(call: Call) -> View:
    """Advanced queries are answered by an index that trails the replica."""
    return call.behind(call.lag + call.tenant.seconds(INDEX_LAG)) if is_advanced(call) else call.replica


def parse_filter(call: Call, *entities: Entity) -> odata.Filter | None:
    if "$filter" not in call.query:
        return None
    node = odata.parse(call.query["$filter"])
    advanced = is_advanced(call)
    if _negates(node) and not advanced:
        raise _unsupported(
            "Operator 'not' is not supported because the required parameters might be missing."
        )
    for clause in odata.clauses(node):
        _check_clause(clause, entities, advanced=advanced)
    return node


def keep(node: odata.Filter | None, rows: Sequence[Json], entity: Entity | None = None) -> list[Json]:
    """Rows leave out what has its default value, so a filter sees them with the defaults filled in."""
    if node is None:
        return list(rows)
    return [row for row in rows if odata.matches(node, (entity or collection_of(row)).shown["beta"] | row)]


def search(view: View, table: Table[Json], node: odata.Filter | None) -> list[Json]:
    """The rows that could match, through an index where the filter allows one."""
    for name in ("id", *table.indexes) if node else ():
        values = odata.pinned(node, name) if node else None
        if values is None or not all(isinstance(value, str) for value in values):
            continue
        if name == "id":
            found = [view.get(table, str(value).lower()) or view.get(table, str(value)) for value in values]
        else:
            found = [row for value in values for row in view.find(table, name, str(value))]
        return list({row["id"]: row for row in found if row}.values())
    return view.all(table)


def linked_from(view: View, name: str, row: Json) -> list[Json]:
    """The objects that have `row` among their `members` or `owners`."""
    tables = link_tables(name, row["@odata.type"])
    return [source for table in tables for source in model.sources(view, table, row["id"])]


def renderer(call: Call, entity: Entity) -> Render:
    """Renders rows of one type."""
    _check_options(call)
    selected = _selection(call, call.query.get("$select"), [entity])
    if not isinstance(entity, Collection):
        return _projector(call, entity, selected)
    project = (
        _subtype_projector(call, entity, selected) if entity.subtypes else _projector(call, entity, selected)
    )
    if "$expand" not in call.query:
        return project
    expand = _expander(call, entity)
    return lambda row: project(row) | expand(row)


def mixed_renderer(call: Call, select: str | None) -> Render:
    """Renders directory objects of any type. Of one that the caller may not read, only the id is given."""
    _check_options(call)
    selected = _selection(call, select, list(DIRECTORY_OBJECTS.values()))

    def render(row: Json) -> Json:
        collection = collection_of(row)
        visible = _projector(call, collection, selected)(row)
        if not call.may(*collection.permissions.read):
            visible = {name: value if name == "id" else None for name, value in visible.items()}
        return {"@odata.type": collection.odata_type, **visible}

    return render


def one(call: Call, context: str, body: Json, status: int = 200) -> Response:
    return reply(
        {"@odata.context": f"{call.origin}/{call.version}/$metadata#{context}/$entity", **body}, status
    )


def listing(call: Call, entity: Entity, context: str, rows: Sequence[Json]) -> Response:
    rows = keep(parse_filter(call, entity), rows, entity)
    return page(call, rows, context=context, render=renderer(call, entity))


def _unsupported(message: str) -> ApiError:
    return ApiError(400, "Request_UnsupportedQuery", message)


def _no_such_property(name: str, entities: Sequence[Entity]) -> ApiError:
    type_name = entities[0].name if len(entities) == 1 else "DirectoryObject"
    return ApiError(400, "BadRequest", f"Could not find a property named '{name}' on type '{type_name}'.")


def _check_options(call: Call) -> None:
    for option in call.query:
        if option.startswith("$") and option not in _OPTIONS:
            raise _unsupported(f"The simulator does not support the query option '{option}'.")


def _negates(node: odata.Filter) -> bool:
    return isinstance(node, odata.Logic) and (node.op == "not" or any(map(_negates, node.parts)))


def _check_clause(clause: odata.Clause, entities: Sequence[Entity], *, advanced: bool) -> None:
    name = clause.field.partition("/")[0]
    entity = next((entity for entity in entities if name.lower() in entity.spellings), None)
    if entity is None:
        raise _no_such_property(name or clause.op, entities)
    declared = entity.shape[entity.spellings[name.lower()]]
    supported = (
        declared.filter in (("yes", "advanced") if advanced else ("yes",))
        and clause.op in (_ADVANCED_OPERATORS if advanced else _BASIC_OPERATORS)
        and declared.many == clause.each
        and (advanced or None not in clause.values)
    )
    if not supported:
        raise _unsupported(
            f"Unsupported or invalid query filter clause specified for property '{name}' of resource "
            f"'{entity.name}'."
        )
    if len(clause.values) > _MAX_IN_VALUES:
        raise _unsupported(f"Too many child clauses specified in search filter expression: {_MAX_IN_VALUES}.")
    for value in clause.values:
        if value is not None and isinstance(value, bool) != (declared.type == "flag"):
            raise ApiError(400, "BadRequest", "Invalid filter clause: the operands have incompatible types.")
        if len(str(value)) > _MAX_VALUE_LENGTH:
            raise _unsupported(f"The value for property '{name}' is over {_MAX_VALUE_LENGTH} characters.")


def _selection(call: Call, select: str | None, entities: Sequence[Entity]) -> list[str] | None:
    if select is None:
        return None
    names = []
    for asked in map(str.strip, select.split(",")):
        entity = next((entity for entity in entities if asked.lower() in entity.spellings), None)
        name = entity.spellings[asked.lower()] if entity else ""
        if entity is None or (entity.shape[name].beta and call.version != "beta"):
            raise _no_such_property(asked, entities)
        is_broken = entity.shape[name].broken_on_v1 and call.version != "beta"
        if is_broken and call.fires(POST_RESPONSE_SELECT_REFUSED):
            raise not_found("")
        names.append(name)
    return names


def _projector(call: Call, entity: Entity, selected: list[str] | None) -> Render:
    shape = entity.shape
    if selected is None:
        wanted = entity.shown[call.version]
    else:
        wanted = {name: shape[name].default for name in selected if name in shape}
    compute = entity.computed(wanted)

    def project(row: Json) -> Json:
        row = row | compute(call, row) if compute else row
        return {name: row.get(name, default) for name, default in wanted.items()}

    return project


def _subtype_projector(call: Call, collection: Collection, selected: list[str] | None) -> Render:
    """Each row has the properties of its own derived type, and names that type even under `$select`."""
    names = selected and ["@odata.type", *selected]
    return lambda row: _projector(call, collection.entity_of(row), names)(row)


def _expander(call: Call, collection: Collection) -> Render:
    """One relationship only, cut at 20 objects with no link to the rest."""
    match = _EXPANSION.fullmatch(call.query["$expand"].strip())
    if match is None:
        raise _unsupported("Only one property can be expanded in a single query.")
    name, render = match[1], mixed_renderer(call, match[2])
    backlinks = ["memberOf"] if collection.is_directory_object else []
    if name not in (*collection.links, *collection.single_links, *backlinks):
        raise _no_such_property(name, [collection])

    def expand(row: Json) -> Json:
        if name in collection.single_links:
            related = model.targets(call.replica, collection.single_links[name], row["id"])
            return {name: render(related[0])} if related else {}
        if name == "memberOf":
            related = linked_from(call.replica, "members", row)
        else:
            collection.links[name].check_read(call, row)
            related = model.targets(call.replica, collection.links[name].table, row["id"])
        return {name: [render(each) for each in related[:_MAX_EXPANDED]]}

    return expand
