"""The gate and the nightly check as a pipeline runs them, on the real engine."""

import json

import pytest

from entra_sim import seed, tenant_file
from tests.support import by_hand
from tools.trial import ROOT

pytestmark = pytest.mark.engine

EXAMPLE = ROOT / "examples" / "access-review"


def test_the_readmes_change_is_stopped_by_the_gate_and_then_audited(project, tmp_path):
    tenant_file.load(project.sim, EXAMPLE / "tenant.yaml")
    project.declare((EXAMPLE / "__main__.py").read_text())
    nightly = ("audit", "--scope", "On call", "--stack", project.name, "--fail-on", "unmanaged")

    gated = project.pulumi_entra("plan", "--fail-on", "broadening", "--privileged", "--format", "markdown")
    project.up("--skip-preview")
    clean = project.pulumi_entra(*nightly)
    (group,) = project.tenant.ids("/v1.0/groups", filter="displayName eq 'On call'")
    by_hand.add_link(project.tenant, group, seed.CAROL_ID)
    drifted = project.pulumi_entra(*nightly, "--out", str(tmp_path / "audit.json"))

    assert (gated.returncode, clean.returncode, drifted.returncode) == (1, 0, 1), gated.stderr + clean.stderr
    (row,) = (line for line in gated.stdout.splitlines() if line.startswith("| **gains**"))
    assert row in (ROOT / "README.md").read_text().splitlines()
    assert "member of 'On call' [managed by " in clean.stdout
    assert [
        each["principal_id"] for each in json.loads((tmp_path / "audit.json").read_text())["unmanaged"]
    ] == [seed.CAROL_ID]


def test_a_grant_in_a_skipped_callback_does_not_pass_the_gate(project):
    project.declare(
        """
        def promote(group):
            entra.DirectoryRoleAssignment("role", role_id="Global Administrator", principal_object_id=group)

        new = entra.Group("new", display_name="New", assignable_to_role=True)
        pulumi.export("text", new.id.apply(lambda group: f"made {group}"))
        new.id.apply(lambda group: promote(group))
        """
    )

    done = project.pulumi_entra("plan", "--fail-on", "broadening", "--format", "json")

    assert done.returncode == 2, done.stdout + done.stderr
    (unknown,) = json.loads(done.stdout)["access"]["unknown"]
    assert unknown.startswith("the callback of `apply` at __main__.py:")
