"""Which credential and which settings count. Choosing makes no connection."""

import pytest

from entra_provider.azure import clouds, credentials
from entra_provider.azure.errors import Problem
from entra_provider.azure.settings import VARIABLES, Settings
from entra_sim import seed
from tests.signin.stand_ins import FakeCli

ORDER = [
    ("ARM_CLIENT_CERTIFICATE_PATH", "deployer.pem", "a client certificate"),
    ("ARM_CLIENT_SECRET", "hunter2", "a client secret"),
    ("ARM_USE_OIDC", "true", "OIDC"),
    ("ARM_USE_MSI", "true", "a managed identity"),
    ("ARM_USE_DEFAULT_AZURE_CREDENTIAL", "True", "DefaultAzureCredential"),
    ("ARM_CLIENT_ID", seed.CLIENT_ID, "the Azure CLI"),
]
LOOKS_LIKE_AN_AZURE_HOST = {
    "IDENTITY_ENDPOINT": "http://127.0.0.1:9",
    "IDENTITY_HEADER": "proof",
    "AZURE_CLIENT_ID": seed.CLIENT_ID,
    "AZURE_TENANT_ID": seed.TENANT_ID,
    "AZURE_CLIENT_SECRET": "hunter2",
    "ARM_USE_MSI": "false",
    "ARM_OIDC_TOKEN": "unasked",
}


@pytest.fixture(autouse=True)
def nothing_probes(environ, connections, monkeypatch):
    for name in ("ManagedIdentityCredential", "DefaultAzureCredential"):
        monkeypatch.setattr(
            credentials.identity, name, lambda **_: pytest.fail("a probing credential was made")
        )
    yield
    assert not connections


def choose(variables):
    return credentials.choose(Settings.load(variables))


@pytest.mark.parametrize("first", range(len(ORDER)))
def test_the_first_that_is_configured_wins(tmp_path, first):
    FakeCli(tmp_path, "token")
    assert choose({name: value for name, value, _ in ORDER[first:]}).method == ORDER[first][2]


def test_nothing_that_probes_is_chosen_unasked(environ, tmp_path):
    environ.update(LOOKS_LIKE_AN_AZURE_HOST)
    FakeCli(tmp_path, "the CLI's token")
    assert choose(environ).token(clouds.PUBLIC.graph).token == "the CLI's token"


@pytest.mark.parametrize("cli", ["absent", "signed out", "broken"])
def test_without_credentials_the_error_says_how_to_sign_in(environ, tmp_path, cli):
    environ.update(LOOKS_LIKE_AN_AZURE_HOST)
    if cli != "absent":
        FakeCli(tmp_path)
    if cli == "broken":
        (tmp_path / "az").write_text("#!/bin/sh\necho 7")
    with pytest.raises(
        Problem, match=r"No Azure credentials were found\. Sign in with `az login`, or set ARM_"
    ):
        choose(environ)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"ARM_USE_OIDC": "1"}, r"ARM_USE_OIDC \(or azure-native:useOidc\) is '1'. Set it to true or false"),
        ({"ARM_SUBSCRIPTION_ID": "Production"}, "Set it to a subscription's GUID"),
        ({"ARM_ENVIRONMENT": "german"}, "public, usgovernment or china"),
    ],
)
def test_a_mistaken_setting_is_not_passed_over(tmp_path, variables, message):
    FakeCli(tmp_path, "token")
    with pytest.raises(Problem, match=message):
        choose(variables)


def test_the_cli_gives_its_cloud_and_subscription_unless_they_are_set(tmp_path):
    FakeCli(tmp_path, "token", environmentName="AzureUSGovernment")
    unset, given = choose({}), choose({"ARM_ENVIRONMENT": "china", "ARM_SUBSCRIPTION_ID": seed.BOB_ID})
    assert (unset.cloud, unset.subscription_id) == (clouds.US_GOVERNMENT, seed.SUBSCRIPTION_ID)
    assert (given.cloud, given.subscription_id) == (clouds.CHINA, seed.BOB_ID)


def test_a_cli_account_without_a_subscription_has_none(tmp_path):
    FakeCli(tmp_path, "token", id=seed.TENANT_ID)
    assert choose({}).subscription_id == ""


@pytest.mark.parametrize("key", sorted(VARIABLES.keys() - {"metadataHost"}))
def test_a_config_key_beats_its_variable(key):
    for variable in VARIABLES[key]:
        assert Settings.load({variable: "variable"}, {key: "config"})[key] == "config"
        assert Settings.load({variable: "variable"}, {key: ""})[key] == "variable"


def test_config_is_ignored_when_the_environment_names_the_cloud():
    settings = Settings.load({"ARM_METADATA_HOSTNAME": "127.0.0.1:9"}, dict.fromkeys(VARIABLES, "config"))
    assert {key: settings[key] for key in VARIABLES if settings[key]} == {"metadataHost": "127.0.0.1:9"}


def test_no_repr_shows_a_credential():
    assert "hunter2" not in repr(choose({"ARM_CLIENT_SECRET": "hunter2"}))
