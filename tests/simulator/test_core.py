"""Replicas, tokens, routing, paging and the faults that every API shares."""

import asyncio
import base64
import json
import math
import re
from email.utils import parsedate_to_datetime

import httpx
import pytest

from entra_sim import PROFILES, ConnectionDropped, Simulator, seed
from entra_sim.catalog import FAULTS, SERVICES
from entra_sim.core.store import Store, Table, View
from tests.simulator.graph_client import GROUP, NOBODY, PRIMARY, START, Graph

ALICE = f"/users/{seed.ALICE_ID}"


def test_a_view_shows_writes_in_order_and_its_indexes_follow() -> None:
    table, store = Table[str]("words", {"initial": lambda word: [word[0]]}), Store()
    for store.write_time, word in ((1, "apple"), (2, "berry")):
        store.put(table, "key", word)
    store.write_time = 3
    store.delete(table, "key")
    assert [View(store, time).get(table, "key") for time in (0, 1, 2, 3)] == [None, "apple", "berry", None]
    assert [View(store, time).find(table, "initial", "A") for time in (1, 2)] == [["apple"], []]


def test_reads_are_not_monotonic_until_every_replica_has_the_write() -> None:
    graph = Graph(profile="laggy")
    group = graph.group()
    assert re.search("200.*404.*200", str([graph.send("GET", group).status for _ in range(30)]))
    graph.sim.advance(4)
    assert {graph.send("GET", group).status for _ in range(30)} == {200}


def test_a_read_is_logged_as_stale_only_when_its_answer_differs() -> None:
    graph = Graph(lag=5)
    graph.ok("PATCH", ALICE, {"city": "Oslo"})
    graph.ok("GET", f"{ALICE}?$select=displayName")
    assert graph.fault is None
    assert graph.ok("GET", f"{ALICE}?$select=city")["city"] is None
    assert graph.fault == "stale_read"


def test_sim_primary_meets_no_fault_replicates_at_once_and_is_not_logged() -> None:
    graph = Graph("server_error", lag=60)
    group = graph.ok("POST", "/groups", GROUP, PRIMARY)
    assert graph.sim.requests == []
    graph.sim.set_fault("server_error", 0)
    assert graph.send("GET", f"/groups/{group['id']}").status == 200


def test_one_seed_gives_one_history() -> None:
    def history(number: int) -> list[object]:
        graph = Graph(profile="hostile", seed=number)
        graph.sim.set_fault("lost_reply", 0)
        return [graph.send(method, "/groups", GROUP) for method in ("POST", "GET") * 20]

    assert history(1) == history(1) != history(2)


def test_the_date_header_follows_the_tenants_clock() -> None:
    graph = Graph()
    graph.sim.advance(86_400)
    for path in (ALICE, "/nowhere"):
        assert parsedate_to_datetime(graph.send("GET", path).headers["Date"]).timestamp() == START + 86_400


@pytest.mark.parametrize("seconds", [-1, math.nan, math.inf, 1e15])
def test_the_clock_only_moves_forward_and_not_for_ever(seconds: float) -> None:
    with pytest.raises(ValueError, match="forward"):
        Graph().sim.advance(seconds)


def test_tokens_must_be_ours_for_this_api_and_unexpired() -> None:
    graph = Graph()
    for token in ("", "a.b.c", graph.sim.issue_token("https://management.azure.com")):
        graph.token = token
        assert graph.refusal("GET", ALICE).startswith("401 InvalidAuthenticationToken")
    graph.sim.token_lifetime = 60
    graph.token = graph.sim.issue_token("https://graph.microsoft.com")
    graph.ok("GET", ALICE)
    assert graph.refusal("GET", f"{graph.sim.url}/subscriptions?api-version=2022-12-01").startswith("401")
    graph.sim.advance(60)
    assert "expired" in graph.refusal("GET", ALICE)


def test_a_denied_permission_leaves_the_token_and_stops_the_call() -> None:
    graph = Graph()
    graph.sim.deny("Group.ReadWrite.All")
    claims = json.loads(base64.urlsafe_b64decode(graph.sim.issue_token().split(".")[1] + "=="))
    assert "Group.ReadWrite.All" not in claims["roles"]
    assert (claims["tid"], claims["oid"], claims["appid"]) == (
        seed.TENANT_ID,
        seed.DEPLOYER_ID,
        seed.CLIENT_ID,
    )
    assert graph.refusal("POST", "/groups", GROUP).startswith("403 Authorization_RequestDenied")
    with pytest.raises(ValueError, match=r"Group\.Typo"):
        graph.sim.deny("Group.Typo")


def test_unknown_routes_methods_and_bodies_are_refused() -> None:
    graph = Graph()
    assert graph.refusal("GET", "/gropus").startswith("400 BadRequest")
    assert graph.refusal("PUT", "/groups", GROUP).startswith("405")
    assert "JSON" in graph.refusal("POST", "/groups", [GROUP])
    assert "Content-Type" in graph.refusal("POST", "/groups", GROUP, {"Content-Type": "text/plain"})
    assert graph.ok("GET", f"/{seed.TENANT_ID}{ALICE}")["id"] == seed.ALICE_ID


def test_paging_serves_each_row_once_even_with_empty_pages() -> None:
    graph = Graph("empty_page")
    assert graph.ok("GET", "/users?$top=2")["value"] == []
    assert sorted(graph.ids("/users?$top=2&$select=id")) == sorted(seed.USERS)
    assert "page size" in graph.refusal("GET", "/users?$top=1000")
    assert "page token" in graph.refusal("GET", "/users?$skiptoken=rubbish")


@pytest.mark.parametrize(
    ("fault", "retry_after"),
    [("throttled", r"\d"), ("throttled_fractional", r"\d\.\d{3}"), ("throttled_no_retry_after", "")],
)
def test_throttling_comes_in_three_forms(fault: str, retry_after: str) -> None:
    response = Graph(fault).send("GET", ALICE)
    assert response.status == 429
    assert re.fullmatch(retry_after, response.headers.get("Retry-After", ""))


@pytest.mark.parametrize(
    ("fault", "status", "landed"),
    [
        ("server_error", 5, 0),
        ("lost_reply_5xx", 5, 1),
        ("refused_but_landed", 4, 1),
        ("company_not_found", 4, 0),
    ],
)
def test_an_error_does_not_tell_whether_the_write_landed(fault: str, status: int, landed: int) -> None:
    graph = Graph(fault)
    assert graph.send("POST", "/groups", GROUP).status // 100 == status
    assert graph.fault == fault
    assert len(graph.truth("/groups?$filter=displayName eq 'Admins'")["value"]) == landed


def test_an_injected_fault_waits_for_its_request_and_fires_as_often_as_asked() -> None:
    graph = Graph()
    graph.sim.inject("lost_reply", method="POST", path="/groups$", times=2)
    graph.app()
    for _ in range(2):
        with pytest.raises(ConnectionDropped):
            graph.group()
    graph.group()
    assert [record.status for record in graph.sim.requests] == [201, 0, 0, 201]
    assert len(graph.ids("/groups?$filter=displayName eq 'Admins'")) == 3


def test_a_stale_read_can_be_injected_into_a_tenant_without_lag() -> None:
    graph = Graph()
    group = graph.group()
    graph.sim.inject("stale_read")
    assert [graph.send("GET", group).status for _ in range(2)] == [404, 200]


def test_broken_json_strikes_lists_only() -> None:
    graph = Graph("broken_json")
    graph.ok("GET", ALICE)
    with pytest.raises(json.JSONDecodeError):
        graph.ok("GET", "/users")


def test_the_quota_refuses_a_burst_and_refills() -> None:
    graph = Graph("graph_quota")
    for number in range(150):
        graph.invite(f"guest{number}@example.org")
    response = graph.send("POST", "/invitations", {})
    assert (response.status, graph.fault) == (429, "graph_quota")
    graph.ok("GET", f"{ALICE}?$select=id")
    graph.sim.advance(int(response.headers["Retry-After"]))
    graph.invite("late@example.org")


def test_the_transport_serves_both_kinds_of_httpx_client() -> None:
    sim = Simulator("instant")
    settings = {"base_url": sim.url, "headers": {"Authorization": f"Bearer {sim.issue_token()}"}}
    with httpx.Client(transport=sim.transport(), **settings) as client:
        assert client.get(f"/v1.0/users/{NOBODY}").json()["error"]["code"] == "Request_ResourceNotFound"
    sim.inject("lost_reply")
    with pytest.raises(httpx.RemoteProtocolError):
        asyncio.run(httpx.AsyncClient(transport=sim.transport(), **settings).post("/v1.0/groups", json=GROUP))


def test_misspelt_settings_say_what_exists() -> None:
    with pytest.raises(ValueError, match="Did you mean lost_reply"):
        Simulator(faults=["lost_replies"])
    with pytest.raises(ValueError, match="instant, laggy, hostile, realistic"):
        Simulator("slow")


def test_every_claim_has_a_public_source_and_instant_has_no_fault() -> None:
    claims = [claim for service in SERVICES for claim in (*service.faults, *service.behaviours)]
    assert [each for each in claims if not re.match(r"https://\S+$|[\w.-]+/[\w.-]+#\d+$", each.source)] == []
    assert len(FAULTS) == sum(len(service.faults) for service in SERVICES)
    assert not PROFILES["instant"].faults
