"""A world that does no I/O at all. httpx's client and the polling of sockets would be over half of the work."""

import asyncio
import json as jsonlib
import selectors
from typing import NamedTuple
from urllib.parse import urlencode

import httpx

from entra_sim.core.http import ConnectionDropped
from tests.support import batches
from tests.support.world import World

MOST_TURNS_AT_ONE_TIME = 200_000
"""Of the event loop."""


class Sent(NamedTuple):
    method: str
    url: str


class DirectWorld(World):
    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self.tenant._client = _ByHand(self.sim)

    def new_loop(self):
        return skipping_loop()

    def new_client(self):
        return _Client(self)


def skipping_loop():
    clock = _SkippingSelector()
    loop = asyncio.SelectorEventLoop(clock)
    loop.time = lambda: clock.now
    return loop


class _SkippingSelector(selectors.SelectSelector):
    now = 0.0
    turns_since_a_tick = 0

    def select(self, timeout=None):
        if timeout is None:
            raise RuntimeError("Deadlock: every task waits, and none for a timer.")
        self.turns_since_a_tick = 0 if self.now + timeout > self.now else self.turns_since_a_tick + 1
        if self.turns_since_a_tick > MOST_TURNS_AT_ONE_TIME:
            raise RuntimeError("Livelock: tasks keep running, and none lets time pass.")
        self.now += timeout
        return []


def _exchange(sim, method, url, headers, json, content=None):
    if json is not None:
        headers, content = headers | {"Content-Type": "application/json"}, jsonlib.dumps(json).encode()
    return _Response(sim.handle(method, url, headers, content or b""))


class _Response:
    """As much of `httpx.Response` as its two users need."""

    def __init__(self, answer):
        self.status_code = answer.status
        self.is_success = 200 <= answer.status < 300
        self.headers = {name.lower(): value for name, value in answer.headers.items()}
        self.content = answer.body
        self.text = answer.body.decode()

    def json(self):
        return jsonlib.loads(self.text)


class _Client:
    def __init__(self, world):
        self.world = world

    async def request(self, method, url, *, json, headers, content=None, **_):
        await asyncio.sleep(self.world.round_trip_s)
        try:
            return _exchange(self.world.sim, method, url, headers, json, content)
        except ConnectionDropped:
            raise httpx.RemoteProtocolError("The server sent no response.") from None
        finally:
            for sent in _requests_in(method, url, json):
                self.world.on_response(sent, None)


def _requests_in(method, url, json):
    if not batches.is_batch(url):
        return [Sent(method, url)]
    return [Sent(row["method"], batches.url_of(url, row)) for row in json["requests"]]


class _ByHand:
    def __init__(self, sim):
        self.sim = sim

    def request(self, method, url, *, json, params, headers):
        url += f"?{urlencode(params)}" if params else ""
        return _exchange(self.sim, method, url, headers | {"Sim-Primary": "true"}, json)
