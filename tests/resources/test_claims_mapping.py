"""Claims mapping policies, of which a service principal can have one."""

import json

import httpx
import pytest

from entra_sim import seed
from tests.cases.claims_mapping import BY_MAIL, BY_NUMBER
from tests.export import harness
from tests.support import by_hand
from tests.support.constants import NOBODY
from tests.support.program import Ref, declare
from tests.support.stack import Stack
from tests.support.traffic import lose_first_reply

POLICIES = "/v1.0/policies/claimsMappingPolicies"
ASSIGNMENT = "ServicePrincipalClaimsMappingPolicyAssignment"
TWO = {
    "numbers": declare("ClaimsMappingPolicy", display_name="Numbers", definitions=[BY_NUMBER]),
    "addresses": declare("ClaimsMappingPolicy", display_name="Addresses", definitions=[BY_MAIL]),
}


def assignment(policy, name="it", holder=seed.PORTAL_ID):
    return {name: declare(ASSIGNMENT, service_principal_id=holder, claims_mapping_policy_id=policy)}


def assigned(world):
    return world.tenant.ids(f"/v1.0/servicePrincipals/{seed.PORTAL_ID}/claimsMappingPolicies")


def assign_by_hand(world):
    path = f"/v1.0/servicePrincipals/{seed.PORTAL_ID}/claimsMappingPolicies"
    for policy in assigned(world):
        world.tenant.write("DELETE", f"{path}/{policy}/$ref")
    policy = world.tenant.write("POST", POLICIES, {"displayName": "Theirs", "definition": [BY_MAIL]})["id"]
    world.tenant.write("POST", f"{path}/$ref", {"@odata.id": f"{world.sim.url}{POLICIES}/{policy}"})
    return policy


def test_a_definition_in_another_layout_is_no_change(world, stack):
    program = {"it": TWO["numbers"]}
    stack.up(program)
    pretty = json.dumps(json.loads(BY_NUMBER), indent=2, sort_keys=True)
    assert stack.preview({"it": TWO["numbers"].edited(definitions=[pretty])}).steps == []

    world.tenant.write("PATCH", f"{POLICIES}/{stack['it']['id']}", {"definition": [pretty]})
    assert stack.refresh().warnings == []


def test_a_lost_reply_gives_one_policy_beside_somebody_elses_of_that_name(world, stack):
    theirs = world.tenant.write("POST", POLICIES, {"displayName": "Numbers", "definition": [BY_MAIL]})["id"]
    lost = lose_first_reply(world, lambda request: request.method == "POST")

    stack.up({"it": TWO["numbers"]})

    assert lost
    assert world.tenant.ids(POLICIES) == {theirs, stack["it"]["id"]} != {theirs}


@pytest.mark.parametrize("name", ["it", "renamed"])
@pytest.mark.parametrize("profile", ["hostile", "realistic"])
def test_a_swap_removes_the_old_policy_first_also_straight_back(new_world, profile, name):
    world = new_world(profile)
    stack = Stack(world)
    stack.up(TWO | assignment(Ref("numbers")))

    for policy in ("addresses", "numbers"):
        stack.up(TWO | assignment(Ref(policy), name))
        assert assigned(world) == {stack[policy]["id"]}

    stack.up(TWO)
    assert assigned(world) == set()


def test_a_write_that_may_have_landed_is_ours_although_the_read_after_it_fails(world, stack):
    stack.up(TWO)
    world.sim.inject("refused_but_landed", "POST", r"/\$ref$")
    refused = []

    def refuse_the_next_read(request):
        if assigned(world) and POLICIES in request.url.path and not refused:
            refused.append(request)
            return httpx.Response(429, json={})
        return None

    world.on_request = refuse_the_next_read
    program = TWO | assignment(Ref("numbers"))
    stopped = stack.up(program, check=False, cancel_when=lambda _: bool(refused))
    assert stopped.error
    assert refused
    assert world.fired("refused_but_landed")

    stack.up(TWO | assignment(Ref("addresses")))

    assert assigned(world) == {stack["addresses"]["id"]}


def test_the_old_policy_stays_if_the_new_one_does_not_exist(world, stack):
    stack.up(TWO | assignment(Ref("numbers")))
    result = stack.up(TWO | assignment(NOBODY), check=False)
    assert f"Azure shows no claims mapping policy {NOBODY}" in result.error
    assert assigned(world) == {stack["numbers"]["id"]}


def test_two_policies_for_one_service_principal_are_refused_in_the_preview(stack):
    program = TWO | assignment(Ref("numbers")) | assignment(Ref("addresses"), "other")
    assert "both declare the claims mapping policy assignment" in stack.preview(program, check=False).error


def test_somebody_elses_policy_stops_a_create(world, stack):
    theirs = assign_by_hand(world)
    result = stack.up(TWO | assignment(Ref("numbers")), check=False)
    assert "has 'Theirs'" in result.error
    assert assigned(world) == {theirs}


def test_a_policy_that_was_swapped_by_hand_is_replaced_only_after_a_refresh(world, stack):
    stack.up(TWO | assignment(Ref("numbers")))
    theirs, edited = assign_by_hand(world), TWO | assignment(Ref("addresses"))
    world.wait(600)
    assert "pulumi up --refresh" in stack.up(edited, check=False).error
    assert assigned(world) == {theirs}

    stack.up(edited, refresh=True)
    assert assigned(world) == {stack["addresses"]["id"]}

    theirs = assign_by_hand(world)
    assert "which the stack did not assign" in stack.destroy().warnings[0]
    assert assigned(world) == {theirs}


@pytest.mark.parametrize(
    ("app", "has_key", "is_warned"),
    [({}, False, True), ({"api": {"acceptMappedClaims": True}}, False, False), ({}, True, False)],
)
def test_a_run_warns_if_sign_in_would_fail(world, stack, app, has_key, is_warned):
    """https://github.com/MicrosoftDocs/azure-docs/issues/45285"""
    client_id = by_hand.new_application(world.tenant, **app)["appId"]
    holder = world.tenant.write("POST", "/v1.0/servicePrincipals", {"appId": client_id})["id"]
    if has_key:
        path = f"/v1.0/servicePrincipals/{holder}/addTokenSigningCertificate"
        world.tenant.write("POST", path, {"displayName": "CN=Shop"})

    for result in (stack.up(TWO | assignment(Ref("numbers"), holder=holder)), stack.refresh()):
        assert ["AADSTS50146" in warning for warning in result.warnings] == [True] * is_warned


def test_a_policy_is_exported_with_its_assignment(new_world, tmp_path):
    world = new_world("instant")
    theirs = assign_by_hand(world)

    _, recording = harness.export(world, tmp_path, kind=["ClaimsMappingPolicy", ASSIGNMENT]).apply()

    assert [each.inputs for each in recording.program.values()] == [
        {"display_name": "Theirs", "definitions": [BY_MAIL], "existing_id": theirs},
        assignment(Ref("ClaimsMappingPolicy theirs", "object_id"))["it"].inputs,
    ]
