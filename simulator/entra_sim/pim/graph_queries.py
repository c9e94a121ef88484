"""The query options of PIM's routes on Graph."""

import re
from collections.abc import Collection, Sequence

from entra_sim.arm import wire
from entra_sim.core import odata
from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError
from entra_sim.core.http import Json, Response, reply
from entra_sim.core.paging import page

_NESTED = re.compile(r"\([^()]*\)")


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
    if text := call.query.get("$filter"):
        tree = odata.parse(text)
        for clause in odata.clauses(tree):
            if not wire.choice(clause.field, filterable):
                raise _no_property(clause.field or clause.op)
        rows = [row for row in rows if odata.matches(tree, row)]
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
