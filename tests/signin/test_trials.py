"""A trial under `entra-sim run` cannot fall through to a real login, whatever the machine is signed in to."""

from pathlib import Path

import pytest

from entra_provider.azure import credentials
from entra_provider.azure.settings import VARIABLES, Settings
from entra_sim import environment, seed
from tests.signin.stand_ins import FakeCli

REAL = "from-the-real-world"
OTHER_LOGINS = [
    "AZURE_CLIENT_SECRET",
    "AZURE_CONFIG_DIR",
    "AZURE_FEDERATED_TOKEN_FILE",
    "AZURE_REGIONAL_AUTHORITY_NAME",
    "IDENTITY_ENDPOINT",
    "IMDS_ENDPOINT",
    "MSAL_FORCE_REGION",
    "MSI_ENDPOINT",
]


@pytest.fixture
def trial(server, environ, tmp_path):
    """The environment of a trial on a machine that has every kind of credential."""
    (tmp_path / "pulumi").touch(mode=0o755)
    names = [*OTHER_LOGINS, *(name for names in VARIABLES.values() for name in names)]
    inherited = dict.fromkeys(names, REAL) | {"PATH": str(tmp_path)}
    environ.clear()
    environ.update(environment.for_child(server.sim, server.ca_file, server.folder, inherited))
    return environ


def test_no_inherited_credential_is_left(trial):
    assert not [name for name, value in trial.items() if REAL in value]


def test_sign_in_goes_to_the_simulator_whatever_the_stack_says(server, trial, tmp_path):
    az = FakeCli(tmp_path, REAL)
    chosen = credentials.choose(Settings.load(trial, dict.fromkeys(VARIABLES, REAL)))
    chosen.token(chosen.cloud.graph)
    assert {chosen.cloud.login, chosen.cloud.graph, chosen.cloud.arm} == {server.url}
    assert seed.CLIENT_SECRET.encode() in server.sim.requests[-1].body
    assert not az.commands


def test_the_azure_cli_has_no_profile(server, trial):
    profile = Path(trial["AZURE_CONFIG_DIR"])
    assert (profile.parent, profile.exists()) == (server.folder, False)


def test_only_the_simulator_is_trusted_even_if_a_script_unsets_its_address(server, trial):
    assert trial["SSL_CERT_FILE"] == trial["REQUESTS_CA_BUNDLE"] == str(server.ca_file)
    assert server.ca_file.read_text().count("BEGIN CERTIFICATE") == 1
