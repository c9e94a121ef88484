"""Tokens over a long run: expiry, and a token endpoint that fails for a while."""

import asyncio

import pytest

from entra_provider.azure import session
from entra_provider.azure.errors import Problem
from entra_provider.azure.tokens import Caller, Tokens
from entra_sim import seed
from entra_sim.arm import fixed
from tests.signin.stand_ins import jwt
from tests.support.program import declare
from tests.support.stack import Stack
from tests.transport.scenes import GROUP, connect, error, groups_named

SLOW = {
    "network": declare(
        "ApiManagementNetwork",
        service_id=fixed.API_MANAGEMENT,
        virtual_network_type="Internal",
        subnet_id=fixed.SUBNET,
    )
}
"""Takes most of an hour on the `realistic` profile."""


class Endpoint:
    """Stands between the provider and the tenant's tokens."""

    def __init__(self):
        self.outages = []
        self.asked = self.failed = 0
        self.change = lambda token, lifetime: (token, lifetime)

    def around(self, fetch, audience):
        async def fetch_unless_down(audience):
            self.asked += 1
            if any(start <= asyncio.get_running_loop().time() < end for start, end in self.outages):
                self.failed += 1
                raise Problem("Could not sign in: AADSTS90033.\nSign in with ...")
            return self.change(*await fetch(audience))

        return Tokens(fetch_unless_down, audience)


@pytest.fixture
def endpoint(monkeypatch):
    endpoint = Endpoint()
    monkeypatch.setattr(session, "Tokens", endpoint.around)
    return endpoint


@pytest.fixture
def slow_world(new_world):
    world = new_world("realistic")
    world.sim.token_lifetime = 300
    return world


def network_of(world):
    return world.tenant.get(fixed.API_MANAGEMENT)["properties"]["virtualNetworkType"]


def unauthorized(world):
    return sum(request.status == 401 for request in world.sim.requests)


def test_a_token_is_renewed_before_it_expires_mid_wait(slow_world, endpoint):
    Stack(slow_world).up(SLOW)
    assert network_of(slow_world) == "Internal"
    assert endpoint.asked > 3
    assert not unauthorized(slow_world)


def test_a_token_that_expires_sooner_than_it_said_is_replaced(slow_world, endpoint):
    endpoint.change = lambda token, _lifetime: (token, 86_400)
    Stack(slow_world).up(SLOW)
    assert network_of(slow_world) == "Internal"
    assert unauthorized(slow_world) == endpoint.asked - 1 > 0


def test_a_passing_failure_of_the_token_endpoint_is_outlasted(slow_world, endpoint):
    endpoint.outages = [(200, 380)]
    Stack(slow_world).up(SLOW)
    assert endpoint.failed
    assert network_of(slow_world) == "Internal"


def test_two_outages_far_apart_are_each_borne(slow_world, endpoint):
    slow_world.sim.token_lifetime = 30
    endpoint.outages = [(200, 280), (1000, 1080)]
    Stack(slow_world).up(SLOW)
    assert endpoint.failed > 1
    assert network_of(slow_world) == "Internal"


def test_a_lasting_failure_is_reported_long_before_the_deadline(slow_world, endpoint):
    endpoint.outages = [(200, 100_000)]
    result = Stack(slow_world).up(SLOW, check=False)
    assert "AADSTS90033" in result.error
    assert result.seconds < 600


def test_a_good_token_is_used_while_its_renewal_fails(new_world, endpoint):
    world = new_world("instant")
    graph = connect(world).graph
    world.run(graph.get("/v1.0/users"))
    endpoint.outages = [(0, 100_000)]
    world.wait(0.95 * world.sim.token_lifetime)
    assert world.run(graph.get("/v1.0/users"))["value"]
    assert endpoint.failed == 1


@pytest.mark.parametrize("outages", [[], [(0, 100_000)]], ids=["working", "failing"])
def test_many_resources_sign_in_once(new_world, endpoint, outages):
    world = new_world("instant")
    endpoint.outages = outages
    graph = connect(world).graph

    async def together():
        return await asyncio.gather(*(graph.get("/v1.0/users") for _ in range(30)), return_exceptions=True)

    assert {type(answer) for answer in world.run(together())} == {Problem if outages else dict}
    assert endpoint.asked == 1


def test_a_fast_local_clock_does_not_cost_a_token_for_each_request(new_world, endpoint):
    world = new_world("instant")
    endpoint.change = lambda token, _lifetime: (token, -7200)
    Stack(world).up(GROUP)
    assert endpoint.asked == 1


def test_a_second_401_is_final(new_world, endpoint):
    world = new_world("instant")
    world.on_request = lambda _request: error(401, "InvalidAuthenticationToken")
    result = Stack(world).up(GROUP, check=False)
    assert "401 InvalidAuthenticationToken" in result.error
    assert (len(world.sent), endpoint.asked) == (2, 2)
    assert not groups_named(world)


def test_a_token_for_somebody_else_mid_run_is_never_sent(slow_world, endpoint):
    stranger = jwt(tid="99999999-0000-4000-8000-000000000000", oid=seed.BOB_ID)
    endpoint.change = lambda token, lifetime: (token if endpoint.asked == 1 else stranger, lifetime)
    assert "The sign-in changed during the run" in Stack(slow_world).up(SLOW, check=False).error
    assert not [request for request in slow_world.sent if stranger in request.headers["Authorization"]]


@pytest.mark.parametrize("token", ["", "opaque", "a.b.c", "a.WzFd.c", jwt(tid=None, roles=None)])
def test_a_token_that_cannot_be_read_names_nobody(token):
    assert Caller.of(token) == Caller("", "", "", "", frozenset(), is_user=False)
