"""What a collection gets from its declaration alone: queries, permissions, lag and the faults of writes."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pytest

from entra_sim import ConnectionDropped, seed
from entra_sim.core.router import Router
from entra_sim.directory.collection_routes import routes_of
from tests.simulator.graph_client import GROUP, LOCATIONS, NORDICS, OFFICE, PRIMARY, UNITS, Graph


class Case(NamedTuple):
    path: str
    body: dict
    read_permission: str

    def named(self, name):
        return self.body | {"displayName": name}

    def with_name(self, name):
        return f"{self.path}?$filter=displayName eq '{name}'"


CASES = {
    "group": Case("/groups", GROUP, "Group.Read.All"),
    "application": Case("/applications", {}, "Application.Read.All"),
    "unit": Case(UNITS, {}, "AdministrativeUnit.Read.All"),
    "ip location": Case(LOCATIONS, OFFICE, "Policy.Read.All"),
    "country location": Case(LOCATIONS, NORDICS, "Policy.Read.All"),
}
for_each_collection = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


@for_each_collection
def test_a_repeated_post_duplicates_and_a_filter_finds_both_on_two_pages(case):
    graph = Graph()
    ids = [graph.ok("POST", case.path, case.named(name))["id"] for name in "AAB"]
    assert graph.ids(f"{case.with_name('A')}&$top=1") == sorted(ids[:2])


@for_each_collection
def test_the_permission_to_read_allows_no_write(case):
    graph = Graph()
    path = graph.create(case.path, case.named("A"))
    graph.grant_only(case.read_permission)
    requests = [("GET", path), ("POST", case.path), ("PATCH", path), ("DELETE", path)]
    assert [graph.send(*request, case.named("B")).status for request in requests] == [200, 403, 403, 403]
    graph.grant_only("User.Read.All")
    assert graph.send("GET", path).status == 403


@for_each_collection
def test_a_new_object_is_not_found_until_it_has_replicated(case):
    graph = Graph(lag=5)
    path = graph.create(case.path, case.named("A"))
    assert (graph.send("GET", path).status, graph.fault) == (404, "stale_read")
    assert (graph.send("PATCH", path, case.named("B")).status, graph.fault) == (404, "stale_reference")
    graph.sim.advance(5)
    graph.ok("PATCH", path, case.named("B"))
    assert (graph.ok("GET", path)["displayName"], graph.fault) == ("A", "stale_read")


@for_each_collection
@pytest.mark.parametrize("fault", ["lost_reply", "lost_reply_5xx", "refused_but_landed"])
def test_a_create_can_land_without_a_good_reply(case, fault):
    graph = Graph(fault)
    with suppress(ConnectionDropped):
        graph.send("POST", case.path, case.named("A"))
    assert graph.fault == fault
    assert graph.sim.requests[-1].status != 201
    assert len(graph.ids(case.with_name("A"), PRIMARY)) == 1


@for_each_collection
def test_an_acknowledged_patch_can_be_dropped(case):
    graph = Graph("patch_dropped")
    path = graph.create(case.path, case.named("A"))
    graph.ok("PATCH", path, case.named("B"))
    assert (graph.fault, graph.truth(path)["displayName"]) == ("patch_dropped", "A")


@for_each_collection
def test_a_patch_back_to_the_value_on_a_stale_replica_is_dropped(case):
    graph = Graph("patch_dropped_as_unchanged", lag=5)
    path = graph.create(case.path, case.named("A"))
    graph.sim.advance(5)
    for name in "BA":
        graph.ok("PATCH", path, case.named(name))
    assert (graph.fault, graph.truth(path)["displayName"]) == ("patch_dropped_as_unchanged", "B")


def test_the_declaration_in_the_docs_is_all_that_a_collection_needs(monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "simulator.md").read_text(encoding="utf-8")
    names = {}
    exec(re.search(r"```python fragment\n(.*?)```", page, re.DOTALL)[1], names)
    catalogs = names["CATALOGS"]
    monkeypatch.setattr("entra_sim.simulator.ROUTER", Router([routes_of(catalogs)]))
    graph = Graph()
    graph.grant_only(*catalogs.permissions.for_deployer)

    path = graph.create(catalogs.path, {"displayName": "A"})
    graph.ok("PATCH", path, {"displayName": "B"})
    [found] = graph.ok("GET", f"{catalogs.path}?$filter=displayName eq 'B'")["value"]
    assert found["isExternallyVisible"] is False
    graph.ok("DELETE", path)
    assert graph.ids(catalogs.path) == []


def test_the_store_lists_each_table_once_it_has_been_written_to():
    graph = Graph()
    before = graph.sim.tenant.store.tables()
    graph.ok("POST", f"{graph.create(UNITS, {'displayName': 'A'})}/members/$ref", graph.ref(seed.BOB_ID))
    graph.create(LOCATIONS, OFFICE)
    added = [table.name for table in graph.sim.tenant.store.tables() if table not in before]
    assert added == ["administrativeUnits", "administrativeUnitMembers", "namedLocations"]
