"""Waiting for what another provider writes."""

import pytest

from entra_sim.arm import fixed
from tests.support import by_hand
from tests.support.program import declare


def check(expect, resource_id=fixed.VIRTUAL_MACHINE, api_version="2024-07-01"):
    declared = declare("ResourceCheck", resource_id=resource_id, api_version=api_version, expect=expect)
    return {"it": declared.with_options(timeouts={"create": 60, "update": 60})}


@pytest.mark.parametrize(
    "expect",
    [
        {"properties.provisioningState": "Succeeded"},
        {"PROPERTIES": {"provisioningstate": "Succeeded"}},
        {"id": fixed.VIRTUAL_MACHINE.upper()},
        {"identity.userAssignedIdentities": {fixed.EXISTING_IDENTITY.lower(): {}}},
    ],
)
def test_values_match_by_meaning_and_nothing_is_written(world, stack, expect):
    stack.up(check(expect))
    assert stack.is_quiet(check(expect))
    stack.destroy()
    assert not world.writes()


def test_it_returns_when_the_value_shows(world, stack):
    identity = {
        "type": "UserAssigned",
        "userAssignedIdentities": {by_hand.new_identity(world.tenant, "late"): {}},
    }
    world.loop.call_later(30, world.tenant.write, "PATCH", fixed.VIRTUAL_MACHINE, {"identity": identity})
    assert stack.up(check({"identity": identity})).seconds > 25


def test_a_value_that_never_shows_is_an_error_with_what_was_seen(stack):
    error = stack.up(check({"location": "mars"}), check=False).error
    assert f'location is "{fixed.LOCATION}", not "mars"' in error


def test_a_change_of_the_version_is_checked_too(stack):
    stack.up(check({"location": fixed.LOCATION}))
    assert (
        "1999-01-01"
        in stack.up(check({"location": fixed.LOCATION}, api_version="1999-01-01"), check=False).error
    )


def test_a_value_that_has_gone_is_drift_and_fails_the_next_run(world, stack):
    program = check({"identity.userAssignedIdentities": {fixed.EXISTING_IDENTITY: {}}})
    stack.up(program)
    world.tenant.write("PATCH", fixed.VIRTUAL_MACHINE, {"identity": {"type": "None"}})

    result = stack.up(program, refresh=True, check=False)

    assert result.steps == [("drift", "it")]
    assert "monitoring" in result.error
