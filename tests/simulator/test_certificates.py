"""The simulator's certificates."""

import base64

import pytest

from entra_sim import seed
from tests.simulator.graph_client import NOBODY, START, Graph
from tests.support.certificates import END, FIRST, SECOND, Certificate
from tests.support.times import DAY, epoch

KEYS, PASSWORDS = "keyCredentials", "passwordCredentials"
PORTAL = f"/servicePrincipals/{seed.PORTAL_ID}"
SIGN = f"{PORTAL}/addTokenSigningCertificate"


def with_one(*faults):
    graph = Graph(*faults)
    graph.ok("PATCH", PORTAL, {KEYS: [FIRST.entry(keyId=NOBODY)]})
    return graph, graph.truth(PORTAL)[KEYS][0]


def test_a_certificate_is_filled_in_and_only_a_select_of_one_object_shows_it():
    graph = Graph()
    as_terraform_sends_it = FIRST.entry(
        key=base64.b64encode(FIRST.pem.encode()).decode(), displayName="x" * 91
    )

    made = graph.ok("POST", "/applications", {"displayName": "Billing", KEYS: [as_terraform_sends_it]})

    path, (entry,) = f"/applications/{made['id']}", made[KEYS]
    assert (entry["customKeyIdentifier"], entry["displayName"]) == (FIRST.thumbprint, "x" * 90)
    assert (entry["endDateTime"], entry["key"]) == (END, None)
    assert graph.ok("GET", path)[KEYS] == [entry]
    assert {KEYS: [entry]} in graph.ok("GET", f"/applications?$select={KEYS}")["value"]
    assert graph.ok("GET", f"{path}?$select={KEYS}")[KEYS] == [entry | {"key": FIRST.base64}]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"key": "bm8="}, "value is invalid"),
        ({"key": None}, "value is invalid"),
        ({"endDateTime": "2045-01-01T00:00:01Z"}, "end date is invalid"),
        ({"startDateTime": "2024-01-01T00:00:00Z"}, "start date is invalid"),
        ({"startDateTime": "soon"}, "startDateTime"),
        ({"keyId": NOBODY}, "Update to existing credential"),
        ({"type": "Symmetric"}, "501"),
    ],
)
def test_a_wrong_entry_is_refused(changes, words):
    graph, _ = with_one()
    assert words in graph.refusal("PATCH", PORTAL, {KEYS: [SECOND.entry(**changes)]})


def test_a_certificate_that_is_sent_again_with_its_key():
    again = {KEYS: [FIRST.entry(keyId=NOBODY)]}
    assert with_one()[0].send("PATCH", PORTAL, again).status == 204
    assert "Update to existing" in with_one("key_resent_refused")[0].refusal("PATCH", PORTAL, again)


@pytest.mark.parametrize("faults", [(), ("removed_credential_returns",)])
def test_a_removed_certificate_that_is_listed_again(faults):
    graph, entry = with_one(*faults)
    graph.ok("PATCH", PORTAL, {KEYS: []})

    status = graph.send("PATCH", PORTAL, {KEYS: [entry]}).status

    shown = [each["key"] for each in graph.truth(f"{PORTAL}?$select={KEYS}")[KEYS]]
    assert (status, shown) == ((204, [FIRST.base64]) if faults else (400, []))


def test_a_signing_certificate_is_three_entries_that_must_come_back_as_they_were_read():
    graph = Graph()

    made = graph.ok("POST", SIGN, {"displayName": "CN=example.com"})

    raw = graph.truth(PORTAL)
    (sign, verify), (password,) = raw[KEYS], raw[PASSWORDS]
    assert made["keyId"] == sign["keyId"] == password["keyId"] != verify["keyId"]
    assert {each["customKeyIdentifier"] for each in (sign, verify, password)} == {made["customKeyIdentifier"]}
    pem = f"-----BEGIN CERTIFICATE-----\n{made['key']}\n-----END CERTIFICATE-----"
    assert Certificate(pem).thumbprint == made["thumbprint"]
    assert epoch(made["endDateTime"]) == START + 1096 * DAY
    graph.ok("PATCH", PORTAL, {KEYS: raw[KEYS], PASSWORDS: raw[PASSWORDS]})
    rounded = {"startDateTime": sign["startDateTime"].partition(".")[0] + "Z"}
    for body in ({KEYS: [sign | rounded, verify]}, {PASSWORDS: [password | rounded]}):
        assert "Update to existing credential" in graph.refusal("PATCH", PORTAL, body)
    assert "service actions" in graph.refusal("PATCH", PORTAL, {PASSWORDS: [{"displayName": "new"}]})


@pytest.mark.parametrize("body", [{"displayName": "example.com"}, {"endDateTime": "2031-01-01T00:00:00Z"}])
def test_a_signing_certificate_needs_a_subject_and_ends_within_three_years(body):
    assert next(iter(body)) in Graph().refusal("POST", SIGN, body)
