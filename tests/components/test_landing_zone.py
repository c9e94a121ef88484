import pytest

import pulumi_entra as entra
from entra_sim.arm.fixed import RESOURCE_GROUP
from entra_sim.seed import ALICE_ID, APPROVERS_ID, BOB_ID, CAROL_ID
from tests.components.mocks import preview_error, program_of, record
from tests.support.constants import MFA, REASON
from tests.support.stack import Stack
from tests.support.truth.summary import Summary

ZONE = {
    "scope": RESOURCE_GROUP,
    "readers": {"bob": BOB_ID},
    "contributors": {"bob": BOB_ID},
    "owners": {"carol": CAROL_ID},
    "approver_users": {"alice": ALICE_ID},
}
IN_BOTH_MODES = [
    "entra:index:LandingZoneAccess it",
    *(f"Group it/{tier}" for tier in ("approvers", "readers", "contributors", "owners")),
    "GroupMember it/approvers/member/alice",
    "GroupMember it/readers/member/bob",
    "RoleAssignment it/readers/role",
]
BY_MODE = {
    "role": [
        "GroupMember it/{tier}s/member/{who}",
        "PimEligibleRoleAssignment it/{tier}s/eligibility",
        "PimRoleManagementPolicy it/{tier}s/policy",
    ],
    "membership": [
        "entra:index:PimGroup it/{tier}s",
        "GroupRoleManagementPolicy it/{tier}s/member-policy",
        "GroupRoleManagementPolicy it/{tier}s/owner-policy",
        "PrivilegedAccessGroupEligibilitySchedule it/{tier}s/member/{who}",
        "RoleAssignment it/{tier}s/azure-role/{tier}",
    ],
}


@pytest.mark.parametrize("mode", BY_MODE)
def test_type_token_and_child_names_never_change(mode):
    recording = record(lambda: entra.LandingZoneAccess("it", activate=mode, **ZONE), preview=True)

    tiers = (("contributor", "bob"), ("owner", "carol"))
    expected = [key.format(tier=tier, who=who) for key in BY_MODE[mode] for tier, who in tiers]
    assert recording.keys == sorted(IN_BOTH_MODES + expected)


def test_changing_the_mode_never_gives_the_standing_members_a_standing_role():
    """In one mode the group's members are permanent, and in the other its role is. So each mode has its own group."""

    def urns(mode):
        recording = record(lambda: entra.LandingZoneAccess("it", activate=mode, **ZONE))
        return {urn for urn, resource in recording.by_urn.items() if resource.key == "Group it/owners"}

    assert len(urns("role") | urns("membership")) == 2


@pytest.mark.parametrize("mode", BY_MODE)
@pytest.mark.parametrize("renew_within", [None, "P30D"])
def test_renewal_is_as_declared(mode, renew_within):
    program = program_of(entra.LandingZoneAccess, activate=mode, renew_within=renew_within, **ZONE)

    schedules = [declared for declared in program.values() if "Eligib" in declared.kind]
    assert [schedule.inputs.get("renew_within") for schedule in schedules] == [renew_within] * 2


def test_no_group_is_eligible_before_the_policy_holds():
    program = program_of(entra.LandingZoneAccess, **ZONE)

    needs = program["PimEligibleRoleAssignment it/owners/eligibility"].dependencies
    assert "PimRoleManagementPolicy it/owners/policy" in needs


def test_by_membership_it_leaves_the_policies_of_the_azure_roles_alone(new_world):
    world = new_world("hostile")
    summary = Summary(world.tenant)

    Stack(world).up(program_of(entra.LandingZoneAccess, activate="membership", **ZONE))

    assert {scope for scope, _ in summary.look().policies} == {"it Contributors", "it Owners"}
    assert summary.policies["it Owners", "member"] == ("PT4H", {MFA, REASON}, {"it Approvers"})
    assert summary.eligibilities == {
        ("it Contributors", "member", "Bob Brown"): 365,
        ("it Owners", "member", "Carol Chen"): 365,
    }
    assert ("resource group", "Owner", "it Owners") in summary.standing_roles
    assert not summary.members("it Owners")


def test_further_approver_groups_and_permanent_eligibility(new_world):
    world = new_world("hostile")
    summary = Summary(world.tenant)
    more = {"approver_groups": {"zone": APPROVERS_ID}, "eligible_duration": "permanent"}

    Stack(world).up(program_of(entra.LandingZoneAccess, contributor_approval=True, **ZONE, **more))

    assert summary.look().policies["resource group", "Contributor"][2] == {"it Approvers", "Approvers"}
    assert set(summary.eligibilities.values()) == {None}


def test_two_zones_cannot_claim_one_policy(new_world):
    world = new_world("laggy")
    respelled = ZONE | {"scope": RESOURCE_GROUP.upper() + "/"}
    program = program_of(entra.LandingZoneAccess, "one", **ZONE) | program_of(
        entra.LandingZoneAccess, "two", **respelled
    )

    error = Stack(world).preview(program, check=False).error

    assert "both declare the PIM policy" in error
    assert not world.writes()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"approver_users": []}, "owner_approval=False"),
        (
            {"approver_users": [], "owner_approval": False, "contributor_approval": True},
            "becoming Contributor",
        ),
        ({"approver_users": [CAROL_ID]}, "also among owners"),
        ({"approver_users": [BOB_ID], "contributor_approval": True}, "also among contributors"),
        ({"owner_approval": None}, "plain True or False"),
        ({"activate": "group"}, "'role', 'membership'"),
        ({"scope": "my-subscription"}, "not a scope"),
    ],
)
def test_mistakes_stop_the_preview(arguments, said):
    assert said in preview_error(entra.LandingZoneAccess, **ZONE | arguments)
