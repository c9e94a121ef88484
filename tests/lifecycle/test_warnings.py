"""Mistakes that a read of the tenant reveals stop at preview, and surprising outcomes get a warning."""

import pytest

from entra_provider.azure.errors import Problem
from entra_sim import seed
from entra_sim.arm import fixed
from tests.support import by_hand
from tests.support.constants import ELIGIBLE, NOBODY
from tests.support.planes import PLANES
from tests.support.program import Ref, declare
from tests.support.times import DAY, iso

MISTYPED = declare("DirectoryRoleAssignment", role_id="Globl Reader", principal_object_id=seed.BOB_ID)


@pytest.fixture
def profile():
    return "instant"


@pytest.mark.parametrize(
    ("declared", "nearest"),
    [
        (MISTYPED, "Global Reader"),
        (MISTYPED.edited(principal_object_id=Ref("group")), "Global Reader"),
        (
            declare("PimRoleManagementPolicy", scope=fixed.SUBSCRIPTION, role_definition_id="Contributer"),
            "Contributor",
        ),
    ],
)
def test_a_mistyped_role_stops_at_preview_with_the_nearest_name(stack, declared, nearest):
    result = stack.preview({"group": declare("Group", display_name="G"), "it": declared}, check=False)
    assert f"Did you mean '{nearest}'?" in result.error
    assert result.seconds < 5


@pytest.mark.parametrize("make_plane", PLANES)
def test_a_past_end_stops_the_preview_only_of_a_new_schedule_or_a_new_end(world, stack, make_plane):
    plane, began = make_plane(world), world.now
    program = {"it": plane.schedule(ELIGIBLE, end=began + DAY)}
    stack.up(program)
    world.wait(3 * DAY)

    assert stack.preview(program).steps == []
    assert "has passed" in stack.preview({"new": program["it"]}, check=False).error
    assert (
        "has passed"
        in stack.preview({"it": plane.schedule(ELIGIBLE, end=began + 2 * DAY)}, check=False).error
    )


def test_a_secret_with_a_past_end_stops_at_preview(world, stack):
    secret = declare("ApplicationPassword", application_id=NOBODY, end_date=iso(world.now - 60))
    assert "has passed" in stack.preview({"it": secret}, check=False).error


def test_two_resources_with_one_existing_id_stop_at_preview(stack):
    taken = declare("Group", display_name="Approvers", existing_id=seed.APPROVERS_ID)
    error = stack.preview({"one": taken, "two": taken}, check=False).error
    assert f"Group 'one' and Group 'two' both declare the object {seed.APPROVERS_ID}" in error


def test_a_preview_without_credentials_warns_once(world, stack):
    async def refuse():
        raise Problem("No Azure credentials were found. Sign in.")

    world._connect = refuse
    program = {"one": MISTYPED, "two": MISTYPED.edited(role_id="Global Reader")}

    result = stack.preview(program)

    assert len(result.steps) == 2
    (warning,) = result.warnings
    assert "No Azure credentials were found" in warning


def test_an_existing_id_that_names_nothing_is_not_announced_as_taken_over(stack):
    result = stack.up({"it": declare("Group", display_name="Typo", existing_id=NOBODY)}, check=False)
    assert "does not exist" in result.error
    assert (result.notices, stack.entries) == ([], [])


@pytest.mark.parametrize("make_plane", PLANES)
def test_a_refresh_warns_of_a_deleted_approver(world, stack, make_plane):
    stage = {"primary_approvers": [{"object_id": seed.CAROL_ID}]}
    stack.up(
        {"it": make_plane(world).policy(activation_rules={"require_approval": True, "approval_stage": stage})}
    )
    assert stack.refresh().warnings == []
    by_hand.delete_user(world.tenant, seed.CAROL_ID)

    (warning,) = stack.refresh().warnings

    assert seed.CAROL_ID in warning
    assert "nobody can activate" in warning


def test_thousands_of_mistakes_give_the_first_few_and_a_count(stack):
    members = [f"user-{number}" for number in range(3000)]
    error = stack.preview({"it": declare("Group", display_name="G", members=members)}, check=False).error
    assert "user-0" in error
    assert error.endswith("and 2,990 more mistakes")
    assert len(error) < 3000
