"""The clients that users get: azure-identity and the Graph SDK's, over TLS to a loopback port."""

import asyncio
import os
import uuid
from unittest import mock

import pytest

from entra_provider.azure.errors import ApiError, Problem
from entra_provider.azure.session import connect
from entra_provider.azure.settings import Settings
from entra_sim.core.http import reply

INVITATION = {"invitedUserEmailAddress": "dana@partner.example", "inviteRedirectUrl": "https://example.com"}


def invite(env):
    async def post():
        azure = await connect(Settings.load(env))
        try:
            return await azure.graph.send("POST", "/v1.0/invitations", INVITATION)
        finally:
            await azure.close()

    with mock.patch.dict(os.environ, env, clear=True):
        return asyncio.run(post())


@pytest.mark.parametrize("status", [503, 504, 429, 307])
def test_a_post_is_sent_once(new_server, monkeypatch, status):
    server = new_server("instant")
    handle = server.sim.handle

    def land_and_fail(method, url, headers, body):
        answer = handle(method, url, headers, body)
        again = {"Retry-After": "0", "Location": url}
        return reply({"error": {"code": "Failure"}}, status, again) if "/invitations" in url else answer

    monkeypatch.setattr(server.sim, "handle", land_and_fail)
    with pytest.raises(ApiError) as refused:
        invite(server.env)
    assert refused.value.status == status
    assert [sent.status for sent in server.sim.requests if sent.path == "/v1.0/invitations"] == [201]


def test_a_server_that_is_not_trusted_gets_no_request(new_server):
    server, other = new_server("instant"), new_server("instant")
    with pytest.raises(Problem, match="CERTIFICATE_VERIFY_FAILED"):
        invite(server.env | {"SSL_CERT_FILE": str(other.ca_file)})
    assert not server.sim.requests


def test_a_missing_file_of_certificates_is_named(new_server):
    server = new_server("instant")
    with pytest.raises(Problem, match="Check SSL_CERT_FILE"):
        invite(server.env | {"SSL_CERT_FILE": str(server.folder / "missing.pem")})


def test_each_request_to_graph_has_an_id_of_its_own(new_server, monkeypatch):
    server, sent = new_server("instant"), []
    handle = server.sim.handle

    def note_id(method, url, headers, body):
        if "/invitations" in url:
            sent.append({name.lower(): value for name, value in headers.items()}["client-request-id"])
        return handle(method, url, headers, body)

    monkeypatch.setattr(server.sim, "handle", note_id)
    invite(server.env)
    invite(server.env)
    assert len({uuid.UUID(each) for each in sent}) == 2
