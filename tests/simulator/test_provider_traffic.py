"""msgraph-sdk's generated models hold everything that the provider sends, and all that it is answered."""

import json

import pytest

from tests.cases import CASES
from tests.simulator.graph_models import leftovers
from tests.support.stack import Stack

ONLY_ON_BETA = ("claimsMatchingExpression",)
"""The SDK is that of v1.0."""


def parsed(content: bytes):
    return json.loads(content) if content else None


@pytest.mark.parametrize("kind", CASES)
def test_the_sdk_knows_every_route_and_property_that_a_resource_uses(new_world, kind):
    world, case, exchanges = new_world("instant"), CASES[kind], []
    world.on_response = lambda request, response: exchanges.append((request, response))
    stack = Stack(world)
    stack.up(case.program)
    stack.refresh()
    stack.up(case.edited)
    stack.destroy()

    unknown = {
        f"{request.method} {request.url.path} {side}: {leftover}"
        for request, response in exchanges
        if request.url.path.startswith(("/v1.0/", "/beta/"))
        for side, content in (("request", request.content), ("reply", response.content))
        for leftover in leftovers(request.method, str(request.url), parsed(content), side)
        if not (request.url.path.startswith("/beta/") and leftover.endswith(ONLY_ON_BETA))
    }
    assert exchanges
    assert unknown == set()
