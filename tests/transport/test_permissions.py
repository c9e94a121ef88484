"""A missing permission or licence fails promptly, and the error says what to grant."""

import pytest

from entra_provider.resources import RESOURCES, kind_named
from tests.cases import CASES
from tests.transport.scenes import all_but_it, take_azure_roles

PROMPT_S = 10


@pytest.mark.parametrize("name", RESOURCES)
def test_a_missing_permission_is_named_promptly(new_world, name):
    world = new_world("instant")
    stack = all_but_it(world, name)
    world.sim.permissions = ()
    take_azure_roles(world)
    result = stack.up(CASES[name].program, check=False)
    assert "403" in result.error
    assert "pulumi-entra doctor" in result.error
    assert all(permission in result.error for permission in kind_named(name).permissions)
    assert result.seconds < PROMPT_S


def test_the_403_inside_unknown_error_is_unwrapped(new_world):
    world = new_world("instant")
    stack = all_but_it(world, "GroupRoleManagementPolicy")
    world.sim.deny("RoleManagementPolicy.ReadWrite.AzureADGroup")
    bodies = []
    world.on_response = lambda _request, response: bodies.append(response.text)
    result = stack.up(CASES["GroupRoleManagementPolicy"].program, check=False)
    assert "UnknownError" in bodies[-1]
    assert "403 PermissionScopeNotGranted: Authorization failed" in result.error


@pytest.mark.parametrize("name", [name for name in RESOURCES if kind_named(name).permissions.licence])
def test_a_missing_licence_is_named_promptly(new_world, name):
    world = new_world("instant")
    stack = all_but_it(world, name)
    world.sim.licensed = False
    result = stack.up(CASES[name].program, check=False)
    assert "PIM needs a Microsoft Entra ID P2" in result.error
    assert result.seconds < PROMPT_S
