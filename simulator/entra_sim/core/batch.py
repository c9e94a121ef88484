"""The format of Graph's `$batch`. The pipeline serves each item as a request of its own."""

import base64
import json
from dataclasses import dataclass
from typing import Any

from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError
from entra_sim.core.evidence import Behaviour
from entra_sim.core.http import Json, Request, Response, reply

PATH = "/$batch"
MOST_ITEMS = 20

_SOURCE = "https://learn.microsoft.com/graph/json-batching"
BEHAVIOURS = (
    Behaviour(
        f"`$batch` takes up to {MOST_ITEMS} requests with distinct ids. It answers 200 whatever became of them, and "
        "in any order. Each is throttled and charged by itself, and gets 424 if the one in its `dependsOn` failed.",
        "documented",
        _SOURCE,
    ),
    Behaviour("All the requests of one `$batch` go to the same replica.", "guess", _SOURCE),
)


@dataclass(frozen=True)
class Item:
    id: str
    request: Request
    depends_on: str | None


def items_in(call: Call) -> list[Item]:
    """In an order in which they can run: any, except that each follows the one that it depends on."""
    rows = call.json().get("requests")
    if not (isinstance(rows, list) and rows and all(isinstance(row, dict) for row in rows)):
        raise _malformed("'requests' must be an array of requests.")
    if len(rows) > MOST_ITEMS:
        raise _malformed(f"The number of requests in a batch exceeds the limit of {MOST_ITEMS}.")
    waiting = [_item(call, row) for row in rows]
    if len({item.id.lower() for item in waiting}) < len(waiting):
        raise _malformed("Each request in a batch must have an id of its own.")
    call.tenant.chance.shuffle(waiting)
    ordered: list[Item] = []
    while waiting:
        done = {None, *(item.id.lower() for item in ordered)}
        if not (ready := [item for item in waiting if item.depends_on in done]):
            raise _malformed("'dependsOn' must name another request of the batch, and form no cycle.")
        ordered += ready
        waiting = [item for item in waiting if item.depends_on not in done]
    return ordered


def _item(call: Call, row: Json) -> Item:
    if not all(isinstance(row.get(name), str) and row[name] for name in ("id", "method", "url")):
        raise _malformed("Each request must have an 'id', a 'method' and a 'url'.")
    headers, after = row.get("headers", {}), row.get("dependsOn", [])
    if not (isinstance(headers, dict) and all(isinstance(value, str) for value in headers.values())):
        raise _malformed("'headers' must be an object of strings.")
    if not (isinstance(after, list) and len(after) <= 1):
        raise _malformed("A request can depend on only one other request.")
    inherited = {name: value for name, value in call.request.headers.items() if name in _INHERITED}
    url = f"{call.request.origin}/{call.version}/{row['url']}"
    request = Request.parse(row["method"], url, headers | inherited, b"")
    if "://" in row["url"].partition("?")[0] or request.path.lower().endswith(PATH):
        raise _malformed("A request's 'url' must be relative, and cannot be another batch.")
    if "body" in row:
        request.body = _content(row["body"], request.headers.get("content-type"))
    return Item(row["id"], request, str(after[0]).lower() if after else None)


_INHERITED = ("authorization", "client-request-id")


def _content(body: Any, content_type: str | None) -> bytes:
    if content_type is None:
        raise _malformed("A request with a body must have a Content-Type header.")
    if "json" in content_type.lower():
        return json.dumps(body).encode()
    try:
        return base64.urlsafe_b64decode(body)
    except (ValueError, TypeError):
        raise _malformed("A body that is not JSON must be in base64.") from None


def _malformed(message: str) -> ApiError:
    return ApiError(400, "BadRequest", f"Invalid batch payload format. {message}")


def failed_dependency() -> ApiError:
    return ApiError(424, "FailedDependency", "The request that this one depends on has failed.")


def reply_to(answered: list[tuple[Item, Response]]) -> Response:
    rows = [
        {"id": item.id, "status": response.status, "headers": response.headers, "body": _body_of(response)}
        for item, response in answered
    ]
    return reply({"responses": rows})


def _body_of(response: Response) -> Any:
    try:
        return response.json() if response.body else None
    except ValueError:
        return base64.urlsafe_b64encode(response.body).decode()
