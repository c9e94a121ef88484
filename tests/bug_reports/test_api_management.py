"""https://github.com/hashicorp/terraform-provider-azurerm/issues/23479

The report came of resource targeting. Its nearest real forms are a change that is accepted long before it is
made, and one that is accepted and ignored.
"""

import pytest

from entra_sim.arm import fixed
from tests.bug_reports.naive import Naive
from tests.support import truth
from tests.support.program import declare
from tests.support.stack import Stack

GATEWAY = fixed.API_MANAGEMENT
INTERNAL = {
    "virtualNetworkType": "Internal",
    "virtualNetworkConfiguration": {"subnetResourceId": fixed.SUBNET},
}
PROGRAM = {
    "network": declare(
        "ApiManagementNetwork", service_id=GATEWAY, virtual_network_type="Internal", subnet_id=fixed.SUBNET
    ),
    "identity": declare(
        "IdentityAttachment",
        resource_id=GATEWAY,
        identity_ids=[fixed.EXISTING_IDENTITY],
        system_assigned=False,
    ),
}


def network_of(world):
    return world.tenant.get(GATEWAY)["properties"]["virtualNetworkType"]


def test_a_naive_client_sees_success_with_the_old_network_and_is_then_locked_out(new_world):
    naive = Naive(new_world("laggy", faults={"apim_accepted_202": 1}))

    assert naive.send("PATCH", GATEWAY, {"properties": INTERNAL}).is_success

    read = naive.send("GET", GATEWAY).json()["properties"]
    assert (read["provisioningState"], read["virtualNetworkType"]) == ("Succeeded", "None")
    assert "ServiceLocked" in naive.send("PATCH", GATEWAY, {"identity": {"type": "None"}}).text


def test_a_naive_client_takes_an_ignored_change_for_done(new_world):
    world = new_world("laggy", faults=["apim_network_ignored"])

    assert Naive(world).send("PATCH", GATEWAY, {"properties": INTERNAL}).is_success

    world.wait(3600)
    assert network_of(world) == "None"


@pytest.mark.parametrize("profile", ["laggy", "hostile", "realistic"])
@pytest.mark.parametrize("answers_202", [0, 1])
def test_both_changes_are_in_force_when_the_run_ends(new_world, profile, answers_202):
    world = new_world(profile, faults={"apim_accepted_202": answers_202})
    stack = Stack(world)

    stack.up(PROGRAM)

    live = Naive(world).send("GET", GATEWAY).json()["properties"]
    assert (live["virtualNetworkType"], live["targetProvisioningState"]) == ("Internal", "")
    assert live["virtualNetworkConfiguration"]["subnetResourceId"] == fixed.SUBNET
    assert truth.identities_of(world.tenant, GATEWAY) == (False, {"monitoring"})
    assert stack.is_quiet(PROGRAM)


@pytest.mark.parametrize(
    ("name", "fault", "seen"),
    [
        ("network", "apim_network_ignored", 'virtual_network_type is "None", not "Internal"'),
        ("identity", "apim_identity_ignored", "system_assigned is true, not false"),
    ],
)
def test_an_accepted_but_ignored_write_is_an_error(new_world, name, fault, seen):
    world = new_world("realistic", faults=[fault])
    stack = Stack(world)

    error = stack.up({name: PROGRAM[name]}, check=False).error

    assert world.fired(fault)
    assert seen in error
    assert "did not apply it" in error
    assert not stack.up({name: PROGRAM[name]}, check=False).ok


def test_an_operation_that_fails_is_an_error(new_world):
    world = new_world("laggy", faults=["operation_failed"])

    assert Stack(world).up({"network": PROGRAM["network"]}, check=False).errors

    assert world.fired("operation_failed")
    assert network_of(world) == "None"


def test_somebody_elses_change_is_waited_out(new_world):
    world = new_world("realistic")
    assert Naive(world).send("PATCH", GATEWAY, {"properties": {"publisherName": "Other"}}).is_success

    result = Stack(world).up({"network": PROGRAM["network"]})

    assert any("busy" in status for status in result.statuses)
    assert network_of(world) == "Internal"


def test_destroy_leaves_the_gateway_private_and_says_so(new_world):
    world = new_world("laggy")
    stack = Stack(world)
    stack.up(PROGRAM)

    notices = stack.destroy().notices

    assert network_of(world) == "Internal"
    assert any('virtual_network_type="None"' in notice for notice in notices)
    stack.up({"network": PROGRAM["network"].edited(virtual_network_type="None", subnet_id=None)})
    assert network_of(world) == "None"
