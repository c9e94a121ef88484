"""No option or flag revokes what the program declares, and none holds up a removal that it asks for."""

import pytest

from entra_sim import seed
from tests.engine.harness import engine_version
from tests.support import truth

pytestmark = pytest.mark.engine

ALICE, BOB, CAROL = seed.ALICE_ID, seed.BOB_ID, seed.CAROL_ID

ACCESS = """
def access(prefix, who, opts=None):
    entra.GroupMember(f"{prefix}-member", group_object_id=APPROVERS, member_object_id=who, opts=opts)
    entra.RoleAssignment(f"{prefix}-role", scope=RG, role_definition_name="Reader", principal_id=who, opts=opts)
"""


@pytest.mark.thorough
def test_a_rename_into_another_provider_process_revokes_nothing(project):
    project.declare(ACCESS, 'access("bob", BOB)\naccess("carol", CAROL)')
    project.up()
    providers = {resource["provider"] for resource in project.resources().values()}

    project.declare(
        ACCESS,
        """
        access("robert", BOB, ResourceOptions(version="3.29.0"))
        own = pulumi.ProviderResource("pulumi-python", "own")
        team = pulumi.ComponentResource("acme:index:Team", "team", opts=ResourceOptions(providers=[own]))
        access("caroline", CAROL, ResourceOptions(parent=team))
        """,
    )
    renamed = project.up()

    assert len({resource["provider"] for resource in project.resources().values()} - providers) == 2
    assert len(renamed.names("delete")) == 4
    assert renamed.removals == []
    project.destroy()
    assert (truth.members(project.tenant, seed.APPROVERS_ID), truth.azure_readers(project.tenant)) == (
        {ALICE},
        [],
    )


@pytest.mark.thorough
def test_a_rename_in_targeted_runs_revokes_nothing(project):
    project.declare(ACCESS, 'access("old", BOB)')
    project.up()
    project.declare(ACCESS, 'access("new", BOB)')

    too_early = project.up("--target=**::old-member", fails=True)
    created = project.up("--target=**::new-*")
    deleted = project.up("--target=**::old-*")

    assert "GroupMember 'new-member' declares" in too_early.said("old-member", "error")
    assert deleted.names("delete") == {"old-member", "old-role"}
    assert too_early.removals + created.removals + deleted.removals == []
    assert project.resources().keys() == {"new-member", "new-role"}


@pytest.mark.skipif(engine_version() < (3, 158), reason="--exclude came with engine 3.158")
def test_a_rename_whose_new_resource_is_excluded_revokes_nothing(project):
    project.declare(ACCESS, 'access("old", BOB)')
    project.up()
    project.declare(ACCESS, 'access("new", BOB)')
    project.up("--target=**::new-*")

    excluded = project.up("--exclude=**::new-*")

    assert excluded.names("delete") == {"old-member", "old-role"}
    assert excluded.removals == []


def test_members_move_out_of_a_list_without_a_gap_however_their_ids_arrive(project):
    guest = """
    guest = entra.Invitation("guest", user_email_address="dana@partner.example", redirect_url="https://example.com")
    """
    project.declare(
        guest, 'entra.Group("team", display_name="Team", members=[ALICE, BOB, CAROL, guest.user_id])'
    )
    project.up()
    [team], [(_, dana)] = truth.groups(project.tenant, "Team"), truth.guests(project.tenant)

    moved = """
    team = entra.Group("team", display_name="Team", members=[])
    carol = entra.get_user_output(user_principal_name="carol@example.com").object_id
    for name, who in (("bob", BOB), ("carol", carol), ("dana", guest.user_id)):
        entra.GroupMember(name, group_object_id=team.id, member_object_id=who)
    """
    project.declare(guest, moved)

    assert project.up().removals == [f"/v1.0/groups/{team}/members/{ALICE}/$ref"]
    assert truth.members(project.tenant, team) == {BOB, CAROL, dana}


def test_continue_on_error_removes_what_nothing_can_claim_and_keeps_the_rest(short_window):
    """`new` is skipped because the group fails, and the callback that would declare `late` never runs.

    `dependent` is skipped too, and so still depends on `needed` in state. Deleting that would corrupt the state.
    """
    both = """
    group = entra.Group("group", display_name="Group", members={members})
    entra.RoleAssignment(
        {name!r}, scope=RG, role_definition_name="Reader", principal_id=BOB, opts=ResourceOptions(depends_on=group)
    )
    entra.GroupMember("dependent", group_object_id=APPROVERS, member_object_id=group.id, opts={opts})
    group.display_name.apply(lambda _: entra.GroupMember("late", group_object_id=APPROVERS, member_object_id=CAROL))
    """
    admin = 'entra.DirectoryRoleAssignment("admin", role_id="Global Administrator", principal_object_id=BOB)'
    needs = 'ResourceOptions(depends_on=entra.Group("needed", display_name="Needed"))'
    short_window.declare(both.format(members="[]", name="old", opts=needs), admin)
    short_window.up()
    assert truth.entra_roles(short_window.tenant, BOB)
    approvers = truth.members(short_window.tenant, seed.APPROVERS_ID)

    short_window.declare(both.format(members="[NOBODY]", name="new", opts=None))
    failed = short_window.up("--continue-on-error", fails=True)

    assert truth.entra_roles(short_window.tenant, BOB) == []
    assert truth.azure_readers(short_window.tenant) == [BOB]
    assert truth.members(short_window.tenant, seed.APPROVERS_ID) == approvers
    assert "RoleAssignment 'new' declares" in failed.said("old", "error")
    assert "GroupMember 'dependent' still depends on it" in failed.said("needed", "error")
    assert "snapshot integrity failure" not in failed.text


@pytest.mark.thorough
def test_access_outlives_a_half_done_rename_that_is_taken_back_with_a_mistyped_id(short_window):
    short_window.declare(ACCESS, 'access("old", BOB)')
    short_window.up()
    short_window.declare(ACCESS, 'access("new", BOB)')
    short_window.up("--target=**::new-*")

    short_window.declare(ACCESS, 'access("old", NOBODY)')
    assert short_window.up("--continue-on-error", fails=True).names("delete") == {"new-member", "new-role"}
    short_window.declare(ACCESS, 'access("old", BOB)')
    short_window.up()

    assert truth.members(short_window.tenant, seed.APPROVERS_ID) == {ALICE, BOB}
    assert truth.azure_readers(short_window.tenant) == [BOB]


@pytest.mark.parametrize("options", [(), ("--target=**::new",)], ids=["whole", "targeted"])
@pytest.mark.thorough
def test_a_policy_that_a_half_done_rename_weakened_is_strict_again_after_the_revert(project, options):
    policy = """
    entra.GroupRoleManagementPolicy(
        {!r}, group_id=APPROVERS, role_id="member", activation_rules={{"maximum_duration": {!r}}}
    )
    """
    project.declare(policy.format("old", "PT1H"))
    project.up()
    project.declare(policy.format("new", "PT8H"))
    project.up("--target=**::new")

    project.declare(policy.format("old", "PT1H"))
    reverted = project.up(*options)

    assert "back to what GroupRoleManagementPolicy 'old' declares" in reverted.said("new", "info")
    assert truth.longest_activation(project.tenant, seed.APPROVERS_ID) == "PT1H"


@pytest.mark.thorough
def test_a_member_who_moves_into_the_list_of_a_skipped_group_stays(short_window):
    program = """
    first = entra.Group("first", display_name="First", members={})
    team = entra.Group("team", display_name="Team", members={})
    """
    member = 'entra.GroupMember("link", group_object_id=team.id, member_object_id=first.id)'
    short_window.declare(program.format("[]", "[]"), member)
    short_window.up()
    [first], [team] = truth.groups(short_window.tenant, "First"), truth.groups(short_window.tenant, "Team")

    short_window.declare(program.format("[NOBODY]", "[first.id]"))
    failed = short_window.up("--continue-on-error", fails=True)

    assert truth.members(short_window.tenant, team) == {first}
    assert "Group 'team'" in failed.said("link", "error")
