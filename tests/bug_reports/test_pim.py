"""Public bug reports against other tools, about PIM. Each test meets the fault behind one."""

from entra_sim import seed
from entra_sim.arm import fixed
from tests.support.constants import ACTIVE, ELIGIBLE, NOBODY
from tests.support.planes import AzureRoles, EntraRoles, Groups
from tests.support.program import Ref, declare
from tests.support.stack import Stack
from tests.support.times import DAY
from tests.support.traffic import failed_writes

GROUP = {"group": declare("Group", display_name="Operators")}
PERMANENCE = {"eligible_assignment_rules": {"expiration_required": False}}


def test_a_new_groups_policy_is_awaited_until_it_is_listed(new_world):
    """https://github.com/hashicorp/terraform-provider-azuread/issues/1769"""
    world = new_world("instant", faults=["policy_lookup_empty"])
    stack = Stack(world)
    rules = {"maximum_duration": "PT8H", "require_justification": True, "require_ticket_info": True}
    policy = declare(
        "GroupRoleManagementPolicy", group_id=Ref("group"), role_id="member", activation_rules=rules
    )

    stack.up(GROUP | {"policy": policy})

    assert world.fired("policy_lookup_empty")
    live = Groups(world, stack["group"]["id"]).rules()
    assert live["Expiration_EndUser_Assignment"]["maximumDuration"] == "PT8H"
    assert set(live["Enablement_EndUser_Assignment"]["enabledRules"]) == {"Justification", "Ticketing"}
    assert stack.is_quiet(GROUP | {"policy": policy})


def test_an_explicit_false_is_written_by_the_first_run(new_world):
    """https://github.com/pulumi/pulumi-azure/issues/2737"""
    world = new_world("laggy")
    plane = AzureRoles(world, fixed.VIRTUAL_MACHINE)
    expirations = ("Expiration_Admin_Assignment", "Expiration_Admin_Eligibility")
    assert all(plane.rules()[rule]["isExpirationRequired"] for rule in expirations)
    stage = {"primary_approvers": [{"object_id": seed.APPROVERS_ID, "type": "Group"}]}
    policy = plane.policy(
        active_assignment_rules={"expiration_required": False},
        activation_rules={"require_approval": True, "approval_stage": stage},
        **PERMANENCE,
    )

    Stack(world).up({"policy": policy})

    assert [plane.rules()[rule]["isExpirationRequired"] for rule in expirations] == [False, False]
    assert plane.rules()["Approval_EndUser_Assignment"]["setting"]["isApprovalRequired"]


def test_an_eligibility_is_edited_in_place_and_found_under_its_new_id(new_world):
    """https://github.com/hashicorp/terraform-provider-azuread/issues/1412"""
    world = new_world("laggy")
    stack, plane = Stack(world), Groups(world)
    stack.up({"it": plane.schedule(ELIGIBLE, days=30)})
    before = plane.only(ELIGIBLE)
    longer = {"it": plane.schedule(ELIGIBLE, days=60)}

    assert stack.up(longer).steps == [("update", "it")]

    assert plane.only(ELIGIBLE).id != before.id
    assert plane.only(ELIGIBLE).days == 60
    assert stack.is_quiet(longer)
    stack.destroy()
    assert not plane.existing(ELIGIBLE)


def test_a_removal_by_hand_is_noticed_although_the_request_remains(new_world):
    """https://github.com/hashicorp/terraform-provider-azuread/issues/1651"""
    world = new_world("laggy")
    stack, plane = Stack(world), Groups(world)
    program = {"it": plane.schedule(ELIGIBLE, days=365)}
    stack.up(program)
    world.wait(600)
    plane.ask(ELIGIBLE, "adminRemove")
    assert "adminAssign" in [request["action"] for request in plane.requests(ELIGIBLE)]

    assert stack.refresh().steps == [("gone", "it")]
    stack.up(program)

    assert plane.only(ELIGIBLE).days == 365


def test_a_switch_to_permanent_is_one_update(new_world):
    """https://github.com/hashicorp/terraform-provider-azuread/issues/1651"""
    world = new_world("laggy")
    stack, plane = Stack(world), Groups(world)
    policy = {"policy": plane.policy(**PERMANENCE)}
    stack.up(policy | {"it": plane.schedule(ELIGIBLE, days=365)})

    assert stack.up(policy | {"it": plane.schedule(ELIGIBLE)}).steps == [("update", "it")]

    assert plane.only(ELIGIBLE).raw["scheduleInfo"]["expiration"]["type"] == "noExpiration"
    assert sorted(request["action"] for request in plane.requests(ELIGIBLE)) == ["adminAssign", "adminUpdate"]


def test_an_eligibility_outlives_its_request(new_world):
    """https://github.com/hashicorp/terraform-provider-azuread/issues/1306"""
    world = new_world("laggy")
    stack, plane = Stack(world), EntraRoles(world)
    program = {"it": plane.schedule(ELIGIBLE)}
    stack.up(program)
    assert plane.requests(ELIGIBLE)

    world.wait(46 * DAY)

    assert not plane.requests(ELIGIBLE)
    assert not stack.up(program, refresh=True).steps
    assert stack["it"]["justification"] == "On call"
    assert plane.only(ELIGIBLE).end is None
    stack.destroy()
    assert not plane.existing(ELIGIBLE)


def test_an_expired_assignment_can_be_deleted(new_world):
    """https://github.com/hashicorp/terraform-provider-azuread/issues/1445"""
    world = new_world("laggy")
    stack, plane = Stack(world), Groups(world)
    stack.up({"it": plane.schedule(ACTIVE, days=1)})
    assert plane.has_access()
    world.wait(2 * DAY)

    assert stack.up({}).steps == [("delete", "it")]

    assert failed_writes(world, 400, "ScheduleRequests"), "PIM said that there is nothing to remove"
    assert not plane.has_access()


def test_years_and_months_are_refused_in_preview_with_days_suggested(new_world):
    """https://github.com/hashicorp/terraform-provider-azuread/issues/1813"""
    world = new_world("laggy")
    plane = Groups(world)
    for duration in ("P1Y", "P6M"):
        program = {"it": plane.schedule(ELIGIBLE, days=1, duration=duration)}
        assert "P365D" in Stack(world).preview(program, check=False).error
    assert not world.sent


def test_a_permanent_eligibility_needs_a_policy_that_the_program_declares(new_world):
    """https://github.com/hashicorp/terraform-provider-azurerm/issues/22766"""
    world = new_world("laggy")
    scope = f"{fixed.SUBSCRIPTION}/resourceGroups/new"
    world.tenant.write("PUT", scope, {"location": fixed.LOCATION})
    stack, plane = Stack(world), AzureRoles(world, scope)
    defaults = plane.rules()

    refused = stack.up({"it": plane.schedule(ELIGIBLE)}, check=False)

    assert all(word in refused.error for word in ("ExpirationRule", "P365D", "expiration_required=False"))
    assert refused.seconds < 180
    assert (plane.rules(), plane.existing(ELIGIBLE)) == (defaults, [])

    stack.up({"it": plane.schedule(ELIGIBLE), "policy": plane.policy(**PERMANENCE)})
    assert plane.only(ELIGIBLE).end is None


def test_a_new_group_becomes_eligible_once_pim_knows_it(new_world):
    """https://github.com/kayasax/EasyPIM/issues/22"""
    world = new_world("instant", faults=["subject_not_found"])
    stack = Stack(world)
    eligibility = AzureRoles(world).schedule(ELIGIBLE, days=30)

    stack.up(GROUP | {"it": eligibility.edited(principal_id=Ref("group"))})

    assert world.fired("subject_not_found")
    assert AzureRoles(world, principal=stack["group"]["id"]).only(ELIGIBLE).days == 30
    error = Stack(world).up({"it": eligibility.edited(principal_id=NOBODY)}, check=False).error
    assert "SubjectNotFound" in error
    assert "an id is wrong" in error


def test_an_azure_request_is_never_refused_for_its_name(new_world):
    """https://github.com/Azure/bicep/issues/12472"""
    world = new_world("laggy")
    stack, plane = Stack(world), AzureRoles(world, fixed.SUBSCRIPTION)
    program = {"it": plane.schedule(ELIGIBLE, days=365)}
    world.sim.inject("lost_reply", "PUT")
    stack.up(program)
    assert world.fired("lost_reply")
    assert plane.only(ELIGIBLE).days == 365

    written = len(world.writes())
    stack.up(program, refresh=True)
    assert len(world.writes()) == written

    stack.destroy()
    assert not plane.existing(ELIGIBLE)
    stack.up(program)
    assert plane.only(ELIGIBLE).days == 365
