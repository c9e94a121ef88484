"""Groups that take more than the usual permission, or that refuse a member."""

from collections import Counter

import pytest

from entra_provider.azure.errors import Problem
from entra_provider.converge.inspection.forecast import Action
from entra_provider.converge.operations.forecasting import FEW_LINKS
from entra_sim import seed
from tests.support import by_hand, planning, truth
from tests.support.permissions import allow_only, declared_for, run_through
from tests.support.program import Ref, declare
from tests.support.stack import Stack
from tests.support.truth import census

HIDDEN = declare(
    "Group",
    display_name="Board",
    mail_enabled=True,
    types=["Unified"],
    visibility="HiddenMembership",
    members=[seed.BOB_ID],
)


def test_a_hidden_group_works_with_what_it_declares(world, stack):
    programs = [{"it": HIDDEN}, {"it": HIDDEN.edited(members=[seed.CAROL_ID])}]
    allow_only(world, declared_for(programs))
    assert run_through(stack, programs) == ""


def test_whatever_reads_hidden_members_names_the_permission(world, stack):
    hidden = {"mailEnabled": True, "groupTypes": ["Unified"], "visibility": "HiddenMembership"}
    group = by_hand.new_group(world.tenant, **hidden)
    world.sim.deny("Member.Read.Hidden")
    member = declare("GroupMember", group_object_id=group, member_object_id=seed.BOB_ID)
    taken = declare("Group", display_name="By hand", existing_id=group, members=[seed.CAROL_ID])

    for name, declared in {"new": HIDDEN, "member": member, "taken": taken}.items():
        assert "Member.Read.Hidden" in stack.up({name: declared}, check=False).error
    with pytest.raises(Problem, match=r"Member\.Read\.Hidden"):
        stack.look_up("get_group", object_id=group)


@pytest.mark.parametrize("assignable_to_role", [False, True])
def test_group_create_makes_no_group_that_the_stack_could_not_delete(world, stack, assignable_to_role):
    allow_only(world, ["Group.Create", "Group.Read.All", "RoleManagement.ReadWrite.Directory"])
    before, group = census(world.tenant), declare("Group", display_name="Admins")

    error = stack.up({"it": group.edited(assignable_to_role=assignable_to_role)}, check=False).error

    assert "Grant the signed-in principal Group.ReadWrite.All" in error
    assert census(world.tenant) == before


def test_with_group_create_a_group_that_the_principal_owns_can_be_taken_over(world, stack):
    group = by_hand.new_group(world.tenant)
    by_hand.add_link(world.tenant, group, seed.DEPLOYER_ID, "owners")
    allow_only(world, ["Group.Create", "Group.Read.All"])

    stack.up({"it": declare("Group", display_name="Ours now", existing_id=group, members=[seed.BOB_ID])})

    assert truth.members(world.tenant, group) == {seed.BOB_ID}


def test_a_group_in_a_role_assignable_group_is_refused_with_the_cure(stack):
    nested = declare("Group", display_name="Admins", assignable_to_role=True, members=[seed.APPROVERS_ID])
    result = stack.up({"it": nested}, check=False)
    assert "make the group eligible" in result.error
    assert result.seconds < 20


def new_unit(world, name):
    return by_hand.new_unit(world.tenant, name).rpartition("/")[2]


def test_a_group_and_its_unit_cannot_both_list_the_link(world, stack):
    unit = new_unit(world, "West")
    program = {
        "group": declare("Group", display_name="Sales", administrative_unit_ids=[unit]),
        "link": declare(
            "AdministrativeUnitMember", administrative_unit_object_id=unit, member_object_id=Ref("group")
        ),
    }

    assert "both declare" in stack.up(program, check=False).error


def test_a_plan_knows_which_of_many_units_have_the_group(new_world):
    world = new_world("instant")
    stack, units = Stack(world), [new_unit(world, f"Unit {n}") for n in range(FEW_LINKS + 2)]
    group = declare("Group", existing_id=seed.APPROVERS_ID, administrative_unit_ids=units)
    approvers = by_hand.reference_to(world.tenant, seed.APPROVERS_ID)
    world.tenant.write("POST", f"/v1.0/directory/administrativeUnits/{units[0]}/members/$ref", approvers)

    links = planning.only(planning.plan(stack, {"it": group})).links

    assert Counter(link.action for link in links) == {Action.ADOPT: 1, Action.CREATE: len(units) - 1}


def test_one_writeback_setting_keeps_the_other(world, stack):
    group = declare("Group", display_name="Sales", onpremises_group_type="UniversalSecurityGroup")
    stack.up({"it": group})
    path = f"/beta/groups/{stack['it']['id']}"
    as_documented = {"isEnabled": False, "onPremisesGroupType": "universalSecurityGroup"}
    world.tenant.write("PATCH", path, {"writebackConfiguration": as_documented})
    world.wait(600)
    assert stack.is_quiet({"it": group})

    stack.up({"it": group.edited(onpremises_group_type=None, writeback_enabled=True)})

    found = stack.look_up("get_group", display_name="Sales")
    assert world.tenant.get(path)["writebackConfiguration"]["isEnabled"] is found["writeback_enabled"] is True
    assert found["onpremises_group_type"] == "UniversalSecurityGroup"


def test_a_group_without_members_is_not_resumed_with_a_stranger_in_it(world, stack):
    program = {"it": declare("GroupWithoutMembers", display_name="Sales")}
    stack.up(program)
    by_hand.add_link(world.tenant, stack["it"]["id"], seed.CAROL_ID)
    world.wait(600)

    result = Stack(world).up(program, check=False)  # the same stack, which has lost its state

    assert seed.CAROL_ID in result.error


def test_an_unmarked_group_with_writeback_is_recognised_after_a_lost_reply(world, stack):
    world.sim.inject("lost_reply", "POST", "/groups")
    unmarked = {"display_name": "Sales", "assignable_to_role": True, "mail_nickname": "sales"}

    stack.up({"it": declare("Group", **unmarked, writeback_enabled=True)})

    assert world.fired("lost_reply")
    assert len(world.tenant.list("/v1.0/groups", filter="displayName eq 'Sales'")) == 1
