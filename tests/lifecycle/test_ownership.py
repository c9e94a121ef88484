"""Who owns what: one test for each case of a thing that exists already, and of what destroy does with it."""

import pytest

from entra_sim import seed
from entra_sim.arm import fixed
from tests.cases import CASES
from tests.cases.values import GITHUB
from tests.support.program import Ref, declare, renamed
from tests.support.resource import untrue
from tests.support.stack import Stack
from tests.support.traffic import is_write
from tests.support.truth import census, changes

GROUP = {"it": declare("Group", display_name="Operators")}
GUEST = {"it": CASES["Invitation"].program["it"]}
MARKED = ["Group", "Application", "ServicePrincipal", "User", "UserAssignedIdentity"]


def made_by_others(world, program):
    others = Stack(world, "others")
    others.up(program)
    world.wait(600)
    return others


def test_an_existing_grant_is_adopted_and_then_revoked_with_a_warning(world, stack):
    membership = ("members", seed.APPROVERS_ID, seed.ALICE_ID)
    before = census(world.tenant)
    result = stack.up(
        {"it": declare("GroupMember", group_object_id=seed.APPROVERS_ID, member_object_id=seed.ALICE_ID)}
    )
    assert "Adopted" in result.notices[0]
    assert census(world.tenant) == before
    assert "existed before" in stack.destroy().warnings[0]
    assert changes(before, census(world.tenant)) == {membership}


def test_the_adopted_role_of_the_signed_in_principal_is_left(world, stack):
    before = census(world.tenant)
    owner = declare(
        "RoleAssignment",
        scope=fixed.SUBSCRIPTION,
        role_definition_name="Owner",
        principal_id=seed.DEPLOYER_ID,
    )
    stack.up({"it": owner})
    assert "lock out" in stack.destroy().warnings[0]
    assert census(world.tenant) == before


def test_a_role_that_the_stack_gave_the_signed_in_principal_is_revoked(world, stack):
    before = census(world.tenant)
    stack.up(
        {
            "it": declare(
                "DirectoryRoleAssignment", role_id="Global Reader", principal_object_id=seed.DEPLOYER_ID
            )
        }
    )
    assert census(world.tenant) != before
    stack.destroy()
    assert census(world.tenant) == before


def test_only_an_identical_federated_credential_is_adopted(world, stack):
    credential = declare(
        "FederatedIdentityCredential",
        user_assigned_identity_id=fixed.EXISTING_IDENTITY,
        name="main",
        issuer=GITHUB,
        subject="theirs",
    )
    made_by_others(world, {"it": credential})
    before = census(world.tenant)
    assert "trusts somebody else" in stack.up({"it": credential.edited(subject="ours")}, check=False).error
    assert "Adopted" in stack.up({"it": credential}).notices[0]
    assert census(world.tenant) == before


@pytest.mark.parametrize("kind", MARKED)
def test_an_object_that_a_killed_run_made_is_resumed(world, stack, kind):
    program, before = CASES[kind].program, census(world.tenant)
    stack.up({name: declared for name, declared in program.items() if name != "it"})
    world.wait(60)
    size = len(census(world.tenant))
    while len(census(world.tenant)) == size:
        assert stack.up(program, kill_when=is_write).killed
    assert "Resumed" in stack.up(program).notices[0]
    assert untrue(world.tenant, stack, program) == []
    stack.destroy()
    assert census(world.tenant) == before


@pytest.mark.parametrize("kind", ["User", "UserAssignedIdentity"])
def test_an_object_of_others_is_refused_until_it_is_named_and_then_left(world, stack, kind):
    program = CASES[kind].program
    theirs = made_by_others(world, program)["it"]["id"]
    before = census(world.tenant)
    assert f'existing_id="{theirs}"' in stack.up(program, check=False).error
    assert census(world.tenant) == before
    stack.up({"it": program["it"].edited(existing_id=theirs)})
    assert "did not create it" in stack.destroy().notices[0]
    assert census(world.tenant).keys() == before.keys()


def test_a_group_is_never_matched_by_its_display_name(world, stack):
    theirs = made_by_others(world, GROUP)["it"]["id"]
    before = census(world.tenant)
    stack.up(GROUP)
    assert stack["it"]["id"] != theirs
    stack.destroy()
    assert census(world.tenant) == before


def test_a_group_with_our_marker_and_a_foreign_owner_is_refused(world, stack):
    impostor = Stack(world)  # a stack with the same name derives the same markers
    impostor.up({"it": GROUP["it"].edited(owners=[seed.CAROL_ID])})
    before = census(world.tenant)
    assert f"owner {seed.CAROL_ID}" in stack.up(GROUP, check=False).error
    assert census(world.tenant) == before


def test_a_group_that_was_taken_over_loses_only_the_members_that_the_stack_listed(world, stack):
    before = census(world.tenant)
    stack.up(
        {
            "it": declare(
                "Group", existing_id=seed.APPROVERS_ID, display_name="Approvers", members=[seed.BOB_ID]
            )
        }
    )
    assert changes(before, census(world.tenant)) == {("members", seed.APPROVERS_ID, seed.BOB_ID)}
    stack.destroy()
    assert census(world.tenant) == before


def test_an_existing_guest_is_reused_without_a_mail_and_left(world, stack):
    guest = made_by_others(world, GUEST)["it"]["id"]
    assert "Reused" in stack.up(GUEST).notices[0]
    assert stack["it"]["id"] == guest
    stack.destroy()
    assert ("users", guest) in census(world.tenant)
    assert len(world.sim.mails) == 1


@pytest.mark.parametrize("fault", ["lost_reply", "refused_but_landed"])
def test_a_guest_whose_invitation_seemed_to_fail_is_still_ours(world, stack, fault):
    before = census(world.tenant)
    world.sim.inject(fault, "POST", "/invitations")
    stack.up(GUEST)
    stack.destroy()
    assert (world.fired(fault), len(world.sim.mails)) == (1, 1)
    assert census(world.tenant) == before


def test_our_guest_is_still_ours_after_a_rename_without_an_alias(world, stack):
    before = census(world.tenant)
    stack.up(GUEST)
    guest = stack["it"]["id"]
    stack.up(renamed(GUEST, "it", "other", alias=False))
    assert ("users", guest) in census(world.tenant)
    stack.destroy()
    assert census(world.tenant) == before


def test_a_policy_is_merged_into_what_is_there_and_left(world, stack):
    policy = declare("DirectoryRoleManagementPolicy", role_id="Global Reader")
    theirs = {"it": policy.edited(activation_rules={"require_ticket_info": True})}
    others = made_by_others(world, theirs)
    stack.up({"it": policy.edited(activation_rules={"require_justification": False})})
    assert untrue(world.tenant, others, theirs) == []
    applied = census(world.tenant)
    assert "Left" in stack.destroy().notices[0]
    assert census(world.tenant) == applied


@pytest.mark.parametrize("host", [fixed.VIRTUAL_MACHINE, fixed.SCALE_SET], ids=["had one", "had none"])
def test_destroy_switches_the_system_identity_off_only_if_the_stack_switched_it_on(world, stack, host):
    before = census(world.tenant)
    attachment = declare(
        "IdentityAttachment", resource_id=host, identity_ids=[Ref("identity")], system_assigned=True
    )
    stack.up({"identity": CASES["UserAssignedIdentity"].program["it"], "it": attachment})
    assert ("attached", host.lower(), "system") in census(world.tenant)
    stack.destroy()
    assert census(world.tenant) == before
