"""Sign-in from `azure-native:*` config alone, on the real engine."""

import json
import subprocess

import pytest

from entra_sim import seed
from tests.engine.harness import Project

PROGRAM = """
import pulumi_entra as entra

entra.Group("operators", display_name="Operators", members=[entra.get_client_config().object_id])
"""


@pytest.mark.engine
@pytest.mark.thorough
def test_up_doctor_and_destroy_with_no_variable(new_server):
    server = new_server("instant")
    config = {
        "azure-native:metadataHost": server.env["ARM_METADATA_HOSTNAME"],
        "azure-native:tenantId": seed.TENANT_ID,
        "azure-native:clientId": seed.CLIENT_ID,
    }
    trial = Project(server, PROGRAM, config=config)
    trial.env = {name: value for name, value in trial.env.items() if not name.startswith("ARM_")}
    trial.pulumi("config", "set", "--secret", "azure-native:clientSecret", seed.CLIENT_SECRET)

    def groups():
        return trial.tenant.ids("/v1.0/groups", filter="displayName eq 'Operators'")

    output = trial.apply("up").stdout
    [group] = groups()
    assert trial.tenant.ids(f"/beta/groups/{group}/members") == {seed.DEPLOYER_ID}
    assert seed.CLIENT_SECRET not in output + json.dumps(trial.state())

    command = ["pulumi-entra", "doctor", "--stack", trial.name, "Group"]
    doctor = subprocess.run(
        command, cwd=trial.folder, env=trial.env, capture_output=True, text=True, check=False
    )
    assert (doctor.returncode, doctor.stderr) == (0, "")
    assert seed.DEPLOYER_ID in doctor.stdout

    trial.apply("destroy")
    assert not groups()
