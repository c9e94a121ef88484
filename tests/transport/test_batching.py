"""Requests that travel in one `$batch` each keep their own outcome, whatever becomes of the batch."""

import asyncio
import json

import httpx
import pytest

from entra_provider.azure.errors import ApiError
from entra_provider.azure.exchange import Exchange, recording
from tests.support import crowds
from tests.support.crowds import user_id

USERS = 25


@pytest.fixture
def profile():
    return "instant"


@pytest.fixture
def graph(world):
    crowds.add_users(world, USERS)
    return world.run(world.new_run().connect()).graph


def outcomes(world, *requests):
    async def together():
        return await asyncio.gather(*requests, return_exceptions=True)

    return world.run(together())


def read_users(world, graph, numbers=range(USERS)):
    """The id that each read gave, or the status of its error."""
    found = outcomes(world, *(graph.get(f"/v1.0/users/{user_id(each)}") for each in numbers))
    return [each.status if isinstance(each, ApiError) else each["id"] for each in found]


EVERYBODY = [user_id(number) for number in range(USERS)]


def test_reads_at_one_time_travel_twenty_to_a_batch(world, graph):
    assert read_users(world, graph, [*range(USERS), 999]) == [*EVERYBODY, 404]
    assert [len(each.items) for each in world.sim.round_trips] == [20, 6]


def test_a_read_without_company_travels_alone(world, graph):
    read_users(world, graph, [0])
    assert [each.items for each in world.sim.round_trips] == [()]


def test_equal_reads_are_sent_once_and_share_no_object(world, graph):
    first, second = outcomes(world, *(graph.get(f"/v1.0/users/{user_id(0)}") for _ in range(2)))

    assert first == second
    assert first is not second
    assert len(world.sim.requests) == 1


def test_a_read_is_never_answered_by_one_that_was_sent_before_it(world, graph):
    async def late():
        await asyncio.sleep(world.round_trip_s / 2)
        return await graph.get(f"/v1.0/users/{user_id(0)}")

    outcomes(world, *(graph.get(f"/v1.0/users/{user_id(each)}") for each in (0, 1)), late())

    assert [len(each.items) for each in world.sim.round_trips] == [2, 0]


@pytest.mark.parametrize("status", [302, 400, 403, 404, 405, 413])
def test_where_batches_are_refused_each_goes_alone_from_then_on(world, graph, status):
    refused = []
    world.on_batch = lambda request: refused.append(request) or httpx.Response(status, json={})

    assert read_users(world, graph) == EVERYBODY
    tried = len(refused)
    assert read_users(world, graph) == EVERYBODY
    assert len(refused) == tried > 0


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_passing_failure_of_the_batch_is_that_of_each(world, graph, status):
    world.on_batch = lambda _: httpx.Response(status, json={}, headers={"Retry-After": "1"})
    assert read_users(world, graph) == [status] * USERS

    world.on_batch = None
    world.wait(2)
    assert read_users(world, graph) == EVERYBODY
    assert len(world.sim.round_trips) == 2


def test_an_expired_token_is_renewed(world, graph):
    read_users(world, graph, [0])
    world.sim.advance(world.sim.token_lifetime + 600)

    assert read_users(world, graph) == EVERYBODY
    assert 401 in {each.status for each in world.sim.round_trips}


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"responses": None},
        {"responses": []},
        {"responses": [None, {"id": "0"}, {"id": "1", "status": "404"}]},
    ],
)
def test_an_answer_that_the_batch_lacks_is_no_404(world, graph, body):
    world.on_batch = lambda _: httpx.Response(200, json=body)

    errors = outcomes(world, *(graph.get(f"/v1.0/users/{user_id(each)}") for each in (0, 1)))

    assert [(each.status != 404, "had nothing for it" in str(each)) for each in errors] == [(True, True)] * 2


def test_a_gateways_page_in_a_batch_is_asked_for_again(world, graph):
    pages = [httpx.Response(404, text="<html>No such route</html>")]
    world.on_request = lambda _: pages.pop() if pages else None

    assert read_users(world, graph, [0, 1]) == EVERYBODY[:2]
    assert not pages


def test_a_caller_who_gives_up_takes_nobody_along(world, graph):
    async def impatient():
        async with asyncio.timeout(world.round_trip_s / 2):
            await graph.get(f"/v1.0/users/{user_id(0)}")

    gave_up, other = outcomes(world, impatient(), graph.get(f"/v1.0/users/{user_id(1)}"))

    assert (type(gave_up), other["id"]) == (TimeoutError, user_id(1))


def test_of_writes_only_links_are_batched(world, graph):
    batched = []
    world.on_batch = lambda request: batched.extend(json.loads(request.content)["requests"])
    links = [{"@odata.id": f"{graph.url}/v1.0/directoryObjects/{each}"} for each in EVERYBODY[:2]]

    outcomes(
        world,
        *(graph.send("POST", f"/v1.0/groups/{crowds.STAFF_ID}/members/$ref", each) for each in links),
        *(graph.send("PATCH", f"/v1.0/users/{each}", {"jobTitle": "Cook"}) for each in EVERYBODY[:2]),
    )

    assert [each["body"] for each in batched] == links
    assert crowds.members_of(world, crowds.STAFF_ID) == set(EVERYBODY[:2])


POLICIES = "/v1.0/identity/conditionalAccess/policies"
SCHEDULES = "/v1.0/roleManagement/directory/roleEligibilitySchedules"


@pytest.mark.parametrize("throttled", [POLICIES, SCHEDULES, "/v1.0/users"])
def test_a_429_pauses_its_own_service_and_no_other(world, graph, throttled):
    world.sim.inject("throttled", "GET", throttled)
    outcomes(world, graph.get(throttled))

    paths = (POLICIES, SCHEDULES, "/v1.0/users")
    found = dict(zip(paths, outcomes(world, *map(graph.get, paths)), strict=True))

    assert world.fired("throttled") == 1
    assert [path for path, each in found.items() if isinstance(each, ApiError)] == [throttled]
    assert sum(each.path == throttled for each in world.sim.requests) == 1


def test_an_operation_remembers_its_open_requests_and_not_all_that_it_has_made():
    with recording(keeps_answered=False) as requests:
        hanging = Exchange.begin("POST", "https://graph.example/hangs")
        for _ in range(5000):
            Exchange.begin("GET", "https://graph.example/answers").note_reply(200, {})

    assert hanging in requests
    assert len(requests) < 200
