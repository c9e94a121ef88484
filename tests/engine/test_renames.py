"""Pulumi renames and replaces by creating the new and deleting the old. Declared access must survive that."""

import pytest

from entra_sim import seed
from entra_sim.arm import fixed
from tests.support import truth

pytestmark = pytest.mark.engine

ACCESS = """
def access(name, opts, who):
    '''One resource of each kind of ownership. `name(kind)` and `opts(kind)` say how each is registered.'''
    def how(kind):
        return {"resource_name": name(kind), "opts": opts(kind)}

    label = who[:3]
    guest = entra.Invitation(
        **how("guest"), user_email_address=f"{label}@partner.example", redirect_url="https://example.com",
        message={"body": "Welcome"},
    )
    group = entra.Group(**how("group"), display_name=f"Team {label}", members=[who])
    entra.GroupMember(**how("guest-member"), group_object_id=group.id, member_object_id=guest.user_id)
    entra.GroupMember(**how("member"), group_object_id=APPROVERS, member_object_id=who)
    identity = entra.UserAssignedIdentity(**how("identity"), resource_group_name=RG_NAME, name=f"id-{label}")
    entra.IdentityAttachment(**how("attachment"), resource_id=VM, identity_ids=[identity.id])
    entra.RoleAssignment(**how("reader"), scope=RG, role_definition_name="Reader", principal_id=identity.principal_id)
    entra.PimEligibleRoleAssignment(
        **how("eligible"), scope=RG, role_definition_id="Reader", principal_id=who,
        schedule={"expiration": {"duration_days": 30}},
    )
"""

FIRST = """
access(lambda kind: f"bob-{kind}", lambda kind: None, BOB)
access(lambda kind: f"carol-{kind}", lambda kind: None, CAROL)
"""

PEOPLE = (seed.BOB_ID, seed.CAROL_ID)


def assert_everybody_has_access(tenant):
    guests, identities = dict(truth.guests(tenant)), truth.identities(tenant)
    assert len(tenant.sim.mails) == len(guests) == len(identities) == len(PEOPLE)
    for who in PEOPLE:
        [group] = truth.groups(tenant, f"Team {who[:3]}")
        assert truth.members(tenant, group) == {who, guests[f"{who[:3]}@partner.example"]}
    assert truth.members(tenant, seed.APPROVERS_ID) == {seed.ALICE_ID, *PEOPLE}
    assert truth.attached(tenant, fixed.VIRTUAL_MACHINE) == {"monitoring", *identities}
    assert truth.azure_readers(tenant) == sorted(identities.values())
    assert truth.eligible_readers(tenant) == sorted(PEOPLE)


@pytest.mark.thorough
def test_an_alias_moves_a_resource_without_a_request_and_frees_its_name(project):
    project.declare(ACCESS, FIRST)
    project.up()
    [bobs_group] = truth.groups(project.tenant, "Team b0b")
    before = truth.inventory(project.tenant)

    moved = """
    outer = pulumi.ComponentResource("acme:index:Outer", "outer")
    inner = pulumi.ComponentResource("acme:index:Inner", "in::ner", opts=ResourceOptions(parent=outer))
    access(
        lambda kind: f"robert-{kind}",
        lambda kind: ResourceOptions(aliases=[pulumi.Alias(name=f"bob-{kind}")]),
        BOB,
    )
    access(
        lambda kind: f"carol-{kind}",
        lambda kind: ResourceOptions(parent=inner, aliases=[pulumi.Alias(parent=pulumi.ROOT_STACK_RESOURCE)]),
        CAROL,
    )
    """
    project.declare(ACCESS, moved)
    renamed = project.up()
    assert {operation for operation, _ in renamed.steps} == {"update"}
    assert renamed.requests == []
    assert truth.inventory(project.tenant) == before

    # The old name and display name give the same marker that Bob's group still has.
    without_aliases = """
    outer = pulumi.ComponentResource("acme:index:Outer", "outer")
    inner = pulumi.ComponentResource("acme:index:Inner", "in::ner", opts=ResourceOptions(parent=outer))
    reused = entra.Group("bob-group", display_name="Team b0b")
    entra.GroupMember(
        "a::child", group_object_id=reused.id, member_object_id=ALICE, opts=ResourceOptions(parent=reused)
    )
    access(lambda kind: f"robert-{kind}", lambda kind: None, BOB)
    access(lambda kind: f"carol-{kind}", lambda kind: ResourceOptions(parent=inner), CAROL)
    """
    project.declare(ACCESS, without_aliases)
    assert project.up().steps == [("create", "bob-group"), ("create", "a::child")]
    resources = project.resources()
    assert resources["robert-group"]["id"] == bobs_group
    assert truth.groups(project.tenant, "Team b0b") == sorted([bobs_group, resources["bob-group"]["id"]])
    assert truth.members(project.tenant, resources["bob-group"]["id"]) == {seed.ALICE_ID}
    assert seed.ALICE_ID not in truth.members(project.tenant, bobs_group)
    for resource in resources.values():
        assert (
            resource["inputs"]["__entra"]["urn"] == resource["outputs"]["__entra"]["urn"] == resource["urn"]
        )


@pytest.mark.thorough
def test_declared_access_survives_renames_without_an_alias_and_forced_replacements(project):
    tenant = project.tenant
    fresh = truth.inventory(tenant)
    project.declare(ACCESS, FIRST)
    project.up()
    guests, identities = truth.guests(tenant), truth.identities(tenant)

    project.declare(
        ACCESS,
        """
        team = pulumi.ComponentResource("acme:index:Team", "team")
        access(lambda kind: f"robert-{kind}", lambda kind: None, BOB)
        access(lambda kind: f"carol-{kind}", lambda kind: ResourceOptions(parent=team), CAROL)
        """,
    )
    renamed = project.up()
    assert len(renamed.names("create")) == len(renamed.names("delete")) == 16
    assert_everybody_has_access(tenant)
    assert (truth.guests(tenant), truth.identities(tenant)) == (guests, identities)
    assert "which GroupMember 'robert-member' declares" in renamed.said("bob-member")

    # Of Bob's, the objects are replaced and take their grants with them. Of Carol's, only the grants are.
    group = truth.groups(tenant, "Team b0b")
    targets = [f"robert-{kind}" for kind in ("group", "guest", "identity")]
    targets += [f"carol-{kind}" for kind in ("member", "guest-member", "attachment", "reader", "eligible")]
    replaced = project.up(*(f"--replace=**::{name}" for name in targets))
    assert replaced.names("create-replacement") >= set(targets)
    assert_everybody_has_access(tenant)
    assert truth.guests(tenant) == guests
    assert truth.groups(tenant, "Team b0b") != group
    assert truth.identities(tenant)["id-b0b"] != identities["id-b0b"]

    # Ownership has passed along with the names.
    project.destroy()
    assert truth.inventory(tenant) == fresh
    assert truth.members(tenant, seed.APPROVERS_ID) == {seed.ALICE_ID}


def test_two_claimants_of_a_grant_fail_the_preview(project):
    project.declare("""
    entra.GroupMember("first", group_object_id=APPROVERS, member_object_id=BOB)
    entra.GroupMember("second", group_object_id=APPROVERS.upper(), member_object_id=BOB)
    """)
    text = project.preview(fails=True).text
    assert "both declare" in text
    assert project.urn("GroupMember", "first") in text
    assert project.urn("GroupMember", "second") in text


def test_two_claimants_of_a_new_groups_policy_fail_once_the_group_is_known(project):
    project.declare("""
    group = entra.Group("group", display_name="Admins")
    def policy(name, longest, opts=None):
        return entra.GroupRoleManagementPolicy(
            name, group_id=group.id, role_id="member", activation_rules={"maximum_duration": longest}, opts=opts
        )
    policy("lax", "PT12H", ResourceOptions(depends_on=policy("strict", "PT1H")))
    """)
    error = project.up(fails=True).said("lax", "error")
    assert "GroupRoleManagementPolicy 'strict' and GroupRoleManagementPolicy 'lax' both declare" in error
    [group] = truth.groups(project.tenant, "Admins")
    assert truth.longest_activation(project.tenant, group) == "PT1H"
