"""`pulumi-entra plan`, and the preview of a takeover, on the real engine."""

import json

import pytest

from entra_sim import seed
from tests.support.exclusive import ALICE, HandMadeGroup
from tests.support.truth import census

pytestmark = pytest.mark.engine

PROGRAM = """
import os

other = entra.Provider("other", client_secret=os.environ["OTHER_SECRET"])
taken = entra.Group(
    "taken", existing_id="/groups/{group}", display_name="Renamed", description=pulumi.Output.secret("hush-hush")
)
entra.GroupRoleManagementPolicy(
    "policy", group_id=taken.object_id, role_id="member", activation_rules={{"maximum_duration": "PT20H"}}
)
entra.GroupMember("alice", group_object_id=taken.id, member_object_id=ALICE, opts=ResourceOptions(protect=True))
new = entra.Group("new", display_name="New", opts=ResourceOptions(provider=other, retain_on_delete=True))
entra.RoleAssignment("role", scope=RG, role_definition_name={role!r}, principal_id=new.id)
# It finds nothing until the group has been renamed, so a preview must not run it.
entra.get_group_output(display_name="Renamed", opts=pulumi.InvokeOutputOptions(depends_on=[taken]))
"""


def plan(project, *options, status=0):
    done = project.pulumi_entra("plan", "--format", "json", *options)
    assert done.returncode == status, done.stdout + done.stderr
    assert "hush" not in done.stdout + done.stderr
    return {(each["name"], each["action"]): each for each in json.loads(done.stdout)["resources"]}


@pytest.mark.thorough
def test_a_plan_from_the_first_run_to_the_destroy(project):
    group = HandMadeGroup(project.tenant, "Admins", members=[ALICE])
    project.env["OTHER_SECRET"] = seed.CLIENT_SECRET
    project.declare(PROGRAM.format(group=group.id, role="Reader"))
    before = census(project.tenant)

    preview, first = project.preview(), plan(project)

    assert "This renames the group 'Admins'" in preview.said("taken", "warning")
    assert 'maximum_duration from "PT8H" to "PT20H"' in preview.said("policy", "warning")
    assert first.keys() == {
        ("taken", "take over"),
        ("policy", "take over"),
        ("alice", "adopt"),
        ("new", "create"),
        ("role", "create"),
    }
    assert "for group 'new' (new) at resource group 'example'" in first["role", "create"]["what"]
    assert census(project.tenant) == before
    assert {request.method for request in project.sim.requests if request.api != "open"} == {"GET"}

    project.up()
    project.declare(PROGRAM.format(group=group.id, role="Contributor"))
    edited = plan(project, "--stack", project.name)
    assert {key for key in edited if key[1] != "leave"} == {("role", "create"), ("role", "revoke")}
    assert edited["taken", "leave"]["warnings"] == []  # so the secret description was compared

    assert plan(project, "--destroy", status=2).keys() == {
        ("taken", "leave"),
        ("policy", "leave"),
        ("alice", "fail"),
        ("new", "leave"),
        ("role", "revoke"),
    }
