"""Microsoft's Graph client, with the one handler that we want: it gives each request a `client-request-id`.

Its other handlers are left out. One replays a POST after a 503, which would invite a guest twice. Another follows
redirects, which could take a token to another host.
"""

from typing import Any

import httpx
from msgraph_core import GraphClientFactory
from msgraph_core.middleware import GraphTelemetryHandler


class _RequestIds(GraphTelemetryHandler):  # type: ignore[misc]  # the SDK has no types
    def is_graph_url(self, url: object) -> bool:
        return True  # the SDK knows only the national clouds, and `Api` sends nothing to any but ours


async def _use_handlers(request: Any) -> None:
    request.options = {}  # the SDK's transport skips its handlers for a request without this


def around(client: httpx.AsyncClient) -> httpx.AsyncClient:
    client.event_hooks["request"].append(_use_handlers)
    wrapped: httpx.AsyncClient = GraphClientFactory.create_with_custom_middleware(
        [_RequestIds()], client=client
    )
    return wrapped
