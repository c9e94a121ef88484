"""https://github.com/hashicorp/terraform-provider-azuread/issues/1517"""

from dataclasses import replace

import pytest

from entra_sim import PROFILES, seed
from tests.bug_reports.naive import Naive
from tests.support import by_hand
from tests.support.planes import Groups
from tests.support.program import Ref, declare
from tests.support.stack import Stack

NOBODY_BY_DEFAULT = {"default_recipients": False, "notification_level": "All"}
CRITICAL = {"admin_notifications": {"default_recipients": True, "notification_level": "Critical"}}
PROGRAM = {
    "group": declare("Group", display_name="Operators"),
    "policy": declare(
        "GroupRoleManagementPolicy",
        group_id=Ref("group"),
        role_id="member",
        eligible_assignment_rules={"expiration_required": False},
        activation_rules={
            "maximum_duration": "PT12H",
            "require_justification": True,
            "require_ticket_info": False,
            "require_approval": True,
            "approval_stage": {
                "primary_approvers": [{"object_id": seed.APPROVERS_ID, "type": "groupMembers"}]
            },
        },
        active_assignment_rules={
            "expire_after": "P15D",
            "require_justification": True,
            "require_ticket_info": False,
        },
        notification_rules={
            "eligible_assignments": {
                f"{who}_notifications": NOBODY_BY_DEFAULT for who in ("admin", "approver", "assignee")
            },
            "eligible_activations": CRITICAL,
            "active_assignments": CRITICAL,
        },
    ),
}
REPORTED = {
    "Expiration_Admin_Eligibility": {"isExpirationRequired": False},
    "Expiration_Admin_Assignment": {"isExpirationRequired": True, "maximumDuration": "P15D"},
    "Expiration_EndUser_Assignment": {"maximumDuration": "PT12H"},
    "Enablement_EndUser_Assignment": {"enabledRules": ["Justification"]},
    "Enablement_Admin_Assignment": {"enabledRules": ["Justification"]},
    "Notification_Admin_Admin_Eligibility": {"isDefaultRecipientsEnabled": False},
    "Notification_Approver_Admin_Eligibility": {"isDefaultRecipientsEnabled": False},
    "Notification_Requestor_Admin_Eligibility": {"isDefaultRecipientsEnabled": False},
    "Notification_Admin_EndUser_Assignment": {"notificationLevel": "Critical"},
    "Notification_Admin_Admin_Assignment": {"notificationLevel": "Critical"},
}


def is_as_reported(rules):
    return all(settings.items() <= rules[rule].items() for rule, settings in REPORTED.items())


def apply_naively(world, plane):
    naive = Naive(world)
    (found,) = naive.list(
        "/v1.0/policies/roleManagementPolicyAssignments",
        filter=plane.policy_filter,
        expand="policy($expand=rules)",
    )
    rules = [rule | REPORTED[rule["id"]] for rule in found["policy"]["rules"] if rule["id"] in REPORTED]
    return naive.send("PATCH", f"/v1.0/policies/roleManagementPolicies/{found['policyId']}", {"rules": rules})


def test_a_naive_client_succeeds_leaves_the_defaults_and_needs_a_second_apply(new_world):
    world = new_world("laggy")
    plane = Groups(world)

    assert apply_naively(world, plane).is_success
    world.wait(600)
    assert world.fired("first_policy_write_lost")
    assert plane.rules()["Expiration_EndUser_Assignment"]["maximumDuration"] == "PT8H"

    assert apply_naively(world, plane).is_success
    assert is_as_reported(plane.rules())


@pytest.mark.parametrize(
    ("profile", "fault"),
    [
        ("instant", "first_policy_write_lost"),
        ("instant", "policy_id_moves"),
        ("instant", "first_policy_write_misplaced"),
        ("instant", "policy_hidden_before_onboarding"),
        ("laggy", "first_policy_write_lost"),
        ("laggy", "policy_id_moves"),
        ("laggy", "policy_hidden_before_onboarding"),
        ("hostile", "first_policy_write_lost"),
        ("realistic", "first_policy_write_lost"),
        (replace(PROFILES["instant"], replica_lags=(5, 20)), "stale_read"),
    ],
)
def test_the_reported_policy_converges_in_one_run(new_world, profile, fault):
    world = new_world(profile, faults={fault: 1})
    stack = Stack(world)

    stack.up(PROGRAM)

    assert any(request.fault == fault and "olicies" in request.path for request in world.sim.requests)
    rules = Groups(world, stack["group"]["id"]).rules()
    assert is_as_reported(rules)
    approval = rules["Approval_EndUser_Assignment"]["setting"]
    assert approval["isApprovalRequired"]
    assert [who["groupId"] for who in approval["approvalStages"][0]["primaryApprovers"]] == [
        seed.APPROVERS_ID
    ]
    assert stack.is_quiet(PROGRAM)
    world.sim.set_fault(fault, 0)
    untouched = Groups(world, by_hand.new_group(world.tenant), "owner").rules()
    assert Groups(world, stack["group"]["id"], "owner").rules() == untouched
