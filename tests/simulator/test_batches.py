"""`$batch`, and the time that a round trip takes."""

import asyncio
import time
from dataclasses import replace

import httpx
import pytest

from entra_sim import PROFILES, Simulator, seed
from entra_sim.inspector import Inspector
from entra_sim.server import serve
from tests.support.world import World

BOB = f"/users/{seed.BOB_ID}"
JSON = {"Content-Type": "application/json"}


def client_of(sim):
    headers = {"Authorization": f"Bearer {sim.issue_token()}"}
    return httpx.Client(transport=sim.transport(), base_url=sim.url, headers=headers, trust_env=False)


def read(name, url=BOB, **more):
    return {"id": str(name), "method": "GET", "url": url, **more}


def retitle(name, title, **more):
    return {
        "id": str(name),
        "method": "PATCH",
        "url": BOB,
        "headers": JSON,
        "body": {"jobTitle": title},
        **more,
    }


def send(sim, *requests):
    return client_of(sim).post("/v1.0/$batch", json={"requests": list(requests)})


def rows(response):
    assert response.status_code == 200
    return {row["id"]: row for row in response.json()["responses"]}


def statuses(response):
    return {name: row["status"] for name, row in rows(response).items()}


def title_in(sim):
    return Inspector(sim).get(f"/v1.0{BOB}", select="jobTitle")["jobTitle"]


@pytest.fixture
def sim():
    return Simulator("instant", clock=lambda: 1_900_000_000)


def test_each_item_has_an_outcome_of_its_own(sim):
    response = send(sim, read("bob"), read("nobody", "/users/nobody@example.com"), retitle("title", "Cook"))

    assert statuses(response) == {"bob": 200, "nobody": 404, "title": 204}
    assert rows(response)["bob"]["body"]["id"] == seed.BOB_ID
    assert title_in(sim) == "Cook"


def test_the_answers_come_in_any_order(sim):
    names = list(rows(send(sim, *map(read, range(20)))))
    assert names != sorted(names, key=int) == [str(number) for number in range(20)]


@pytest.mark.parametrize(
    ("others", "message"),
    [
        (map(read, range(20)), "exceeds the limit of 20"),
        ([read("a"), read("A")], "an id of its own"),
        ([read("a", "https://example.com/v1.0/users")], "must be relative"),
        ([read("a", "/$batch")], "cannot be another batch"),
        ([read("a", dependsOn=["b"]), read("b", dependsOn=["a"])], "no cycle"),
        ([retitle("a", "Cook", headers={})], "Content-Type"),
        ([{"id": "a"}], "'method'"),
    ],
)
def test_a_malformed_batch_does_nothing(sim, others, message):
    response = send(sim, retitle("title", "Cook"), *others)

    assert response.status_code == 400
    assert message in response.json()["error"]["message"]
    assert title_in(sim) != "Cook"


def test_an_item_is_skipped_if_the_one_it_depends_on_fails(sim):
    response = send(
        sim, retitle("after", "Cook", dependsOn=["first"]), read("first", "/users/nobody@example.com")
    )

    assert statuses(response) == {"first": 404, "after": 424}
    assert title_in(sim) != "Cook"


def test_a_fault_meets_one_item(sim):
    sim.inject("throttled", "PATCH")

    answers = rows(send(sim, read("bob"), retitle("title", "Cook")))

    assert (answers["bob"]["status"], answers["title"]["status"]) == (200, 429)
    assert "Retry-After" in answers["title"]["headers"]


def test_a_lost_reply_is_lost_for_all_and_all_are_carried_out(sim):
    sim.inject("lost_reply", "PATCH")

    with pytest.raises(httpx.TransportError):
        send(sim, read("bob"), retitle("title", "Cook"))

    assert title_in(sim) == "Cook"


def test_the_quota_counts_items_and_not_batches(sim):
    sim.set_fault("graph_quota")
    alone = Simulator("instant", clock=sim.now, faults=["graph_quota"])
    client = client_of(alone)
    allowed = next(n for n in range(10_000) if client.get("/v1.0/users?$expand=memberOf&$top=20").is_error)

    batches = [
        send(sim, *(read(n, "/users?$expand=memberOf&$top=20") for n in range(20)))
        for _ in range(allowed // 20 + 1)
    ]

    assert [status for each in batches for status in statuses(each).values()].count(200) == allowed


def test_the_items_of_one_batch_see_one_replica():
    sim = Simulator("laggy", clock=lambda: 1_900_000_000)
    client_of(sim).patch(f"/v1.0{BOB}", json={"jobTitle": "Cook"})

    seen = [
        {row["body"]["jobTitle"] for row in rows(send(sim, *map(read, range(20)))).values()}
        for _ in range(20)
    ]

    assert {len(titles) for titles in seen} == {1}
    assert len(set().union(*seen)) == 2


def test_the_log_has_a_batch_as_one_entry(sim):
    send(sim, read("a"), read("b", "/users"))

    (entry,) = client_of(sim).get("/_sim/requests").json()

    assert (entry["path"], entry["items"]) == ("/v1.0/$batch", 2)
    assert {each["path"] for each in entry["requests"]} == {f"/v1.0{BOB}", "/v1.0/users"}
    assert (len(sim.round_trips), len(sim.requests)) == (1, 2)


def test_round_trips_take_their_time_side_by_side():
    async def ask(sim):
        headers = {"Authorization": f"Bearer {sim.issue_token()}"}
        async with httpx.AsyncClient(transport=sim.transport(), headers=headers, trust_env=False) as client:
            await asyncio.gather(*(client.get(f"{sim.url}/v1.0{BOB}") for _ in range(5)))

    with World("realistic") as world:
        started = world.now
        world.run(ask(world.sim))
        assert world.now - started == pytest.approx(0.1, abs=1e-4)


def test_so_they_do_over_a_socket():
    with serve(replace(PROFILES["instant"], round_trip_s=0.3)) as server:
        tls = httpx.create_ssl_context()
        tls.load_verify_locations(server.ca_file)
        with httpx.Client(verify=tls, trust_env=False) as client:
            started = time.monotonic()
            client.get(f"{server.url}/v1.0{BOB}")
            assert time.monotonic() - started >= 0.29
