"""Custom roles are exported, and the grants and policies of the program refer to them."""

import pytest

from entra_sim import seed
from entra_sim.arm import fixed, fresh
from tests.cases.custom_roles import GUID, TEMPLATE
from tests.export import harness
from tests.support.constants import ACTIVE, ELIGIBLE
from tests.support.custom_roles import NAME, ONE_HOUR, SORTS, InAzure, InEntra
from tests.support.planes import AzureRoles
from tests.support.stack import Stack


@pytest.fixture(params=SORTS)
def sort(request, world):
    return request.param(world)


def of_roles(exported):
    program = exported.apply()[1].program
    return {
        name: each for name, each in program.items() if each.kind in ("CustomDirectoryRole", "RoleDefinition")
    }


def test_a_role_is_taken_over_and_referred_to(world, tmp_path, sort):
    sort.by_hand(GUID)
    sort.plane(GUID).ask(ELIGIBLE, "adminAssign")
    sort.plane(GUID, principal=seed.ALICE_ID).ask(ACTIVE, "adminAssign")
    Stack(world, "other").up({"it": sort.plane(given=GUID).policy(**ONE_HOUR)})

    exported = harness.export(world, tmp_path)

    [(name, role)] = of_roles(exported).items()
    assert (role.inputs["existing_id"], role.inputs[sort.name_input]) == (GUID, NAME)
    assert role.inputs["permissions"] == sort.narrow
    assert sum(name in each.dependencies for each in exported.run().program.values()) == 3
    assert exported.source.count(GUID) == 1
    harness.assert_passes_ruff(tmp_path)


def test_two_entra_roles_of_one_name_are_both_exported(world, tmp_path):
    for guid in (GUID, TEMPLATE):
        InEntra(world).by_hand(guid)
    assert len(of_roles(harness.export(world, tmp_path, kind=["CustomDirectoryRole"]))) == 2


def test_a_stacks_role_is_left_out_and_a_grant_of_it_has_its_name(world, tmp_path, sort):
    other = Stack(world, "other")
    other.up({"it": sort.role()})
    sort.plane(other["it"]["id"]).ask(ELIGIBLE, "adminAssign")

    exported = harness.export(world, tmp_path, without=["Group,Application,ServicePrincipal,RoleAssignment"])

    assert of_roles(exported) == {}
    assert "A Pulumi stack made it" in exported.reason_for(NAME)
    assert f'role_definition_id="{NAME}"' in exported.source


def test_an_azure_role_that_reaches_beyond_the_scope_is_left_out(world, tmp_path):
    sort = InAzure(world)
    sort.by_hand(GUID, "Local", assignableScopes=[fixed.WEB_APP, fixed.RESOURCE_GROUP])
    sort.by_hand(TEMPLATE, "Wide", assignableScopes=[fixed.RESOURCE_GROUP, fixed.MANAGEMENT_GROUP])

    exported = harness.export(world, tmp_path, scope=[fixed.SUBSCRIPTION])

    assert [each.inputs["scope"] for each in of_roles(exported).values()] == [fixed.RESOURCE_GROUP]
    assert "was not exported" in exported.reason_for("Wide")


def test_a_role_on_a_resource_directly_in_a_subscription_is_exported(world, tmp_path):
    scope = f"{fixed.SUBSCRIPTION}/providers/Microsoft.Security/pricings/VirtualMachines"
    with world.sim.arranging() as tenant:
        fresh.add(tenant, scope)
    AzureRoles(world, scope).ask(ELIGIBLE, "adminAssign")

    program = harness.export(world, tmp_path, kind=["PimEligibleRoleAssignment"]).apply()[1].program

    assert [name.partition(".")[2] for name, each in program.items() if each.inputs["scope"] == scope] == [
        "virtualmachines.reader.bob"
    ]
