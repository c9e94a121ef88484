"""A 429 closes the service to every resource, for as long as Azure asks and reason allows."""

import itertools

import pytest

from entra_provider.azure import throttling
from entra_provider.azure.errors import ApiError
from entra_sim.arm import fixed
from tests.support.program import declare
from tests.support.stack import Stack
from tests.transport.scenes import GROUP, arrivals, connect, error, groups_named, script

LONG_AGO = "Sun, 06 Nov 1994 08:49:00 GMT"


def throttled(headers=None):
    return error(429, "TooManyRequests", headers=headers)


@pytest.mark.parametrize(
    ("headers", "pause"),
    [
        ({"Retry-After": "7"}, 7),
        ({"Retry-After": "2.128"}, 2.128),
        ({"Retry-After": "324"}, 324),
        ({"Retry-After": "Sun, 06 Nov 1994 08:49:37 GMT", "Date": LONG_AGO}, 37),
        ({}, 1),
        *(({"Retry-After": nonsense}, 1) for nonsense in ("", "0", "-5", "soon", "nan", LONG_AGO)),
        *(({"Retry-After": absurd}, 60) for absurd in ("86400", "1e300", "inf", "9" * 5000)),
        ({"Retry-After": "Fri, 31 Dec 9999 23:59:59 GMT", "Date": LONG_AGO}, 60),
    ],
    ids=lambda value: str(value)[:50],
)
def test_the_next_request_follows_the_pause(new_world, headers, pause):
    world = new_world("instant")
    script(world, throttled(headers))
    times = arrivals(world)
    Stack(world).up(GROUP)
    assert pause <= times[1] - times[0] < pause + 1
    assert len(groups_named(world)) == 1


def test_without_advice_the_pause_doubles_up_to_a_minute(new_world):
    world = new_world("instant")
    graph = connect(world).graph

    def pause():
        with pytest.raises(ApiError) as refused:
            world.run(graph.get("/v1.0/users"))
        world.wait(refused.value.retry_after + 0.01)
        return refused.value.retry_after

    script(world, *[throttled()] * 8)
    assert [pause() for _ in range(8)] == [1, 2, 4, 8, 16, 32, 60, 60]
    world.run(graph.get("/v1.0/users"))
    script(world, throttled())
    assert pause() == 1


def test_a_wait_for_the_last_moment_of_a_pause_moves_the_clock(monkeypatch):
    throttle = throttling.Throttle()
    monkeypatch.setattr(throttling, "monotonic", lambda: 0.1)
    throttle.pause(0.2)  # which ends at 0.30000000000000004
    monkeypatch.setattr(throttling, "monotonic", lambda: 0.3)
    assert throttle.refusal().retry_after >= 0.001


def test_all_resources_back_off_together(new_world):
    world = new_world("instant")
    count = itertools.count()
    script(world, throttled({"Retry-After": "30"}), when=lambda _request: next(count) == 50)
    times = arrivals(world)
    Stack(world).up({f"g{n}": declare("Group", display_name="Operators") for n in range(40)})
    on_the_wire = 0.1
    assert not [time for time in times if times[50] + on_the_wire < time < times[50] + 30]
    assert times[-1] > times[50] + 30
    assert len(groups_named(world)) == 40


def test_graph_and_resource_manager_have_separate_quotas(new_world):
    world = new_world("instant")
    azure = connect(world)
    script(world, throttled({"Retry-After": "30"}))
    for _ in range(2):
        with pytest.raises(ApiError, match="429"):
            world.run(azure.graph.get("/v1.0/users"))
    assert len(world.sent) == 1
    assert world.run(azure.arm.get(fixed.RESOURCE_GROUP, version="2021-04-01"))["name"] == "example"


def test_endless_throttling_ends_at_the_deadline_with_a_cure(new_world):
    world = new_world("instant")
    world.on_request = lambda _request: throttled({"Retry-After": "20"})
    result = Stack(world).up({"group": GROUP["group"].with_options(timeouts={"create": 90})}, check=False)
    assert "429 TooManyRequests" in result.error
    assert "--parallel" in result.error
    assert len(world.sent) <= 5
