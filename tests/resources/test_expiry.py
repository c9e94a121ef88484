"""A grant whose time has run out is reported, and comes back only if the program asks."""

import pytest

from tests.support.constants import ACTIVE, ELIGIBLE
from tests.support.times import DAY, iso

without_lag = pytest.mark.parametrize("profile", ["instant"])


@without_lag
@pytest.mark.parametrize("term", ["duration", "date"])
def test_an_expired_grant_is_reported_and_not_granted_again(world, stack, plane, level, term):
    program = {
        "it": plane.schedule(level, **({"days": 5} if term == "duration" else {"end": world.now + 5 * DAY}))
    }
    stack.up(program)
    world.wait(6 * DAY)
    since = len(world.sim.requests)

    result = stack.up(program, refresh=True)
    stack.up({"it": program["it"].edited(justification="Reworded")})

    assert "Expired at" in result.warnings[0]
    assert not result.steps
    assert stack["it"]["status"] == "Expired"
    assert not world.writes(since)
    assert not plane.existing(level)
    assert stack.destroy().seconds < 30


@pytest.mark.parametrize("days_later", [6, 60], ids=["while PIM remembers it", "later"])
def test_another_term_grants_it_again(world, stack, plane, days_later):
    stack.up({"it": plane.schedule(ACTIVE, days=5)})
    world.wait(days_later * DAY)

    stack.up({"it": plane.schedule(ACTIVE, days=7)}, refresh=True)

    assert plane.only(ACTIVE).days == 7
    assert stack["it"]["status"] == "Provisioned"


def test_a_replacement_grants_it_again(world, stack, plane):
    program = {"it": plane.schedule(ACTIVE, days=5)}
    stack.up(program)
    world.wait(6 * DAY)

    stack.up(program, replace=["it"])

    assert plane.has_access()


@pytest.mark.parametrize(
    ("level", "day", "ends_on"),
    [(ELIGIBLE, 15, 30), (ACTIVE, 25, 55), (ELIGIBLE, 35, 65), (ACTIVE, 100, 130)],
)
def test_renew_within_renews_only_near_the_end_or_after_it(world, stack, plane, level, day, ends_on):
    program, began = {"it": plane.schedule(level, days=30, renew_within="P10D")}, world.now
    stack.up(program)
    world.wait(day * DAY)

    stack.up(program, refresh=True)

    assert round((plane.only(level).end - began) / DAY) == ends_on
    assert stack.is_quiet(program)


def test_renew_within_can_be_added_after_the_end(world, stack, plane):
    stack.up({"it": plane.schedule(ELIGIBLE, days=30)})
    world.wait(35 * DAY)

    stack.up({"it": plane.schedule(ELIGIBLE, days=30, renew_within="P10D")})

    assert plane.only(ELIGIBLE).days == 30


def test_a_short_renewal_by_hand_is_not_stretched_to_a_whole_new_term(world, stack, plane, level):
    program = {"it": plane.schedule(level, days=30)}
    stack.up(program)
    world.wait(31 * DAY)
    plane.ask(level, "adminRenew", "P2D")

    assert "not the stack's" in stack.up(program, refresh=True).warnings[0]

    assert plane.only(level).days == 2


@without_lag
@pytest.mark.parametrize("renew_within", [None, "P5D"])
def test_a_grant_by_hand_after_ours_has_expired_is_reported_and_left(
    world, stack, plane, level, renew_within
):
    program = {"it": plane.schedule(level, days=30, renew_within=renew_within)}
    stack.up(program)
    world.wait(31 * DAY)
    plane.ask(level, "adminAssign", "P10D")
    theirs = plane.only(level)
    world.wait(600)

    assert "not the stack's" in stack.up(program, refresh=True).warnings[0]
    assert "not the stack's" in stack.up({}).warnings[0]

    assert plane.only(level) == theirs


@without_lag
@pytest.mark.parametrize(("day", "ends_on"), [(5, 25), (25, 30)])
@pytest.mark.parametrize("name", ["it", "renamed"])
def test_a_shorter_term_never_ends_later(world, stack, plane, name, day, ends_on):
    began = world.now
    stack.up({"it": plane.schedule(ACTIVE, days=30)})
    world.wait(day * DAY)
    program = {name: plane.schedule(ACTIVE, days=20)}

    stack.up(program)

    assert round((plane.only(ACTIVE).end - began) / DAY) == ends_on
    assert stack.is_quiet(program)


@without_lag
def test_a_shorter_term_does_not_revive_an_expired_grant(world, stack, plane):
    stack.up({"it": plane.schedule(ACTIVE, days=30)})
    world.wait(35 * DAY)
    stack.up({"it": plane.schedule(ACTIVE, days=20)})
    assert not plane.has_access()


@without_lag
def test_a_repair_does_not_start_the_term_again(world, stack, plane, level):
    program, began = {"it": plane.schedule(level, days=30)}, world.now
    stack.up(program)
    world.wait(25 * DAY)
    plane.ask(level, "adminRemove")

    stack.refresh()
    stack.up(program)

    assert round((plane.only(level).end - began) / DAY) == 30
    assert stack.is_quiet(program)


@without_lag
def test_an_adoption_that_moves_the_end_gives_both_dates(world, stack, plane):
    plane.ask(ELIGIBLE, "adminAssign", "P30D")
    world.wait(10 * DAY)
    before = plane.only(ELIGIBLE).end

    (notice,) = stack.up({"it": plane.schedule(ELIGIBLE, days=90)}).notices

    assert f"its end from {iso(before)} to {iso(plane.only(ELIGIBLE).end)}" in notice


@without_lag
@pytest.mark.parametrize("day", [1, 25])
def test_granting_again_to_a_disabled_account_warns(world, stack, plane, day):
    program = {"it": plane.schedule(ELIGIBLE, days=30, renew_within="P10D")}
    assert stack.up(program).warnings == []
    world.wait(day * DAY)
    plane.ask(ELIGIBLE, "adminRemove")
    world.tenant.write("PATCH", f"/v1.0/users/{plane.principal}", {"accountEnabled": False})

    gone, granted = stack.up(program, refresh=True).warnings

    assert "The next `up` makes it again" in gone
    assert "'Bob Brown'" in granted
    assert "is disabled" in granted


@without_lag
def test_a_renewal_is_announced_with_its_date(world, stack, plane):
    stack.up({"it": plane.schedule(ELIGIBLE, days=30, renew_within="P10D")})
    world.wait(25 * DAY)

    (warning,) = stack.refresh().warnings

    assert f"it ends at {iso(plane.only(ELIGIBLE).end)}" in warning
    assert "renews it for P30D" in warning
