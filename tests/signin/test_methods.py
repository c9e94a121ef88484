"""Each way of signing in, against stand-ins on loopback."""

import asyncio
import base64
import hashlib
import os
import time
from urllib.parse import parse_qsl

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import pkcs12

from entra_provider.azure import credentials
from entra_provider.azure.errors import Problem
from entra_provider.azure.session import connect
from entra_provider.azure.settings import Settings
from entra_sim import seed
from entra_sim.core.http import reply
from tests.signin.stand_ins import FakeCli, federated_token, json_server, jwt, part_of

PASSWORD = " open sesame "
OTHER = "99999999-0000-4000-8000-000000000000"


def sign_in(**variables):
    """Signs in and reads from both APIs, which only a token from the tenant allows. Gives the method."""

    async def read():
        azure = await connect(Settings.load(os.environ))
        try:
            assert await azure.graph.list("/v1.0/users")
            assert await azure.arm.get(f"/subscriptions/{seed.SUBSCRIPTION_ID}", version="2022-12-01")
            return azure.method
        finally:
            await azure.close()

    os.environ.update({name: str(value) for name, value in variables.items()})
    return asyncio.run(read())


def failure(**variables):
    with pytest.raises(Problem) as raised:
        sign_in(**variables)
    return str(raised.value)


def presented(server):
    """The last form that the token endpoint was sent."""
    bodies = [request.body for request in server.sim.requests if request.path.endswith("/token")]
    return dict(parse_qsl(bodies[-1].decode()))


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    made = trustme.CA(key_type=trustme.KeyType.RSA)
    key = serialization.load_pem_private_key(made.private_key_pem.bytes(), None)
    certificate = x509.load_pem_x509_certificate(made.cert_pem.bytes())
    locked = serialization.BestAvailableEncryption(PASSWORD.encode())
    locked_key = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, locked)
    files = {
        "plain.pem": made.private_key_pem.bytes() + made.cert_pem.bytes(),
        "locked.pem": locked_key + made.cert_pem.bytes(),
        "keyless.pem": made.cert_pem.bytes(),
        "locked.pfx": pkcs12.serialize_key_and_certificates(b"deployer", key, certificate, None, locked),
        "public.der": certificate.public_bytes(serialization.Encoding.DER),
    }
    folder = tmp_path_factory.mktemp("certificates")
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


def test_a_client_secret(server):
    assert sign_in(ARM_CLIENT_SECRET=f"{seed.CLIENT_SECRET}\n") == "a client secret"
    assert presented(server)["client_secret"] == seed.CLIENT_SECRET


@pytest.mark.parametrize(
    ("name", "password"), [("plain.pem", ""), ("locked.pem", PASSWORD), ("locked.pfx", PASSWORD)]
)
def test_a_certificate(server, certificates, name, password):
    method = sign_in(
        ARM_CLIENT_CERTIFICATE_PATH=certificates / name, ARM_CLIENT_CERTIFICATE_PASSWORD=password
    )
    assert method == "a client certificate"
    header = part_of(presented(server)["client_assertion"], 0)
    claim, algorithm = ("x5t#S256", "sha256") if "x5t#S256" in header else ("x5t", "sha1")
    thumbprint = hashlib.new(algorithm, (certificates / "public.der").read_bytes()).digest()
    assert base64.urlsafe_b64decode(header[claim] + "==") == thumbprint


@pytest.mark.parametrize(
    ("name", "password"),
    [
        ("locked.pfx", "wrong-word"),
        ("locked.pem", ""),
        ("keyless.pem", ""),
        ("public.der", ""),
        ("missing", ""),
    ],
)
def test_a_certificate_that_cannot_be_used(server, certificates, name, password):
    message = failure(
        ARM_CLIENT_CERTIFICATE_PATH=certificates / name, ARM_CLIENT_CERTIFICATE_PASSWORD=password
    )
    assert message.startswith("Could not sign in with a client certificate: ")
    assert "wrong-word" not in message


def test_an_oidc_token(server):
    assert sign_in(ARM_USE_OIDC="true", ARM_OIDC_TOKEN=federated_token()) == "OIDC"
    assert presented(server)["client_assertion"] == federated_token()


def test_an_oidc_file_is_read_again_for_each_token(server, environ, tmp_path):
    file = tmp_path / "token"
    environ.update(ARM_USE_OIDC="true", ARM_OIDC_TOKEN_FILE_PATH=str(file))
    chosen = credentials.choose(Settings.load(environ))
    for token in (federated_token("first"), federated_token("rotated")):
        file.write_text(f"{token}\r\n", encoding="utf-8-sig")
        chosen.token(server.url)
        assert presented(server)["client_assertion"] == token


@pytest.mark.parametrize("audience", ["", "api://AzureADTokenExchangeUSGov"])
def test_github_actions(server, audience):
    with json_server(lambda: (200, {"value": federated_token()})) as (url, asked):
        sign_in(
            ARM_USE_OIDC="true",
            ARM_OIDC_AUDIENCE=audience,
            ACTIONS_ID_TOKEN_REQUEST_URL=f"{url}/token?api-version=2.0",
            ACTIONS_ID_TOKEN_REQUEST_TOKEN="job-token",
        )
    assert presented(server)["client_assertion"] == federated_token()
    assert len(asked) == 2, "GitHub's tokens last minutes, so each sign-in needs a new one"
    target, headers = asked[0]
    assert dict(target.params) == {"api-version": "2.0", "audience": audience or "api://AzureADTokenExchange"}
    assert headers["Authorization"] == "Bearer job-token"


@pytest.mark.parametrize(
    ("answer", "token"),
    [
        ((403, {}), "job-token"),
        ((200, {}), "job-token"),
        ((200, []), "job-token"),
        ((200, {}), "job-token\nx"),
    ],
)
def test_github_actions_without_a_token_to_give(server, answer, token):
    with json_server(lambda: answer) as (url, _):
        message = failure(
            ARM_USE_OIDC="true",
            ACTIONS_ID_TOKEN_REQUEST_URL=f"{url}?sig=job-token",
            ACTIONS_ID_TOKEN_REQUEST_TOKEN=token,
        )
    assert "the CI system gave no token" in message
    assert "job-token" not in message


def test_oidc_without_any_token_names_the_job_permission(server):
    assert "id-token: write" in failure(ARM_USE_OIDC="true")


def identity_endpoint(token):
    return json_server(lambda: (200, {"access_token": token, "expires_on": int(time.time()) + 3600}))


def test_a_managed_identity(server):
    with identity_endpoint(server.sim.issue_token()) as (url, asked):
        assert (
            sign_in(ARM_USE_MSI="true", IDENTITY_ENDPOINT=url, IDENTITY_HEADER="proof")
            == "a managed identity"
        )
    target, headers = asked[0]
    assert (target.params["resource"], target.params["client_id"]) == (server.url, seed.CLIENT_ID)
    assert headers["X-IDENTITY-HEADER"] == "proof"


def test_a_managed_identity_of_another_tenant_is_refused(server):
    with identity_endpoint(jwt(tid=OTHER)) as (url, _):
        message = failure(ARM_USE_MSI="true", IDENTITY_ENDPOINT=url, IDENTITY_HEADER="proof")
    assert f"led to tenant {OTHER}, but ARM_TENANT_ID" in message


@pytest.mark.parametrize(
    ("variables", "option"),
    [
        ({"ARM_TENANT_ID": ""}, ""),
        ({"ARM_SUBSCRIPTION_ID": OTHER}, f" --tenant {seed.TENANT_ID}"),
        ({"ARM_TENANT_ID": "", "ARM_SUBSCRIPTION_ID": OTHER}, f" --subscription {OTHER}"),
    ],
)
def test_the_azure_cli(server, tmp_path, variables, option):
    az = FakeCli(tmp_path, server.sim.issue_token())
    assert sign_in(**variables) == "the Azure CLI"
    assert az.commands[-1] == f"account get-access-token --output json --resource {server.url}{option}"


def test_a_refused_secret_is_final(server, tmp_path):
    az = FakeCli(tmp_path, server.sim.issue_token())
    message = failure(ARM_CLIENT_SECRET="hunter2~wrong")
    assert "AADSTS7000215" in message
    assert "hunter2" not in message
    assert not az.commands


@pytest.mark.parametrize("name", ["ARM_TENANT_ID", "ARM_CLIENT_ID"])
def test_half_a_credential_names_the_rest(server, name):
    assert f"{name} (or azure-native:" in failure(ARM_CLIENT_SECRET=seed.CLIENT_SECRET, **{name: ""})


def answer_at_the_token_endpoint(server, monkeypatch, answer):
    handle = server.sim.handle

    def intercept(method, url, headers, body):
        return (url.endswith("/token") and answer(body)) or handle(method, url, headers, body)

    monkeypatch.setattr(server.sim, "handle", intercept)


@pytest.mark.parametrize("way", ["secret", "token", "file"])
def test_a_credential_that_the_server_echoes_is_masked(server, tmp_path, monkeypatch, way):
    def echo(body):
        form = dict(parse_qsl(body.decode()))
        given = form.get("client_secret") or form["client_assertion"]
        return reply({"error": "invalid_client", "error_description": f"Not accepted: {given} here"}, 401)

    answer_at_the_token_endpoint(server, monkeypatch, echo)
    (tmp_path / "token").write_text(federated_token())
    variables = {
        "secret": {"ARM_CLIENT_SECRET": "hunter2~wrong"},
        "token": {"ARM_OIDC_TOKEN": federated_token()},
        "file": {"ARM_OIDC_TOKEN_FILE_PATH": tmp_path / "token"},
    }
    assert "Not accepted: [secret] here" in failure(ARM_USE_OIDC="true", **variables[way])


def test_the_first_sign_in_survives_a_503(server, monkeypatch):
    left = [reply({"error": "temporarily_unavailable"}, 503)]
    answer_at_the_token_endpoint(server, monkeypatch, lambda _body: left and left.pop())
    assert sign_in(ARM_CLIENT_SECRET=seed.CLIENT_SECRET) == "a client secret"
    assert not left
