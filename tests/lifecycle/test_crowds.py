"""Thousands of links and hundreds of grants: what they cost, and that no queue of ours fails them."""

import asyncio
import json

import httpx
import pytest

from entra_provider.converge.ownership import links
from entra_provider.converge.ownership.adopted import MOST_ADOPTIONS_NAMED
from entra_provider.endpoints import limits
from entra_sim import seed
from tests.support import crowds
from tests.support.crowds import STAFF_ID, members_of, round_trips
from tests.support.program import declare
from tests.support.stack import Stack

SCHEDULES = "/v1.0/identityGovernance/privilegedAccess/group/eligibilitySchedules"


@pytest.fixture
def profile():
    return "instant"


def group_of(ids, **inputs):
    return {"it": declare("Group", display_name="Staff" if inputs else "Crew", members=ids, **inputs)}


def binds(world):
    bodies = (json.loads(each.body) for each in world.writes() if each.method == "PATCH")
    return [body["members@odata.bind"] for body in bodies if "members@odata.bind" in body]


def eligible(world):
    return {row["principalId"] for row in world.tenant.list(SCHEDULES, filter=f"groupId eq '{STAFF_ID}'")}


def test_a_group_of_a_thousand_is_made_and_refreshed_in_few_round_trips(world, stack):
    ids = crowds.add_users(world, 1000)

    assert len(round_trips(world, lambda: stack.up(group_of(ids)))) <= 150
    assert members_of(world, stack["it"]["id"]) == set(ids)
    assert len(round_trips(world, stack.refresh)) <= 30


@pytest.mark.slow
def test_it_is_taken_over_in_few_on_a_slow_network_and_within_a_short_deadline(world, stack):
    ids = crowds.add_users(world, 1000, in_staff=1000)
    world.round_trip_s = 0.3
    program = {"it": group_of(ids, existing_id=STAFF_ID)["it"].with_options(timeouts={"create": 60})}

    result = stack.up(program)

    assert len(world.sim.round_trips) <= 200
    assert all(each.status >= 400 for each in world.writes())
    assert sum(each.startswith("Adopted member") for each in result.notices) == MOST_ADOPTIONS_NAMED
    assert any(each.startswith(f"Adopted {1000 - MOST_ADOPTIONS_NAMED} more") for each in result.notices)


@pytest.mark.parametrize("number", range(3))
def test_many_members_converge_under_every_fault(new_world, number):
    world = new_world("hostile", number)
    stack, ids = Stack(world), crowds.add_users(world, 90)

    for listed in (ids[:60], ids[30:]):
        stack.up(group_of(listed))
        assert members_of(world, stack["it"]["id"]) == set(listed)
        assert stack.is_quiet(group_of(listed))
    assert binds(world)
    assert world.fired("stale_read")


def test_one_wrong_id_fails_alone_and_is_named(world, stack):
    ids, wrong = crowds.add_users(world, 30), crowds.user_id(999)

    result = stack.up(group_of([*ids, wrong]), check=False)

    assert f"wanted:    member {wrong} of" in result.error
    assert members_of(world, stack["it"]["id"]) == set(ids)


@pytest.mark.parametrize("fault", ["lost_reply", "lost_reply_5xx"])
def test_members_bound_without_a_reply_are_ours(world, stack, fault):
    ids = crowds.add_users(world, 30)
    world.sim.inject(fault, "PATCH", r"/groups/[0-9a-f-]+$")

    result = stack.up(group_of(ids))

    assert world.fired(fault)
    assert members_of(world, stack["it"]["id"]) == set(ids)
    assert not any("Adopted" in each for each in result.notices)


def test_ctrl_c_during_the_binds_leaves_nothing_that_state_lacks(world, stack):
    ids = crowds.add_users(world, 400)
    stack.up(group_of(ids), check=False, cancel_when=lambda request: b"members@odata.bind" in request.content)
    assert members_of(world, stack["it"]["id"])

    stack.up(group_of([seed.BOB_ID]))

    assert members_of(world, stack["it"]["id"]) == {seed.BOB_ID}


def test_a_member_who_was_there_is_told_from_the_newcomers(world, stack):
    ids = crowds.add_users(world, 30, in_staff=1)

    result = stack.up(group_of(ids, existing_id=STAFF_ID))

    assert members_of(world, STAFF_ID) == set(ids)
    assert ["user0@example.com" in each for each in result.notices if each.startswith("Adopted member")] == [
        True
    ]


def test_members_beyond_those_that_are_worked_on_at_once_get_their_turn(world, stack, monkeypatch):
    monkeypatch.setattr(links, "WAVE", 10)
    ids = crowds.add_users(world, 35)

    stack.up(group_of(ids))

    assert max(map(len, binds(world))) == 10
    assert members_of(world, stack["it"]["id"]) == set(ids)


def test_a_wrong_id_does_not_hold_up_the_next_wave(world, stack, monkeypatch):
    monkeypatch.setattr(links, "WAVE", 10)
    ids, wrong = crowds.add_users(world, 35), crowds.user_id(999)

    result = stack.up(group_of([*ids[:5], wrong, *ids[5:]]), check=False)

    added = [each.time for each in world.writes() if each.status < 300]
    assert result.seconds > 120 > 10 > max(added) - min(added)
    assert members_of(world, stack["it"]["id"]) == set(ids)


def test_a_takeover_that_waits_for_the_quota_still_shares_its_reads(world, stack, monkeypatch):
    monkeypatch.setattr(links, "WAVE", 200)
    monkeypatch.setitem(vars(limits.WRITES), "requests", 100)
    ids = crowds.add_users(world, 400, in_staff=400)

    result = stack.up(group_of(ids, existing_id=STAFF_ID))

    assert result.seconds > 5 * 60
    assert len(world.writes()) == len(ids)
    assert sum(each.method == "GET" for each in world.sim.requests) < len(ids) / 3


def test_those_that_wait_for_it_do_not_stop_the_clock_of_the_others(world, stack, monkeypatch):
    monkeypatch.setattr(links, "WAVE", 10)
    ids = crowds.add_users(world, 35)
    world.on_request = lambda request: httpx.Response(503, json={}) if request.method == "POST" else None

    result = stack.up(with_deadline(group_of(ids, existing_id=STAFF_ID), 60), check=False)

    assert "503" in result.error
    assert result.seconds < 2 * 60


def test_ctrl_c_starts_none_of_those_that_wait(world, stack, monkeypatch):
    monkeypatch.setattr(links, "WAVE", 10)
    ids = crowds.add_users(world, 35)

    stack.up(group_of(ids), check=False, cancel_when=lambda request: b"members@odata.bind" in request.content)

    assert members_of(world, stack["it"]["id"]) == set(ids[:10])
    stack.up(group_of(ids[5:]))
    assert members_of(world, stack["it"]["id"]) == set(ids[5:])


def test_guests_on_a_laggy_tenant_poll_together(new_world):
    world = new_world("laggy")
    stack, program = Stack(world), crowds.guests(40)

    assert len(round_trips(world, lambda: stack.up(program))) <= 8 * len(program)
    assert len(members_of(world, stack["group"]["id"])) == 40


@pytest.mark.parametrize("is_paced", [True, False])
def test_invitations_stay_within_their_quota(new_world, monkeypatch, is_paced):
    world = new_world("instant", faults=["graph_quota"])
    if not is_paced:
        monkeypatch.setattr(limits, "_QUOTAS", {})
    invitations = {name: each for name, each in crowds.guests(200).items() if each.kind == "Invitation"}

    Stack(world).up(invitations)

    assert len(world.tenant.list("/v1.0/users", filter="userType eq 'Guest'")) >= 200
    assert any(each.status == 429 for each in world.sim.requests) != is_paced


def with_deadline(program, seconds):
    return {name: declared.with_options(timeouts={"create": seconds}) for name, declared in program.items()}


def test_time_in_a_queue_that_moves_fails_nobody(world, stack):
    ids = crowds.add_users(world, 100)
    world.round_trip_s = 2

    result = stack.up(with_deadline(crowds.eligibilities(ids), 60))

    assert result.seconds > 3 * 60
    assert eligible(world) == set(ids)


def test_when_azure_fails_every_write_they_time_out_together(world, stack):
    ids = crowds.add_users(world, 100)
    world.round_trip_s = 2
    world.on_request = lambda request: httpx.Response(503, json={}) if request.method == "POST" else None

    result = stack.up(with_deadline(crowds.eligibilities(ids), 60), check=False, continue_on_error=True)

    assert len(result.errors) == len(ids)
    assert result.seconds < 2 * 60


def test_and_so_they_do_when_it_answers_none(world, stack, monkeypatch):
    ids, serve = crowds.add_users(world, 100), world._serve

    async def hang(request):
        if request.url.path.endswith("Requests") and request.method == "POST":
            await asyncio.sleep(86_400)
        return await serve(request)

    monkeypatch.setattr(world, "_serve", hang)

    result = stack.up(with_deadline(crowds.eligibilities(ids), 60), check=False, continue_on_error=True)

    assert len(result.errors) == len(ids)
    assert result.seconds < 3 * 60
