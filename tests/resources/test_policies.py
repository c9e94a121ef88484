"""Policies, and schedules that a policy refuses."""

import json

import pytest

from entra_sim import seed
from entra_sim.arm import fixed
from tests.support import by_hand
from tests.support.constants import ACTIVE, ELIGIBLE
from tests.support.planes import AzureRoles, Groups
from tests.support.program import declare
from tests.support.stack import Stack

CONTEXT = "required_conditional_access_authentication_context"
MONTH_AT_MOST = {"eligible_assignment_rules": {"expiration_required": True, "expire_after": "P30D"}}
PERMANENCE = {"eligible_assignment_rules": {"expiration_required": False}}
without_lag = pytest.mark.parametrize("profile", ["instant"])


def set_elsewhere(world, policy):
    Stack(world, "elsewhere").up({"policy": policy})
    world.wait(600)


def test_only_the_declared_setting_changes_and_destroy_leaves_it(stack, plane):
    before = plane.rules()
    stack.up({"it": plane.policy(activation_rules={"require_ticket_info": True})})

    notices = stack.destroy().notices

    rule = before["Enablement_EndUser_Assignment"]
    assert plane.rules() == before | {
        rule["id"]: rule | {"enabledRules": [*rule["enabledRules"], "Ticketing"]}
    }
    assert "could switch off approval or MFA" in notices[0]


def test_a_policy_that_is_already_so_is_not_written(world, stack, plane):
    stack.up({"it": plane.policy(activation_rules={"maximum_duration": "PT480M"})})
    assert not world.writes()


def test_mfa_and_an_authentication_context_change_places_in_one_run(stack, plane):
    for mfa, context in ((True, ""), (False, "c1"), (True, "")):
        stack.up(
            {
                "it": plane.policy(
                    activation_rules={"require_multifactor_authentication": mfa, CONTEXT: context}
                )
            }
        )
        rules = plane.rules()
        assert ("MultiFactorAuthentication" in rules["Enablement_EndUser_Assignment"]["enabledRules"]) == mfa
        assert rules["AuthenticationContext_EndUser_Assignment"]["isEnabled"] != mfa


def test_mfa_beside_a_live_authentication_context_names_the_cure(world, stack):
    plane = Groups(world)
    set_elsewhere(world, plane.policy(activation_rules={CONTEXT: "c1"}))
    policy = plane.policy(activation_rules={"require_multifactor_authentication": True})
    assert "authentication context to an empty" in stack.up({"it": policy}, check=False).error


def test_both_policies_of_a_group_and_its_schedules_converge_together(new_world):
    world = new_world("hostile", faults=["policy_id_moves"])
    members = Groups(world)
    owners = Groups(world, members.group, "owner")
    program = {}
    for plane, longest in ((members, "PT2H"), (owners, "PT1H")):
        program[f"{plane.role} schedule"] = plane.schedule(ELIGIBLE)
        program[plane.role] = plane.policy(activation_rules={"maximum_duration": longest}, **PERMANENCE)

    Stack(world).up(program)

    assert world.fired("policy_id_moves")
    longest = [
        plane.rules()["Expiration_EndUser_Assignment"]["maximumDuration"] for plane in (members, owners)
    ]
    assert longest == ["PT2H", "PT1H"]
    assert sorted((held.raw["accessId"], held.end) for held in members.existing(ELIGIBLE)) == [
        ("member", None),
        ("owner", None),
    ]


@without_lag
def test_a_schedule_keeps_trying_for_as_long_as_the_run_writes_its_policy(world, stack, plane):
    set_elsewhere(world, plane.policy(**MONTH_AT_MOST))
    slow_until = world.now + 2 * world.certainty.settle_s
    world.sim.set_fault("policy_patch_dropped")
    world.on_request = lambda _: world.sim.set_fault("policy_patch_dropped", world.now < slow_until)

    result = stack.up({"it": plane.schedule(ELIGIBLE), "policy": plane.policy(**PERMANENCE)})

    assert world.now > slow_until
    assert any("ExpirationRule" in status for status in result.statuses)
    assert plane.only(ELIGIBLE).end is None


@pytest.mark.parametrize(
    ("blocks", "level", "changes", "words"),
    [
        (MONTH_AT_MOST, ELIGIBLE, {}, ["ExpirationRule", "P30D", "eligible_assignment_rules"]),
        ({}, ACTIVE, {"justification": None}, ["JustificationRule", "Set justification"]),
        (
            {"active_assignment_rules": {"require_ticket_info": True}},
            ACTIVE,
            {},
            ["TicketingRule", "Set its number"],
        ),
    ],
    ids=["expiration", "justification", "ticket"],
)
@without_lag
def test_the_error_names_the_rule_and_the_fix_and_loosens_nothing(
    world, stack, plane, blocks, level, changes, words
):
    set_elsewhere(world, plane.policy(**blocks))
    before = plane.rules()

    result = stack.up({"it": plane.schedule(level, days=60, **changes)}, check=False)

    assert [word for word in words if word not in result.error] == []
    assert world.certainty.settle_s <= result.seconds < 2 * world.certainty.settle_s
    assert (plane.rules(), plane.existing(level)) == (before, [])


@without_lag
def test_a_refused_edit_leaves_the_schedule_as_it_was(world, stack, plane):
    set_elsewhere(world, plane.policy(**MONTH_AT_MOST))
    stack.up({"it": plane.schedule(ELIGIBLE, days=30)})
    before = plane.only(ELIGIBLE)

    assert "P30D" in stack.up({"it": plane.schedule(ELIGIBLE, days=60)}, check=False).error

    assert plane.only(ELIGIBLE) == before


def test_a_policy_that_a_management_group_does_not_list_yet(new_world):
    world = new_world("laggy", faults=["management_group_policy_unlisted"])
    stack, plane = Stack(world), AzureRoles(world, fixed.MANAGEMENT_GROUP)
    policy = {"policy": plane.policy(**PERMANENCE)}

    assert "first request there" in stack.up(policy, check=False).error
    stack.up(policy | {"it": plane.schedule(ELIGIBLE, days=30)})

    assert world.fired("management_group_policy_unlisted")
    assert plane.rules()["Expiration_Admin_Eligibility"]["isExpirationRequired"] is False


def test_a_dynamic_group_cannot_be_governed(world, stack):
    dynamic = {"groupTypes": ["DynamicMembership"], "membershipRule": "user.city -eq 'Leeds'"}
    plane = Groups(world, by_hand.new_group(world.tenant, **dynamic))
    assert "dynamic group" in stack.up({"it": plane.policy(**PERMANENCE)}, check=False).error


def test_the_write_that_onboards_a_group_carries_nothing_that_was_declared(world, stack):
    declared = {"group_id": seed.APPROVERS_ID, "role_id": "member"} | PERMANENCE
    stack.up({"it": declare("GroupRoleManagementPolicy", **declared)})
    first = next(json.loads(request.content) for request in world.sent if request.method == "PATCH")
    assert [rule["id"] for rule in first["rules"]] == ["Notification_Approver_Admin_Eligibility"]
