"""What a plan cannot read is said, and is never shown as no change."""

import json

import httpx
import pytest

from entra_provider.commands.plan.formats import as_text
from entra_sim import seed
from entra_sim.arm import fixed
from tests.support import by_hand
from tests.support.exclusive import BOB, HandMadeGroup
from tests.support.planes import AzureRoles, EntraRoles
from tests.support.planning import only, plan
from tests.support.program import Ref, declare
from tests.support.stack import Stack

FORBIDDEN = {"error": {"code": "Authorization_RequestDenied", "message": "Insufficient privileges."}}


def test_a_host_that_azure_is_still_changing_is_not_said_to_be_as_declared(new_world):
    stack = Stack(new_world("realistic"))
    attachment = declare(
        "IdentityAttachment", resource_id=fixed.API_MANAGEMENT, identity_ids=[fixed.EXISTING_IDENTITY]
    )
    stack.up({"it": attachment})
    stack.destroy(cancel_when=lambda request: request.method == "PATCH", check=False)

    found = only(plan(stack, {"it": attachment}))

    assert (found.action, found.reason.startswith("no read can tell yet")) == ("unknown", True)


def test_a_refused_read_is_a_gap_and_the_rest_is_planned(world, stack):
    program = {"it": EntraRoles(world).policy(), "group": declare("Group", display_name="New")}
    world.on_request = lambda request: (
        "/policies/" in request.url.path and httpx.Response(403, json=FORBIDDEN)
    )

    planned = plan(stack, program)

    assert (planned.is_complete, only(planned).action, only(planned, "group").action) == (
        False,
        "unknown",
        "create",
    )
    assert only(planned).reason.startswith("could not be read: 403")
    assert "This plan is not complete" in as_text(planned)


@pytest.mark.parametrize("is_exclusive", [False, True])
def test_a_list_that_is_cut_short_is_a_gap_and_not_an_empty_list(world, stack, is_exclusive):
    guests = [by_hand.new_guest(world.tenant, f"guest{n}@partner.example") for n in range(8)]
    group, cut = HandMadeGroup(world.tenant, members=guests), []

    def cut_short(request):
        if "skiptoken" in str(request.url):
            cut.append(request)
            return httpx.Response(403, json=FORBIDDEN)
        next_page = {"value": [], "@odata.nextLink": f"{request.url}&$skiptoken=2"}
        return request.url.path.endswith("/members") and httpx.Response(200, json=next_page)

    world.on_request = cut_short
    taken = (
        group.taken_over(members=[], exclusive_members=True)
        if is_exclusive
        else group.taken_over(members=guests)
    )
    planned = plan(stack, {"it": taken})

    assert cut
    assert (planned.is_complete, only(planned).action, only(planned).links) == (False, "unknown", [])


def test_a_role_that_cannot_be_looked_up_is_a_gap_and_not_a_create(world, stack):
    role = AzureRoles(world).standing()
    Stack(world, "theirs").up({"it": role})
    world.on_request = lambda request: (
        "roleDefinitions" in request.url.path and httpx.Response(403, json=FORBIDDEN)
    )

    planned = plan(stack, {"it": role})

    assert (planned.is_complete, only(planned).action) == (False, "unknown")


def test_an_outage_is_not_waited_out_for_each_resource(world, stack):
    def unreachable(request):
        raise httpx.ConnectError("refused", request=request)

    world.on_request, began = unreachable, world.now
    planned = plan(
        stack, {f"g{n}": declare("Group", display_name=f"G{n}", members=[BOB]) for n in range(300)}
    )

    assert all(entry.is_unread for entry in planned.entries)
    assert world.now - began < 4 * world.certainty.settle_s


def test_a_read_soon_after_our_own_write_is_not_taken_for_drift(world, stack):
    group = declare("Group", display_name="Team")
    stack.up({"it": group})
    stack.up({"it": group.edited(description="New")})
    until, stale = world.now + 30, []

    def behind(_request, response):
        if world.now < until:
            stale.append(response)
            return httpx.Response(200, json=json.loads(response.read()) | {"description": None})
        return None

    world.on_response = behind
    assert plan(stack, {"it": group.edited(description="New")}).entries[0].is_quiet
    assert stale


@pytest.mark.parametrize("is_refused", [False, True])
def test_a_delete_says_if_it_cannot_see_what_goes_with_it(world, stack, is_refused):
    stack.up({"it": declare("Group", display_name="Team")})
    world.on_request = lambda request: (
        is_refused and request.url.path.endswith("/members") and httpx.Response(403, json=FORBIDDEN)
    )

    assert ["could not be read" in each for each in only(plan(stack)).warnings] == [True] * is_refused


@pytest.mark.parametrize("is_last", [True, False])
def test_a_destroy_is_not_said_to_fail_for_a_last_owner(world, stack, is_last):
    group, others = HandMadeGroup(world.tenant), set() if is_last else {seed.PORTAL_ID}
    for other in others:
        by_hand.add_link(world.tenant, group.id, other, "owners")
    owner = {
        "group_id": group.id,
        "assignment_type": "owner",
        "principal_id": BOB,
        "justification": "Runs it",
    }
    stack.up({"it": declare("PrivilegedAccessGroupAssignmentSchedule", **owner, duration="P30D")})

    found = only(plan(stack))

    assert (found.action, "last owner" in found.reason) == (("leave", True) if is_last else ("revoke", False))
    stack.destroy()
    assert world.tenant.ids(f"/beta/groups/{group.id}/owners") == (others or {BOB})


def test_what_the_same_run_revokes_is_not_said_to_be_somebody_elses(stack):
    """On the engine, what leaves the program signs in as state says, and so has a run of its own."""
    group = {"group": declare("Group", display_name="Team").with_options(provider="in the program")}
    guest = declare(
        "Invitation", user_email_address="ana@partner.example", redirect_url="https://example.com"
    )
    member = declare("GroupMember", group_object_id=Ref("group"), member_object_id=Ref("it"))
    stack.up(group | {"it": guest.with_options(provider="a"), "member": member.with_options(provider="b")})

    assert only(plan(stack, group)).warnings == []
