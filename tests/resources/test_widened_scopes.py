"""PIM may grant for the whole tenant an Entra role that was asked for one unit."""

import json

import httpx
import pytest

from entra_provider.converge.lifecycle import Lifecycle
from entra_provider.resources import kind_named
from entra_sim import seed
from tests.support import by_hand
from tests.support.by_hand import new_unit
from tests.support.constants import ACTIVE, ELIGIBLE, NOBODY
from tests.support.permissions import allow_only
from tests.support.planes import EntraRoles
from tests.support.program import Ref, declare
from tests.support.stack import Result, Stack
from tests.support.times import DAY
from tests.support.traffic import is_write

FIRST, UNKNOWN, ECHO = (
    "pim_first_scope_widened",
    "pim_unknown_scope_widened",
    "pim_widened_reply_echoes_scope",
)
NO_UNIT = f"/administrativeUnits/{NOBODY}"
with_lag = pytest.mark.parametrize("profile", ["realistic"])


@pytest.fixture
def profile():
    return "instant"


@pytest.fixture(autouse=True)
def _faults(world):
    world.sim.set_fault("five_minute_rule")
    world.sim.set_fault(UNKNOWN)


@pytest.fixture
def unit(world):
    """A role in a unit whose first request PIM widens."""
    world.sim.set_fault(FIRST)
    return EntraRoles(world, scope=new_unit(world.tenant))


@pytest.fixture
def whole(world):
    return EntraRoles(world)


def scopes(plane, level):
    return sorted(schedule.raw["directoryScopeId"] for schedule in plane.existing(level))


def widenings(world):
    return sum(FIRST in request.faults or UNKNOWN in request.faults for request in world.sim.requests)


def was_widened(world):
    return lambda _request: widenings(world) > 0


@with_lag
def test_a_unit_that_the_stack_makes_is_not_named_until_pim_knows_it(world, stack, whole, level):
    scope = Ref("unit", "object_id", prefix="/administrativeUnits/")
    program = {
        "unit": declare("AdministrativeUnit", display_name="Leeds"),
        "it": whole.schedule(level, days=30, directory_scope_id=scope),
    }

    stack.up(program)

    assert (scopes(whole, level), widenings(world)) == ([stack.value_of(scope)], 0)


def test_an_old_unit_is_not_waited_for(world, stack):
    result = stack.up({"it": EntraRoles(world, scope=new_unit(world.tenant)).schedule(ELIGIBLE, days=30)})
    assert result.seconds < 100


@pytest.mark.parametrize("also", [None, ECHO, "lost_reply", "lost_reply_5xx"])
@with_lag
def test_one_up_revokes_it_and_grants_what_was_declared(world, stack, unit, level, also):
    if also:
        world.sim.inject(also, "POST", "ScheduleRequests")
    program = {"it": unit.schedule(level, days=30)}

    result = stack.up(program)

    assert widenings(world) == 1
    assert also is None or world.fired(also)
    assert scopes(unit, level) == [unit.scope]
    assert "Azure ignored the scope" in result.warnings[0]
    assert not result.notices
    assert stack.is_quiet(program)


def test_one_that_is_still_to_come_is_cancelled(world, stack, unit):
    stack.up({"it": unit.schedule(ACTIVE, days=30, start=world.now + DAY)})
    assert (scopes(unit, ACTIVE), widenings(world)) == ([unit.scope], 1)


def test_an_activation_in_the_meantime_is_reported(world, stack, unit, whole):
    def activate_once(request, _response):
        if is_write(request) and scopes(whole, ELIGIBLE) == ["/"] and not whole.has_access():
            whole.activate()

    world.on_response = activate_once
    assert "stays active until" in stack.up({"it": unit.schedule(ELIGIBLE, days=30)}).warnings[-1]


@pytest.mark.parametrize("ending", ["kill_when", "cancel_when"])
def test_the_up_after_an_interruption_revokes_it(world, stack, unit, level, ending):
    program = {"it": unit.schedule(level, days=30)}
    stack.up(program, check=False, **{ending: was_widened(world)})
    assert scopes(unit, level) == ["/"]

    stack.up(program)

    assert scopes(unit, level) == [unit.scope]


@pytest.mark.parametrize("echoes", [0, 1])
@with_lag
def test_so_does_a_destroy(world, stack, unit, echoes):
    world.sim.set_fault(ECHO, echoes)
    stack.up({"it": unit.schedule(ELIGIBLE, days=30)}, check=False, cancel_when=was_widened(world))
    assert scopes(unit, ELIGIBLE) == ["/"]

    stack.destroy()

    assert scopes(unit, ELIGIBLE) == []


@pytest.mark.parametrize("seconds", [20, 200])
@with_lag
def test_a_run_that_ends_before_it_could_revoke_it_says_so(stack, unit, seconds):
    hasty = unit.schedule(ELIGIBLE, days=30).with_options(timeouts={"create": seconds})
    error = stack.up({"it": hasty}, check=False).error
    assert scopes(unit, ELIGIBLE) == ["/"]
    assert "in the whole tenant may still be in force" in error


def test_after_a_kill_the_inspection_names_it(world, stack, unit):
    declared = unit.schedule(ELIGIBLE, days=30)
    stack.up({"it": declared}, kill_when=was_widened(world))
    world.wait(120)
    [props] = stack.creating

    left = world.run(Lifecycle(world.new_run(), lambda _urn: Result()).inspect("creating", props, None))

    assert "in the whole tenant exists" in left.found[0]


@pytest.mark.parametrize("is_regranted", [False, True])
def test_a_refresh_finds_what_a_killed_repair_left(world, stack, is_regranted):
    unit = EntraRoles(world, scope=new_unit(world.tenant))
    program = {"it": unit.schedule(ELIGIBLE, days=30)}
    stack.up(program)
    world.wait(10 * DAY)
    unit.ask(ELIGIBLE, "adminRemove")
    world.sim.inject(FIRST, "POST")
    stack.up(program, refresh=True, kill_when=was_widened(world))
    if is_regranted:
        unit.ask(ELIGIBLE, "adminAssign", "P20D")
    world.wait(120)

    assert "The next `up` revokes it" in stack.refresh().warnings[0]
    stack.up(program)

    assert scopes(unit, ELIGIBLE) == [unit.scope]
    assert stack.is_quiet(program)


@pytest.mark.parametrize("age", [0, 50 * DAY])
def test_somebody_elses_tenant_wide_schedule_stays(world, stack, unit, whole, level, age):
    whole.ask(level, "adminAssign", "P90D")
    theirs = whole.only(level)
    world.wait(age)

    assert not stack.up({"it": unit.schedule(level, days=30)}).notices
    assert (scopes(unit, level), widenings(world)) == (["/", unit.scope], 1)
    stack.destroy()

    assert whole.only(level) == theirs


def test_so_does_that_of_another_stack_with_the_same_principal_signed_in(world, stack, unit, whole):
    Stack(world, "other").up({"it": whole.schedule(ELIGIBLE, days=30)})
    stack.up({"it": unit.schedule(ELIGIBLE, days=30)})
    stack.destroy()
    assert (scopes(unit, ELIGIBLE), widenings(world)) == (["/"], 1)


def test_so_does_one_that_an_administrator_has_made_their_own(world, stack, unit, whole):
    program = {"it": unit.schedule(ELIGIBLE, days=30)}
    stack.up(program, check=False, cancel_when=was_widened(world))
    world.wait(400)
    whole.ask(ELIGIBLE, "adminUpdate", "P90D")

    stack.up(program)

    assert scopes(unit, ELIGIBLE) == ["/", unit.scope]


def test_a_removal_that_pim_could_widen_is_not_sent(world, stack, whole):
    unit = EntraRoles(world, scope=new_unit(world.tenant))
    stack.up({"it": unit.schedule(ELIGIBLE, days=30)})
    whole.ask(ELIGIBLE, "adminAssign")
    world.wait(400)
    unit.ask(ELIGIBLE, "adminRemove")
    world.tenant.write("DELETE", f"/v1.0/directory{unit.scope}")

    stack.destroy()

    assert scopes(whole, ELIGIBLE) == ["/"]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("is_interrupted", [False, True])
@with_lag
def test_a_program_that_declares_both_gets_both(world, stack, unit, whole, order, is_interrupted):
    both = [("unit", unit.schedule(ELIGIBLE, days=30)), ("whole", whole.schedule(ELIGIBLE, days=30))]
    program = dict(both[::order])
    if is_interrupted:
        stack.up(dict(both[:1]), check=False, cancel_when=was_widened(world))
        stack.up(program, target={"whole"})

    stack.up(program)

    assert (scopes(unit, ELIGIBLE), widenings(world)) == (["/", unit.scope], 1)
    assert stack.is_quiet(program)
    stack.up(dict(both[1:]))
    assert scopes(unit, ELIGIBLE) == ["/"]
    stack.destroy()
    assert scopes(unit, ELIGIBLE) == []


@pytest.mark.parametrize("scope", [NO_UNIT, f"/{NOBODY}"])
def test_nothing_is_requested_for_a_scope_that_does_not_exist(world, stack, scope):
    world.sim.permissions.add("Directory.Read.All")
    error = stack.up({"it": EntraRoles(world, scope=scope).schedule(ELIGIBLE, days=30)}, check=False).error
    assert "Correct directory_scope_id" in error
    assert not world.writes()


def test_a_caller_who_cannot_check_the_unit_gives_up_and_leaves_nothing(world, stack, whole):
    declared = EntraRoles(world, scope=NO_UNIT).schedule(ELIGIBLE, days=30)
    allow_only(world, kind_named(declared.kind).permissions)

    error = stack.up({"it": declared}, check=False).error

    assert "Check directory_scope_id" in error
    assert (scopes(whole, ELIGIBLE), widenings(world)) == ([], 2)


def test_the_reply_is_enough_where_the_justification_does_not_come_back(world, stack, unit):
    def forget(request, response):
        if request.method == "GET" and "ScheduleRequests/" in request.url.path and response.is_success:
            return httpx.Response(200, json=response.json() | {"justification": None})
        return None

    world.on_response = forget
    stack.up({"it": unit.schedule(ELIGIBLE, days=30)})
    assert (scopes(unit, ELIGIBLE), widenings(world)) == ([unit.scope], 1)


@pytest.mark.parametrize("is_somebody_elses", [False, True])
def test_a_standing_assignment_is_held_to_its_scope_too(world, stack, whole, is_somebody_elses):
    unit, widened = EntraRoles(world, scope=f"/{seed.PORTAL_ID}"), []
    if is_somebody_elses:
        whole.ask(ACTIVE, "adminAssign")

    def widen_once(request):
        if request.method != "POST" or widened:
            return None
        body = json.loads(request.content) | {"directoryScopeId": "/"}
        widened.append(world.tenant.send("POST", request.url.path, body))
        return httpx.Response(widened[0].status_code, json=widened[0].json())

    world.on_request = widen_once
    stack.up({"it": unit.standing()})

    assert widened[0].is_success != is_somebody_elses
    assert scopes(unit, ACTIVE) == ["/"] * is_somebody_elses + [unit.scope]


@pytest.mark.parametrize("profile", ["realistic"])
def test_a_standing_assignment_whose_create_was_cancelled_is_destroyed(world, stack):
    scope = by_hand.new_unit(world.tenant)
    it = declare(
        "DirectoryRoleAssignment",
        role_id="Global Reader",
        principal_object_id=seed.BOB_ID,
        directory_scope_id=scope,
    )
    stack.up({"it": it}, cancel_when=lambda request: request.method == "POST", check=False)
    assert stack["it"]["__entra"]["unfinished"] == "create"

    stack.destroy()

    assert (
        world.tenant.list(
            "/v1.0/roleManagement/directory/roleAssignments", filter=f"principalId eq '{seed.BOB_ID}'"
        )
        == []
    )
