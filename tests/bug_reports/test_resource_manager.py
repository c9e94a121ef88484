"""Public bug reports against other tools, about Resource Manager. Each test meets the fault behind one."""

import json
from dataclasses import replace

from entra_sim import PROFILES, seed
from entra_sim.arm import fixed
from tests.support import by_hand, truth
from tests.support.program import Ref, declare
from tests.support.stack import Stack

IDENTITY = {"identity": declare("UserAssignedIdentity", resource_group_name=fixed.RESOURCE_GROUP_NAME)}
INTERNAL = declare(
    "ApiManagementNetwork",
    service_id=fixed.API_MANAGEMENT,
    virtual_network_type="Internal",
    subnet_id=fixed.SUBNET,
)


def attached(host, identities, **more):
    return {"it": declare("IdentityAttachment", resource_id=host, identity_ids=identities, **more)}


def role(name, principal=None):
    principal = principal or Ref("identity", "principal_id")
    return declare(
        "RoleAssignment", scope=fixed.RESOURCE_GROUP, role_definition_name=name, principal_id=principal
    )


def test_an_identity_dropped_from_a_scale_set_is_detached(new_world):
    """https://github.com/hashicorp/terraform-provider-azurerm/issues/25058"""
    world = new_world("laggy")
    stack = Stack(world)
    a, b = by_hand.new_identity(world.tenant, "aaa"), by_hand.new_identity(world.tenant, "bbb")
    stack.up(attached(fixed.SCALE_SET, [a, b]))
    shorter = {"identity": {"type": "UserAssigned", "userAssignedIdentities": {a: {}}}}
    world.tenant.write("PATCH", fixed.SCALE_SET, shorter)
    assert truth.identities_of(world.tenant, fixed.SCALE_SET) == (False, {"aaa", "bbb"}), (
        "a shorter map removes nothing"
    )

    stack.up(attached(fixed.SCALE_SET, [a]))

    assert truth.identities_of(world.tenant, fixed.SCALE_SET) == (False, {"aaa"})
    assert stack.is_quiet(attached(fixed.SCALE_SET, [a]))


def test_an_ignored_identity_change_is_an_error_with_both_values(new_world):
    """https://github.com/Azure/azure-rest-api-specs/issues/10019"""
    world = new_world("laggy")
    stack = Stack(world)
    stack.up(attached(fixed.API_MANAGEMENT, [fixed.EXISTING_IDENTITY]))
    world.sim.set_fault("apim_identity_ignored")

    error = stack.up(attached(fixed.API_MANAGEMENT, []), check=False).error

    assert world.fired("apim_identity_ignored")
    assert truth.identities_of(world.tenant, fixed.API_MANAGEMENT) == (True, {"monitoring"})
    assert f"{fixed.EXISTING_IDENTITY} is still attached" in error
    assert "did not apply it" in error


def test_what_was_read_of_a_gateway_is_not_sent_back(new_world):
    """https://github.com/Azure/terraform-provider-azapi/issues/840"""
    world = new_world("laggy")
    stack = Stack(world)
    first = attached(fixed.API_MANAGEMENT, [fixed.EXISTING_IDENTITY])
    stack.up(first)
    echo = world.tenant.send("PUT", fixed.API_MANAGEMENT, world.tenant.get(fixed.API_MANAGEMENT))
    assert echo.json()["error"]["code"] == "InvalidIdentityValues"
    second = attached(fixed.API_MANAGEMENT, [by_hand.new_identity(world.tenant, "second")])["it"]

    stack.up(first | {"network": INTERNAL, "second": second})

    assert truth.identities_of(world.tenant, fixed.API_MANAGEMENT) == (True, {"monitoring", "second"})
    bodies = [json.loads(request.content) for request in world.sent if request.method != "GET"]
    assert sorted(list(body) for body in bodies) == [["identity"], ["identity"], ["properties"]]


def test_a_role_for_a_new_identity_is_granted_by_the_first_run(new_world):
    """https://github.com/pulumi/pulumi-azure/issues/142"""
    world = new_world("realistic")
    stack = Stack(world)

    stack.up(IDENTITY | {"role": role("Reader")})

    assert world.fired("principal_not_found")
    assert len(truth.azure_roles_of(world.tenant, stack["identity"]["principal_id"])) == 1
    error = Stack(world).up({"role": role("Reader", seed.CLIENT_ID)}, check=False).error
    assert "PrincipalNotFound" in error
    assert "not a client id" in error


def test_role_assignments_are_found_again_after_a_miss_and_a_kill(new_world):
    """https://github.com/hashicorp/terraform-provider-azurerm/issues/9379"""
    world = new_world(replace(PROFILES["laggy"], replica_lags=(2, 4, 8)))
    stack = Stack(world)
    program = IDENTITY | {name: role(name) for name in ("Reader", "AcrPull", "Monitoring Reader")}

    def one_has_landed(request):
        return "roleAssignments" in request.url.path and world.sim.requests[-1].status == 201

    assert stack.up(program, kill_when=one_has_landed).killed
    stack.up(program)

    assert any(r.fault == "stale_read" and "roleAssignments" in r.path for r in world.sim.requests)
    principal = stack["identity"]["principal_id"]
    live = {row["name"] for row in truth.azure_roles_of(world.tenant, principal)}
    assert live == {stack[name]["name"] for name in program if name != "identity"}
    stack.up(IDENTITY)
    assert not truth.azure_roles_of(world.tenant, principal)


def test_the_network_type_changes_in_place_and_is_awaited_to_the_end(new_world):
    """https://github.com/hashicorp/terraform-provider-azurerm/issues/7851"""
    world = new_world("realistic", faults={"apim_accepted_202": 1})
    stack = Stack(world)
    stack.up({"it": INTERNAL})

    result = stack.up({"it": INTERNAL.edited(virtual_network_type="External")})

    assert world.fired("apim_accepted_202") == 2
    assert result.steps == [("update", "it")]
    assert result.seconds > 15 * 60
    live = world.tenant.get(fixed.API_MANAGEMENT)["properties"]
    assert (live["virtualNetworkType"], live["targetProvisioningState"]) == ("External", "")
    assert {request.method for request in world.writes()} == {"PATCH"}
