"""The TLS server and sign-in, with azure-identity as the client."""

import asyncio
import ssl
from collections.abc import Iterator
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
import jwt
import pytest
import trustme
from azure.core.exceptions import ClientAuthenticationError
from azure.identity import CertificateCredential, ClientAssertionCredential, ClientSecretCredential

from entra_sim import seed
from entra_sim.server import Server, serve
from tests.simulator.graph_client import GROUP

IDS = (seed.TENANT_ID, seed.CLIENT_ID)


@pytest.fixture
def server() -> Iterator[Server]:
    with serve("instant") as running:
        yield running


@pytest.fixture
def client(server: Server) -> Iterator[httpx.Client]:
    with httpx.Client(**settings(server)) as connected:
        yield connected


def settings(server: Server) -> dict[str, Any]:
    return {
        "base_url": server.url,
        "headers": {"Authorization": f"Bearer {server.sim.issue_token()}"},
        "verify": ssl.create_default_context(cafile=server.ca_file),
        "trust_env": False,
    }


def authority(server: Server) -> dict[str, Any]:
    return {
        "authority": server.url,
        "disable_instance_discovery": True,
        "connection_verify": str(server.ca_file),
        "use_env_settings": False,
    }


def federated_token(audience: str) -> str:
    return jwt.encode({"iss": "https://issuer.example", "sub": "repo:a/b", "aud": audience}, "k" * 32)


def test_azure_identity_signs_in_three_ways(server: Server, client: httpx.Client) -> None:
    certificate = trustme.CA().issue_cert("deployer.example", key_type=trustme.KeyType.RSA)
    pem = certificate.private_key_and_cert_chain_pem.bytes()
    for credential in (
        ClientSecretCredential(*IDS, seed.CLIENT_SECRET, **authority(server)),
        CertificateCredential(*IDS, certificate_data=pem, **authority(server)),
        ClientAssertionCredential(
            *IDS, lambda: federated_token("api://AzureADTokenExchange"), **authority(server)
        ),
    ):
        with credential:
            token = credential.get_token(f"{server.url}/.default").token
        assert client.get("/v1.0/users", headers={"Authorization": f"Bearer {token}"}).status_code == 200


def test_azure_identity_is_told_why_it_failed(server: Server) -> None:
    for credential, resource, code in (
        (ClientSecretCredential(*IDS, "wrong", **authority(server)), server.url, 7000215),
        (ClientSecretCredential(*IDS, seed.CLIENT_SECRET, **authority(server)), "api://other", 500011),
        (
            ClientAssertionCredential(*IDS, lambda: federated_token("x"), **authority(server)),
            server.url,
            70021,
        ),
        (ClientAssertionCredential(*IDS, lambda: "not a token", **authority(server)), server.url, 50027),
    ):
        with credential, pytest.raises(ClientAuthenticationError, match=f"AADSTS{code}"):
            credential.get_token(f"{resource}/.default")


def test_metadata_points_every_api_at_the_server(server: Server, client: httpx.Client) -> None:
    cloud = client.get("/metadata/endpoints?api-version=2022-09-01").json()
    urls = {
        cloud["resourceManager"],
        cloud["microsoftGraphResourceId"],
        cloud["authentication"]["loginEndpoint"],
    }
    assert urls == {server.url}
    assert client.get("/metadata/endpoints?api-version=2020-06-01").json() == [cloud]


def test_a_lost_reply_closes_the_connection_after_the_write(server: Server, client: httpx.Client) -> None:
    server.sim.inject("lost_reply")
    with pytest.raises((httpx.RemoteProtocolError, httpx.ReadError)):
        client.post("/v1.0/groups", json=GROUP)
    assert len(client.get("/v1.0/groups?$filter=displayName eq 'Admins'").json()["value"]) == 1
    lost = client.get("/_sim/requests").json()[0]
    assert lost == {
        "time": lost["time"],
        "method": "POST",
        "path": "/v1.0/groups",
        "status": 0,
        "fault": "lost_reply",
    }


def test_the_clock_can_be_moved_from_outside(client: httpx.Client) -> None:
    before = parsedate_to_datetime(client.get("/v1.0/users").headers["Date"])
    assert client.post("/_sim/advance", json={"seconds": "soon"}).status_code == 400
    assert client.post("/_sim/advance", json={"seconds": 46 * 86_400}).status_code == 200
    response = client.get("/v1.0/users")
    assert (parsedate_to_datetime(response.headers["Date"]) - before).days == 46
    assert response.status_code == 401


def test_many_clients_keep_their_connections(server: Server) -> None:
    async def visit(crowd: httpx.AsyncClient) -> list[int]:
        return [(await crowd.post("/v1.0/groups", json=GROUP)).status_code for _ in range(2)]

    async def visit_together() -> list[list[int]]:
        async with httpx.AsyncClient(**shared, limits=httpx.Limits(), timeout=60) as crowd:
            return await asyncio.gather(*(visit(crowd) for _ in range(70)))

    shared = settings(server)
    assert asyncio.run(visit_together()) == [[201, 201]] * 70


def test_odd_requests_do_not_stop_the_server(client: httpx.Client) -> None:
    assert client.head("/v1.0/users").status_code == 405
    assert client.post("/v1.0/groups", content=iter([b"{", b"}"])).status_code == 400
    assert client.get("/v1.0/users", headers={"Connection": "close"}).status_code == 200
    assert client.get("/v1.0/users").status_code == 200
