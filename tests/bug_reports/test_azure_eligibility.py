"""https://github.com/hashicorp/terraform-provider-azurerm/issues/23775"""

import pytest

from entra_sim import seed
from entra_sim.arm import fixed
from tests.bug_reports.naive import Naive
from tests.support.constants import AUTHORIZATION, ELIGIBLE, NOBODY, READER
from tests.support.planes import AzureRoles
from tests.support.stack import Stack

UNSCOPED = f"{AUTHORIZATION}/roleDefinitions/{READER}"
SPELLINGS = [
    "Reader",
    "reader",
    READER,
    READER.upper(),
    UNSCOPED,
    UNSCOPED.lstrip("/"),
    UNSCOPED.upper(),
    f"{UNSCOPED}/",
    fixed.SUBSCRIPTION + UNSCOPED,
    fixed.RESOURCE_GROUP + UNSCOPED,
    fixed.MANAGEMENT_GROUP + UNSCOPED,
]
at_each_scope = pytest.mark.parametrize(
    "scope",
    [fixed.MANAGEMENT_GROUP, fixed.SUBSCRIPTION, fixed.RESOURCE_GROUP, fixed.VIRTUAL_MACHINE],
    ids=["management group", "subscription", "resource group", "resource"],
)


def test_a_naive_client_never_finds_the_grant_that_it_made(new_world):
    world = new_world("laggy")
    naive, plane = Naive(world), AzureRoles(world, fixed.SUBSCRIPTION)
    request = {
        "requestType": "AdminAssign",
        "principalId": seed.BOB_ID,
        "roleDefinitionId": UNSCOPED,
        "scheduleInfo": {"expiration": {"type": "AfterDuration", "duration": "P365D"}},
    }
    assert naive.send(
        "PUT", f"{plane.path('EligibilityScheduleRequests')}/{NOBODY}", {"properties": request}
    ).is_success
    world.wait(600)

    listed = [row["properties"]["roleDefinitionId"] for row in naive.list(plane.path("EligibilitySchedules"))]

    assert UNSCOPED not in listed
    assert listed == [fixed.SUBSCRIPTION + UNSCOPED]


@at_each_scope
def test_every_spelling_of_the_role_is_granted_and_found(new_world, scope):
    world = new_world("instant")
    stack, plane = Stack(world), AzureRoles(world, scope)
    for spelling in SPELLINGS:
        stack.up({"it": plane.schedule(ELIGIBLE, days=365, role_definition_id=spelling)})
        held = plane.only(ELIGIBLE)
        assert (held.days, held.raw["roleDefinitionId"][-36:]) == (365, READER)
        stack.destroy()
        assert not plane.existing(ELIGIBLE)


@at_each_scope
def test_respelling_the_role_or_the_scope_writes_nothing(new_world, scope):
    world = new_world("laggy")
    stack, plane = Stack(world), AzureRoles(world, scope)
    grant = plane.schedule(ELIGIBLE, days=365, role_definition_id=UNSCOPED)
    stack.up({"it": grant})
    made, since = plane.only(ELIGIBLE), len(world.sim.requests)

    for spelling in SPELLINGS[2:]:
        assert not stack.up(
            {"it": grant.edited(role_definition_id=spelling, scope=f"{scope.upper()}/")}
        ).steps
    # Only Azure can say what a name stands for, so state is updated.
    assert stack.up({"it": grant.edited(role_definition_id="Reader")}).steps == [("update", "it")]

    assert not world.writes(since)
    assert plane.only(ELIGIBLE) == made


@at_each_scope
def test_the_grant_that_a_failed_run_left_behind_is_adopted(new_world, scope):
    world = new_world("laggy")
    stack, plane = Stack(world), AzureRoles(world, scope)
    plane.ask(ELIGIBLE, "adminAssign", "P365D")
    left_behind = plane.only(ELIGIBLE)

    result = stack.up({"it": plane.schedule(ELIGIBLE, days=365, role_definition_id=UNSCOPED)})

    assert "Adopted" in result.notices[0]
    assert plane.only(ELIGIBLE) == left_behind
    assert "existed before" in stack.destroy().warnings[0]
    assert not plane.existing(ELIGIBLE)
