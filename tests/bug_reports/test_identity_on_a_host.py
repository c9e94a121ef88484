"""https://github.com/hashicorp/terraform-provider-azurerm/issues/6079"""

import pulumi
import pytest

from entra_sim import seed
from entra_sim.arm import fixed
from tests.bug_reports.naive import Naive
from tests.support import by_hand, truth
from tests.support.constants import IDENTITIES
from tests.support.program import Ref, declare
from tests.support.stack import Stack

QUOTED = "azurerm_user_assigned_identity.example.id"
IDENTITY = {"identity": declare("UserAssignedIdentity", resource_group_name="example", name="deploy")}
on_each_host = pytest.mark.parametrize(
    "host",
    [fixed.VIRTUAL_MACHINE, fixed.SCALE_SET, fixed.WEB_APP, fixed.API_MANAGEMENT],
    ids=["virtual machine", "scale set", "web app", "API Management"],
)


def attaching(host, *identities, **more):
    return IDENTITY | {
        "it": declare("IdentityAttachment", resource_id=host, identity_ids=[*identities], **more)
    }


def only(identity):
    return {"identity": {"type": "UserAssigned", "userAssignedIdentities": {identity: {}}}}


@on_each_host
def test_a_naive_client_learns_of_a_quoted_expression_at_apply(new_world, host):
    reply = Naive(new_world("laggy")).send("PATCH", host, only(QUOTED))

    assert reply.json()["error"]["code"] == "LinkedInvalidPropertyId"


def test_a_naive_client_switches_off_the_system_identity(new_world):
    world = new_world("laggy")
    Naive(world).send("PATCH", fixed.VIRTUAL_MACHINE, only(by_hand.new_identity(world.tenant, "deploy")))
    world.wait(60)

    assert truth.identities_of(world.tenant, fixed.VIRTUAL_MACHINE) == (False, {"monitoring", "deploy"})


@on_each_host
@pytest.mark.parametrize(
    "mistake", [QUOTED, "", "deploy", seed.CLIENT_ID, fixed.WEB_APP, f"{fixed.EXISTING_IDENTITY}?x=1"]
)
def test_a_malformed_id_fails_in_preview_even_beside_an_unknown_one(new_world, host, mistake):
    world = new_world("laggy")

    error = Stack(world).preview(attaching(host, Ref("identity"), mistake), check=False).error

    assert "identity_ids" in error
    assert "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/{name}" in error
    assert not world.sent


@pytest.mark.parametrize("template", ["{}", f"{IDENTITIES}/{{}}"])
def test_an_output_turned_into_text_fails_in_preview(new_world, template):
    world = new_world("laggy")
    text = template.format(object.__new__(pulumi.Output))

    error = Stack(world).preview(attaching(fixed.VIRTUAL_MACHINE, text), check=False).error

    assert "an Output that was turned into text" in error
    assert "An id looks like" in error


@on_each_host
@pytest.mark.parametrize("faults", [[], ["identity_patch_replaces"]], ids=["merging", "replacing"])
def test_only_our_identity_comes_and_goes(new_world, host, faults):
    world = new_world("laggy", faults=faults)
    theirs = only(fixed.EXISTING_IDENTITY)["identity"] | {"type": "SystemAssigned, UserAssigned"}
    world.tenant.write("PATCH", host, {"identity": theirs})
    system = world.tenant.get(host)["identity"]["principalId"]
    stack, program = Stack(world), attaching(host, Ref("identity"))

    stack.up(program)
    assert truth.identities_of(world.tenant, host) == (True, {"monitoring", "deploy"})
    assert stack.is_quiet(program)

    stack.destroy()
    assert truth.identities_of(world.tenant, host) == (True, {"monitoring"})
    assert world.tenant.get(host)["identity"]["principalId"] == system
    if faults and "Microsoft.Compute" not in host:
        assert world.fired("identity_patch_replaces")


@on_each_host
def test_a_bare_host_is_left_bare(new_world, host):
    world = new_world("laggy")
    world.tenant.write("PATCH", host, {"identity": {"type": "None"}})
    stack = Stack(world)

    stack.up(attaching(host, Ref("identity"), system_assigned=True))
    assert truth.identities_of(world.tenant, host) == (True, {"deploy"})
    assert stack["it"]["principal_id"] == world.tenant.get(host)["identity"]["principalId"]

    stack.destroy()
    assert truth.identities_of(world.tenant, host) == (False, set())


def test_an_identity_that_does_not_exist_is_a_prompt_error(new_world):
    result = Stack(new_world("laggy")).up(attaching(fixed.VIRTUAL_MACHINE, f"{IDENTITIES}/typo"), check=False)

    assert "Check that each identity exists" in result.error
    assert result.seconds < 60
