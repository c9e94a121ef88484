"""A removal happens, or says loudly that it did not. Whatever can be set can be cleared."""

import pytest

from entra_provider.resources import kind_named
from entra_sim import seed
from entra_sim.arm import fixed
from tests.resources.arguments import at
from tests.resources.test_arguments import FIRST, SHEETS
from tests.support import portal
from tests.support.portal import ACTIVE, ELIGIBLE, NOBODY, PLANES
from tests.support.program import Ref, declare, renamed
from tests.support.specimens import CONDITION, SPECIMENS
from tests.support.stack import Stack
from tests.support.truth import Resource, census
from tools.generate.schema import fields_of

ALICE, BOB, CAROL = seed.ALICE_ID, seed.BOB_ID, seed.CAROL_ID


@pytest.fixture
def profile():
    return "instant"


def group(**inputs):
    return {"it": declare("Group", display_name="Admins", **inputs)}


def test_a_deleted_member_is_named_at_once_and_holds_up_no_removal(world, stack):
    stack.up(group(members=[ALICE, BOB, CAROL]))
    world.wait(600)
    portal.delete_user(world, CAROL)

    result = stack.up(group(members=[ALICE, CAROL]), refresh=True, check=False)

    assert f"the user 'Carol Chen' ({CAROL}) is in the recycle bin" in result.error
    assert result.seconds < 10
    assert portal.members(world, stack["it"]["id"]) == {ALICE}


def test_all_wrong_ids_are_named_by_one_run(stack):
    wrong = [f"{NOBODY[:-2]}{number:02}" for number in range(20)]
    error = stack.up(group(members=wrong), check=False).error
    assert [each for each in wrong if f"no object {each}" not in error] == []


@pytest.mark.parametrize(
    "mistake", [{"owners": [ALICE, NOBODY]}, {"members": [NOBODY]}, {"description": "Refused"}]
)
def test_no_failure_of_a_group_keeps_an_owner_or_a_member_in_it(world, stack, mistake):
    stack.up(group(owners=[ALICE, BOB], members=[BOB]))
    world.on_request = lambda request: portal.refusal() if request.method == "PATCH" else None
    edited = group(**{"owners": [ALICE], "members": []} | mistake)["it"].with_options(timeouts={"update": 30})

    assert not stack.up({"it": edited}, check=False).ok

    assert [key for key in census(world.tenant) if key[0] in ("owners", "members") and BOB in key] == []


@pytest.mark.parametrize("refresh", [False, True])
@pytest.mark.parametrize("how", ["listed", "member", "eligible"])
def test_access_that_a_restore_would_bring_back_is_warned_of(world, stack, how, refresh):
    plane = portal.Groups(world)
    programs = {"listed": group(members=[BOB]), "member": {"other": plane.standing()}}
    stack.up(group() | programs.get(how, {"other": plane.schedule(ELIGIBLE, days=30)}))
    world.wait(600)
    portal.delete_user(world, BOB)

    warnings = stack.up(group(), refresh=refresh).warnings

    assert any("'Bob Brown'" in each and "A restore can bring this access back" in each for each in warnings)


@pytest.mark.parametrize("make_plane", PLANES)
def test_removing_an_eligibility_warns_of_its_activation(world, stack, make_plane):
    plane = make_plane(world)
    stack.up({"it": plane.schedule(ELIGIBLE, days=30)})
    plane.activate()
    world.wait(600)

    (warning,) = stack.up({}).warnings

    assert f"stays active until {portal.iso(plane.only(ACTIVE).end)}" in warning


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
    guest = {"guest": SPECIMENS["Invitation"].program["it"]}
    stack.up(guest | group(members=[Ref("guest")]))
    theirs = declare("GroupMember", group_object_id=seed.APPROVERS_ID, member_object_id=stack["guest"]["id"])
    role = declare(
        "DirectoryRoleAssignment", role_id="Global Reader", principal_object_id=stack["guest"]["id"]
    )
    Stack(world, "others").up({"member": theirs, "role": role})

    (warning,) = stack.up(group()).warnings

    assert "membership of 'Approvers', the Entra role Global Reader." in warning


NEEDS_A_VALUE = """
    display_name user_display_name mail_nickname user_principal_name password subject issuer audience audiences
    sign_in_audience visibility user_type principal_type isolation_scope usage_location mail feature_tags subnet_id
    virtual_network_type condition_version dynamic_membership.rule types resource_group_name
"""
ONLY_IN_A_REQUEST = "justification ticket_number ticket_system ticket.number ticket.system"
LEAVES_THE_UNLISTED = "members owners identity_ids"
CANNOT_BE_EMPTY = f"{NEEDS_A_VALUE} {ONLY_IN_A_REQUEST} {LEAVES_THE_UNLISTED}".split()
TIMES_AND_CHOICES = ("_date", "_date_time", "duration", "expire_after", "notification_level")


def is_clearable(kind, argument):
    fixed = {field.name for field in fields_of(kind_named(kind).Inputs) if field.traits}
    name, value = argument.name, argument.values[FIRST]
    if (
        name in CANNOT_BE_EMPTY
        or name.partition(".")[0] in fixed
        or (kind, name) == ("ServicePrincipal", "tags")
    ):
        return False
    is_text = name == "employee_hire_date" or not name.endswith(TIMES_AND_CHOICES)
    return is_text and isinstance(value, str | list) and bool(value)


CLEARABLE = [
    pytest.param(sheet, each, id=f"{sheet}: {each.name}")
    for sheet in SHEETS
    for each in sheet.arguments
    if is_clearable(sheet.kind, each)
]


def is_set(world, stack, sheet, argument):
    live = at(sheet.read(world, stack["it"]), argument.place)
    return live["isEnabled"] if argument.name.endswith("authentication_context") else bool(live)


def with_value(declared, path, value):
    def put(block, steps):
        rest = {key: item for key, item in block.items() if key != steps[0]}
        item = put(block[steps[0]], steps[1:]) if steps[1:] else value
        return rest if item is None or item == {} else rest | {steps[0]: item}

    inputs = put(declared.inputs, path.split("."))
    if path.endswith("primary_approvers"):
        inputs["activation_rules"]["require_approval"] = False
    return declared.with_options(inputs=inputs)


@pytest.mark.parametrize(("sheet", "argument"), CLEARABLE)
def test_an_argument_goes_from_unset_to_empty(world, stack, sheet, argument):
    program = sheet.program(FIRST)
    stack.up(program)
    unset = with_value(program["it"], argument.name, None).edited(condition_version=None)
    stack.up(program | {"it": unset})
    assert is_set(world, stack, sheet, argument)

    empty = type(argument.values[FIRST])()
    cleared = program | {"it": with_value(program["it"], argument.name, empty)}
    stack.up(cleared)

    assert not is_set(world, stack, sheet, argument)
    assert stack.is_quiet(cleared)


OWNER_ROLE = declare(
    "RoleAssignment", scope=fixed.RESOURCE_GROUP, role_definition_name="Owner", principal_id=BOB
)


@pytest.mark.parametrize("kind", ["RoleAssignment", "PimEligibleRoleAssignment", "PimActiveRoleAssignment"])
def test_a_repair_keeps_a_condition_that_the_program_does_not_declare(world, stack, kind):
    declared = SPECIMENS[kind].program["it"].edited(principal_id=BOB, condition=None, condition_version=None)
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
    assert portal.azure_roles_of(world, BOB)[0]["properties"]["condition"] == CONDITION
