import pulumi
import pytest

import pulumi_entra as entra
from entra_sim.arm.fixed import RESOURCE_GROUP
from entra_sim.seed import ALICE_ID, APPROVERS_ID, BOB_ID, CAROL_ID
from tests.components.mocks import preview_error, program_of, record
from tests.support.constants import MFA, REASON
from tests.support.stack import Stack
from tests.support.truth.summary import Summary

READER = {"role": "Reader", "scope": RESOURCE_GROUP}


def test_type_token_and_child_names_never_change():
    recording = record(
        lambda: entra.PimGroup(
            "it",
            eligible_members=[f"/users/{BOB_ID.upper()}"],
            eligible_owners={"Carol": CAROL_ID},
            entra_roles=["Global Reader"],
            azure_roles=[READER],
        )
    )

    assert recording.keys == [
        "DirectoryRoleAssignment it/entra-role/global reader",
        "Group it",
        "GroupRoleManagementPolicy it/member-policy",
        "GroupRoleManagementPolicy it/owner-policy",
        f"PrivilegedAccessGroupEligibilitySchedule it/member/{BOB_ID}",
        "PrivilegedAccessGroupEligibilitySchedule it/owner/Carol",
        f"RoleAssignment it/azure-role/reader{RESOURCE_GROUP.lower()}",
        "entra:index:PimGroup it",
    ]


def test_order_and_repeats_change_nothing():
    def program(people, approvers):
        return program_of(entra.PimGroup, eligible_members=people, approver_users=approvers)

    assert program([BOB_ID, CAROL_ID], [ALICE_ID, BOB_ID]) == program(
        [CAROL_ID, BOB_ID, BOB_ID], [BOB_ID, ALICE_ID]
    )


def test_a_preview_shows_every_child_while_ids_are_unknown():
    def main():
        team = entra.Group("team", display_name="Team")
        zone = entra.UserAssignedIdentity("zone", resource_group_name="example")
        entra.PimGroup(
            "it",
            eligible_members={"team": team.object_id},
            approver_users=[ALICE_ID],
            azure_roles={"zone": {"role": "Reader", "scope": zone.id}},
        )

    assert record(main, preview=True).keys == record(main).keys


def test_nobody_is_eligible_before_both_policies_hold():
    program = program_of(entra.PimGroup, eligible_members={"bob": BOB_ID})

    assert program["PrivilegedAccessGroupEligibilitySchedule it/member/bob"].dependencies == [
        "Group it",
        "GroupRoleManagementPolicy it/member-policy",
        "GroupRoleManagementPolicy it/owner-policy",
    ]


def test_timeouts_reach_the_children():
    opts = pulumi.ResourceOptions(custom_timeouts=pulumi.CustomTimeouts(create="30m"))

    assert record(lambda: entra.PimGroup("it", opts=opts))["Group it"].request.customTimeouts.create == "30m"


def test_each_rule_can_be_switched_on_and_off_again(new_world):
    world = new_world("hostile")
    stack, summary = Stack(world), Summary(world.tenant)
    plain = program_of(entra.PimGroup, eligible_members=[BOB_ID])
    strict = program_of(
        entra.PimGroup,
        eligible_members=[BOB_ID],
        approver_users=[ALICE_ID],
        approver_groups=[APPROVERS_ID],
        authentication_context="c7",
        maximum_duration="PT1H",
        eligible_duration="permanent",
    )
    defaults, stricter = (
        ("PT4H", {MFA, REASON}, set()),
        ("PT1H", {"c7", REASON}, {"Alice Adams", "Approvers"}),
    )

    for program, rules, days in ((plain, defaults, 365), (strict, stricter, None), (plain, defaults, 365)):
        stack.up(program)
        assert summary.look().policies == {("it", "member"): rules, ("it", "owner"): rules}
        assert summary.eligibilities == {("it", "member", "Bob Brown"): days}
        assert stack.is_quiet(program)


def test_an_empty_authentication_context_keeps_multifactor_authentication():
    program = program_of(entra.PimGroup, authentication_context="")

    rules = program["GroupRoleManagementPolicy it/member-policy"].inputs["activation_rules"]
    assert rules["require_multifactor_authentication"] is True


@pytest.mark.parametrize(("renew_within", "held"), [(None, []), ("P10D", [30])])
def test_an_expired_eligibility_is_renewed_only_when_asked(new_world, renew_within, held):
    world = new_world("laggy")
    stack, summary = Stack(world), Summary(world.tenant)
    program = program_of(
        entra.PimGroup, eligible_members=[BOB_ID], eligible_duration="P30D", renew_within=renew_within
    )
    stack.up(program)

    world.wait(31 * 86_400)
    stack.up(program, refresh=True)

    assert list(summary.look().eligibilities.values()) == held


def test_labelling_a_list_takes_nobodys_access(new_world):
    world = new_world("laggy")
    stack, summary = Stack(world), Summary(world.tenant)
    stack.up(program_of(entra.PimGroup, eligible_members=[BOB_ID], azure_roles=[READER]))

    stack.up(program_of(entra.PimGroup, eligible_members={"bob": BOB_ID}, azure_roles={"read": READER}))

    assert summary.look().eligibilities == {("it", "member", "Bob Brown"): 365}
    assert summary.standing_roles == {("resource group", "Reader", "it")}


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"eligible_members": BOB_ID}, "eligible_members must be a list"),
        ({"eligible_members": ["bob@example.com"]}, "get_user"),
        ({"eligible_members": {"bob": None}}, "eligible_members holds a NoneType"),
        ({"eligible_members": {"a": BOB_ID, "b": BOB_ID.upper()}}, "'a' and 'b' are the same"),
        ({"eligible_owners": {"a::b": BOB_ID}}, "without '::'"),
        ({"eligible_members": [BOB_ID], "approver_users": [BOB_ID]}, "add a second approver"),
        ({"eligible_owners": [BOB_ID], "approver_users": {"bob": BOB_ID}}, "also among eligible_owners"),
        ({"entra_roles": ["Global Reader"], "assignable_to_role": False}, "only a role-assignable group"),
        ({"assignable_to_role": "false"}, "plain True or False"),
        ({"eligible_duration": "permanent", "renew_within": "P30D"}, "Remove renew_within"),
        ({"eligible_duration": "P1Y"}, "'P365D', 'permanent'"),
        ({"azure_roles": ["Reader"]}, '{"role": "Reader", "scope"'),
        ({"azure_roles": READER}, '{"role": "Reader", "scope"'),
        ({"azure_roles": [READER | {"conditon": "x"}]}, 'only other key can be "condition"'),
        ({"azure_roles": [READER | {"scope": "example"}]}, "not a scope"),
        ({"azure_roles": [READER | {"condition": "x"}, READER]}, "different conditions"),
    ],
)
def test_mistakes_stop_the_preview(arguments, said):
    refusal = preview_error(entra.PimGroup, **arguments)

    assert refusal.startswith("PimGroup 'it': ")
    assert said in refusal


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")  # the error ends pending registrations
@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (lambda later: {"eligible_members": [later(BOB_ID)]}, 'eligible_members={"label": ...}'),
        (lambda later: {"eligible_members": later([BOB_ID])}, "one by one"),
        (lambda later: {"azure_roles": [READER | {"scope": later(RESOURCE_GROUP)}]}, 'azure_roles={"label"'),
        (
            lambda later: {"eligible_members": {"bob": later(BOB_ID)}, "approver_users": [BOB_ID]},
            "second approver",
        ),
    ],
)
def test_mistakes_with_outputs_stop_the_preview(arguments, said):
    with pytest.raises(pulumi.RunError) as refusal:
        record(lambda: entra.PimGroup("it", **arguments(pulumi.Output.from_input)), preview=True)

    assert said in str(refusal.value)


def test_peers_can_approve_each_other():
    both = [BOB_ID, CAROL_ID]

    assert program_of(entra.PimGroup, eligible_members=both, approver_users=both)
    assert program_of(entra.PimGroup, eligible_members=[APPROVERS_ID], approver_groups=[APPROVERS_ID])
