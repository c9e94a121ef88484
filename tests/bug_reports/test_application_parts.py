"""Public bug reports against other tools, about the parts of an application."""

from dataclasses import replace

from entra_sim import PROFILES, seed
from tests.bug_reports.naive import Naive
from tests.cases.application_parts import IN, SCOPE_B, scope
from tests.cases.applications import USER_READ
from tests.cases.values import ROLE_A, ROLE_B, SCOPE_A
from tests.resources.test_application_parts import (
    APP,
    BILLING,
    by_hand,
    client,
    live,
    redirects,
    role,
    roles_of,
)
from tests.support.program import Ref, declare
from tests.support.resource import untrue
from tests.support.stack import Stack

# Every replica is behind, so the first requests after a write are sure to meet the lag.
BEHIND = replace(PROFILES["laggy"], replica_lags=(2, 4, 8))


def test_editing_an_application_leaves_what_its_parts_made(new_world):
    """https://github.com/pulumi/pulumi-azuread/issues/1169"""
    world = new_world(BEHIND, faults=["patch_resets_siblings"])
    stack = Stack(world)
    access = declare(
        "ApplicationApiAccess", application_id=APP, api_client_id=seed.GRAPH_APP_ID, scope_ids=[USER_READ]
    )
    program = {"app": BILLING, "access": access, "uris": redirects(IN), "scope": scope(SCOPE_B, "Read", APP)}
    stack.up(program)
    program["app"] = BILLING.edited(web={"logout_url": IN}, api={"requested_access_token_version": 2})

    stack.up(program)

    assert untrue(world.tenant, stack, program) == []
    Naive(world).send("PATCH", f"/v1.0/applications/{stack['app']['id']}", {"web": {"logoutUrl": f"{IN}/2"}})
    assert world.fired("patch_resets_siblings") == 1
    assert live(world, stack)["web"]["redirectUris"] == []


def test_several_app_roles_as_resources_of_their_own(new_world):
    """https://github.com/hashicorp/terraform-provider-azuread/issues/420"""
    world = new_world(BEHIND)
    stack, ids = Stack(world), {"Read": ROLE_A, "Write": ROLE_B, "Audit": SCOPE_A}

    program = {"app": BILLING} | {value: role(role_id, value) for value, role_id in ids.items()}
    world.sim.inject("concurrency_violation", method="PATCH", path="/applications/")

    stack.up(program)

    assert roles_of(live(world, stack)) == dict.fromkeys(ids, True)
    assert world.fired("stale_read")
    assert world.fired("concurrency_violation")


def test_removing_one_pre_authorized_client_leaves_the_others(new_world):
    """https://github.com/hashicorp/terraform-provider-azuread/pull/1659"""
    world = new_world(BEHIND)
    stack, scope_id = Stack(world), Ref("scope", "scope_id")
    base = {"app": BILLING, "scope": scope(SCOPE_B, "Read", APP)}
    clients = {each: client(scope_id, client_id=each) for each in (ROLE_A, ROLE_B, SCOPE_A)}
    stack.up(base | clients)

    stack.up(base | {each: clients[each] for each in (ROLE_A, SCOPE_A)})

    assert {each["appId"] for each in live(world, stack)["api"]["preAuthorizedApplications"]} == {
        ROLE_A,
        SCOPE_A,
    }
    assert world.fired("stale_read")


def test_a_scope_and_its_pre_authorized_client_in_one_run(new_world):
    """https://github.com/microsoftgraph/microsoft-graph-docs-contrib/issues/1395"""
    world = new_world(BEHIND)
    texts = {"adminConsentDisplayName": "Read", "adminConsentDescription": "Reads"}
    both = {
        "oauth2PermissionScopes": [{"id": SCOPE_B, "value": "Read"} | texts],
        "preAuthorizedApplications": [{"appId": seed.PORTAL_APP_ID, "delegatedPermissionIds": [SCOPE_B]}],
    }
    refused = Naive(world).send("PATCH", f"/v1.0/applications/{by_hand(world)}", {"api": both})
    assert "cannot be found in the AppPermissions sets" in refused.text
    # The client names the scope by its GUID, so nothing makes it wait for the scope's resource.
    stack, program = (
        Stack(world),
        {"app": BILLING, "client": client(SCOPE_B), "scope": scope(SCOPE_B, "Read", APP)},
    )

    stack.up(program)

    assert untrue(world.tenant, stack, program) == []
