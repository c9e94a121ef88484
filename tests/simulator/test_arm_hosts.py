"""Identities on VMs, scale sets, web apps and API Management, and the long operations that apply them."""

import pytest

from entra_sim.arm import fixed, fresh
from tests.simulator.cloud import Cloud, identity_id, refusal

VM, GATEWAY = fixed.VIRTUAL_MACHINE, fixed.API_MANAGEMENT
HOSTS = (VM, fixed.SCALE_SET, fixed.WEB_APP, GATEWAY)
A, B = identity_id("aaa"), identity_id("bbb")
BOTH = "SystemAssigned, UserAssigned"


def cloud_with_identities(profile="instant", faults=None):
    cloud = Cloud(profile, faults)
    cloud.new_identity("aaa")
    cloud.new_identity("bbb")
    return cloud


def identity(type_name, entries=None):
    return {
        "identity": {"type": type_name} | ({} if entries is None else {"userAssignedIdentities": entries})
    }


def network(type_name, subnet=fixed.SUBNET):
    configuration = subnet and {"subnetResourceId": subnet}
    return {"properties": {"virtualNetworkType": type_name, "virtualNetworkConfiguration": configuration}}


def attached(cloud, host):
    entries = cloud.get(host).get("identity", {}).get("userAssignedIdentities", {})
    return {key.rpartition("/")[2] for key in entries} - {"monitoring"}


@pytest.mark.parametrize("host", HOSTS)
def test_patch_merges_the_map_and_null_removes(host):
    cloud = cloud_with_identities()
    cloud.ok("PATCH", host, identity(BOTH, {A: {}}))
    cloud.ok("PATCH", host, identity(BOTH, {B: {}}))
    assert attached(cloud, host) == {"aaa", "bbb"}
    cloud.ok("PATCH", host, identity(BOTH, {A.lower(): None}))
    assert attached(cloud, host) == {"bbb"}


@pytest.mark.parametrize("host", HOSTS)
def test_the_type_is_replaced_and_takes_the_system_principal_with_it(host):
    cloud = cloud_with_identities()
    cloud.ok("PATCH", host, identity(BOTH, {A: {}}))
    principal = f"/v1.0/servicePrincipals/{cloud.get(host)['identity']['principalId']}"
    assert cloud.send("GET", principal).status == 200
    cloud.ok("PATCH", host, identity("UserAssigned"))
    assert attached(cloud, host) == {"aaa"}
    assert cloud.send("GET", principal).status == 404
    cloud.ok("PATCH", host, identity("None"))
    assert "identity" not in cloud.get(host)


@pytest.mark.parametrize("host", HOSTS)
def test_put_replaces_the_map_but_keeps_it_when_identity_is_left_out(host):
    cloud = cloud_with_identities()
    cloud.ok("PUT", host, identity(BOTH, {A: {}}), primary=True)
    cloud.ok("PUT", host, identity(BOTH, {B: {}}), primary=True)
    cloud.ok("PUT", host, {}, primary=True)
    assert attached(cloud, host) == {"bbb"}


@pytest.mark.parametrize("host", [fixed.WEB_APP, GATEWAY])
def test_outside_compute_patch_may_replace_the_map(host):
    cloud = cloud_with_identities(faults=["identity_patch_replaces"])
    cloud.ok("PATCH", host, identity(BOTH, {A: {}}))
    cloud.ok("PATCH", host, identity(BOTH, {B: {}}))
    assert attached(cloud, host) == {"bbb"}


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (identity(BOTH, {"azurerm_user_assigned_identity.app.id": {}}), "LinkedInvalidPropertyId"),
        (identity(BOTH, {identity_id("missing"): {}}), "FailedIdentityOperation"),
        (identity(BOTH, {A: {}, A.lower(): {}}), "DuplicateIdentityIds"),
        (identity(BOTH, {A: {"clientId": "x"}}), "InvalidIdentityValues"),
        (identity(BOTH, {fixed.EXISTING_IDENTITY: None}), "InvalidParameter"),
        (identity("SystemAssigned", {A: {}}), "InvalidParameter"),
        (identity("Managed"), "InvalidRequestContent"),
        ({"identity": {"userAssignedIdentities": {A: {}}}}, "InvalidRequestContent"),
    ],
)
def test_a_bad_identity_block_changes_nothing(body, code):
    cloud = cloud_with_identities()
    before = cloud.get(VM)
    assert refusal(cloud.send("PATCH", VM, body)) == (400, code)
    assert cloud.get(VM) == before


def test_api_management_refuses_the_values_that_it_served():
    cloud = cloud_with_identities()
    cloud.ok("PATCH", GATEWAY, identity(BOTH, {A: {}}))
    assert refusal(cloud.send("PUT", GATEWAY, cloud.get(GATEWAY))) == (400, "InvalidIdentityValues")


def test_a_deleted_identity_leaves_a_key_that_cannot_be_sent_again():
    cloud = cloud_with_identities()
    cloud.ok("PATCH", VM, identity(BOTH, {A: {}}))
    cloud.ok("DELETE", A)
    assert refusal(cloud.send("PATCH", VM, identity(BOTH, {A: {}, B: {}}))) == (
        400,
        "FailedIdentityOperation",
    )
    cloud.ok("PATCH", VM, identity(BOTH, {B: {}}))
    assert attached(cloud, VM) == {"aaa", "bbb"}


def test_attaching_needs_a_right_on_the_identity():
    cloud = cloud_with_identities()
    with cloud.sim.arranging() as tenant:
        fresh.set_deployer_role(tenant, "Virtual Machine Contributor")
    assert refusal(cloud.send("PATCH", VM, identity(BOTH, {A: {}}))) == (403, "LinkedAuthorizationFailed")


def test_a_vm_fills_in_a_new_entry_when_its_operation_ends():
    cloud = cloud_with_identities("laggy")
    operation = cloud.send("PATCH", VM, identity(BOTH, {A: {}})).headers["Azure-AsyncOperation"]
    assert cloud.get(operation)["status"] == "InProgress"
    assert cloud.get(VM)["identity"]["userAssignedIdentities"][A] == {}
    cloud.sim.advance(2)
    assert cloud.get(operation)["status"] == "Succeeded"
    assert set(cloud.get(VM)["identity"]["userAssignedIdentities"][A]) == {"principalId", "clientId"}


def test_a_second_write_preempts_the_first_and_keeps_its_values():
    cloud = cloud_with_identities("laggy")
    first = cloud.send("PATCH", VM, identity(BOTH, {A: {}})).headers["Azure-AsyncOperation"]
    cloud.ok("PATCH", VM, identity(BOTH, {B: {}}))
    cloud.sim.advance(2)
    assert cloud.get(first)["error"]["code"] == "OperationPreempted"
    assert attached(cloud, VM) == {"aaa", "bbb"}


def test_a_vm_refuses_a_stale_etag():
    cloud = Cloud()
    headers = {"If-Match": cloud.get(VM)["etag"]}
    assert [cloud.send("PATCH", VM, {"tags": {}}, headers=headers).status for _ in range(2)] == [200, 412]


@pytest.mark.parametrize(("host", "state"), [(VM, "Failed"), (GATEWAY, "Succeeded")])
def test_an_operation_can_fail(host, state):
    cloud = cloud_with_identities(faults=["operation_failed"])
    operation = cloud.send("PATCH", host, identity(BOTH, {A: {}})).headers["Azure-AsyncOperation"]
    assert cloud.get(operation)["status"] == "Failed"
    assert cloud.get(host)["properties"]["provisioningState"] == state


def test_a_locked_web_app_answers_in_its_own_error_shape():
    cloud = Cloud()
    cloud.sim.inject("web_app_locked")
    response = cloud.send("PATCH", fixed.WEB_APP, identity("SystemAssigned"))
    assert (response.status, response.json()["Code"]) == (429, "429")
    assert "identity" not in cloud.get(fixed.WEB_APP)


@pytest.mark.parametrize(("rate", "status", "state"), [(0, 200, "Updating"), (1, 202, "Succeeded")])
def test_a_gateway_shows_its_old_network_and_is_locked_until_the_move_ends(rate, status, state):
    cloud = Cloud("realistic", {"apim_accepted_202": rate, "throttled": 0, "server_error": 0})
    accepted = cloud.send("PATCH", GATEWAY, network("Internal"))
    assert accepted.status == status
    cloud.sim.advance(44 * 60)
    during = cloud.get(GATEWAY)["properties"]
    assert (during["virtualNetworkType"], during["provisioningState"]) == ("None", state)
    assert during["targetProvisioningState"] == "Updating"
    assert cloud.send("GET", accepted.headers["Location"]).status == status
    assert refusal(cloud.send("PATCH", GATEWAY, {"tags": {"a": "b"}})) == (409, "ServiceLocked")
    cloud.sim.advance(60)
    after = cloud.get(GATEWAY)["properties"]
    assert (after["virtualNetworkType"], after["targetProvisioningState"]) == ("Internal", "")
    assert cloud.send("GET", accepted.headers["Location"]).status == 200


def test_a_gateway_answers_a_write_that_changes_nothing_at_once():
    cloud = Cloud("laggy")
    cloud.ok("PATCH", GATEWAY, network("Internal"), primary=True)
    etag = cloud.get(GATEWAY)["etag"]
    response = cloud.send("PATCH", GATEWAY, network("Internal"))
    assert (response.status, response.json()["etag"]) == (200, etag)
    assert "Location" not in response.headers


@pytest.mark.parametrize(
    ("fault", "kept"),
    [
        ("apim_network_ignored", ("None", "UserAssigned")),
        ("apim_identity_ignored", ("Internal", "SystemAssigned")),
    ],
)
def test_a_gateway_can_report_success_and_ignore_the_change(fault, kept):
    cloud = cloud_with_identities(faults=[fault])
    accepted = cloud.send("PATCH", GATEWAY, network("Internal") | identity("UserAssigned", {A: {}}))
    assert cloud.get(accepted.headers["Azure-AsyncOperation"]) == {"status": "Succeeded"}
    after = cloud.get(GATEWAY)
    assert (after["properties"]["virtualNetworkType"], after["identity"]["type"]) == kept
    assert cloud.faults_met == {fault}


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (network("Internal", None), "ValidationError"),
        (network("Private"), "ValidationError"),
        (network("Internal", "gateway"), "LinkedInvalidPropertyId"),
        (network("Internal", VM), "ValidationError"),
        (network("Internal") | {"sku": {"name": "Basic"}}, "ValidationError"),
    ],
)
def test_a_gateway_refuses_a_network_that_it_cannot_join(body, code):
    assert refusal(Cloud().send("PATCH", GATEWAY, body)) == (400, code)


def test_a_put_that_names_no_network_takes_the_gateway_out_of_its_network():
    cloud = Cloud()
    cloud.ok("PATCH", GATEWAY, network("Internal"))
    properties = cloud.ok("PUT", GATEWAY, {}, primary=True)["properties"]
    assert (properties["virtualNetworkType"], properties["virtualNetworkConfiguration"]) == ("None", None)
