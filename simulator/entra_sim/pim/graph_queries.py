"""The query options of PIM's routes on Graph."""

import re
from collections.abc import Callable, Collection, Hashable, Sequence

from entra_sim.arm import wire
from entra_sim.core import odata
from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError
from entra_sim.core.http import Json, Response, reply
from entra_sim.core.paging import page

_NESTED = re.compile(r"\([^()]*\)")
_LONG = 200
_MOST_KEPT = 8


def pinned(call: Call, field: str) -> str | None:
    """The one value, in lower case, that `$filter` allows the field to have."""
    text = call.query.get("$filter")
    values = odata.pinned(odata.parse(text), field) if text else None
    return str(values[0]).lower() if values and len(values) == 1 else None


def expansions(text: str, supported: Collection[str]) -> dict[str, str]:
    """Reads an `$expand` such as `policy($expand=rules)`, as {relationship: its own `$expand`}."""
    outermost = text
    while _NESTED.search(outermost):
        outermost = _NESTED.sub("", outermost)
    if outermost == "*":
        return dict.fromkeys(supported, "")
    found = {}
    for name in filter(None, map(str.strip, outermost.split(","))):
        known = wire.choice(name, supported)
        if known is None:
            raise _no_property(name)
        inner = re.search(rf"{re.escape(name)}\(.*?\$expand=([\w*,]+)", text)
        found[known] = inner[1] if inner else ""
    return found


def collection(call: Call, rows: Sequence[Json], filterable: Collection[str]) -> Response:
    return _page(call, _filtered(call, rows, filterable))


class _LongLists:
    def __init__(self) -> None:
        self.rows: dict[Hashable, Sequence[Json]] = {}


def long_collection(call: Call, make: Callable[[], Sequence[Json]], filterable: Collection[str]) -> Response:
    """Each of the 100 pages for a group of 10,000 would make all its rows again.

    So the later pages use the rows of the first, if nothing was written and no replica trails.
    """
    kept = call.tenant.state(_LongLists).rows
    options = frozenset(each for each in call.query.items() if each[0] != "$skiptoken")
    key = call.request.path, options, call.store.writes
    rows = kept.pop(key, None) if "$skiptoken" in call.query else None
    is_current = call.replica.as_of >= call.store.last_write_time
    if rows is None or not is_current:
        rows = _filtered(call, make(), filterable)
    if is_current and len(rows) > _LONG:
        kept[key] = rows
        if len(kept) > _MOST_KEPT:
            del kept[next(iter(kept))]
    return _page(call, rows)


def _filtered(call: Call, rows: Sequence[Json], filterable: Collection[str]) -> Sequence[Json]:
    if not (text := call.query.get("$filter")):
        return rows
    tree = odata.parse(text)
    for clause in odata.clauses(tree):
        if not wire.choice(clause.field, filterable):
            raise _no_property(clause.field or clause.op)
    return [row for row in rows if odata.matches(tree, row)]


def _page(call: Call, rows: Sequence[Json]) -> Response:
    return page(call, rows, context=_context(call), render=lambda row: _selected(call, row))


def entity(call: Call, row: Json, status: int = 200) -> Response:
    context = _context(call) if status == 201 else _context(call).rpartition("/")[0]
    annotation = {"@odata.context": f"{call.origin}/{call.version}/$metadata#{context}/$entity"}
    return reply({**annotation, **_selected(call, row)}, status)


def _context(call: Call) -> str:
    return call.request.path.split("/", 2)[2]


def _selected(call: Call, row: Json) -> Json:
    wanted = {name.strip().lower() for name in call.query.get("$select", "*").split(",")}
    if "*" in wanted:
        return row
    wanted |= {"@odata.type", *re.findall(r"\w+", call.query.get("$expand", "").lower())}
    return {name: value for name, value in row.items() if name.lower() in wanted}


def _no_property(name: str) -> ApiError:
    return ApiError(400, "BadRequest", f"Could not find a property named '{name}' that this query supports.")
