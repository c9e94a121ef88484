"""A simulated tenant in virtual time, and the provider's real lifecycle pointed at it."""

import asyncio

import httpx
import looptime

from entra_provider.azure.clouds import Cloud
from entra_provider.azure.gathering import Gatherer
from entra_provider.azure.pace import Pace
from entra_provider.azure.session import Azure
from entra_provider.converge.consistency.pacing import Certainty
from entra_provider.converge.run import Run
from entra_provider.resources import kind_named
from entra_sim import Simulator
from entra_sim.inspector import Inspector
from tests.support import batches

EPOCH = 1_900_000_000
LATENCY_S = 0.02


class World:
    """`tenant` reads and arranges the true state; `sim` switches faults and holds the request log."""

    def __init__(self, profile="laggy", seed=0, faults=None):
        self.loop = self.new_loop()
        self.sim = Simulator(profile, seed, lambda: EPOCH + self.loop.time(), faults)
        self.tenant = Inspector(self.sim)
        self.seed = seed
        self.certainty = Certainty()
        self.sent = []
        """Every request of the provider, as httpx made it. This and the next two see each item of a batch."""
        self.on_request = None
        """Called with each request before it is served. A response that it returns takes the tenant's place."""
        self.on_response = None
        """Called with each request and its response. It may return another response."""
        self.on_batch = None
        """Called with each `$batch` as a whole. A response that it returns takes the tenant's place."""
        self.round_trip_s = self.sim.profile.round_trip_s or LATENCY_S
        self.few = Gatherer.few
        """Lower it, and a short list is read and written as a long one would be."""
        self.log = None
        """The `RequestLog` of the runs to come."""
        self.pace = Pace()
        """Of conditional access. The processes of one machine share it."""
        self._transport = self.sim.transport()
        self._runs = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.loop.close()

    @property
    def now(self):
        return self.sim.now()

    def run(self, coroutine):
        return self.loop.run_until_complete(coroutine)

    def wait(self, seconds):
        self.run(asyncio.sleep(seconds))

    def fired(self, fault):
        return sum(request.fault == fault for request in self.sim.requests)

    def writes(self, since=0):
        """The requests that tried to change something, from that place in the log on."""
        return [request for request in self.sim.requests[since:] if request.method != "GET"]

    def new_run(self, stack=None):
        """What one provider process would have."""
        self._runs += 1
        return Run(
            self._connect,
            kind_named,
            stack=stack,
            tenant_id=self.sim.tenant_id,
            certainty=self.certainty,
            seed=self.seed * 1000 + self._runs,
        )

    def new_loop(self):
        loop = looptime.new_event_loop(noop_cycles=0)
        loop.setup_looptime(noop_cycles=0, _enabled=True)
        return loop

    def new_client(self):
        return httpx.AsyncClient(transport=httpx.MockTransport(self._serve), trust_env=False)

    async def _connect(self):
        async def fetch(audience):
            return self.sim.issue_token(audience), self.sim.token_lifetime

        client = self.new_client()
        azure = Azure(
            Cloud("simulator", self.sim.url, self.sim.url, self.sim.url),
            fetch,
            graph_client=client,
            arm_client=client,
            subscription_id=self.sim.subscription_id,
            method="a test token",
            log=self.log,
            pace=self.pace,
        )
        azure.graph.gatherer.few = self.few
        return azure

    async def _serve(self, request):
        await asyncio.sleep(self.round_trip_s)
        serve = self._transport.handle_request
        if batches.is_batch(request.url):
            answer = self.on_batch and self.on_batch(request)
            return answer or batches.serve_opened(request, self._before, serve, self._after)
        return self._after(request, self._before(request) or serve(request))

    def _before(self, request):
        self.sent.append(request)
        return self.on_request and self.on_request(request)

    def _after(self, request, response):
        return (self.on_response and self.on_response(request, response)) or response
