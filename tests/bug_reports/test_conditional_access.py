"""Public bug reports against other tools, about conditional access. Each test meets the fault behind one."""

from dataclasses import replace

import pytest

from entra_sim import PROFILES, seed
from tests.bug_reports.naive import Naive
from tests.export import harness
from tests.support.conditional_access import (
    MFA,
    location_body,
    new_policy,
    only_policy,
    policy,
    policy_body,
    requests_to_the_service,
)
from tests.support.program import Ref, declare
from tests.support.stack import Stack
from tests.support.truth.conditional_access import EVERY_POLICY, LOCATIONS, POLICIES

# Every replica is behind, so the first requests after a write are sure to meet the lag.
BEHIND = replace(PROFILES["laggy"], replica_lags=(2, 4, 8))
OFFICE = declare("NamedLocation", display_name="Office", ip={"ip_ranges": ["192.0.2.0/24"]})


@pytest.fixture
def profile():
    return "instant"


def away_from(location):
    return policy(locations={"included_locations": ["All"], "excluded_locations": [location]})


def test_many_policies_at_once_are_each_made_once_without_a_429(new_world):
    """https://github.com/hashicorp/terraform-provider-azuread/issues/1784"""
    theirs, world = (new_world("instant", faults=["conditional_access_quota"]) for _ in range(2))
    made = Naive(theirs).send("POST", POLICIES, policy_body()).json()
    assert Naive(theirs).send("GET", f"{POLICIES}/{made['id']}").status_code == 429

    Stack(world, providers=3).up({str(n): policy(name=f"Policy {n}") for n in range(30)})

    assert sorted(each["displayName"] for each in world.tenant.list(POLICIES)) == sorted(
        f"Policy {n}" for n in range(30)
    )
    assert not world.fired("conditional_access_quota")
    assert len(requests_to_the_service(world)) < 30 * 3


def test_a_429_from_another_callers_requests_while_it_waits_fails_no_create(world, stack):
    """https://github.com/hashicorp/terraform-provider-azuread/issues/1784"""
    world.on_response = lambda request, _: (
        world.sim.inject("conditional_access_quota", "GET", times=4) if request.method == "POST" else None
    )

    stack.up({"it": policy()})

    assert world.fired("conditional_access_quota") == 4
    assert only_policy(world.tenant)["id"] == stack["it"]["id"]


def test_a_policy_whose_first_reads_fail_reaches_state(new_world):
    """https://github.com/microsoft/terraform-provider-msgraph/issues/32"""
    world = new_world(BEHIND)
    stack = Stack(world)

    stack.up({"it": policy()})

    assert world.fired("stale_read")
    assert only_policy(world.tenant)["id"] == stack["it"]["id"]


def test_a_policy_uses_a_new_location_in_the_first_run(new_world):
    """https://github.com/KelvinTegelaar/CIPP/issues/3932"""
    world = new_world("instant", faults=["policy_reference_unknown"])
    stack = Stack(world)

    result = stack.up({"office": OFFICE, "it": away_from(Ref("office"))})
    location = Naive(world).send("POST", LOCATIONS, location_body("Theirs")).json()["id"]
    body = policy_body(locations={"includeLocations": [location]})

    assert "1040" in Naive(world).send("POST", POLICIES, body).text
    assert only_policy(world.tenant)["conditions"]["locations"]["excludeLocations"] == [stack["office"]["id"]]
    assert result.seconds < 60


def test_a_location_that_is_refused_after_it_was_read_back_is_waited_for(world, stack):
    """https://github.com/KelvinTegelaar/CIPP/issues/3932"""
    world.sim.inject("policy_reference_unknown", "POST", times=3)

    result = stack.up({"office": OFFICE, "it": away_from(Ref("office"))})

    assert world.fired("policy_reference_unknown") == 3
    assert only_policy(world.tenant)["id"] == stack["it"]["id"]
    assert (
        result.seconds < 60
    )  # a refusal is no lost reply, after which the settle window would be waited out


def test_a_locations_id_in_the_form_of_a_path_is_sent_bare(world, stack):
    """https://github.com/hashicorp/terraform-provider-azuread/issues/1504"""
    prefix = "/identity/conditionalAccess/namedLocations/"
    program = {"office": OFFICE, "it": away_from(Ref("office", prefix=prefix))}

    stack.up(program)

    body = policy_body(locations={"includeLocations": [prefix + stack["office"]["id"]]})
    assert Naive(world).send("POST", POLICIES, body).status_code == 400
    assert only_policy(world.tenant)["conditions"]["locations"]["excludeLocations"] == [stack["office"]["id"]]
    assert stack.is_quiet(program)


@pytest.mark.parametrize("users", [{}, {"excluded_users": []}], ids=["dropped", "emptied"])
def test_the_last_excluded_user_is_no_longer_excluded(world, stack, users):
    """https://github.com/Microsoft365DSC/Microsoft365DSC/issues/2079"""
    stack.up({"it": policy(users={"excluded_users": [seed.BOB_ID]})})
    without = {"conditions": {"users": {"includeUsers": ["All"]}}}
    assert Naive(world).send("PATCH", f"{POLICIES}/{stack['it']['id']}", without).status_code == 204
    assert only_policy(world.tenant)["conditions"]["users"]["excludeUsers"] == [seed.BOB_ID]

    stack.up({"it": policy(users=users)})

    assert only_policy(world.tenant)["conditions"]["users"]["excludeUsers"] == []


@pytest.mark.parametrize(
    ("declared", "stored_as_null"),
    [
        (
            policy({"operator": "OR", "built_in_controls": []}).edited(
                session_controls={"persistent_browser_mode": "never"}
            ),
            "grantControls",
        ),
        (
            policy(MFA).edited(
                session_controls={
                    "disable_resilience_defaults": False,
                    "sign_in_frequency_interval": "timeBased",
                }
            ),
            "sessionControls",
        ),
    ],
)
def test_controls_without_effect_are_no_change(world, stack, declared, stored_as_null):
    """https://github.com/hashicorp/terraform-provider-azuread/issues/1150, and 1347"""
    stack.up({"it": declared})

    assert only_policy(world.tenant)[stored_as_null] is None
    assert stack.is_quiet({"it": declared})


def test_a_policy_with_a_preview_feature_is_exported_and_is_not_made_twice(world, stack, tmp_path):
    """https://github.com/microsoft/EntraExporter/issues/35"""
    theirs = new_policy(world.tenant, "Baseline", times={"included": {"type": "all"}})
    assert Naive(world).list(POLICIES) == []

    exported = harness.export(world, tmp_path, kind=["ConditionalAccessPolicy"])
    refused = stack.up({"it": policy(name="Baseline")}, check=False)

    assert f'existing_id="{theirs}"' in exported.source
    assert "conditions that no argument declares: times" in exported.source
    assert f'existing_id="{theirs}"' in refused.error
    assert len(world.tenant.list(EVERY_POLICY)) == 1
