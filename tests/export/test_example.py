"""The example, as its README runs it, on the real engine."""

import subprocess

import pytest

from entra_sim import tenant_file
from entra_sim.inspector import Inspector
from tests.support.truth import census
from tools.trial import ROOT

EXAMPLE = ROOT / "examples" / "existing-tenant"


@pytest.mark.engine
@pytest.mark.thorough
def test_a_messy_tenant_becomes_a_quiet_stack(example_server, tmp_path):
    server = example_server("instant")
    tenant_file.load(server.sim, EXAMPLE / "tenant.yaml")
    env = server.env | {"ENTRA_AGREEING_READS": "1"}  # each read of an identity waits for its rate limit
    before = census(Inspector(server.sim))

    done = subprocess.run(["sh", "adopt.sh", tmp_path], cwd=EXAMPLE, env=env, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr
    assert census(Inspector(server.sim)) == before
    writes = [each for each in server.sim.requests if each.method != "GET" and "/oauth2/" not in each.path]
    assert {each.status for each in writes} == {400, 409}
    assert "Reading members of groups" in done.stderr
    assert "\n30 to adopt, 17 to take over.\n" in done.stdout
    assert "38 unchanged" in done.stdout
    assert (
        "membership of the group 'Tenant Admins' for li@contoso.com" in (tmp_path / "skipped.txt").read_text()
    )
