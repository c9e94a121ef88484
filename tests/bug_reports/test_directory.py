"""Public bug reports against other tools, about the directory. Each test meets the fault behind one."""

import json
from dataclasses import replace

import pytest

from entra_sim import PROFILES, seed
from tests.cases.values import ROLE_A
from tests.support import truth
from tests.support.constants import NOBODY
from tests.support.program import Ref, declare
from tests.support.stack import Stack
from tests.support.traffic import failed_writes

APP = {"app": declare("Application", display_name="Billing")}
SECRET = {"secret": declare("ApplicationPassword", application_id=Ref("app"))}
# Every replica is behind, so the first requests after a write are sure to meet the lag.
BEHIND = replace(PROFILES["laggy"], replica_lags=(2, 4, 8))


def test_a_group_only_ever_has_the_declared_names_and_a_quick_rename_back_sticks(new_world):
    """https://github.com/pulumi/pulumi-azuread/issues/2194"""
    world = new_world("instant", faults=["patch_dropped_as_unchanged"])
    stack = Stack(world)
    group = declare("Group", display_name="A", prevent_duplicate_names=True)
    stack.up({"group": group})
    assert len(world.writes()) == 1
    world.wait(60)

    stack.up({"group": group.edited(display_name="B")})
    stack.up({"group": group})

    assert world.fired("patch_dropped_as_unchanged")
    assert [row["id"] for row in truth.named(world.tenant, "groups", "A")] == [stack["group"]["id"]]
    assert {json.loads(r.content)["displayName"] for r in world.sent if r.method == "PATCH"} == {"A", "B"}


def test_a_membership_survives_reads_that_do_not_show_it(new_world):
    """https://github.com/hashicorp/terraform-provider-azuread/issues/1810"""
    world = new_world(BEHIND)
    stack = Stack(world)
    program = {
        "m": declare("GroupMember", group_object_id=seed.APPROVERS_ID, member_object_id=seed.PORTAL_ID)
    }

    stack.up(program)

    assert world.fired("stale_read")
    assert seed.PORTAL_ID in truth.members(world.tenant, seed.APPROVERS_ID)
    assert stack.is_quiet(program)


def test_an_app_role_assignment_that_was_refused_but_landed_is_not_orphaned(new_world):
    """https://github.com/hashicorp/terraform-provider-azuread/pull/1896"""
    world = new_world("laggy")
    world.sim.inject("refused_but_landed", "POST", "appRoleAssignedTo", times=2)
    role = {"id": ROLE_A, "display_name": "Use", "description": "Use", "allowed_member_types": ["User"]}
    program = {
        "app": APP["app"].edited(app_roles=[role]),
        "principal": declare("ServicePrincipal", client_id=Ref("app", "client_id")),
    }
    for n in range(25):
        program[f"group-{n}"] = declare("Group", display_name=f"Team {n}")
        program[f"role-{n}"] = declare(
            "AppRoleAssignment",
            app_role_id=ROLE_A,
            principal_object_id=Ref(f"group-{n}"),
            resource_object_id=Ref("principal"),
        )
    stack = Stack(world)

    result = stack.up(program)

    assert world.fired("refused_but_landed") == 2
    assigned = world.tenant.list(f"/v1.0/servicePrincipals/{stack['principal']['id']}/appRoleAssignedTo")
    assert sorted(row["principalId"] for row in assigned) == sorted(
        stack[f"group-{n}"]["id"] for n in range(25)
    )
    assert all(stack.entry(f"role-{n}") for n in range(25))
    assert not result.notices, "our own work is not adopted from anybody"


def test_an_application_that_reads_as_missing_is_made_once(new_world):
    """https://github.com/hashicorp/terraform-provider-azuread/issues/1802"""
    world = new_world(BEHIND)
    stack = Stack(world)

    stack.up(APP)

    assert any(r.status == 404 and r.fault == "stale_read" for r in world.sim.requests)
    assert [row["id"] for row in truth.named(world.tenant, "applications", "Billing")] == [stack["app"]["id"]]


def test_the_409_of_an_app_for_personal_accounts_is_no_conflict(new_world):
    """https://github.com/hashicorp/terraform-provider-azuread/issues/1764"""
    world = new_world("instant", faults=["msa_app_missing"])
    stack = Stack(world)
    app = APP["app"].edited(
        sign_in_audience="AzureADandPersonalMicrosoftAccount", api={"requested_access_token_version": 2}
    )
    stack.up({"app": app})
    assert len(world.writes()) == 1, "all properties go into the create"

    stack.up({"app": app.edited(notes="Edited at once")})

    assert world.fired("msa_app_missing")
    (row,) = truth.named(world.tenant, "applications", "Billing")
    assert (row["notes"], row["api"]["requestedAccessTokenVersion"]) == ("Edited at once", 2)


def portal_role_for(principal):
    inputs = {"app_role_id": seed.PORTAL_ROLE_ID, "resource_object_id": seed.PORTAL_ID}
    return {"role": declare("AppRoleAssignment", principal_object_id=principal, **inputs)}


def test_an_app_role_waits_over_five_minutes_for_a_principal_made_elsewhere(new_world):
    """https://github.com/microsoftgraph/msgraph-bicep-types/issues/193"""
    world = new_world(replace(BEHIND, durations=BEHIND.durations | {"assignee_lag": 400}))
    elsewhere = Stack(world, "elsewhere")
    elsewhere.up({"identity": declare("UserAssignedIdentity", resource_group_name="example")})
    principal = elsewhere["identity"]["principal_id"]

    result = Stack(world).up(portal_role_for(principal))

    assert any("Not a valid reference update" in status for status in result.statuses)
    assert result.seconds > 300
    assigned = world.tenant.list(f"/v1.0/servicePrincipals/{seed.PORTAL_ID}/appRoleAssignedTo")
    assert [row["principalId"] for row in assigned] == [principal]


def test_an_app_role_for_a_wrong_id_names_that_id(new_world):
    """https://github.com/microsoftgraph/msgraph-bicep-types/issues/193"""
    error = Stack(new_world()).up(portal_role_for(NOBODY), check=False).error

    assert "an id is wrong" in error
    assert f"no object {NOBODY}" in error


def test_a_deleted_application_does_not_block_its_successor(new_world):
    """https://github.com/microsoftgraph/msgraph-bicep-types/issues/137"""
    world = new_world("laggy")
    stack = Stack(world)
    stack.up(APP | SECRET)
    first = stack["app"]["id"]
    stack.destroy()

    stack.up(APP)
    second = stack["app"]["id"]
    stack.up(APP, replace=["app"])

    assert failed_writes(world, 400, "uniqueName"), "the recycle bin held the name"
    (row,) = truth.named(world.tenant, "applications", "Billing")
    assert row["id"] == stack["app"]["id"] not in (first, second)
    assert row["passwordCredentials"] == []


def test_a_group_is_destroyed_with_its_last_owner(new_world):
    """https://github.com/microsoft/terraform-provider-msgraph/issues/78"""
    world = new_world("laggy")
    stack = Stack(world)
    group = declare("Group", display_name="Owned", owners=[seed.ALICE_ID])
    stack.up({"group": group})

    refused = stack.up({"group": group.edited(owners=[])}, check=False)

    assert "at least one owner" in refused.error
    assert stack["group"]["owners"] == [seed.ALICE_ID]
    assert world.tenant.ids(f"/beta/groups/{stack['group']['id']}/owners") == {seed.ALICE_ID}
    stack.destroy()
    assert not truth.named(world.tenant, "groups", "Owned")


@pytest.mark.parametrize("fault", ["concurrency_violation", "concurrency_violation_503"])
def test_secrets_added_close_together_all_land_once(new_world, fault):
    """https://github.com/nais/azurerator/issues/448"""
    world = new_world("laggy", faults=[fault])
    stack = Stack(world)

    stack.up(APP | dict.fromkeys("abcd", SECRET["secret"]))

    assert world.fired(fault)
    live = {secret["keyId"]: secret["hint"] for secret in truth.secrets_of(world.tenant, stack["app"]["id"])}
    assert live == {stack[name]["key_id"]: stack[name]["value"][:3] for name in "abcd"}
    assert len(live) == 4


def test_an_application_whose_id_was_never_saved_is_found_again(new_world):
    """https://github.com/byte5ai/omadia/issues/916"""
    world = new_world(replace(BEHIND, replica_lags=(0, 0, 20)), faults=["upsert_conflict"])
    stack = Stack(world)
    assert stack.up(APP | SECRET, kill_when=lambda request: request.method == "PATCH").killed
    assert not stack.entries
    (made,) = truth.named(world.tenant, "applications", "Billing")
    world.sim.inject("company_not_found", "POST", "addPassword")

    stack.up(APP | SECRET)

    assert failed_writes(world, 404, "addPassword")
    (row,) = truth.named(world.tenant, "applications", "Billing")
    assert row["id"] == made["id"] == stack["app"]["id"]
    assert [secret["keyId"] for secret in row["passwordCredentials"]] == [stack["secret"]["key_id"]]
    assert not [request for request in world.writes() if request.method == "DELETE"]
