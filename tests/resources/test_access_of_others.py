"""Activations and inherited grants look like ours, and are never adopted or removed."""

import pytest

from entra_sim import seed
from entra_sim.arm import fixed
from tests.support import by_hand, truth
from tests.support.constants import ACTIVE, ELIGIBLE
from tests.support.planes import AzureRoles, EntraRoles, Groups
from tests.support.program import declare
from tests.support.times import DAY

either_form = pytest.mark.parametrize("form", ["standing", "scheduled"])


@pytest.fixture
def profile():
    return "instant"


def active(plane, form):
    return {"it": plane.standing() if form == "standing" else plane.schedule(ACTIVE, days=5)}


def activate(plane):
    plane.ask(ELIGIBLE, "adminAssign")
    plane.activate()
    return plane.only(ACTIVE)


@either_form
def test_an_activation_is_not_adopted(stack, plane, form):
    activation = activate(plane)

    error = stack.up(active(plane, form), check=False).error

    assert "has activated" in error
    assert plane.only(ACTIVE) == activation


def test_an_activation_is_not_removed_in_place_of_an_expired_assignment(world, stack, plane):
    stack.up(active(plane, "scheduled"))
    world.wait(6 * DAY)
    activation = activate(plane)

    stack.refresh()
    assert stack["it"]["status"] == "Expired"
    warnings = stack.destroy().warnings

    assert "has activated" in warnings[0]
    assert plane.only(ACTIVE) == activation


def test_an_activation_is_not_removed_in_place_of_a_standing_grant(world, stack, plane):
    stack.up(active(plane, "standing"))
    world.wait(DAY)
    plane.ask(ACTIVE, "adminRemove")
    activation = activate(plane)

    stack.destroy()

    assert plane.only(ACTIVE) == activation


def test_an_activation_is_no_drift_of_the_eligibility(stack, plane):
    program = {"it": plane.schedule(ELIGIBLE, days=30)}
    stack.up(program)
    plane.activate()
    assert stack.is_quiet(program)


@pytest.mark.parametrize("other", [fixed.SUBSCRIPTION, fixed.VIRTUAL_MACHINE], ids=["above", "below"])
@pytest.mark.parametrize("form", [ELIGIBLE, ACTIVE, "standing"])
def test_a_grant_at_another_scope_is_not_ours(world, stack, other, form):
    theirs, ours = AzureRoles(world, other), AzureRoles(world)
    level = ACTIVE if form == "standing" else form
    theirs.ask(level, "adminAssign")
    before = theirs.only(level)

    result = stack.up({"it": ours.standing() if form == "standing" else ours.schedule(level, days=30)})
    assert ours.only(level)
    assert not result.notices

    stack.destroy()
    assert (ours.existing(level), theirs.only(level)) == ([], before)


@pytest.mark.parametrize("on", [EntraRoles, AzureRoles])
def test_a_role_held_through_a_group_is_not_the_members_own(world, stack, on, level):
    group = by_hand.new_group(world.tenant, isAssignableToRole=True)
    by_hand.add_link(world.tenant, group, seed.BOB_ID)
    theirs, ours = on(world, principal=group), on(world)
    theirs.ask(level, "adminAssign")
    before = theirs.only(level)

    assert not stack.up({"it": ours.schedule(level, days=30)}).notices
    assert "Direct" in [held.raw["memberType"] for held in ours.existing(level)]

    stack.destroy()
    assert theirs.only(level) == before


def test_a_members_list_evicts_nobody_whom_it_did_not_put_there(world, stack):
    group = declare("Group", display_name="Operators", members=[seed.ALICE_ID, seed.CAROL_ID])
    stack.up({"group": group})
    group_id = stack["group"]["id"]
    activate(Groups(world, group_id))
    by_hand.add_link(world.tenant, group_id, seed.PORTAL_ID)
    assert stack.is_quiet({"group": group})
    world.tenant.write("DELETE", f"/v1.0/groups/{group_id}/members/{seed.CAROL_ID}/$ref")
    activate(Groups(world, group_id, principal=seed.CAROL_ID))

    stack.up({"group": group.edited(members=[])})

    assert truth.members(world.tenant, group_id) == {seed.BOB_ID, seed.CAROL_ID, seed.PORTAL_ID}


def test_members_work_in_a_tenant_without_pim(world, stack):
    world.sim.licensed = False
    stack.up(active(Groups(world, seed.APPROVERS_ID), "standing"))
    assert seed.BOB_ID in truth.members(world.tenant, seed.APPROVERS_ID)
    stack.destroy()
    assert truth.members(world.tenant, seed.APPROVERS_ID) == {seed.ALICE_ID}
