"""Eligibilities and active assignments, on all three planes."""

from types import SimpleNamespace

import pytest

from tests.support.constants import ACTIVE, ELIGIBLE
from tests.support.planes import PLANES, EntraRoles, Groups
from tests.support.stack import Stack
from tests.support.times import DAY, iso

PERMANENCE = {
    "eligible_assignment_rules": {"expiration_required": False},
    "active_assignment_rules": {"expiration_required": False},
}
without_lag = pytest.mark.parametrize("profile", ["instant"])


def close_to(moment):
    return pytest.approx(moment, abs=90, rel=0)


@without_lag
def test_every_kind_of_term_follows_from_another_in_place(world, stack, plane, level):
    policy, date = {"policy": plane.policy(**PERMANENCE)}, int(world.now) + 10 * DAY

    def apply(**term):
        program = policy | {"it": plane.schedule(level, **term)}
        steps = stack.up(program).steps
        assert stack.is_quiet(program)
        assert plane.has_access() == (level == ACTIVE)
        return dict(map(reversed, steps))["it"], plane.only(level).end

    assert apply() == ("create", None)
    assert apply(days=30) == ("update", close_to(world.now + 30 * DAY))
    assert apply(end=date) == ("update", date)
    assert stack["it"]["ends_at"] == iso(date)
    assert apply() == ("update", None)
    assert not stack["it"].get("ends_at")
    assert not [r for r in plane.requests(level) if "adminremove" in str(r).lower()], "access never had a gap"


def test_permanent_assignment_false_beside_a_duration_means_the_duration(world, stack):
    plane = EntraRoles(world)
    stack.up({"it": plane.schedule(ELIGIBLE, days=5, permanent_assignment=False)})
    assert plane.only(ELIGIBLE).days == 5


def test_a_future_start_gives_no_access_until_then_and_stays_quiet(world, stack, plane):
    start = int(world.now) + 2 * DAY
    program = {"it": plane.schedule(ACTIVE, days=10, start=start)}

    stack.up(program)
    assert (plane.only(ACTIVE).start, plane.only(ACTIVE).days, plane.has_access()) == (start, 10, False)
    assert stack.is_quiet(program)

    world.wait(3 * DAY)
    assert plane.has_access()
    assert stack.is_quiet(program)
    stack.destroy()
    assert not plane.has_access()


@pytest.mark.parametrize("days_later", [0, 50])
@without_lag
def test_a_schedule_that_is_still_to_come_is_cancelled(world, stack, plane, level, days_later):
    stack.up({"it": plane.schedule(level, days=10, start=world.now + 60 * DAY)})
    world.wait(days_later * DAY)

    stack.destroy()

    world.wait((61 - days_later) * DAY)
    assert (plane.existing(level), plane.has_access()) == ([], False)


def test_a_start_can_be_brought_forward_to_now(world, stack, plane):
    stack.up({"it": plane.schedule(ACTIVE, days=10, start=world.now + 2 * DAY)})
    stack.up({"it": plane.schedule(ACTIVE, days=10)})
    assert plane.has_access()


def test_a_start_in_the_past_means_at_once(world, stack, plane):
    program = {"it": plane.schedule(ELIGIBLE, days=10, start=world.now - 5 * DAY)}
    stack.up(program)
    assert plane.only(ELIGIBLE).end == close_to(world.now + 10 * DAY)
    assert stack.is_quiet(program)


def test_an_end_in_the_past_is_an_error_and_nothing_is_sent(world, stack, plane):
    error = stack.up({"it": plane.schedule(ELIGIBLE, end=world.now - DAY)}, check=False).error
    assert "has passed" in error
    assert not world.writes()


def test_this_machines_clock_does_not_decide_the_start(world, stack, plane, monkeypatch):
    monkeypatch.setattr("entra_provider.azure.clock.time", SimpleNamespace(time=lambda: world.now + DAY))
    stack.up({"it": plane.schedule(ACTIVE, days=5)})
    assert len(plane.requests(ACTIVE)) == 1
    assert plane.has_access()


def test_a_new_justification_does_not_restart_the_clock(world, stack, plane, level):
    stack.up({"it": plane.schedule(level, days=30)})
    end = plane.only(level).end
    world.wait(10 * DAY)
    program = {"it": plane.schedule(level, days=30, justification="Audited")}

    stack.up(program)

    assert plane.only(level).end == close_to(end)
    assert "Audited" in [request["justification"] for request in plane.requests(level)]
    assert stack.is_quiet(program)


@without_lag
def test_an_extension_by_hand_is_cut_back_to_the_first_end(world, stack, plane, level):
    program = {"it": plane.schedule(level, days=30)}
    stack.up(program)
    end = plane.only(level).end
    world.wait(10 * DAY)
    plane.ask(level, "adminUpdate", "P90D")

    assert ("drift", "it") in stack.up(program, refresh=True).steps

    assert plane.only(level).end == close_to(end)


@without_lag
def test_day_46_is_quiet_and_can_still_be_edited_and_destroyed(world, stack, plane, level):
    program = {"it": plane.schedule(level, days=90)}
    stack.up(program)
    world.wait(46 * DAY)
    assert not plane.requests(level)

    assert stack.is_quiet(program)
    stack.up({"it": plane.schedule(level, days=20)})
    assert plane.only(level).days == 20
    stack.destroy()
    assert not plane.existing(level)


@pytest.mark.parametrize("on", PLANES)
def test_destroy_waits_out_the_five_minute_rule(new_world, on):
    world = new_world("instant", faults=["five_minute_rule"])
    stack, plane = Stack(world), on(world)
    stack.up({level: plane.schedule(level, days=30) for level in (ELIGIBLE, ACTIVE)})

    result = stack.destroy()

    assert world.fired("five_minute_rule")
    assert 290 < result.seconds < 360
    assert (plane.existing(ELIGIBLE), plane.existing(ACTIVE), plane.has_access()) == ([], [], False)


@pytest.mark.parametrize(
    "fault", ["schedule_update_too_soon", "schedule_keeps_duration", "removal_reported_missing"]
)
def test_edits_and_removal_hold_up_under_pims_quirks(new_world, fault):
    world = new_world("instant", faults={fault: 1})
    stack, plane = Stack(world), Groups(world)
    for days in (10, 20, 30):
        program = {"it": plane.schedule(ELIGIBLE, days=days)}
        stack.up(program)
        assert stack["it"]["ends_at"][:10] == iso(world.now + days * DAY)[:10]
    assert stack.is_quiet(program)

    stack.destroy()

    assert world.fired(fault)
    assert not plane.existing(ELIGIBLE)


@pytest.mark.parametrize("on", PLANES)
def test_the_schedule_of_a_deleted_principal_does_not_block_destroy(new_world, on):
    world = new_world("laggy", faults=["schedule_outlives_principal"])
    stack, plane = Stack(world), on(world)
    stack.up({"it": plane.schedule(ELIGIBLE, days=30)})
    world.wait(DAY)
    world.tenant.write("DELETE", f"/v1.0/users/{plane.principal}")

    stack.destroy()

    assert world.fired("schedule_outlives_principal")
    assert not stack.entries


def test_a_tenant_without_the_licence_is_told_at_once(world, stack, plane):
    world.sim.licensed = False
    result = stack.up({"it": plane.schedule(ELIGIBLE, days=30)}, check=False)
    assert "P2" in result.error
    assert result.seconds < 5
