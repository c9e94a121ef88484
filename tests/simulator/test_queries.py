"""`$filter`, `$select` and `$expand` on the directory."""

import pytest

from entra_sim import seed
from tests.simulator.graph_client import Graph

A, B, C = seed.USERS
EVENTUAL = {"ConsistencyLevel": "eventual"}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("mail eq 'ALICE@example.com'", [A]),
        ("mail in ('alice@example.com', 'bob@example.com')", [A, B]),
        ("mailNickname eq 'bob' or displayName eq 'Carol Chen'", [B, C]),
        ("mail eq 'bob@example.com' or mail eq 'alice@example.com' and accountEnabled eq false", [B]),
        ("(mail eq 'bob@example.com' or mail eq 'alice@example.com') and accountEnabled eq false", []),
        ("startswith(displayName,'car')", [C]),
        ("otherMails/any(m:m eq 'o''neil@example.org')", [B]),
        (f"id eq '{C.upper()}'", [C]),
        ("employeeId eq '42'", [B]),
        ("createdDateTime ge 2100-01-01T00:00:00Z", []),
    ],
)
def test_filters_select_users(query: str, expected: list[str]) -> None:
    graph = Graph()
    graph.ok("PATCH", f"/users/{B}", {"otherMails": ["o'neil@example.org"], "employeeId": "42"})
    assert graph.ids(f"/users?$filter={query}") == expected


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("$filter=mail eq alice", "Syntax error"),
        ("$filter=mail eq 'o'neil'", "Syntax error"),
        ("$filter=" + "(" * 2000, "Syntax error"),
        ("$filter=", "Syntax error"),
        ("$filter=colour eq 'red'", "Could not find a property"),
        ("$filter=otherMails eq 'a'", "Unsupported"),
        ("$filter=companyName eq 'a'", "Unsupported"),
        ("$filter=mail ne 'a'", "Unsupported"),
        ("$filter=not(mail eq 'a')", "not supported"),
        ("$filter=contains(mail,'a')", "Unsupported"),
        ("$filter=accountEnabled eq 'true'", "incompatible"),
        ("$filter=mail in (" + ",".join(["'a'"] * 16) + ")", "Too many"),
        (f"$filter=mail eq '{'a' * 121}'", "120 characters"),
        ("$select=id,colour", "Could not find a property"),
        ("$expand=manager,memberOf", "Only one"),
        ("$skip=1", "does not support"),
    ],
    ids=lambda value: value[:30],
)
def test_what_graph_cannot_answer_is_refused(query: str, reason: str) -> None:
    assert reason in Graph().refusal("GET", f"/users?{query}")


def test_an_advanced_query_reads_an_index_that_trails_the_replica() -> None:
    graph = Graph(profile="laggy", lag=1)
    graph.ok("PATCH", f"/users/{A}", {"companyName": "Acme"})
    query = "/users?$count=true&$filter=companyName eq 'Acme'"
    graph.sim.advance(1)
    assert (graph.ids(query, EVENTUAL), graph.fault) == ([], "stale_read")
    graph.sim.advance(2)
    assert graph.ok("GET", query, headers=EVENTUAL)["@odata.count"] == 1


def test_v1_serves_few_user_properties_unless_asked() -> None:
    graph = Graph()
    assert "userType" not in graph.ok("GET", f"/users/{A}")
    assert graph.ok("GET", f"/beta/users/{A}")["userType"] == "Member"
    assert set(graph.ok("GET", f"/users/{A}?$select=usertype")) == {"@odata.context", "userType"}


def test_expand_stops_at_twenty_and_a_list_does_not() -> None:
    graph = Graph()
    group = graph.group()
    for number in range(101):
        graph.ok("POST", f"{group}/members/$ref", graph.ref(graph.invite(f"guest{number}@example.org")))
    assert len(graph.ok("GET", f"{group}?$expand=members($select=id)")["members"]) == 20
    assert len(graph.ok("GET", f"{group}/members")["value"]) == 100
    assert len(set(graph.ids(f"{group}/members"))) == 101


def test_a_member_that_the_caller_may_not_read_shows_only_its_id() -> None:
    graph = Graph()
    graph.grant_only("GroupMember.Read.All")
    [member] = graph.ok("GET", f"/groups/{seed.APPROVERS_ID}/members")["value"]
    assert (member["id"], member["displayName"]) == (A, None)


def test_the_tenant_describes_itself_and_its_licence() -> None:
    graph = Graph()
    assert graph.ids("/organization") == [seed.TENANT_ID]
    assert seed.DOMAIN in graph.ids("/domains")
    assert graph.ok("GET", "/subscribedSkus")["value"][0]["skuPartNumber"] == "AAD_PREMIUM_P2"
    graph.sim.licensed = False
    assert graph.ids("/subscribedSkus") == []
