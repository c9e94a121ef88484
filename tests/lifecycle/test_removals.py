"""A removal happens, or an error or a warning says that it did not."""

import pytest

from entra_sim import seed
from entra_sim.arm import fixed
from tests.cases import CASES
from tests.cases.values import CONDITION
from tests.support import by_hand, truth
from tests.support.constants import ACTIVE, ELIGIBLE, NOBODY
from tests.support.planes import PLANES, Groups
from tests.support.program import Ref, declare, renamed
from tests.support.resource import Resource
from tests.support.stack import Stack
from tests.support.times import iso
from tests.support.traffic import bad_request
from tests.support.truth import census

ALICE, BOB, CAROL = seed.ALICE_ID, seed.BOB_ID, seed.CAROL_ID


@pytest.fixture
def profile():
    return "instant"


def group(**inputs):
    return {"it": declare("Group", display_name="Admins", **inputs)}


def test_a_deleted_member_is_named_at_once_and_holds_up_no_removal(world, stack):
    stack.up(group(members=[ALICE, BOB, CAROL]))
    world.wait(600)
    by_hand.delete_user(world.tenant, CAROL)

    result = stack.up(group(members=[ALICE, CAROL]), refresh=True, check=False)

    assert f"the user 'Carol Chen' ({CAROL}) is in the recycle bin" in result.error
    assert result.seconds < 10
    assert truth.members(world.tenant, stack["it"]["id"]) == {ALICE}


def test_all_wrong_ids_are_named_by_one_run(stack):
    wrong = [f"{NOBODY[:-2]}{number:02}" for number in range(20)]
    error = stack.up(group(members=wrong), check=False).error
    assert [each for each in wrong if f"no object {each}" not in error] == []


@pytest.mark.parametrize(
    "mistake", [{"owners": [ALICE, NOBODY]}, {"members": [NOBODY]}, {"description": "Refused"}]
)
def test_no_failure_of_a_group_keeps_an_owner_or_a_member_in_it(world, stack, mistake):
    stack.up(group(owners=[ALICE, BOB], members=[BOB]))
    world.on_request = lambda request: bad_request() if request.method == "PATCH" else None
    edited = group(**{"owners": [ALICE], "members": []} | mistake)["it"].with_options(timeouts={"update": 30})

    assert not stack.up({"it": edited}, check=False).ok

    assert [key for key in census(world.tenant) if key[0] in ("owners", "members") and BOB in key] == []


@pytest.mark.parametrize("refresh", [False, True])
@pytest.mark.parametrize("how", ["listed", "member", "eligible"])
def test_access_that_a_restore_would_bring_back_is_warned_of(world, stack, how, refresh):
    plane = Groups(world)
    programs = {"listed": group(members=[BOB]), "member": {"other": plane.standing()}}
    stack.up(group() | programs.get(how, {"other": plane.schedule(ELIGIBLE, days=30)}))
    world.wait(600)
    by_hand.delete_user(world.tenant, BOB)

    warnings = stack.up(group(), refresh=refresh).warnings

    assert any("'Bob Brown'" in each and "A restore can bring this access back" in each for each in warnings)


@pytest.mark.parametrize("make_plane", PLANES)
def test_removing_an_eligibility_warns_of_its_activation(world, stack, make_plane):
    plane = make_plane(world)
    stack.up({"it": plane.schedule(ELIGIBLE, days=30)})
    plane.activate()
    world.wait(600)

    (warning,) = stack.up({}).warnings

    assert f"stays active until {iso(plane.only(ACTIVE).end)}" in warning


OWNER = {
    "owner": declare(
        "PrivilegedAccessGroupAssignmentSchedule",
        group_id=Ref("it"),
        assignment_type="owner",
        principal_id=BOB,
        duration="P30D",
        justification="Runs it",
    )
}


@pytest.mark.parametrize(
    "removal",
    [Stack.destroy, lambda stack: stack.up({}), lambda stack: stack.up(group() | OWNER, replace=["it"])],
    ids=["destroy", "up", "replace"],
)
def test_a_group_goes_although_its_only_owner_is_a_schedule(world, stack, removal):
    stack.up(group() | OWNER)
    first = stack["it"]["id"]
    removal(stack)
    assert world.tenant.get(f"/v1.0/groups/{first}") is None


def test_the_last_owner_of_a_group_that_stays_is_not_dropped_from_state(stack):
    stack.up(group() | OWNER)
    assert "another owner first" in stack.up(group(), check=False).error
    assert stack.entry("owner")


def test_deleting_a_guest_names_the_access_that_others_gave(world, stack):
    guest = {"guest": CASES["Invitation"].program["it"]}
    stack.up(guest | group(members=[Ref("guest")]))
    theirs = declare("GroupMember", group_object_id=seed.APPROVERS_ID, member_object_id=stack["guest"]["id"])
    role = declare(
        "DirectoryRoleAssignment", role_id="Global Reader", principal_object_id=stack["guest"]["id"]
    )
    Stack(world, "others").up({"member": theirs, "role": role})

    (warning,) = stack.up(group()).warnings

    assert "membership of 'Approvers', the Entra role Global Reader." in warning


OWNER_ROLE = declare(
    "RoleAssignment", scope=fixed.RESOURCE_GROUP, role_definition_name="Owner", principal_id=BOB
)


@pytest.mark.parametrize("kind", ["RoleAssignment", "PimEligibleRoleAssignment", "PimActiveRoleAssignment"])
def test_a_repair_keeps_a_condition_that_the_program_does_not_declare(world, stack, kind):
    declared = CASES[kind].program["it"].edited(principal_id=BOB, condition=None, condition_version=None)
    Stack(world, "by hand").up({"it": declared.edited(condition=CONDITION)})
    stack.up({"it": declared})
    world.wait(600)
    Resource.of(stack, {"it": declared}, "it").delete(world.tenant)

    stack.refresh()
    stack.up({"it": declared}, refresh=True)

    assert Resource.of(stack, {"it": declared}, "it").values(world.tenant)["condition"] == CONDITION
    assert stack.is_quiet({"it": declared})


def test_a_rename_keeps_a_condition_that_the_program_does_not_declare(world, stack):
    stack.up({"it": OWNER_ROLE.edited(condition=CONDITION)})
    stack.up(renamed({"it": OWNER_ROLE}, "it", "other", alias=False))
    assert truth.azure_roles_of(world.tenant, BOB)[0]["properties"]["condition"] == CONDITION
