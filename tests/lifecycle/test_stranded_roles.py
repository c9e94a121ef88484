"""A killed run leaves a role outside state, and the entity that the role names is then replaced or destroyed."""

import pytest

from entra_provider.converge.inspection.forecast import Action
from entra_sim import seed
from entra_sim.arm import fixed
from tests.support import by_hand, planning
from tests.support.constants import ACTIVE, ELIGIBLE, ENTRA_ROLES, GLOBAL_READER
from tests.support.custom_roles import InEntra
from tests.support.planes import AzureRoles, EntraRoles
from tests.support.program import Ref, declare
from tests.support.traffic import is_write
from tests.support.truth import census
from tests.support.truth.census import is_access, left_over

UNIT = declare("AdministrativeUnit", display_name="Sales")
APPLICATION = declare("Application", display_name="Billing")
IDENTITY = declare("UserAssignedIdentity", resource_group_name=fixed.RESOURCE_GROUP_NAME)
GROUP = declare("Group", display_name="Team")
FROM_TEMPLATE = declare(
    "ApplicationFromTemplate", display_name="Mailings", template_id="4601ed45-8ff3-4599-8377-b6649007e876"
)
OVER_UNIT = Ref("entity", "object_id", prefix="/administrativeUnits/")
OVER_APPLICATION = Ref("entity", "object_id", prefix="/")
WHY = "a killed run left it outside state"


def over(scope, level=None):
    def role(world):
        plane = EntraRoles(world, scope=scope)
        return plane.schedule(level, days=30) if level else plane.standing()

    return role


def in_azure(output, level=None):
    def role(world):
        plane = AzureRoles(world, principal=Ref("entity", output))
        return plane.schedule(level, days=30) if level else plane.standing()

    return role


PAIRS = {
    "standing over a unit": (UNIT, over(OVER_UNIT)),
    "eligible over a unit": (UNIT, over(OVER_UNIT, ELIGIBLE)),
    "active over a unit": (UNIT, over(OVER_UNIT, ACTIVE)),
    "standing over an application": (APPLICATION, over(OVER_APPLICATION)),
    "eligible over an application": (APPLICATION, over(OVER_APPLICATION, ELIGIBLE)),
    "Azure role of an identity": (IDENTITY, in_azure("principal_id")),
    "Azure role of an identity that is deleted first": (
        IDENTITY.edited(name="web"),
        in_azure("principal_id"),
    ),
    "active Azure role of a group": (GROUP, in_azure("id", ACTIVE)),
    "Azure role of a template's principal": (FROM_TEMPLATE, in_azure("service_principal_object_id")),
}
each_pair = pytest.mark.parametrize("pair", PAIRS)


def program_of(world, pair="standing over a unit"):
    entity, role = PAIRS[pair]
    return {"entity": entity, "role": role(world)}


def access(world):
    return set(filter(is_access, census(world.tenant)))


def strand(world, stack, program, **options):
    """Kills the run once the role exists. Returns what the tenant has gained."""
    before = access(world)
    result = stack.up(program, kill_when=lambda sent: is_write(sent) and access(world) - before, **options)
    assert result.killed
    assert [props["__entra"]["kind"] for props in stack.creating] == [program["role"].kind]
    return access(world) - before


@each_pair
def test_a_second_replacement_revokes_the_role_of_the_first(world, stack, pair):
    program, fresh = program_of(world, pair), access(world)
    stack.up(program)
    held = access(world) - fresh
    world.wait(600)
    stranded = strand(world, stack, program, replace=["entity"])

    result = stack.up(program, replace=["entity"])

    assert access(world).isdisjoint(stranded | held)
    assert len(access(world) - fresh) == len(held)
    assert sum(WHY in notice for notice in result.notices) == 1
    assert stack.is_quiet(program)


@each_pair
@pytest.mark.parametrize("profile", ["realistic"])
def test_a_destroy_straight_after_the_kill_leaves_nothing(world, stack, pair):
    program, before = program_of(world, pair), census(world.tenant)
    strand(world, stack, program)
    stack.destroy()
    assert left_over(world.tenant, before) == []


def test_a_custom_role_that_only_a_killed_run_gave_can_be_deleted(world, stack):
    sort, before = InEntra(world), census(world.tenant)
    strand(world, stack, {"entity": sort.role(), "role": sort.plane(given=Ref("entity")).standing()})
    world.wait(600)
    assert planning.only(planning.plan(stack), "entity").action is Action.DELETE
    stack.destroy()
    assert left_over(world.tenant, before) == []


def test_a_role_that_pim_widened_to_the_tenant_is_revoked(world, stack):
    world.sim.set_fault("pim_first_scope_widened")
    before = census(world.tenant)
    [widened] = strand(world, stack, program_of(world, "eligible over a unit"))
    assert widened[2] == "/"
    stack.destroy()
    assert left_over(world.tenant, before) == []


def test_the_plan_names_it(world, stack):
    strand(world, stack, program_of(world))
    world.wait(600)
    [link] = planning.only(planning.plan(stack), "entity").links
    assert (link.action, link.reason) == (Action.REVOKE, WHY)
    assert "Global Reader" in link.label


def test_one_that_the_next_up_adopted_is_revoked_once_and_without_a_wait(world, stack):
    program = program_of(world)
    strand(world, stack, program)
    stack.up(program)
    world.wait(600)
    assert planning.only(planning.plan(stack), "entity").links == []

    result = stack.destroy()

    assert not any(WHY in notice for notice in result.notices)
    assert result.seconds < world.certainty.settle_s


def test_what_others_gave_and_what_names_another_entity_stay(world, stack):
    program = program_of(world) | {"other": UNIT.edited(display_name="Support")}
    stack.up({name: program[name] for name in ("entity", "other")})
    stranded = strand(world, stack, program)
    scope = f"/administrativeUnits/{stack['other']['id']}"
    theirs = {"roleDefinitionId": GLOBAL_READER, "principalId": seed.BOB_ID, "directoryScopeId": scope}
    world.tenant.write("POST", f"{ENTRA_ROLES}/roleAssignments", theirs)
    before = access(world)

    stack.up({"entity": UNIT})

    assert stranded < access(world) == before


def test_it_stays_with_an_entity_that_the_stack_only_took_over(world, stack):
    unit = UNIT.edited(existing_id=by_hand.new_unit(world.tenant, "Sales").rpartition("/")[2])
    stranded = strand(world, stack, program_of(world) | {"entity": unit})
    stack.destroy()
    assert stranded <= access(world)


def test_one_that_the_program_declares_by_id_is_left_to_that_resource(world, stack):
    stranded = strand(world, stack, program_of(world))
    stack.up({"by id": over(stack.value_of(OVER_UNIT))(world)})
    assert stack.entry("entity") is None
    assert stranded <= access(world)


def test_without_the_permission_the_entity_goes_and_a_warning_names_the_role(world, stack):
    strand(world, stack, program_of(world))
    unit = stack["entity"]["id"]
    world.sim.permissions = ["AdministrativeUnit.ReadWrite.All"]

    [warning] = stack.destroy().warnings

    assert f"A killed run may have left the Entra role Global Reader over {unit}" in warning
    assert "403" in warning
    assert stack.entries == []


def test_the_signed_in_principal_keeps_its_own(world, stack):
    role = EntraRoles(world, seed.DEPLOYER_ID, scope=OVER_UNIT).standing()
    stranded = strand(world, stack, {"entity": UNIT, "role": role})
    [warning] = stack.destroy().warnings
    assert "could lock out" in warning
    assert stranded <= access(world)
