"""A token goes only to the configured cloud. Every request here ends in an in-process transport."""

import httpx
import pytest

from entra_provider.azure.errors import Problem
from entra_sim import seed
from entra_sim.arm import fixed
from tests.support.program import declare
from tests.support.stack import Stack
from tests.transport.scenes import GROUP, connect, script

ELSEWHERE = "https://elsewhere.invalid"


def origins(world):
    return {f"{request.url.scheme}://{request.url.netloc.decode()}" for request in world.sent}


@pytest.mark.parametrize("key", ["@odata.nextLink", "nextLink"])
@pytest.mark.parametrize(
    "link",
    [
        f"{ELSEWHERE}/v1.0/users",
        "http://127.0.0.1:8443/v1.0/users",
        "https://127.0.0.1:8444/v1.0/users",
        "https://127.0.0.1:8443@elsewhere.invalid/",
        "https://127.0.0.1:8443\\@elsewhere.invalid/",
        "https://name:word@127.0.0.1:8443/v1.0/users",
        "https://127.0.0.1:8443.elsewhere.invalid/",
        "https://[broken/",
        "@elsewhere.invalid/",
        7,
    ],
)
def test_a_next_link_to_another_place_is_not_followed(new_world, key, link):
    world = new_world("instant")
    script(world, httpx.Response(200, json={"value": [], key: link}))
    with pytest.raises(Problem, match="tokens go only to the configured cloud"):
        world.run(connect(world).graph.list("/v1.0/users"))
    assert len(world.sent) == 1


def test_a_link_without_a_scheme_stays_on_this_host(new_world):
    world = new_world("instant")
    pages = [{"value": [], "nextLink": "//elsewhere.invalid/users"}, {"value": []}]
    script(world, *(httpx.Response(200, json=page) for page in pages))
    world.run(connect(world).graph.list("/v1.0/users"))
    assert (len(world.sent), origins(world)) == (2, {world.sim.url})


def test_our_own_link_is_used_unchanged(new_world):
    world = new_world("instant")
    link = f"{world.sim.url}/v1.0/users?$skiptoken=a%2Bb%3D&s=x_y-z"
    pages = [{"value": [1], "nextLink": link}, {"value": [2]}]
    script(world, *(httpx.Response(200, json=page) for page in pages))
    assert world.run(connect(world).graph.list("/v1.0/users", top="1")) == [1, 2]
    assert str(world.sent[1].url) == link


@pytest.mark.parametrize("header", ["Azure-AsyncOperation", "Location"])
def test_a_polling_url_on_another_host_is_not_polled(new_world, header):
    world = new_world("instant")
    accepted = httpx.Response(202, headers={header: f"{ELSEWHERE}/operations/1?signature={seed.BOB_ID}"})
    left = script(world, accepted, when=lambda request: request.method == "PATCH")
    attachment = declare(
        "IdentityAttachment", resource_id=fixed.WEB_APP, identity_ids=[fixed.EXISTING_IDENTITY]
    )
    result = Stack(world).up({"attachment": attachment}, check=False)
    assert not left
    assert f"a link to {ELSEWHERE}," in result.error
    assert origins(world) == {world.sim.url}


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_is_reported_and_not_followed(new_world, status):
    world = new_world("instant")
    script(world, httpx.Response(status, headers={"Location": f"{ELSEWHERE}/sign-in"}))
    assert f"a redirect to {ELSEWHERE} was not followed" in Stack(world).up(GROUP, check=False).error
    assert len(world.sent) == 1
