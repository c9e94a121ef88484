"""Roles by name, and standing role assignments."""

import pytest

from entra_sim import seed
from entra_sim.arm import fixed
from tests.cases.values import AN_IDENTITY, CONDITION, ROLE_A, ROLE_B
from tests.support import truth
from tests.support.constants import AUTHORIZATION, ELIGIBLE, GLOBAL_READER, READER
from tests.support.planes import AzureRoles, EntraRoles
from tests.support.program import Ref, declare
from tests.support.stack import Stack


@pytest.fixture
def profile():
    return "instant"


def role_argument(declared):
    return "role_id" if "role_id" in declared.inputs else "role_definition_id"


def taking_a_role(plane):
    policy = plane.policy(activation_rules={"maximum_duration": "PT1H"})
    return [plane.standing(), plane.schedule(ELIGIBLE, days=30), policy]


@pytest.mark.parametrize(("on", "guid"), [(EntraRoles, GLOBAL_READER), (AzureRoles, READER)])
def test_going_from_a_name_to_its_id_and_back_touches_no_access(world, stack, on, guid):
    by_name = dict(zip("abc", taking_a_role(on(world)), strict=True))
    by_id = {name: each.edited(**{role_argument(each): guid}) for name, each in by_name.items()}
    stack.up(by_name)
    since = len(world.sim.requests)

    for program in (by_id, by_name):
        assert {step for step, _ in stack.up(program).steps} == {"update"}

    assert not world.writes(since)


@pytest.mark.parametrize(("on", "other"), [(EntraRoles, "Security Reader"), (AzureRoles, "Security Reader")])
def test_another_name_is_another_role(world, stack, on, other):
    plane = on(world)
    stack.up({"it": plane.standing()})
    (before,) = plane.listed("Assignments")

    stack.up({"it": plane.standing().edited(**{role_argument(plane.standing()): other})})

    (after,) = plane.listed("Assignments")
    assert after["roleDefinitionId"] != before["roleDefinitionId"]


@pytest.mark.parametrize("on", [EntraRoles, AzureRoles])
@pytest.mark.parametrize("which", range(3))
def test_a_misspelt_name_is_an_error_long_before_the_deadline(world, stack, on, which):
    declared = taking_a_role(on(world))[which]
    result = stack.up({"it": declared.edited(**{role_argument(declared): "Raeder"})}, check=False)
    assert "no role is named 'Raeder'" in result.error
    assert result.seconds < 180


def test_a_name_is_looked_up_once_for_many_grants(world, stack):
    stack.up({user: AzureRoles(world, principal=user).standing() for user in seed.USERS})
    assert sum(request.path.endswith("roleDefinitions") for request in world.sim.requests) == 1


def test_a_custom_role_is_found_by_a_name_full_of_symbols(world, stack):
    name = "R&D's #1 + read/write 管理"
    properties = {
        "roleName": name,
        "permissions": [{"actions": ["*/read"]}],
        "assignableScopes": [fixed.SUBSCRIPTION],
    }
    world.tenant.write(
        "PUT", f"{fixed.SUBSCRIPTION}{AUTHORIZATION}/roleDefinitions/{ROLE_A}", {"properties": properties}
    )
    plane = AzureRoles(world)

    stack.up({"it": plane.standing().edited(role_definition_id=name)})

    assert plane.listed("Assignments")[0]["roleDefinitionId"].endswith(ROLE_A)
    assert stack.look_up("get_role_definition", name=name)["role_definition_id"] == ROLE_A


@pytest.mark.parametrize(
    ("hint", "is_refused"),
    [
        ({}, True),
        ({"principal_type": "ServicePrincipal"}, False),
        ({"skip_service_principal_aad_check": True}, False),
    ],
)
def test_naming_the_principals_type_spares_the_wait(new_world, hint, is_refused):
    world = new_world("instant", faults=["principal_not_found"])
    stack = Stack(world)
    role = AzureRoles(world).standing().edited(principal_id=Ref("identity", "principal_id"), **hint)

    stack.up(AN_IDENTITY | {"it": role})

    assert bool(world.fired("principal_not_found")) == is_refused
    assert len(truth.azure_roles_of(world.tenant, stack["identity"]["principal_id"])) == 1


def test_an_adopted_assignment_keeps_its_name_and_its_condition(world, stack):
    plane = AzureRoles(world)
    properties = plane.subject | {
        "principalId": seed.BOB_ID,
        "condition": CONDITION,
        "conditionVersion": "2.0",
    }
    world.tenant.write("PUT", f"{plane.path('Assignments')}/{ROLE_B}", {"properties": properties})

    stack.up({"it": plane.standing().edited(description="Ours now")})

    (live,) = truth.azure_roles_of(world.tenant, seed.BOB_ID)
    assert (live["name"], stack["it"]["name"]) == (ROLE_B, ROLE_B)
    assert (live["properties"]["condition"], live["properties"]["description"]) == (CONDITION, "Ours now")


def test_a_name_that_another_assignment_has_names_the_cure(world, stack):
    name = fixed.DEPLOYER_ASSIGNMENTS[fixed.SUBSCRIPTION]
    taken = AzureRoles(world, fixed.SUBSCRIPTION).standing().edited(name=name)
    assert "Leave name unset" in stack.up({"it": taken}, check=False).error


def test_an_entra_role_for_an_ordinary_group_names_the_cure(stack):
    role = declare("DirectoryRoleAssignment", role_id="Global Reader", principal_object_id=seed.APPROVERS_ID)
    assert "assignable_to_role=True" in stack.up({"it": role}, check=False).error
