"""A refresh of many resources is answered from listings, and finds all that their own reads would."""

import httpx
import pytest

from entra_provider.converge.lifecycle import Lifecycle
from entra_provider.endpoints import read_ahead
from tests.support import crowds
from tests.support.crowds import STAFF_ID, round_trips
from tests.support.stack import Result

GUESTS = 30


@pytest.fixture
def profile():
    return "instant"


def settled(stack, program):
    stack.up(program)
    stack.world.wait(600)
    stack.parallel = 8
    return stack


def changed(result):
    return {name for _, name in result.steps}


def is_listing(request, path):
    return request.url.path.endswith(path) and "id eq" not in request.url.params.get("$filter", "")


def test_the_cost_follows_the_lists(world, stack):
    settled(stack, crowds.guests(100))
    logged = len(world.sim.requests)

    assert not stack.refresh().steps

    assert len(world.sim.requests) - logged <= 50, "terraform-provider-azuread makes 206"


def test_so_it_does_for_eligibilities_over_several_pages(world, stack):
    settled(stack, crowds.eligibilities(crowds.add_users(world, 150)))
    logged = len(world.sim.requests)

    assert not stack.refresh().steps

    assert len(world.sim.requests) - logged < 150


def test_each_listing_has_round_trips_of_its_own(world, stack):
    settled(stack, crowds.guests(GUESTS))

    trips = round_trips(world, stack.refresh)

    for path in ("/users", "/members"):
        has_it = [
            trip
            for trip in trips
            for each in trip.items or [trip]
            if each.path.endswith(path) and "$top" in each.query
        ]
        assert len(set(map(id, has_it))) == len(has_it) >= world.certainty.agreeing_reads


def test_drift_is_found_and_repaired(world, stack):
    program = crowds.guests(GUESTS)
    program["guest20"] = program["guest20"].edited(job_title="Cook")
    settled(stack, program)
    guest = {number: stack[f"guest{number}"]["user_id"] for number in range(GUESTS)}
    world.tenant.write("PATCH", f"/v1.0/users/{guest[20]}", {"jobTitle": "Boss"})
    world.tenant.write("DELETE", f"/v1.0/groups/{stack['group']['id']}/members/{guest[21]}/$ref")
    world.tenant.write("DELETE", f"/v1.0/users/{guest[22]}")

    assert changed(stack.refresh()) == {"guest20", "member21", "guest22", "member22"}

    stack.up(program)
    assert world.tenant.get(f"/v1.0/users/{guest[20]}")["jobTitle"] == "Cook"
    assert len(crowds.members_of(world, stack["group"]["id"])) == GUESTS


@pytest.mark.parametrize("agreeing_reads", [1, 3])
def test_a_guest_who_became_a_member_has_left_the_listing_and_is_not_gone(world, stack, agreeing_reads):
    world.certainty = type(world.certainty)(agreeing_reads=agreeing_reads)
    settled(stack, crowds.guests(GUESTS))
    world.tenant.write("PATCH", f"/v1.0/users/{stack['guest20']['user_id']}", {"userType": "Member"})

    result = stack.refresh()

    assert stack.entry("guest20")
    assert not result.warnings


@pytest.mark.parametrize("fresh", range(3))
@pytest.mark.parametrize(("path", "lost"), [("/members", "member20"), ("/users", "guest20")])
def test_one_fresh_listing_among_stale_reads_is_enough(world, stack, path, lost, fresh):
    """The resource's own first three reads are stale too, so it must count what the listing showed."""
    settled(stack, crowds.guests(GUESTS))
    guest_id, listings, own = stack["guest20"]["user_id"], [], []
    row = world.tenant.get(f"/v1.0/users/{guest_id}")
    world.tenant.write("DELETE", f"/v1.0/users/{guest_id}")

    def stale(request, response):
        if is_listing(request, path):
            listings.append(request)
            if len(listings) <= 3 and len(listings) - 1 != fresh:
                return httpx.Response(200, json={"value": [*response.json()["value"], row]})
        elif guest_id in str(request.url) and path in request.url.path:
            own.append(request)
            if len(own) <= 3:
                return httpx.Response(200, json=row if path == "/users" else {"value": [row]})
        return None

    world.on_response = stale

    assert lost in changed(stack.refresh())
    assert len(listings) >= 3


def test_a_listing_that_is_forbidden_is_tried_once(world, stack):
    settled(stack, crowds.guests(GUESTS + 30))
    refused = []

    def forbid(request):
        if is_listing(request, "/users"):
            refused.append(request)
            return httpx.Response(
                403, json={"error": {"code": "Authorization_RequestDenied", "message": "No."}}
            )
        return None

    world.on_request = forbid
    result = stack.refresh()

    assert (result.steps, result.warnings, len(refused)) == ([], [], 1)


def test_a_list_that_is_too_long_is_given_up_and_its_absences_mean_nothing(world, stack, monkeypatch):
    monkeypatch.setattr(read_ahead, "MOST_ROWS", 999)
    ids = crowds.add_users(world, 1100, in_staff=1040)
    settled(stack, crowds.memberships(ids[1040:]))
    logged = len(world.sim.requests)

    assert not stack.refresh().steps

    assert sum("$skiptoken" in each.query for each in world.sim.requests[logged:]) == 0
    assert len(crowds.members_of(world, STAFF_ID)) == 1100


def test_a_few_members_do_not_list_their_group(world, stack):
    ids = crowds.add_users(world, 50, in_staff=45)
    settled(stack, crowds.memberships(ids[45:])).refresh()

    reads = [each for each in world.sim.requests if each.path.endswith("/members")]
    assert reads
    assert all("$filter" in each.query for each in reads)


def test_the_first_write_ends_it(world, stack):
    """Under `up --refresh --run-program`, one resource is written while others have yet to be refreshed."""
    settled(stack, crowds.guests(GUESTS))
    lifecycle = Lifecycle(world.new_run(), lambda _urn: Result())
    states = [stack.entry(f"member{number}").outputs for number in range(GUESTS)]
    for state in states[:10]:
        world.run(lifecycle.read(state))

    world.run(lifecycle.delete(states[20]))

    assert world.run(lifecycle.read(states[20])) is None
