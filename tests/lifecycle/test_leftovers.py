"""What `doctor --stack` finds of an operation that a kill has ended."""

import pytest

from entra_sim import seed
from entra_sim.arm import fixed
from tests.cases import CASES
from tests.support import truth
from tests.support.deployment import Deployment
from tests.support.program import declare, without_it
from tests.support.stack import Result
from tests.support.truth import census

WRITING = [kind for kind in CASES if kind not in ("ResourceCheck", "DirectoryRole")]


@pytest.fixture
def profile():
    return "instant"


def inspect(stack, operation, declared):
    """As the engine's pending operation has it: the new inputs, and the old state."""
    world, logged = stack.world, len(stack.world.sim.requests)
    deployment = Deployment(stack, Result(), dry=False, continue_on_error=False)
    state = None if operation == "creating" else stack.entry("it").outputs
    lifecycle = deployment.processes.of("it", declared)
    left = world.run(lifecycle.inspect(operation, deployment.props_of("it", declared), state))
    assert world.writes(logged) == []
    return left


def once_changed(world):
    before = census(world.tenant)
    return lambda _request: census(world.tenant) != before


@pytest.mark.parametrize("kind", WRITING)
def test_what_a_killed_create_made_is_named(world, stack, kind):
    program = CASES[kind].program
    stack.up(without_it(program))
    before = inspect(stack, "creating", program["it"]).found
    assert before == [] or all(text.endswith("as declared. It may have been so before") for text in before)

    assert stack.up(program, kill_when=once_changed(world)).killed
    world.wait(60)

    left = inspect(stack, "creating", program["it"])
    assert len(left.found) > len(before)
    assert "`pulumi up`" in left.to_keep + left.to_undo


@pytest.mark.parametrize("kind", [kind for kind in WRITING if not CASES[kind].reader.is_setting])
def test_what_a_killed_delete_removed_is_named(world, stack, kind):
    program = CASES[kind].program
    stack.up(program)
    assert inspect(stack, "deleting", program["it"]).found == []

    assert stack.up(without_it(program), kill_when=once_changed(world)).killed
    world.wait(60)

    assert inspect(stack, "deleting", program["it"]).found


def test_a_killed_update_is_undone_as_the_advice_says(world, stack):
    first = declare("Group", display_name="Admins", members=[seed.ALICE_ID])
    edited = first.edited(display_name="Others", members=[seed.BOB_ID])
    stack.up({"it": first})
    before, group = census(world.tenant), stack["it"]["id"]
    assert inspect(stack, "updating", edited).found == []
    assert stack.up(
        {"it": edited}, kill_when=lambda _: seed.BOB_ID in truth.members(world.tenant, group)
    ).killed

    left = inspect(stack, "updating", edited)

    assert left.found == [
        "display_name of the group 'Others' is \"Others\"",
        f"member {seed.BOB_ID} of group {group} exists, and is in no state",
        f"member {seed.ALICE_ID} of group {group} is gone, and state lists it",
    ]
    assert "Revoke by hand" in left.to_undo
    world.tenant.write("DELETE", f"/v1.0/groups/{group}/members/{seed.BOB_ID}/$ref")
    stack.up({"it": first}, refresh=True)
    assert census(world.tenant) == before


def test_a_check_in_state_does_not_hide_the_identity_that_it_checks(world, stack):
    identity = declare("UserAssignedIdentity", resource_group_name="example", name="backup")
    assert stack.up({"it": identity}, kill_when=once_changed(world)).killed
    made = f"{fixed.RESOURCE_GROUP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/backup"
    stack.up(
        {
            "check": declare(
                "ResourceCheck", resource_id=made, api_version="2024-11-30", expect={"name": "backup"}
            )
        }
    )

    assert inspect(stack, "creating", identity).found
