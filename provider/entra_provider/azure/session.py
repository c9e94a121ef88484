"""A signed-in connection to one tenant."""

import asyncio
import logging
import os
import time
from random import Random
from typing import Protocol

import httpx

from entra_provider.azure.clock import ServerClock
from entra_provider.azure.clouds import Cloud
from entra_provider.azure.errors import Problem
from entra_provider.azure.exchange import ARM_ID_HEADER, GRAPH_ID_HEADER
from entra_provider.azure.pace import MachinePace, Pace, gap_from
from entra_provider.azure.request_log import RequestLog
from entra_provider.azure.settings import Settings
from entra_provider.azure.tokens import Fetch, Tokens
from entra_provider.azure.transport import Api
from entra_provider.azure.wire import MAX_REQUESTS_AT_ONCE, Wire


class Connection(Protocol):
    """What an endpoint needs to make requests. A resource is one, and so is a plain `Azure`."""

    @property
    def graph(self) -> Api: ...
    @property
    def arm(self) -> Api: ...
    @property
    def now(self) -> float: ...
    @property
    def random(self) -> Random: ...


class Azure:
    def __init__(
        self,
        cloud: Cloud,
        fetch: Fetch,
        *,
        graph_client: httpx.AsyncClient,
        arm_client: httpx.AsyncClient,
        subscription_id: str,
        method: str,
        warnings: tuple[str, ...] = (),
        log: RequestLog | None = None,
        pace: Pace | None = None,
    ) -> None:
        self.pace = pace or Pace()
        """Of conditional access."""
        self.cloud = cloud
        self.subscription_id = subscription_id
        self.method = method
        self.warnings = warnings
        """About sign-in settings that may not do what was meant."""
        self.clock = ServerClock()
        self.random = Random()
        graph = Wire(cloud.graph, graph_client, Tokens(fetch, cloud.graph), self.clock, GRAPH_ID_HEADER)
        arm = Wire(cloud.arm, arm_client, Tokens(fetch, cloud.arm), self.clock, ARM_ID_HEADER)
        self.graph, self.arm = Api(graph, log), Api(arm, log)

    @property
    def now(self) -> float:
        return self.clock.now()

    async def close(self) -> None:
        await self.graph.close()
        await self.arm.close()


async def connect(settings: Settings) -> Azure:
    return await asyncio.to_thread(_connect, settings)


def _connect(settings: Settings) -> Azure:
    # These take a good part of a second to load, and a preview never needs them.
    from entra_provider.azure import credentials, graph_client

    log = RequestLog.from_environment(os.environ)
    # azure-identity would print each failure that we go on to explain.
    logging.getLogger("azure.identity").setLevel(logging.CRITICAL)
    try:
        tls = httpx.create_ssl_context()
    except OSError as error:
        raise Problem(f"Could not load trusted certificates: {error}. Check SSL_CERT_FILE.") from None
    sign_in = credentials.choose(settings)

    async def fetch(audience: str) -> tuple[str, float]:
        token = await asyncio.to_thread(sign_in.token, audience)
        return token.token, token.expires_on - time.time()

    def client() -> httpx.AsyncClient:
        return httpx.AsyncClient(
            verify=tls,
            timeout=httpx.Timeout(100, connect=15),
            limits=httpx.Limits(max_keepalive_connections=MAX_REQUESTS_AT_ONCE),
            headers={"User-Agent": "pulumi-entra"},
        )

    return Azure(
        sign_in.cloud,
        fetch,
        graph_client=graph_client.around(client()),
        arm_client=client(),
        subscription_id=sign_in.subscription_id,
        method=sign_in.method,
        warnings=sign_in.warnings,
        log=log,
        pace=MachinePace(gap_from(os.environ)),
    )
