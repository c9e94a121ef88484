"""A grant whose time has run out is reported, and comes back only if the program asks."""

import pytest

from tests.support.portal import ACTIVE, DAY, ELIGIBLE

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
    assert not plane.held(level)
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

    error = stack.up(program, refresh=True, check=False).error

    assert "has passed" in error
    assert plane.only(level).days == 2
