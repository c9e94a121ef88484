"""Each cloud's hosts and audiences. Both HTTP libraries end in this process, so no name is looked up."""

import asyncio
import io
import json
from urllib.parse import parse_qsl

import httpx
import pytest
import requests
import urllib3

from entra_provider.azure import clouds
from entra_provider.azure.errors import ApiError, Problem
from entra_provider.azure.session import connect
from entra_provider.azure.settings import Settings
from entra_sim import seed
from tests.signin.stand_ins import FakeCli, json_server, jwt, part_of

PUBLIC = ("login.microsoftonline.com", "graph.microsoft.com", "management.azure.com")
GOVERNMENT = ("login.microsoftonline.us", "graph.microsoft.us", "management.usgovcloudapi.net")
CHINA = ("login.chinacloudapi.cn", "microsoftgraph.chinacloudapi.cn", "management.chinacloudapi.cn")


@pytest.fixture
def wire(monkeypatch):
    """The hosts that sign-in went to, and each API request's host with the scope of its token."""
    logins, calls = set(), []

    def login(adapter, request, **_):
        host = httpx.URL(request.url).host
        logins.add(host)
        base = f"https://{host}/{seed.TENANT_ID}"
        body = {"issuer": f"{base}/v2.0", "authorization_endpoint": base, "token_endpoint": f"{base}/token"}
        if request.method == "POST":
            body = {"access_token": jwt(aud=dict(parse_qsl(request.body))["scope"]), "expires_in": 3600}
        content, headers = io.BytesIO(json.dumps(body).encode()), {"Content-Type": "application/json"}
        return adapter.build_response(
            request, urllib3.HTTPResponse(content, headers, 200, preload_content=False)
        )

    async def api(_transport, request):
        calls.append((request.url.host, part_of(request.headers["Authorization"], 1)["aud"]))
        return httpx.Response(200, json={"value": []})

    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", login)
    monkeypatch.setattr(httpx.AsyncHTTPTransport, "handle_async_request", api)
    return logins, calls


@pytest.mark.parametrize(
    ("variables", "hosts"),
    [
        ({}, PUBLIC),
        ({"ARM_ENVIRONMENT": "usgovernment"}, GOVERNMENT),
        ({"AZURE_ENVIRONMENT": "AzureUSGovernment"}, GOVERNMENT),
        ({"ARM_ENVIRONMENT": "china", "AZURE_ENVIRONMENT": "public"}, CHINA),
        ({"ARM_ENVIRONMENT": "AzureChinaCloud", "AZURE_AUTHORITY_HOST": "elsewhere.invalid"}, CHINA),
    ],
)
def test_a_cloud_is_asked_only_at_its_own_hosts(environ, wire, connections, variables, hosts):
    environ.update(
        variables, ARM_TENANT_ID=seed.TENANT_ID, ARM_CLIENT_ID=seed.CLIENT_ID, ARM_CLIENT_SECRET="s3c"
    )

    async def ask():
        azure = await connect(Settings.load(environ))
        await azure.graph.list("/v1.0/users")
        await azure.arm.list("/subscriptions", version="2022-12-01")

    asyncio.run(ask())
    login, *apis = hosts
    assert wire == ({login}, [(host, f"https://{host}/.default") for host in apis])
    assert not connections


@pytest.mark.parametrize("api", ["graph", "arm"])
def test_requests_go_through_the_proxy(environ, tmp_path, api):
    """This proxy is a loopback server that knows no CONNECT."""
    FakeCli(tmp_path, "token")

    async def ask():
        await getattr(await connect(Settings.load(environ)), api).get("/anything")

    with (
        json_server(None) as (environ["HTTPS_PROXY"], _),
        pytest.raises(ApiError, match=r"NotConnected.*501"),
    ):
        asyncio.run(ask())


def description(login="https://login.invalid/", graph="https://graph.invalid/"):
    return {
        "name": "Private",
        "authentication": {"loginEndpoint": login},
        "microsoftGraphResourceId": graph,
        "resourceManager": "https://arm.invalid/",
    }


def described_by(monkeypatch, body):
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", lambda *_: httpx.Response(200, json=body))
    return clouds.described_by("arm.invalid")


def test_a_metadata_host_describes_its_cloud(environ, monkeypatch):
    expected = clouds.Cloud(
        "Private", "https://login.invalid", "https://graph.invalid", "https://arm.invalid"
    )
    assert described_by(monkeypatch, description()) == expected


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (description(login="http://login.invalid"), "only sent over https"),
        *((body, "Correct ARM_METADATA_HOSTNAME") for body in (description(graph=None), [description()], {})),
    ],
)
def test_a_bad_description_does_not_mean_the_public_cloud(environ, monkeypatch, body, message):
    with pytest.raises(Problem, match=message):
        described_by(monkeypatch, body)
