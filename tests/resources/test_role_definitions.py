"""Custom roles that the program defines, with the grants and policies that name them."""

import httpx
import pytest

from entra_sim import seed
from entra_sim.arm import fixed
from tests.cases.custom_roles import BLOBS, GUID, READ_VMS, allowing
from tests.support.constants import ACTIVE, ELIGIBLE
from tests.support.custom_roles import NAME, SORTS, InAzure, InEntra
from tests.support.program import Ref, renamed
from tests.support.stack import Stack
from tests.support.truth import census


@pytest.fixture
def profile():
    return "instant"


@pytest.fixture(params=SORTS)
def sort(request, world):
    return request.param(world)


@pytest.mark.parametrize("profile", ["hostile"])
@pytest.mark.parametrize("output", [2, None])
def test_one_up_makes_and_uses_it_and_one_destroy_removes_it(world, stack, sort, output):
    """Without an output the grants have its name as text, so the engine starts them beside the role."""
    before = census(world.tenant)
    program = sort.uses(NAME if output is None else Ref("role", sort.outputs[output])) | {"role": sort.role()}

    assert stack.preview(program).warnings == []
    result = stack.up(program)
    assert result.warnings + result.notices == []
    assert sort.is_in_use(stack["role"]["id"])
    assert stack.is_quiet(program)

    stack.destroy()
    assert census(world.tenant) == before


def stale_for_a_while(world, is_read, body):
    """Returns the reads that got the old body."""
    until, served = world.now + 20, []

    def serve(request):
        if request.method == "GET" and is_read(request.url.path) and world.now < until:
            served.append(request)
            return httpx.Response(200, json=body)
        return None

    world.on_request = serve
    return served


def test_a_name_does_not_lead_to_the_role_that_was_just_destroyed(world, stack, sort):
    program = {"role": sort.role(), "it": sort.plane(given=NAME).standing()}
    stack.up(program)
    first, listed = stack["role"]["id"], {"value": sort.rows()}
    stack.destroy()
    served = stale_for_a_while(world, lambda path: path.endswith("/roleDefinitions"), listed)

    stack.up(program)

    assert served
    assert [*sort.roles()] == [stack["role"]["id"]] != [first]
    assert list(sort.plane(stack["role"]["id"]).terms(ACTIVE))


@pytest.mark.parametrize("profile", ["laggy"])
@pytest.mark.parametrize("output", [1, 3, None])
def test_an_edit_or_a_new_name_revokes_nothing(world, stack, sort, output):
    given = output and Ref("role", sort.outputs[output])
    stack.up({"role": sort.role()} | sort.uses(given or NAME))
    guid, since = stack["role"]["id"], len(world.sim.requests)

    stack.up({"role": sort.role("Another name", permissions=sort.wide)} | sort.uses(given or "Another name"))

    assert sort.roles() == {guid: "Another name"}
    assert [each.path for each in world.writes(since) if "/roleDefinitions/" not in each.path] == []


@pytest.mark.parametrize("profile", ["laggy"])
def test_a_rename_without_an_alias_keeps_the_role_and_its_grants(stack, sort):
    program = {"role": sort.role()} | sort.uses(Ref("role"))
    stack.up(program)
    guid = stack["role"]["id"]

    stack.up(renamed(program, "role", "other", alias=False))

    assert [*sort.roles()] == [guid]
    assert sort.is_in_use(guid)


@pytest.mark.parametrize("profile", ["laggy"])
@pytest.mark.parametrize("has_given_id", [False, True])
def test_a_replacement_whose_reply_is_lost_grants_the_new_role(world, stack, sort, has_given_id):
    program = {"role": sort.role(**{sort.id_input: GUID if has_given_id else None})} | sort.uses(Ref("role"))
    stack.up(program)
    world.sim.inject("lost_reply", "POST" if isinstance(sort, InEntra) else "PUT", "roleDefinitions")

    stack.up(program, replace=["role"])

    assert world.fired("lost_reply")
    assert [*sort.roles()] == [stack["role"]["id"]]
    assert sort.is_in_use(stack["role"]["id"])


def test_the_run_after_a_kill_makes_no_second_role(world, stack):
    """The simulator's Entra would take a second role of that name."""
    sort = InEntra(world)
    assert stack.up({"it": sort.role()}, kill_when=lambda _: bool(sort.roles())).killed
    served = stale_for_a_while(world, lambda path: path.endswith("/roleDefinitions"), {"value": []})

    stack.up({"it": sort.role()})

    assert served
    assert [*sort.roles()] == [stack["it"]["id"]]


@pytest.mark.parametrize("clash", ["name", "id"])
def test_somebody_elses_role_is_not_overwritten(world, stack, sort, clash):
    sort.by_hand(GUID, NAME.upper() if clash == "name" else "Theirs")

    result = stack.up({"it": sort.role(**{sort.id_input: GUID if clash == "id" else None})}, check=False)

    assert f'existing_id="{GUID}"' in result.error
    assert world.writes() == []


def test_a_role_that_was_taken_over_is_left(stack, sort):
    sort.by_hand(GUID, "Theirs")
    stack.up({"it": sort.role(existing_id=f"/providers/Microsoft.Authorization/roleDefinitions/{GUID}")})
    stack.destroy()
    assert sort.roles() == {GUID: NAME}


def test_a_built_in_role_is_neither_made_again_nor_taken_over(world, stack, sort):
    name, guid = sort.built_in
    for role in (sort.role(name), sort.role(existing_id=guid)):
        assert "that of the built-in" in stack.up({"it": role}, check=False).error
    assert world.writes() == []


def test_a_misspelt_name_stops_the_preview_although_the_program_defines_a_role(stack, sort):
    program = {"role": sort.role(), "it": sort.plane(given=f"{NAME}s").standing()}
    assert "no role is named" in stack.preview(program, check=False).error


def test_two_resources_cannot_define_one_name(stack, sort):
    assert (
        "both declare" in stack.preview({"a": sort.role(), "b": sort.role(NAME.lower())}, check=False).error
    )


@pytest.mark.parametrize("level", [ELIGIBLE, ACTIVE])
def test_it_is_not_deleted_from_under_somebody_elses_grant(world, stack, sort, level):
    stack.up({"it": sort.role().with_options(timeouts={"delete": 30})})
    theirs = sort.plane(stack["it"]["id"])
    theirs.ask(level, "adminAssign")

    assert "Remove its assignments and eligibilities first" in stack.destroy(check=False).error
    assert list(theirs.terms(level))

    world.wait(300)
    theirs.ask(level, "adminRemove")
    stack.destroy()
    assert sort.roles() == {}


@pytest.mark.parametrize("is_forced", [False, True])
def test_a_replacement_that_somebody_elses_grant_would_stop_revokes_nothing(world, stack, sort, is_forced):
    program = {"role": sort.role()} | sort.uses(Ref("role"))
    stack.up(program)
    sort.plane(stack["role"]["id"], principal=seed.ALICE_ID).ask(ELIGIBLE, "adminAssign")
    since = len(world.sim.requests)

    if is_forced:
        result = stack.up(program, replace=["role"], check=False)
    else:
        result = stack.up(program | {"role": sort.role(**{sort.id_input: GUID})}, check=False)

    assert "the old role must go first" in result.error
    assert world.writes(since) == []


def test_a_grant_that_has_its_name_as_text_stops_a_replacement_at_once(world, stack, sort):
    program = {"role": sort.role(), "it": sort.plane(given=NAME).standing()}
    stack.up(program)
    result = stack.up(program, replace=["role"], check=False)
    assert "the old role must go first" in result.error
    assert result.seconds < 30


def test_a_deleted_principals_eligibility_does_not_keep_it(world, stack):
    sort = InEntra(world)
    world.sim.set_fault("schedule_outlives_principal")
    stack.up({"it": sort.role()})
    sort.plane(stack["it"]["id"]).ask(ELIGIBLE, "adminAssign")
    world.tenant.write("DELETE", f"/v1.0/users/{seed.BOB_ID}")

    stack.destroy()

    assert world.fired("schedule_outlives_principal")
    assert sort.roles() == {}


def test_a_forged_marker_on_a_role_that_somebody_has_gets_it_no_actions(world, stack, sort):
    stack.up({"it": sort.role()})
    sort.plane(stack["it"]["id"]).ask(ELIGIBLE, "adminAssign")
    before = census(world.tenant)

    error = Stack(world).up({"it": sort.role(permissions=sort.wide)}, check=False).error

    assert "it has what we did not put there: the eligibility" in error
    assert census(world.tenant) == before


def test_an_action_that_entra_does_not_take_is_named(world, stack):
    role = InEntra(world).role(permissions=allowing(["microsoft.intune/allEntities/allTasks"]))
    result = stack.up({"it": role}, check=False)
    assert "microsoft.intune/allEntities/allTasks" in result.error
    assert "Take that one out" in result.error
    assert result.seconds < 10


def test_a_list_that_a_block_does_not_give_is_kept_empty(world, stack):
    sort = InAzure(world)
    stack.up({"it": sort.role()})
    guid = stack["it"]["id"]
    sort.by_hand(guid, permissions=[{"actions": [READ_VMS.upper()], "dataActions": [f"{BLOBS}/read"]}])
    world.wait(600)

    stack.up({"it": sort.role()}, refresh=True)
    assert sort.properties(guid)["permissions"][0]["dataActions"] == []

    sort.by_hand(guid, permissions=[{"actions": [READ_VMS.upper()]}])
    assert stack.is_quiet({"it": sort.role()})


def test_an_update_does_not_bring_back_what_a_stale_read_shows(world, stack):
    sort = InAzure(world)
    stack.up({"it": sort.role(description="First")})
    (first,) = sort.rows()
    for description in ("Second", None):
        stack.up({"it": sort.role(description=description)})
    served = stale_for_a_while(world, lambda path: path.endswith(first["name"]), first)

    stack.up({"it": sort.role(permissions=sort.wide)})

    assert served
    assert sort.properties(stack["it"]["id"])["description"].startswith("Second [pulumi-")


def test_a_scope_cannot_be_taken_from_under_an_assignment_in_the_same_run(world, stack):
    """https://github.com/Azure/bicep/issues/17145"""
    sort = InAzure(world)
    narrowed = {"role": sort.role(assignable_scopes=[fixed.WEB_APP])}
    stack.up({"role": sort.role(), "it": sort.plane(given=Ref("role")).standing()})

    assert "takes an `up` of its own" in stack.up(narrowed, check=False).error

    stack.up({"role": sort.role()})
    stack.up(narrowed)
    assert sort.properties(stack["role"]["id"])["assignableScopes"] == [fixed.WEB_APP]


def test_a_move_to_a_scope_that_does_not_exist_deletes_nothing(world, stack):
    sort = InAzure(world)
    stack.up({"it": sort.role()})

    error = stack.up({"it": sort.role(scope=f"{fixed.RESOURCE_GROUP}-typo")}, check=False).error

    assert "Nothing was deleted" in error
    assert [*sort.roles()] == [stack["it"]["id"]]


@pytest.mark.parametrize("profile", ["laggy"])
def test_a_role_of_a_management_group_is_assigned_below_it(world, stack):
    sort = InAzure(world)
    program = {"role": sort.role(scope=fixed.MANAGEMENT_GROUP)} | sort.uses(Ref("role", sort.outputs[2]))

    stack.up(program)

    assert sort.is_in_use(stack["role"]["id"])
    assert stack.is_quiet(program)


def test_exceptions_without_actions_get_a_warning(world, stack):
    role = InAzure(world).role(permissions=[{"actions": ["*"]}, {"not_actions": [READ_VMS]}])
    assert "It denies nothing" in stack.preview({"it": role}).warnings[0]
