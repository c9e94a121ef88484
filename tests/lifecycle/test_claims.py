"""Pulumi creates the new before it deletes the old. What the program still declares must survive that."""

import pytest

from entra_sim import seed
from entra_sim.arm import fixed
from tests.support.program import Ref, declare, renamed
from tests.support.specimens import SPECIMENS
from tests.support.stack import Stack
from tests.support.truth import census, untrue

GROUP = declare("Group", display_name="Operators")
MEMBER = declare("GroupMember", group_object_id=Ref("group"), member_object_id=seed.BOB_ID)


@pytest.mark.parametrize("kind", SPECIMENS)
def test_a_forced_replacement_leaves_one_of_everything(new_world, kind):
    world, program = new_world("instant"), SPECIMENS[kind].program
    stack = Stack(world)
    stack.up(program)
    size = len(census(world.tenant))
    assert ("replace", "it") in stack.up(program, replace=["it"]).steps
    assert untrue(world.tenant, stack, program) == []
    assert len(census(world.tenant)) == size


def test_a_member_that_moves_into_the_list_is_never_removed(world, stack):
    stack.up({"group": GROUP, "member": MEMBER})
    program = {"group": GROUP.edited(members=[seed.BOB_ID])}
    stack.up(program)
    assert untrue(world.tenant, stack, program) == []
    assert [request for request in world.writes() if request.method == "DELETE"] == []


def test_a_member_that_moves_out_of_the_list_is_there_afterwards(world, stack):
    stack.up({"group": GROUP.edited(members=[seed.BOB_ID])})
    program = {"group": GROUP, "member": MEMBER}
    stack.up(program)
    assert untrue(world.tenant, stack, program) == []


@pytest.mark.parametrize(
    "program",
    [
        {"group": GROUP, "one": MEMBER, "two": MEMBER},
        {"one": GROUP.edited(members=[seed.BOB_ID]), "two": MEMBER.edited(group_object_id=Ref("one"))},
        dict.fromkeys(("one", "two"), SPECIMENS["DirectoryRoleManagementPolicy"].program["it"]),
    ],
    ids=["two grants", "a list and a grant", "two policies"],
)
def test_two_resources_that_declare_one_thing_are_both_named(stack, program):
    error = stack.up(program, check=False).error
    assert all(word in error for word in ("'one'", "'two'", "both declare"))


def test_a_name_that_an_alias_left_gets_a_new_object_however_late_the_alias_is_declared(world, stack):
    stack.up({"old": GROUP})
    first = stack["old"]["id"]
    stack.up(renamed({"old": GROUP}, "old", "new", alias=True))
    slow = declare(
        "IdentityAttachment", resource_id=fixed.API_MANAGEMENT, identity_ids=[fixed.EXISTING_IDENTITY]
    )
    program = {"slow": slow, "new": GROUP.with_options(depends_on=("slow",)), "old": GROUP}
    stack.up(program)
    assert stack["new"]["id"] == first != stack["old"]["id"]
    assert untrue(world.tenant, stack, program) == []
