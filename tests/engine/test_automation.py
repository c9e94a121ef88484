"""A program's look-ups and its resources use one tenant, or the run stops before it writes."""

import gc

import pulumi
import pytest
from pulumi import automation

import pulumi_entra as entra
from entra_sim import seed
from entra_sim.inspector import Inspector
from pulumi_entra.testing._workspace import workspace_options
from tests.support import by_hand, truth
from tests.support.second_tenant import as_second_tenant

pytestmark = pytest.mark.engine


def test_an_inline_program_reads_the_tenant_of_its_workspace(project, new_server, monkeypatch):
    callers = new_server("instant", 1)
    by_hand.new_group(Inspector(callers.sim), "Nested")
    nested = by_hand.new_group(project.tenant, "Nested")
    for name, value in callers.env.items():
        monkeypatch.setenv(name, value)
    logged, thresholds = len(callers.sim.requests), []
    monkeypatch.setattr(gc, "get_threshold", lambda: (700, 10, 10))
    monkeypatch.setattr(gc, "set_threshold", thresholds.append)

    def program():
        found = entra.get_group(display_name="Nested")
        bob = entra.get_user_output(user_principal_name=f"bob@{seed.DOMAIN}")
        pulumi.export("id", entra.Group("team", display_name="Team", members=[found.id, bob.id]).id)

    options = workspace_options(project.env | {"TMPDIR": str(project.folder)})
    workspace = automation.LocalWorkspace(str(project.folder), program=program, **options)
    team = automation.Stack.select(project.name, workspace).up().outputs["id"].value

    assert truth.members(project.tenant, team) == {nested, seed.BOB_ID}
    assert callers.sim.requests[logged:] == []
    assert list(project.folder.glob("pulumi-entra-*/*")), "the provider would not find the manifest"
    assert thresholds == [], "the process is the caller's"


def test_a_program_that_changes_its_own_variables_stops_before_a_write(project, new_server):
    other = as_second_tenant(new_server("instant"), project.server, project.env)
    project.declare(f"""
    import os

    os.environ.update(ARM_TENANT_ID={other["tenant_id"]!r}, ARM_METADATA_HOSTNAME={other["metadata_host"]!r})
    entra.Group("team", display_name="Team", owners=[entra.get_client_config().object_id])
    """)

    stopped = project.up(fails=True)

    assert f"look-ups read tenant {other['tenant_id']}, but its resources" in stopped.said("team", "error")
    assert stopped.writes == []
