"""Public bug reports against other tools, about custom roles and the scopes of roles."""

from dataclasses import replace

import pytest

from entra_sim import PROFILES, seed
from entra_sim.arm import fixed, fresh
from entra_sim.directory.roles import TEMPLATE_IDS
from tests.support.constants import ACTIVE, ELIGIBLE, READER
from tests.support.custom_roles import InEntra
from tests.support.planes import EntraRoles
from tests.support.program import Ref, declare
from tests.support.stack import Stack
from tests.support.truth import census

UNIT = {"unit": declare("AdministrativeUnit", display_name="Sales")}
IN_UNIT = Ref("unit", "object_id", prefix="/administrativeUnits/")
OUTSIDE_RESOURCE_GROUPS = (
    "/",
    "/providers/Microsoft.Capacity",
    "/providers/Microsoft.Billing/enrollmentAccounts/1234",
    f"{fixed.SUBSCRIPTION}/providers/Microsoft.Security/pricings/VirtualMachines",
)


def scopes_of(world, what, role):
    """Where Bob has the Entra role."""
    keys = census(world.tenant)
    return [key[-3] for key in keys if key[0] == what and key[-2:] == (role, seed.BOB_ID)]


def test_an_eligibility_in_a_new_unit_does_not_cover_the_tenant(new_world):
    """https://github.com/microsoftgraph/msgraph-sdk-powershell/issues/1996"""
    world = new_world("instant", faults=["pim_first_scope_widened"])
    stack, role = Stack(world), TEMPLATE_IDS["User Administrator"]
    request = declare(
        "DirectoryRoleEligibilityScheduleRequest",
        role_definition_id=role,
        principal_id=seed.BOB_ID,
        directory_scope_id=IN_UNIT,
        justification="Looks after Sales",
    )

    stack.up(UNIT | {"it": request})

    assert world.fired("pim_first_scope_widened")
    assert scopes_of(world, ELIGIBLE, role) == [stack.value_of(IN_UNIT).lower()]


def test_a_new_custom_role_is_given_over_a_new_unit(new_world):
    """https://github.com/hashicorp/terraform-provider-azuread/issues/1546"""
    world = new_world("hostile")
    stack, before = Stack(world), census(world.tenant)
    member = declare(
        "AdministrativeUnitRoleMember",
        role_object_id=Ref("role", "object_id"),
        administrative_unit_object_id=Ref("unit", "object_id"),
        member_object_id=seed.BOB_ID,
    )

    stack.up(UNIT | {"role": InEntra(world).role(), "it": member})

    assert scopes_of(world, "entra role", stack["role"]["id"]) == [stack.value_of(IN_UNIT)]
    stack.destroy()
    assert census(world.tenant) == before


@pytest.mark.parametrize("level", [ELIGIBLE, ACTIVE])
@pytest.mark.parametrize("scope", ["/", IN_UNIT], ids=["tenant", "unit"])
def test_a_custom_role_is_scheduled_by_the_run_that_makes_it(new_world, level, scope):
    """https://github.com/hashicorp/terraform-provider-azuread/issues/1775"""
    laggy = PROFILES["laggy"]  # whose 2 s the wait for the role's own replicas often outlasts
    world = new_world(replace(laggy, durations={**laggy.durations, "pim_subject_lag": 20}))
    stack, plane = Stack(world), EntraRoles(world, given=Ref("role", "object_id"))
    schedule = plane.schedule(level, days=30, directory_scope_id=scope)

    stack.up(UNIT | {"role": InEntra(world).role(), "it": schedule})

    assert world.fired("pim_new_role_not_found") or scope != "/"  # the wait for a new unit outlasts it
    expected = "/" if scope == "/" else stack.value_of(IN_UNIT).lower()
    assert scopes_of(world, level, stack["role"]["id"]) == [expected]


@pytest.mark.parametrize("scope", OUTSIDE_RESOURCE_GROUPS)
def test_a_role_is_given_repaired_and_revoked_outside_any_resource_group(new_world, scope):
    """https://github.com/hashicorp/terraform-provider-azurerm/issues/24536"""
    world = new_world("hostile")
    with world.sim.arranging() as tenant:
        fresh.add(tenant, scope)
        fresh.set_deployer_role(tenant, "User Access Administrator", "/")
    stack, held = Stack(world), ("azure role", scope.lower(), READER, seed.BOB_ID)
    program = {
        "it": declare("RoleAssignment", scope=scope, role_definition_name="Reader", principal_id=seed.BOB_ID)
    }
    before = census(world.tenant)

    stack.up(program)
    assert census(world.tenant).keys() - before.keys() == {held}
    assert stack.is_quiet(program)

    world.tenant.write("DELETE", stack["it"]["id"])
    world.wait(600)
    stack.up(program, refresh=True)
    assert held in census(world.tenant)

    stack.destroy()
    assert census(world.tenant) == before
    assert [request.url.path for request in world.sent if "//" in request.url.path] == []
