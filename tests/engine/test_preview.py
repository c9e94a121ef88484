"""Mistakes stop at preview, and a targeted run does what it shows."""

import pytest

from entra_sim.arm import fixed
from tests.support import truth

pytestmark = pytest.mark.engine


@pytest.mark.parametrize(
    ("identity_ids", "explanation"),
    [
        # The mistake is found although its neighbour in the list is not known yet.
        ('[identity.id, "identity.id"]', "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/"),
        ('[f"{identity.id}"]', "Output that was turned into text"),
    ],
    ids=["malformed", "stringified"],
)
def test_what_is_no_id_fails_the_preview(project, identity_ids, explanation):
    project.declare(f"""
    identity = entra.UserAssignedIdentity("identity", resource_group_name=RG_NAME)
    entra.IdentityAttachment("attachment", resource_id=VM, identity_ids={identity_ids})
    """)
    refused = project.preview(fails=True)
    assert "identity_ids" in refused.said("attachment", "error")
    assert explanation in refused.said("attachment", "error")
    assert refused.requests == []


def test_what_the_tenant_can_tell_stops_the_preview_and_without_credentials_the_up(project):
    project.declare("""
    group = entra.Group("group", display_name="Readers", assignable_to_role=True)
    entra.DirectoryRoleAssignment("role", role_id="Globl Reader", principal_object_id=group.id)
    entra.RoleAssignment("reader", scope=RG, role_definition_name="Reader", principal_id=group.id)
    """)
    assert "Did you mean 'Global Reader'?" in project.preview(fails=True).said("role", "error")

    secret = project.env.pop("ARM_CLIENT_SECRET")
    offline = project.preview()
    assert offline.names("create") == {"group", "role", "reader"}
    assert (offline.said("role", "warning") + offline.said("reader", "warning")).count(
        "`up` checks them"
    ) == 1

    project.env["ARM_CLIENT_SECRET"] = secret
    assert "Did you mean 'Global Reader'?" in project.up(fails=True).said("role", "error")


def test_a_targeted_change_to_api_management_takes_effect(project):
    def gateway():
        service = project.tenant.get(fixed.API_MANAGEMENT)
        properties = service["properties"]
        return properties["virtualNetworkType"], service["identity"]["type"], properties["provisioningState"]

    program = """
    identity = entra.UserAssignedIdentity("identity", resource_group_name=RG_NAME, name="gateway")
    entra.ApiManagementNetwork("network", service_id=GATEWAY, {network})
    entra.IdentityAttachment("attachment", resource_id=GATEWAY, {identities})
    entra.Group("bystander", display_name="{group}")
    """
    project.declare(
        program.format(
            network='virtual_network_type="None"',
            identities="identity_ids=[], system_assigned=True",
            group="Before",
        )
    )
    project.up()
    assert gateway() == ("None", "SystemAssigned", "Succeeded")

    project.declare(
        program.format(
            network='virtual_network_type="Internal", subnet_id=SUBNET',
            identities="identity_ids=[identity.id], system_assigned=False",
            group="After",
        )
    )
    targets = project.urn("ApiManagementNetwork", "network"), project.urn("IdentityAttachment", "attachment")
    targeted = project.up(*(f"--target={urn}" for urn in targets))

    assert sorted(targeted.steps) == [("update", "attachment"), ("update", "network")]
    assert gateway() == ("Internal", "UserAssigned", "Succeeded")
    assert truth.attached(project.tenant, fixed.API_MANAGEMENT) == {"gateway"}
    assert len(truth.groups(project.tenant, "Before")) == 1
