"""Sends the requests that are asked of Graph at the same time in one `$batch`.

https://learn.microsoft.com/graph/json-batching

Each request still has its own outcome, and is charged to the quota by itself. Equal reads are sent once.
"""

import asyncio
import copy
import re
from collections import defaultdict
from collections.abc import Hashable
from functools import partial
from typing import Any

from entra_provider.azure.errors import ApiError, broken_reply
from entra_provider.azure.exchange import Exchange
from entra_provider.azure.gathering import Asker, Gatherer
from entra_provider.azure.throttling import CONDITIONAL_ACCESS, service_of
from entra_provider.azure.wire import Call, Json, Response, Wire

MOST_ITEMS = 20

_VERSION = re.compile(r"/(v1\.0|beta)(?=/)")
_TRANSIENT = (401, 408, 429)
"""Any other 4xx of a whole batch, and any redirect, says that batches do not get through."""

Passenger = Asker[Call, Response]
Item = list[Passenger]
"""All who want one request."""


class Batches:
    def __init__(self, wire: Wire, gatherer: Gatherer) -> None:
        self._wire = wire
        self._gatherer = gatherer
        self._are_refused = False
        """By a proxy that lets only some paths through, say."""

    async def send(self, call: Call, path: str) -> Response | None:
        """None if the call has to be sent alone."""
        version = _VERSION.match(path)
        # Links are safe to add and remove side by side. Other writes are few, and may depend on their order.
        is_fit = call.method == "GET" or path.endswith("/$ref")
        if self._are_refused or not (version and is_fit) or service_of(path) == CONDITIONAL_ACCESS:
            return None
        root = self._wire.url + version[0]
        return await self._gatherer.ask((root, call.method == "GET"), call, partial(self._serve, root))

    async def _serve(self, root: str, passengers: list[Passenger]) -> None:
        if len(passengers) == 1:
            return
        alike: defaultdict[Hashable, Item] = defaultdict(list)
        for each in passengers:
            alike[each.question.url if each.question.method == "GET" else each].append(each)
        items = list(alike.values())
        starts = range(0, len(items), MOST_ITEMS)
        await asyncio.gather(*(self._send_batch(root, items[at : at + MOST_ITEMS]) for at in starts))

    async def _send_batch(self, root: str, items: list[Item]) -> None:
        batch = Call(f"{root}/$batch", Exchange("POST", f"{root}/$batch"))
        try:
            async with self._wire.slots:
                token = await self._wire.tokens.get()
                if not (items := [] if self._are_refused else _still_to_send(items)):
                    return
                batch.body = {
                    "requests": [_request(at, root, item[0].question) for at, item in enumerate(items)]
                }
                for each in _all_in(items):
                    each.question.exchange.note_batch(batch.exchange, len(items))
                    each.question.note_sent(token)
                response = await self._wire.round_trip(batch, token)
        except ApiError as error:
            for each in _all_in(items):
                each.question.exchange.was_sent &= batch.exchange.was_sent
                each.give(ApiError(error.status, error.code, error.message))
        else:
            self._hand_out(items, response)

    def _hand_out(self, items: list[Item], response: Response) -> None:
        if response.is_success:
            rows = _rows_by_id(response.body)
            for at, item in enumerate(items):
                for place, each in enumerate(item):
                    row = rows.get(str(at))
                    each.give(_answer(each.question, copy.deepcopy(row) if place else row, response))
            return
        # A 404 of the batch says nothing of its objects, so it must never reach those who ask for them.
        self._are_refused |= response.status < 500 and response.status not in _TRANSIENT
        goes_alone = response.status == 401 or (response.status < 500 and response.status not in _TRANSIENT)
        for each in _all_in(items):
            each.question.exchange.note_reply(response.status, response.headers)
            each.give(None if goes_alone else response)


def _all_in(items: list[Item]) -> list[Passenger]:
    return [each for item in items for each in item]


def _still_to_send(items: list[Item]) -> list[Item]:
    """While the batch waited for a slot, a caller may have given up, or a service have asked for a pause."""
    for each in _all_in(items):
        if refusal := each.question.throttle.refusal():
            each.give(refusal)
    return list(filter(None, ([each for each in item if each.is_waiting] for item in items)))


def _request(number: int, root: str, call: Call) -> Json:
    request: Json = {"id": str(number), "method": call.method, "url": call.url.removeprefix(root)}
    if call.body is not None:
        request |= {"headers": {"Content-Type": "application/json"}, "body": call.body}
    return request


def _rows_by_id(body: Any) -> dict[str, Json]:
    rows = body.get("responses") if isinstance(body, dict) else None
    return {
        str(row.get("id")): row for row in (rows if isinstance(rows, list) else ()) if isinstance(row, dict)
    }


def _answer(call: Call, row: Json | None, whole: Response) -> Response | ApiError | None:
    if row is None or not isinstance(row.get("status"), int):
        call.exchange.note_reply(whole.status, whole.headers)
        return broken_reply("to its batch had nothing for it")
    own = row["headers"] if isinstance(row.get("headers"), dict) else {}
    headers = {name: whole.headers[name] for name in ("request-id", "date") if name in whole.headers}
    headers |= {name.lower(): str(value) for name, value in own.items()}
    call.exchange.note_reply(row["status"], headers)
    body = row.get("body") or {}
    if row["status"] == 401:
        return None  # alone, it gets a new token
    if isinstance(body, dict) or (row["status"] < 300 and call.method != "GET"):
        return Response(row["status"], headers, body if isinstance(body, dict) else {})
    # What is not JSON comes in base64. Alone, a gateway's page with a 404 is seen for what it is.
    return None if call.method == "GET" else broken_reply("was not a JSON object")
