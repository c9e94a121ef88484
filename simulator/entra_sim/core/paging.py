"""Cuts a list into pages, in Graph's envelope or Resource Manager's."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from urllib.parse import quote, urlencode

from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError
from entra_sim.core.faults import EMPTY_PAGE
from entra_sim.core.http import Json, Response, reply

_MAX_TOP = 999
# A token is one of these letters and the last id served, in hex. A cursor rather than an offset, so that
# moving to another replica between pages neither skips nor repeats a row.
_AFTER_ROWS, _AFTER_EMPTY_PAGE = "r", "e"


def page(
    call: Call,
    rows: Sequence[Json],
    *,
    context: str = "",
    render: Callable[[Json], Json] | None = None,
    size: int = 100,
) -> Response:
    """Replies with one page of `rows`, each of which has an `id`. `context` ends Graph's `@odata.context`."""
    size = _page_size(call, size)
    token = call.query.get("$skiptoken", "")
    cursor = _cursor(token)
    if token or len(rows) > size:
        rows = sorted((row for row in rows if row["id"] > cursor), key=itemgetter("id"))

    body: Json = {}
    if call.api == "graph":
        body["@odata.context"] = f"{call.origin}/{call.version}/$metadata#{context}"
    if call.query.get("$count") == "true" and not token:
        body["@odata.count"] = len(rows)
    link = "@odata.nextLink" if call.api == "graph" else "nextLink"
    if not token.startswith(_AFTER_EMPTY_PAGE) and call.fires(EMPTY_PAGE):
        body[link], rows = _link(call, _AFTER_EMPTY_PAGE, cursor), []
    elif len(rows) > size:
        body[link], rows = _link(call, _AFTER_ROWS, rows[size - 1]["id"]), rows[:size]
    body["value"] = [render(row) for row in rows] if render else list(rows)
    return reply(body)


def _page_size(call: Call, default: int) -> int:
    top = call.query.get("$top")
    if top is None:
        return default
    if not (top.isdecimal() and len(top) < 10 and 1 <= int(top) <= _MAX_TOP):
        message = f"Invalid page size specified: '{top}'. Must be between 1 and {_MAX_TOP} inclusive."
        raise ApiError(400, "Request_UnsupportedQuery", message)
    return int(top)


def _cursor(token: str) -> str:
    try:
        if token[:1] in ("", _AFTER_ROWS, _AFTER_EMPTY_PAGE):
            return bytes.fromhex(token[1:]).decode()
    except ValueError:
        pass
    raise ApiError(400, "Request_BadRequest", "The specified page token value is not valid.")


def _link(call: Call, prefix: str, cursor: str) -> str:
    query = {**call.query, "$skiptoken": prefix + cursor.encode().hex()}
    path = quote(call.request.path, safe="/$()='@")
    return f"{call.origin}{path}?{urlencode(query, safe='$', quote_via=quote)}"
