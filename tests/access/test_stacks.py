"""`audit --stack`: which grants a stack manages."""

import pytest

from entra_provider.azure.errors import Problem
from entra_sim import seed
from entra_sim.arm import fixed
from tests.access.harness import GLOBAL_ADMINISTRATOR, document
from tests.access.test_paths import CONDITION
from tests.cases import CASES
from tests.support import by_hand
from tests.support.program import Ref, declare
from tests.support.stack import Stack
from tests.support.times import DAY

ADMINS = {
    "admins": declare("Group", display_name="Admins", assignable_to_role=True, members=[seed.ALICE_ID]),
    "role": declare(
        "DirectoryRoleAssignment", role_id=GLOBAL_ADMINISTRATOR, principal_object_id=Ref("admins")
    ),
}
ELIGIBILITY = declare(
    "DirectoryRoleEligibilitySchedule",
    role_definition_id=GLOBAL_ADMINISTRATOR,
    principal_id=seed.BOB_ID,
    duration="P10D",
)


def unmanaged(found):
    return {(each["principal_name"], each["role"], each["source"]) for each in document(found)["unmanaged"]}


def test_each_link_of_a_path_is_marked_and_several_stacks_count_together(world, stack, describe, audit):
    other = Stack(world, "other")
    stack.up(ADMINS)
    other.up({"bob": ELIGIBILITY})
    describe(activations=[{"principal": "Bob Brown", "entra_role": GLOBAL_ADMINISTRATOR, "duration": "PT1H"}])
    by_hand.add_link(world.tenant, stack["admins"]["id"], seed.CAROL_ID)

    both = audit(roles=GLOBAL_ADMINISTRATOR, stacks=[stack, other])

    carol = next(row for row in document(both)["access"] if row["principal_name"] == "Carol Chen")
    assert [(each["source"], each["stack"], each["resource"]) for each in carol["path"]] == [
        ("by hand", None, None),
        ("managed", "dev", "DirectoryRoleAssignment 'role'"),
    ]
    assert "A stack has just run" in both.notes[0]
    assert unmanaged(both) == {("Carol Chen", "member", "by hand")}
    assert ("Bob Brown", GLOBAL_ADMINISTRATOR, "by hand") in unmanaged(
        audit(roles=GLOBAL_ADMINISTRATOR, stacks=[stack])
    )
    assert unmanaged(audit(roles=GLOBAL_ADMINISTRATOR, stacks=[stack, other], excepted="carol*")) == set()


def test_whatever_a_stack_grants_counts_as_managed(world, audit):
    before = unmanaged(audit(stacks=[Stack(world)]))
    stacks = [
        Stack(world, kind)
        for kind in CASES
        if any(word in kind for word in ("Assignment", "Schedule", "GroupMember"))
        if "ClaimsMapping" not in kind  # which gives no access
    ]
    for stack in stacks:
        stack.up(CASES[stack.name].program)
        found = audit(stacks=[stack])
        assert any(found.provenance_of(each).stack for each in found.grants), stack.name
        assert unmanaged(found) <= before | {("Deployer", "owner", "by hand")}, stack.name
        stack.destroy()


def test_a_hand_made_grant_is_found_although_it_gives_nobody_more(stack, describe, audit):
    inner, outer = (
        declare("Group", display_name="Inner", members=[seed.BOB_ID]),
        declare("Group", display_name="Outer", members=[Ref("inner")]),
    )
    reader = declare(
        "RoleAssignment", scope=fixed.SUBSCRIPTION, role_definition_name="Reader", principal_id=Ref("inner")
    )
    stack.up({"inner": inner, "outer": outer, "role": reader})
    describe(assignments=[{"principal": "Outer", "azure_role": "Reader"}])

    assert unmanaged(audit(roles="Reader", stacks=[stack])) == {("Outer", "Reader", "by hand")}


def test_a_grant_that_was_made_again_after_the_stacks_term_is_not_the_stacks(world, stack, describe, audit):
    stack.up({"bob": ELIGIBILITY})
    world.wait(11 * DAY)
    describe(eligibilities=[{"principal": "Bob Brown", "entra_role": GLOBAL_ADMINISTRATOR}])

    assert unmanaged(audit(roles=GLOBAL_ADMINISTRATOR, stacks=[stack])) == {
        ("Bob Brown", GLOBAL_ADMINISTRATOR, "changed by hand")
    }


def test_a_condition_that_was_removed_by_hand_is_found(world, stack, audit):
    role = {"scope": fixed.SUBSCRIPTION, "role_definition_name": "Reader", "principal_id": seed.BOB_ID}
    stack.up({"it": declare("RoleAssignment", **role, condition=CONDITION)})
    assert unmanaged(audit(roles="Reader", stacks=[stack])) == set()
    live = world.tenant.get(stack["it"]["id"])["properties"]
    world.tenant.write("PUT", stack["it"]["id"], {"properties": live | {"condition": None}})

    assert unmanaged(audit(roles="Reader", stacks=[stack])) == {("Bob Brown", "Reader", "changed by hand")}


def test_members_from_a_rule_or_from_active_directory_are_not_by_hand(stack, describe, audit):
    describe(
        groups=[
            {"display_name": "Sales", "membership_rule": 'user.city -eq "Ulm"', "members": ["Bob Brown"]},
            {"display_name": "Staff", "synchronised": True, "members": ["Bob Brown"]},
        ]
    )

    found = document(audit(principals="Bob Brown", stacks=[stack]))

    assert ([row["path"][0]["source"] for row in found["access"]], found["unmanaged"]) == (
        ["by rule", "synchronised"],
        [],
    )


def test_a_stack_of_another_tenant_is_refused(stack, audit):
    stack.up(ADMINS)
    for entry in stack.entries:
        entry.outputs["__entra"]["tenant"] = "11111111-1111-4111-8111-111111111111"

    with pytest.raises(Problem, match="'dev' manages the tenant 11111111"):
        audit(stacks=[stack])
