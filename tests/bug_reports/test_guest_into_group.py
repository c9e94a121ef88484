"""https://github.com/hashicorp/terraform-provider-azuread/issues/578"""

from collections import Counter

import pytest

from entra_sim import seed
from tests.bug_reports.naive import Naive
from tests.support import by_hand, truth
from tests.support.program import Ref, declare
from tests.support.stack import Stack

GUESTS = [f"guest{n}@partner.example" for n in range(4)]
ASSIGNED = f"/v1.0/servicePrincipals/{seed.PORTAL_ID}/appRoleAssignedTo"


def test_a_naive_client_loses_memberships_and_then_cannot_add_them(new_world):
    world = new_world("laggy")
    naive, members = Naive(world), f"/v1.0/groups/{seed.APPROVERS_ID}/members"
    outcomes = Counter()
    for n in range(20):
        body = {
            "invitedUserEmailAddress": f"g{n}@partner.example",
            "inviteRedirectUrl": "https://example.com",
        }
        guest = naive.send("POST", "/v1.0/invitations", body).json()["invitedUser"]["id"]
        if naive.send("POST", f"{members}/$ref", by_hand.reference_to(world.tenant, guest)).is_error:
            outcomes["refused"] += 1
        elif guest not in [row["id"] for row in naive.list(members)]:
            outcomes["present, but now absent"] += 1
            world.wait(60)
            assert (
                "already exist"
                in naive.send("POST", f"{members}/$ref", by_hand.reference_to(world.tenant, guest)).text
            )

    assert outcomes["refused"]
    assert outcomes["present, but now absent"]


def test_a_naive_client_orphans_an_app_role_assignment(new_world):
    world = new_world("laggy")
    world.sim.inject("refused_but_landed", "POST")
    body = {"appRoleId": seed.PORTAL_ROLE_ID, "principalId": seed.BOB_ID, "resourceId": seed.PORTAL_ID}

    first, again = (Naive(world).send("POST", ASSIGNED, body) for _ in range(2))

    assert first.is_error
    assert "Permission being assigned already exists" in again.text


@pytest.mark.parametrize("profile", ["laggy", "hostile", "realistic"])
def test_guests_join_a_new_group_with_an_app_role_in_one_run(new_world, profile):
    world = new_world(profile)
    program = {
        "group": declare("Group", display_name="Partners", owners=[seed.ALICE_ID], assignable_to_role=True),
        "role": declare(
            "AppRoleAssignment",
            app_role_id=seed.PORTAL_ROLE_ID,
            principal_object_id=Ref("group"),
            resource_object_id=seed.PORTAL_ID,
        ),
    }
    for address in GUESTS:
        program[address] = declare(
            "Invitation",
            user_email_address=address,
            redirect_url="https://example.com",
            message={"body": "Hello"},
        )
        program[f"member {address}"] = declare(
            "GroupMember", group_object_id=Ref("group"), member_object_id=Ref(address, "user_id")
        )
    stack = Stack(world)

    stack.up(program)

    assert world.fired("stale_read")
    (group,) = truth.named(world.tenant, "groups", "Partners")
    assert sorted(row["mail"] for row in world.tenant.list(f"/beta/groups/{group['id']}/members")) == GUESTS
    assert [row["principalId"] for row in world.tenant.list(ASSIGNED)] == [group["id"]]
    assert sorted(mail.to for mail in world.sim.mails) == GUESTS
    assert stack.is_quiet(program)
    stack.destroy()
    assert world.tenant.ids("/v1.0/users") == set(seed.USERS)
    assert not truth.named(world.tenant, "groups", "Partners")
