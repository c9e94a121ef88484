"""Several providers of one tenant, each in a process of its own, and identities in several subscriptions."""

import pytest

from entra_sim import seed, tenant_file
from entra_sim.arm import fixed
from tests.cases import CASES
from tests.support import truth
from tests.support.program import Ref, declare
from tests.support.resource import untrue
from tests.support.truth import census
from tests.support.truth.census import left_over

OTHER = "0b1f6471-1bf0-4dda-aec3-111122223333"
IDENTITY = declare("UserAssignedIdentity", resource_group_name=fixed.RESOURCE_GROUP_NAME, name="deploy")


@pytest.fixture(autouse=True)
def second_subscription(world, tmp_path):
    file = tmp_path / "tenant.yaml"
    file.write_text(f"resources: [/subscriptions/{OTHER}/resourceGroups/{fixed.RESOURCE_GROUP_NAME}]")
    tenant_file.load(world.sim, file)


def subscriptions_with_it(tenant):
    path = f"resourceGroups/{fixed.RESOURCE_GROUP_NAME}/providers/Microsoft.ManagedIdentity/userAssignedIdentities"
    return {
        each for each in (seed.SUBSCRIPTION_ID, OTHER) if tenant.get(f"/subscriptions/{each}/{path}/deploy")
    }


def test_one_name_can_be_in_two_subscriptions_and_each_goes_by_itself(world, stack):
    program = {"here": IDENTITY, "there": IDENTITY.edited(subscription_id=OTHER.upper())}
    stack.up(program)
    assert subscriptions_with_it(world.tenant) == {seed.SUBSCRIPTION_ID, OTHER}
    assert stack.is_quiet(program)

    stack.up({"here": IDENTITY})

    assert subscriptions_with_it(world.tenant) == {seed.SUBSCRIPTION_ID}


def test_naming_its_own_subscription_keeps_an_identity_and_another_moves_it(world, stack):
    stack.up({"it": IDENTITY})

    assert stack.up({"it": IDENTITY.edited(subscription_id=fixed.SUBSCRIPTION)}).steps == [("update", "it")]
    assert stack.up({"it": IDENTITY}).steps == [("update", "it")]
    stack.up({"it": IDENTITY.edited(subscription_id=OTHER)})

    assert subscriptions_with_it(world.tenant) == {OTHER}


def test_a_move_to_a_subscription_that_does_not_exist_deletes_nothing(world, stack):
    stack.up({"it": IDENTITY})

    error = stack.up({"it": IDENTITY.edited(subscription_id=seed.BOB_ID)}, check=False).error

    assert f"there is no subscription {seed.BOB_ID}" in error
    assert subscriptions_with_it(world.tenant) == {seed.SUBSCRIPTION_ID}


def test_an_identity_that_is_deleted_first_takes_another_providers_grants_with_it(world, stack):
    principal = Ref("identity", "principal_id")
    program = {
        "identity": IDENTITY.with_options(provider="platform"),
        "role": declare(
            "RoleAssignment",
            scope=fixed.RESOURCE_GROUP,
            role_definition_name="Reader",
            principal_id=principal,
        ),
        "member": declare("GroupMember", group_object_id=seed.APPROVERS_ID, member_object_id=principal),
        "attached": declare(
            "IdentityAttachment", resource_id=fixed.VIRTUAL_MACHINE, identity_ids=[Ref("identity")]
        ),
    }
    stack.up(program)
    first = stack["identity"]["principal_id"]
    program["identity"] = program["identity"].edited(location="northeurope")

    stack.up(program)

    assert stack["identity"]["principal_id"] != first
    assert not untrue(world.tenant, stack, program)
    assert not truth.azure_roles_of(world.tenant, first)


@pytest.mark.parametrize("kind", CASES)
@pytest.mark.thorough
def test_a_resource_that_the_engine_replaces_for_its_new_provider_is_true_afterwards(world, stack, kind):
    """Engine 3.125 does so without a diff, and has the old provider delete."""
    program, fresh = CASES[kind].program, census(world.tenant)
    stack.up(program)
    moved = program | {"it": program["it"].with_options(provider="platform")}

    stack.up(moved, replace=["it"])

    assert not untrue(world.tenant, stack, moved)
    assert stack.is_quiet(moved)
    stack.destroy()
    assert left_over(world.tenant, fresh) == []


def test_two_providers_of_one_tenant_cannot_both_declare_a_policy(world, stack):
    policy = declare("DirectoryRoleManagementPolicy", role_id="Global Reader")
    program = {
        "strict": policy.edited(activation_rules={"maximum_duration": "PT1H"}),
        "lax": policy.edited(activation_rules={"maximum_duration": "PT8H"}).with_options(provider="platform"),
    }
    assert "both declare" in stack.preview(program, check=False).error


def test_an_unmarked_group_that_another_provider_has_just_made_is_no_strangers(world, stack):
    twin = declare("Group", display_name="Twins", assignable_to_role=True, mail_nickname="twins")
    program = {
        "early": declare("Group", display_name="Unmarked", assignable_to_role=True).with_options(
            provider="platform"
        ),
        "one": twin.with_options(depends_on=("early",)),
        "two": twin.with_options(provider="platform", depends_on=("one",)),
    }

    stack.up(program)

    assert len(truth.groups(world.tenant, "Twins")) == 2
