"""The shared lifecycle test. A new resource joins it by getting a case in `tests/cases/`."""

import re

import pytest

from entra_sim import PROFILES
from tests.cases import CASES
from tests.support.direct import DirectWorld
from tests.support.lifecycle import LifecycleTest
from tests.support.program import renamed
from tests.support.resource import Resource, untrue
from tests.support.stack import Stack
from tests.support.truth import census, changes


class SimulatedChecks:
    def __init__(self, world):
        self.world = world
        self.tenant = world.tenant
        self.at_first = census(world.tenant)

    def until(self, check):
        assert check() == []

    def until_steady(self, check):
        self.until(check)
        self.world.wait(300)  # PIM refuses even a person's change to a young schedule

    def expect_destroyed(self, resources):
        """Settings stay as they were declared, unless their group went. All else is as before the stack."""
        left = [each for each in resources if each.case.reader.is_setting and "group_id" not in each.inputs]
        assert changes(self.at_first, census(self.tenant)) == {
            key for r in left for key in r.facts(self.tenant)
        }
        assert [mistake for resource in left for mistake in resource.untrue(self.tenant)] == []


@pytest.mark.parametrize(
    "profile",
    [name if name == "hostile" else pytest.param(name, marks=pytest.mark.thorough) for name in PROFILES],
)
@pytest.mark.parametrize("kind", CASES)
def test_lifecycle(kind, profile):
    with DirectWorld(profile) as world:
        LifecycleTest(SimulatedChecks(world), Stack(world), CASES[kind]).run()
        assert len({mail.user_id for mail in world.sim.mails}) == len(world.sim.mails)


@pytest.mark.parametrize("kind", CASES)
def test_a_preview_asks_only_about_roles_domains_and_settings(new_world, kind):
    world, case = new_world("instant"), CASES[kind]
    stack = Stack(world)

    def asked():
        """Only Azure knows whether another name means the same role, and what a setting is now."""
        names = ("/roleDefinitions", *["/directoryObjects/", "/subscriptions$"] * case.reader.is_setting)
        paths = [each.path for each in world.sim.requests if not re.search("|".join(names), each.path)]
        del world.sim.requests[:]
        return paths

    # An Azure role's policy takes two requests to read.
    reads_of_a_setting = case.reader.is_setting * (1 + (kind == "PimRoleManagementPolicy"))
    assert stack.preview(case.program).steps
    is_of_new_group = kind == "GroupRoleManagementPolicy"
    assert len(asked()) == reads_of_a_setting - is_of_new_group + (
        kind in ("Invitation", "GroupLicense", "UserLicense")
    )  # which list the tenant's domains, or its products
    stack.up(case.program)
    asked()
    assert stack.preview(case.program).steps == []
    assert world.sim.requests == []
    assert stack.preview(case.edited).steps
    # A new part may take over what its application has, so the preview reads and names that.
    checks_a_new_plan = kind.endswith("License")
    assert len(asked()) == reads_of_a_setting + 2 * (kind == "ApplicationIdentifierUri") + checks_a_new_plan


@pytest.mark.parametrize("kind", CASES)
def test_the_reader_can_fail(new_world, kind):
    """It must tell the edited program from the one that was applied."""
    world, case = new_world("instant"), CASES[kind]
    stack = Stack(world)
    stack.up(case.program)
    resource = Resource.of(stack, case.edited, "it")
    if kind in (
        "ApplicationPassword",
        "ServicePrincipalPassword",
        "ResourceCheck",
    ):  # their edits change nothing that is read
        world.tenant.write(
            "DELETE", resource.inputs.get("resource_id") or f"/v1.0/applications/{stack['app']['id']}"
        )
    assert resource.untrue(world.tenant)


@pytest.mark.parametrize("kind", CASES)
def test_a_rename_without_an_alias_keeps_what_is_declared(new_world, kind):
    world, program = new_world("laggy"), CASES[kind].program
    stack = Stack(world)
    stack.up(program)
    size = len(census(world.tenant))
    program = renamed(program, "it", "other", alias=False)
    stack.up(program)
    assert untrue(world.tenant, stack, program) == []
    assert len(census(world.tenant)) == size
