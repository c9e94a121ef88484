"""An audit needs only read permissions, and says what it could not see."""

import httpx
import pytest

from entra_provider.commands.audit_needs import TO_AUDIT
from entra_provider.commands.doctor.examination import examine
from entra_provider.commands.doctor.stack import Subject
from entra_sim import seed
from entra_sim.arm import fixed, rbac
from tests.access.comparing import effective_in
from tests.access.harness import FORMATS, GLOBAL_ADMINISTRATOR, document
from tests.access.random_access import RandomAccess
from tests.support.permissions import allow_only
from tests.support.truth.effective import effective

NEEDED = list(TO_AUDIT)


def lacks(world):
    async def work():
        return await examine(await world.new_run().connect(), [Subject.in_general("audit")])

    return world.run(work()).standings[0].lacks


def only_reader_at(world, describe, scope):
    describe(assignments=[{"principal": "Deployer", "azure_role": "Reader", "scope": scope}])
    with world.sim.arranging() as state:
        for name in fixed.DEPLOYER_ASSIGNMENTS.values():
            rbac.unassign(state, {"name": name})


def test_what_doctor_asks_for_is_enough_and_only_reads(world, describe, audit):
    RandomAccess(world, 1)
    only_reader_at(world, describe, fixed.ROOT_MANAGEMENT_GROUP)
    world.sim.permissions, world.sim.entra_roles = [each for each in NEEDED if "/" not in each], []

    found = document(audit(expiring=None))

    assert (lacks(world), found["gaps"], audit(expiring="30d").gaps) == ([], [], set())
    assert effective_in(found) == effective(world.tenant)
    assert all(".Read." in each or each.endswith("/read") for each in NEEDED)


@pytest.mark.parametrize(
    "missing",
    [each for each in NEEDED if "/" not in each and each != "RoleEligibilitySchedule.Read.Directory"],
)
def test_without_a_permission_the_audit_and_doctor_both_ask_for_it(world, describe, audit, missing):
    describe(eligibilities=[{"principal": "Bob Brown", "member_of": "Approvers", "duration": "P9D"}])
    allow_only(world, [each for each in NEEDED if each != missing])

    found = audit(without_azure=True)

    assert missing in lacks(world)
    assert any(missing in gap.why for gap in found.gaps)
    assert all(missing in show(found) for show in FORMATS.values())


def test_a_caller_who_sees_one_subscription_sees_what_flows_into_it_and_is_told_of_the_rest(
    world, describe, audit
):
    role = {"azure_role": "Contributor"}
    describe(
        management_groups=["online", "corp"],
        subscriptions=[
            {"display_name": "Shop", "management_group": "online"},
            {"display_name": "Hidden", "management_group": "corp"},
        ],
        assignments=[{"principal": "Alice Adams", "scope": "Hidden", **role}],
        eligibilities=[{"principal": "Bob Brown", "scope": "online", "duration": "P9D", **role}],
        activations=[{"principal": "Bob Brown", "scope": "online", "duration": "PT1H", **role}],
    )
    only_reader_at(world, describe, "Shop")

    everywhere, in_the_shop = audit(roles="Contributor"), audit(roles="Reader", scopes="Shop")

    (bob,) = document(everywhere)["access"]
    assert [each["state"] for each in (bob, *bob["other_paths"])] == ["eligible", "activated"]
    assert (bob["scope_name"], bob["protections"]["is_complete"]) == ("online", False)
    assert {gap.what for gap in everywhere.gaps} == {
        "the root management group, and so perhaps further subscriptions",
        "the PIM policy of Contributor at management group 'online'",
    }
    assert "NOT COMPLETE" in everywhere.summary[-1]
    assert (in_the_shop.gaps, [each.principal for each in in_the_shop.holdings]) == (
        set(),
        [seed.DEPLOYER_ID],
    )


def test_a_caller_who_sees_one_resource_group_can_ask_about_that(world, describe, audit):
    describe(assignments=[{"principal": "Bob Brown", "azure_role": "Contributor"}])
    only_reader_at(world, describe, fixed.RESOURCE_GROUP)

    assert "the role assignments of the subscription" in str(audit(roles="Contributor").gaps)
    here = audit(roles="Contributor", scopes=fixed.RESOURCE_GROUP)
    assert (here.gaps, [each.principal for each in here.holdings]) == (set(), [seed.BOB_ID])


def test_a_group_whose_members_cannot_be_read_is_not_lost_from_the_answer(world, describe, audit):
    describe(
        groups=[{"display_name": "Admins", "assignable_to_role": True, "members": ["Bob Brown"]}],
        assignments=[{"principal": "Admins", "entra_role": GLOBAL_ADMINISTRATOR}],
    )
    refusal = {"error": {"code": "Authorization_RequestDenied", "message": "Insufficient privileges."}}
    world.on_request = lambda request: (
        request.url.path.endswith("/members") and httpx.Response(403, json=refusal)
    )

    found = document(audit(roles=GLOBAL_ADMINISTRATOR))

    assert [row["principal_name"] for row in found["access"]] == ["Admins"]
    assert (found["is_complete"], found["gaps"][0]["what"]) == (False, "the members of the group 'Admins'")


def test_a_tenant_without_pim_has_standing_access_and_no_gap(world, describe, audit):
    describe(assignments=[{"principal": "Bob Brown", "entra_role": GLOBAL_ADMINISTRATOR}])
    world.sim.licensed = False

    found = document(audit())

    assert (found["gaps"], {row["state"] for row in found["access"]}) == ([], {"standing"})
    assert "no licence for PIM" in found["notes"][0]
