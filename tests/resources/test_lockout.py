"""A policy that would lock out everybody, the deployer or an emergency account is never written."""

from dataclasses import replace

import httpx
import pytest

from entra_provider.azure.entra_roles import GLOBAL_ADMINISTRATOR
from entra_provider.azure.tokens import Tokens
from entra_sim import PROFILES, seed
from tests.cases.values import ALICE, BOB, CAROL
from tests.support import by_hand
from tests.support.conditional_access import BLOCK, MFA, REPORT_ONLY, new_policy, only_policy, policy
from tests.support.constants import NOBODY
from tests.support.program import Ref, declare
from tests.support.stack import Stack
from tests.support.truth.conditional_access import POLICIES

ALICES_GROUP = seed.APPROVERS_ID
NOT_BY_USER = {"included_users": []}
ACCOUNT = declare("User", user_principal_name="e@example.com", display_name="E", password="correct-Horse-1")
ABROAD = {"included_locations": ["All"], "excluded_locations": ["AllTrusted"]}


@pytest.fixture
def profile():
    return "instant"


@pytest.fixture
def as_alice(monkeypatch):
    """The simulator signs in only applications, so the token is made to read as a user's."""
    read = Tokens.caller

    async def caller(self):
        return replace(await read(self), is_user=True, object_id=ALICE, name="alice@example.com")

    monkeypatch.setattr(Tokens, "caller", caller)


def guarding_alice(grant=MFA, users=None, **others):
    return policy(grant, users, **others).edited(emergency_accounts=[ALICE])


def for_workloads(**workloads):
    return policy(BLOCK, {"included_users": ["None"]}, client_applications=workloads, locations=ABROAD)


def assert_stopped(stack, program, words):
    """By the preview, and by an `up` that skips it."""
    for command in (stack.preview, stack.up):
        assert words in command(program, check=False).error
    assert [each for each in stack.world.writes() if "/policies" in each.path] == []


def assert_written(stack, program):
    stack.preview(program)
    stack.up(program)
    assert only_policy(stack.world.tenant)["state"] == program["it"].inputs["state"]


@pytest.mark.parametrize(
    "declared",
    [
        policy(BLOCK),
        policy(BLOCK, {"excluded_users": ["GuestsOrExternalUsers"]}),
        policy(BLOCK, locations=ABROAD),
        policy(BLOCK, applications={"included_applications": ["MicrosoftAdminPortals"]}),
        policy(BLOCK, {"excluded_users": [NOBODY], "excluded_groups": [NOBODY]}),
        policy(BLOCK).edited(allow_lockout_of=["deployer", "emergency_accounts"]),
    ],
)
def test_a_block_of_everybody_is_stopped(stack, declared):
    assert_stopped(stack, {"it": declared}, "would block every member of the tenant")


def test_an_exclusion_counts_only_if_somebody_can_sign_in_through_it(world, stack):
    empty, outer = (by_hand.new_group(world.tenant, name) for name in ("Empty", "Outer"))
    by_hand.add_link(world.tenant, outer, empty)
    world.tenant.write("PATCH", f"/v1.0/users/{BOB}", {"accountEnabled": False})
    program = {"it": policy(BLOCK, {"excluded_users": [BOB], "excluded_groups": [outer]})}
    assert_stopped(stack, program, "deleted, disabled or an empty group")

    by_hand.add_link(world.tenant, empty, CAROL)

    assert_written(stack, program)


@pytest.mark.parametrize(
    "declared",
    [
        policy(MFA),
        policy(BLOCK, {"excluded_users": [BOB]}),
        policy(BLOCK, {"excluded_roles": [GLOBAL_ADMINISTRATOR]}),
        policy(BLOCK, {"included_users": [BOB]}),
        policy(BLOCK, applications={"included_applications": ["Office365"]}),
        policy(BLOCK, {"excluded_users": ["GuestsOrExternalUsers"]}, state=REPORT_ONLY),
        policy(BLOCK, {"excluded_users": ["GuestsOrExternalUsers"]}, client_app_types=["other"]),
        policy(BLOCK, {"excluded_users": ["GuestsOrExternalUsers"]}, sign_in_risk_levels=["high"]),
        policy(BLOCK, {"excluded_users": ["GuestsOrExternalUsers"]}).edited(allow_lockout_of=["everybody"]),
    ],
)
def test_what_leaves_a_way_in_or_is_allowed_is_written(stack, declared):
    assert_written(stack, {"it": declared})


def test_graphs_own_refusal_has_a_cure(stack):
    result = stack.up({"it": policy(BLOCK, client_app_types=["other"])}, check=False)

    assert "BlockEveryonePolicy" in result.error
    assert "Exclude your emergency accounts" in result.error


def test_enabling_a_report_only_block_is_stopped(world, stack):
    declared = policy(BLOCK, {"excluded_users": [NOBODY]}, state=REPORT_ONLY)
    stack.up({"it": declared})

    for command in (stack.preview, stack.up):
        assert "every member" in command({"it": declared.edited(state="enabled")}, check=False).error

    assert only_policy(world.tenant)["state"] == REPORT_ONLY


@pytest.mark.parametrize("included", [seed.DEPLOYER_ID, "ServicePrincipalsInMyTenant"])
def test_a_block_of_the_deploying_application_is_stopped(stack, included):
    declared = for_workloads(included_service_principals=[included])
    assert_stopped(stack, {"it": declared}, "the service principal that deploys it")

    assert_written(stack, {"it": declared.edited(allow_lockout_of=["deployer"])})
    spared = for_workloads(
        included_service_principals=[included], excluded_service_principals=[seed.DEPLOYER_ID]
    )
    assert_written(stack, {"it": spared})


@pytest.mark.usefixtures("as_alice")
@pytest.mark.parametrize(
    "users",
    [
        {"excluded_users": [BOB]},
        {"included_users": [ALICE]},
        NOT_BY_USER | {"included_groups": [ALICES_GROUP]},
    ],
)
def test_a_block_of_the_deploying_user_is_stopped(stack, users):
    assert_stopped(stack, {"it": policy(BLOCK, users)}, "alice@example.com, who is signed in")

    assert_written(stack, {"it": policy(BLOCK, users | {"excluded_groups": [ALICES_GROUP]})})


@pytest.mark.parametrize(
    "declared",
    [
        guarding_alice(),
        guarding_alice(users={"excluded_users": [BOB]}),
        guarding_alice(users=NOT_BY_USER | {"included_roles": [GLOBAL_ADMINISTRATOR]}),
        guarding_alice(users=NOT_BY_USER | {"included_groups": [ALICES_GROUP]}),
        guarding_alice(BLOCK, {"excluded_users": [BOB]}, sign_in_risk_levels=["high"]),
        policy(users={"excluded_groups": [ALICES_GROUP]}).edited(emergency_accounts=[ALICE, BOB]),
        guarding_alice().edited(allow_lockout_of=["everybody"]),
    ],
)
def test_a_policy_that_applies_to_an_emergency_account_is_stopped(stack, declared):
    assert_stopped(stack, {"it": declared}, 'set allow_lockout_of=["emergency_accounts"]')


@pytest.mark.parametrize(
    "declared",
    [
        guarding_alice(users={"excluded_users": [ALICE]}),
        guarding_alice(users={"excluded_groups": [ALICES_GROUP]}),
        guarding_alice(users={"excluded_roles": [GLOBAL_ADMINISTRATOR]}),
        guarding_alice(users={"included_users": [BOB]}),
        guarding_alice(state="disabled"),
        guarding_alice(None).edited(session_controls={"persistent_browser_mode": "never"}),
        guarding_alice().edited(allow_lockout_of=["emergency_accounts"]),
    ],
)
def test_a_policy_that_spares_the_emergency_accounts_is_written(stack, declared):
    assert_written(stack, {"it": declared})


def test_a_new_account_that_nothing_could_exclude_stops_the_first_preview(stack):
    program = {"account": ACCOUNT, "it": policy().edited(emergency_accounts=[Ref("account")])}

    assert "a new emergency account" in stack.preview(program, check=False).error


def test_what_the_preview_could_not_know_is_stopped_before_the_write(world, stack):
    program = {
        "group": declare("Group", display_name="Exempt", members=[BOB]),
        "it": guarding_alice(users={"excluded_groups": [Ref("group")]}),
    }
    stack.preview(program)

    result = stack.up(program, check=False)

    assert "in none of the excluded groups" in result.error
    assert world.tenant.list(POLICIES) == []
    assert stack.entry("it") is None


@pytest.mark.parametrize("is_excluded", [False, True])
def test_a_new_account_is_checked_against_a_policy_that_needs_no_write(new_world, is_excluded):
    stack = Stack(new_world("realistic"))
    group = declare("Group", display_name="Exempt", members=[BOB])
    declared = policy(users={"excluded_groups": [Ref("group")]}).edited(emergency_accounts=[BOB])
    stack.up({"group": group, "it": declared})
    program = {
        "account": ACCOUNT,
        "group": group.edited(members=[BOB, *[Ref("account")] * is_excluded]),
        "it": declared.edited(emergency_accounts=[BOB, Ref("account")]),
    }
    stack.preview(program)

    result = stack.up(program, check=False)

    assert (result.ok, "in none of the excluded groups" in result.error) == (is_excluded, not is_excluded)


def test_a_membership_that_the_same_run_makes_is_waited_for(new_world):
    world = new_world(replace(PROFILES["laggy"], replica_lags=(20, 30)))
    stack, group = Stack(world), by_hand.new_group(world.tenant, "Exempt")
    program = {
        "member": declare("GroupMember", group_object_id=group, member_object_id=ALICE),
        "it": guarding_alice(users={"excluded_groups": [group]}),
    }
    assert "`up` checks before it writes" in stack.preview(program).notices[0]

    result = stack.up(program)

    assert any("WouldLockOut" in each for each in result.statuses)
    assert only_policy(world.tenant)["conditions"]["users"]["excludeGroups"] == [group]


def test_a_repair_of_drift_is_checked_too(world, stack):
    program = {"it": guarding_alice(users={"excluded_groups": [ALICES_GROUP]})}
    stack.up(program)
    world.tenant.write("PATCH", f"{POLICIES}/{stack['it']['id']}", {"state": "disabled"})
    world.tenant.write("DELETE", f"/v1.0/groups/{ALICES_GROUP}/members/{ALICE}/$ref")

    assert "emergency account" in stack.up(program, refresh=True, check=False).error
    assert only_policy(world.tenant)["state"] == "disabled"


def test_a_membership_that_cannot_be_read_stops_the_write(world, stack):
    world.sim.permissions = ["Policy.Read.All", "Policy.ReadWrite.ConditionalAccess"]
    program = {"it": guarding_alice(users={"excluded_groups": [ALICES_GROUP]})}

    error = stack.up(program, check=False).error

    assert "User.Read.All" in error
    assert world.writes() == []
    world.sim.permissions |= {"User.Read.All", "GroupMember.Read.All"}
    assert_written(stack, program)


def test_an_outage_of_the_directory_is_not_taken_for_a_lost_create(world, stack):
    failures = [httpx.Response(503)] * 2
    world.on_request = lambda request: failures.pop() if failures and "MemberOf" in request.url.path else None

    result = stack.up({"it": guarding_alice(users={"excluded_groups": [ALICES_GROUP]})})

    assert (failures, result.seconds < 60) == ([], True)


@pytest.mark.usefixtures("as_alice")
def test_a_block_that_is_in_force_can_be_taken_over_but_not_changed(world, stack):
    users = {"includeUsers": ["All"], "excludeUsers": [BOB]}
    theirs = new_policy(world.tenant, "Baseline", controls=["block"], users=users)
    declared = policy(BLOCK, {"excluded_users": [BOB]}).edited(existing_id=theirs)

    assert_stopped(
        stack, {"it": policy(BLOCK, {"excluded_users": [CAROL]}).edited(existing_id=theirs)}, "signed in"
    )
    assert_written(stack, {"it": declared})
