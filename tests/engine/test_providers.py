"""One stack with two tenants, on explicit providers only."""

import json
import re

import pytest

from entra_sim import seed
from entra_sim.inspector import Inspector
from tests.engine.harness import Project
from tests.support import truth
from tests.support.second_tenant import SECOND_TENANT, as_second_tenant

pytestmark = pytest.mark.engine

ALICE, BOB = seed.ALICE_ID, seed.BOB_ID

PROVIDERS = """
import os

home = entra.Provider("home", tenant_id={home!r})
lab = entra.Provider("lab", client_id={client!r}, client_secret=os.environ["LAB_SECRET"], **{lab!r})

def access(name, opts):
    address, url = "dana@partner.example", "https://example.com"
    entra.Invitation(f"{{name}}-guest", user_email_address=address, redirect_url=url, opts=opts)
    entra.GroupMember(f"{{name}}-member", group_object_id=APPROVERS, member_object_id=BOB, opts=opts)

access("home", ResourceOptions(provider=home))
team = pulumi.ComponentResource("acme:index:Team", "team", opts=ResourceOptions(providers={{"entra": lab}}))
pulumi.export("home", entra.get_client_config(opts=pulumi.InvokeOptions(provider=home)).tenant_id)
pulumi.export("lab", entra.get_client_config_output(opts=pulumi.InvokeOptions(parent=team)).tenant_id)
"""
IN_THE_LAB = """
access("lab", ResourceOptions(parent=team))

def to_the_lab(args):
    return pulumi.ResourceTransformResult(args.props, ResourceOptions.merge(args.opts, ResourceOptions(provider=lab)))

entra.Group("moved", display_name="Moved", opts=ResourceOptions(transforms=[to_the_lab]))
"""
GROUP = """
entra.Group("group", display_name="Stays", opts=ResourceOptions(provider={provider}))
"""


def access_in(tenant):
    return [address for address, _ in truth.guests(tenant)], truth.members(tenant, seed.APPROVERS_ID)


@pytest.mark.thorough
def test_two_tenants_with_the_same_ids_are_kept_apart(new_server):
    project = Project(new_server("instant"), config={"pulumi:disable-default-providers": ["*"]})
    second = new_server("instant", 1)
    arguments, lab = as_second_tenant(second, project.server, project.env), Inspector(second.sim)
    project.env["LAB_SECRET"] = seed.CLIENT_SECRET
    providers = PROVIDERS.format(home=seed.TENANT_ID, client=seed.CLIENT_ID, lab=arguments)
    granted, fresh = (["dana@partner.example"], {ALICE, BOB}), ([], {ALICE})

    project.declare(providers, IN_THE_LAB, GROUP.format(provider="lab"))
    created = project.up("--diff")

    assert (access_in(project.tenant), access_in(lab)) == (granted, granted)
    assert (len(truth.groups(project.tenant, "Stays")), len(truth.groups(lab, "Stays"))) == (0, 1)
    assert (len(truth.groups(project.tenant, "Moved")), len(truth.groups(lab, "Moved"))) == (0, 1)
    state = project.state()
    assert state["deployment"]["resources"][0]["outputs"] == {"home": seed.TENANT_ID, "lab": SECOND_TENANT}
    assert seed.CLIENT_SECRET not in created.text + json.dumps(state)

    second.sim.deny("User.ReadWrite.All")
    report = project.doctor("--stack", project.name)
    second.sim.permissions = project.sim.permissions
    home, in_the_lab = report.stdout.split("Provider 'lab'")
    assert (report.returncode, "lacking" in home, SECOND_TENANT in in_the_lab) == (1, False, True)
    assert re.search("lacking +Invitation 'lab-guest'", in_the_lab)

    project.declare(providers, IN_THE_LAB, GROUP.format(provider="home"))
    moved = project.pulumi("preview", check=False).stdout
    # Engine 3.125 replaces whatever gets another provider. 3.280 asks us, and would otherwise leave it.
    assert "+-1 to replace" in moved or "To move it, also give it a new name" in moved

    # The other tenant's resources still declare the same guest and the same membership.
    project.declare(providers, GROUP.format(provider="lab"))
    project.up()
    assert (access_in(project.tenant), access_in(lab)) == (granted, fresh)

    del project.env["LAB_SECRET"]  # destroy runs no program, so state must have it
    project.destroy()
    assert (access_in(project.tenant), truth.groups(lab, "Stays")) == (fresh, [])
