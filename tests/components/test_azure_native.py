"""The example, with mocks in place of azure-native's plugin and a simulated tenant behind our resources."""

import runpy
import sys

import pytest

from entra_sim.arm import fixed
from tests.components.mocks import record
from tests.support import truth
from tests.support.stack import Stack
from tools.trial import ROOT

pytestmark = pytest.mark.slow  # it imports pulumi_azure_native

EXAMPLE = ROOT / "examples" / "beside-azure-native"
MADE_BY_AZURE_NATIVE = {
    "ResourceGroup": {
        "id": fixed.RESOURCE_GROUP,
        "name": fixed.RESOURCE_GROUP_NAME,
        "location": fixed.LOCATION,
    },
    "VirtualNetwork": {"name": "hub"},
    "Subnet": {"id": fixed.SUBNET},
    "VirtualMachine": {"id": fixed.VIRTUAL_MACHINE},
    "ApiManagementService": {"id": fixed.API_MANAGEMENT},
}


@pytest.fixture(scope="module")
def recording():
    config = {"sshPublicKey": "ssh-ed25519 AAAA", "publisherEmail": "ops@example.com"}
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(EXAMPLE)
        yield record(
            lambda: runpy.run_path(str(EXAMPLE / "__main__.py")), config=config, foreign=MADE_BY_AZURE_NATIVE
        )
        del sys.modules["infrastructure"]


def network_of(world):
    properties = world.tenant.get(fixed.API_MANAGEMENT)["properties"]
    subnet = (properties.get("virtualNetworkConfiguration") or {}).get("subnetResourceId")
    return properties["virtualNetworkType"], subnet


def test_its_outputs_and_enums_arrive_as_plain_values(recording):
    network = recording["ApiManagementNetwork gateway"].inputs

    assert (network["virtual_network_type"], network["subnet_id"]) == ("Internal", fixed.SUBNET)
    assert recording["ResourceCheck gateway-ready"].inputs["expect"]["identity.type"] == "SystemAssigned"
    assert recording["IdentityAttachment worker"].inputs["resource_id"] == fixed.VIRTUAL_MACHINE


def test_the_move_waits_for_the_check_and_the_subnet(recording):
    needs = recording["ApiManagementNetwork gateway"].request.dependencies

    assert {recording.by_urn[urn].name for urn in needs} == {"gateway-ready", "services"}


def test_azure_native_is_told_to_ignore_what_we_set(recording):
    gateway = recording["azure-native:apimanagement:ApiManagementService gateway"]
    worker = recording["azure-native:compute:VirtualMachine worker"]

    # The program sets no network type. This default is why the pattern is needed.
    assert gateway.inputs["virtualNetworkType"] == "None"
    assert {"virtualNetworkType", "virtualNetworkConfiguration"} <= set(gateway.request.ignoreChanges)
    assert list(worker.request.ignoreChanges) == ["identity"]


@pytest.mark.parametrize("profile", ["laggy", "hostile", "realistic"])
def test_refresh_finds_a_wipe_and_up_repairs_it(new_world, recording, profile):
    world, program = new_world(profile), recording.program
    stack = Stack(world)
    stack.up(program)
    ours = stack["UserAssignedIdentity worker"]["name"].lower()
    assert truth.identities_of(world.tenant, fixed.VIRTUAL_MACHINE) == (True, {"monitoring", ours})
    assert network_of(world) == ("Internal", fixed.SUBNET)

    # An update by azure-native is a PUT of its own inputs.
    worker = {"location": fixed.LOCATION, "identity": {"type": "SystemAssigned"}}
    world.tenant.write("PUT", fixed.VIRTUAL_MACHINE, worker)
    inputs = recording["azure-native:apimanagement:ApiManagementService gateway"].inputs
    properties = {name: inputs[name] for name in ("publisherName", "publisherEmail", "virtualNetworkType")}
    gateway = {
        "location": fixed.LOCATION,
        "sku": {"name": "Developer", "capacity": 1},
        "properties": properties,
    }
    world.tenant.write("PUT", fixed.API_MANAGEMENT, gateway)
    assert truth.identities_of(world.tenant, fixed.VIRTUAL_MACHINE) == (True, set())
    assert network_of(world) == ("None", None)
    assert not stack.preview(program).steps

    assert sorted(stack.refresh().steps) == [
        ("drift", "ApiManagementNetwork gateway"),
        ("drift", "IdentityAttachment worker"),
    ]
    stack.up(program)

    assert truth.identities_of(world.tenant, fixed.VIRTUAL_MACHINE) == (True, {ours})
    assert network_of(world) == ("Internal", fixed.SUBNET)
    assert stack.is_quiet(program)
