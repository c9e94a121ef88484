"""The named locations of conditional access."""

import pytest

from entra_sim.core.times import iso
from tests.simulator.graph_client import LOCATIONS, NORDICS, OFFICE, START, Graph
from tests.simulator.graph_models import leftovers

AS_IP = {"@odata.type": OFFICE["@odata.type"]}


def ranges(*addresses, version=4):
    odata_type = f"#microsoft.graph.iPv{version}CidrRange"
    return OFFICE | {"ipRanges": [{"@odata.type": odata_type, "cidrAddress": each} for each in addresses]}


def reason(response):
    assert response.status == 400
    error = response.json()["error"]
    return error["innerError"].get("message", error["message"])


def test_each_type_has_its_own_properties_and_defaults():
    graph = Graph()
    ids = [graph.ok("POST", LOCATIONS, body)["id"] for body in (OFFICE, NORDICS)]
    times = {"createdDateTime": iso(START), "modifiedDateTime": iso(START)}
    lookup = {"countryLookupMethod": "clientIpAddress", "includeUnknownCountriesAndRegions": False}
    assert graph.ok("GET", LOCATIONS)["value"] == [
        OFFICE | times | {"id": ids[0], "isTrusted": False},
        NORDICS | times | lookup | {"id": ids[1]},
    ]


@pytest.mark.parametrize("body", [OFFICE, NORDICS], ids=["ip", "country"])
def test_the_sdk_can_send_what_the_simulator_accepts(body):
    assert leftovers("POST", f"/v1.0{LOCATIONS}", body, "request") == []


def test_select_knows_the_shared_properties_and_keeps_the_type():
    graph = Graph()
    graph.create(LOCATIONS, OFFICE)
    assert graph.ok("GET", f"{LOCATIONS}?$select=displayName")["value"] == [AS_IP | {"displayName": "Office"}]
    assert "isTrusted" in graph.refusal("GET", f"{LOCATIONS}?$select=isTrusted")


def test_a_patch_names_the_type_and_moves_the_time_of_modification():
    graph = Graph()
    office = graph.create(LOCATIONS, OFFICE)
    assert "@odata.type" in reason(graph.send("PATCH", office, {"displayName": "HQ"}))
    assert "cannot be changed" in reason(graph.send("PATCH", office, NORDICS))
    graph.sim.advance(60)
    graph.ok("PATCH", office, AS_IP | {"displayName": "HQ"})
    changed = {"displayName": "HQ", "createdDateTime": iso(START), "modifiedDateTime": iso(START + 60)}
    assert graph.ok("GET", office).items() >= (OFFICE | changed).items()


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({"displayName": "Office"}, "@odata.type"),
        (AS_IP | {"displayName": "Office"}, "required for property 'ipRanges'"),
        (OFFICE | {"ipRanges": [{"cidrAddress": "203.0.113.0/24"}]}, "required for property '@odata.type'"),
        (ranges(), "at least one"),
        (ranges("11.0.0.0/8"), "/9 or longer"),
        (ranges("203.0.113.7"), "CIDR notation"),
        (ranges("office/24"), "CIDR notation"),
        (ranges("203.0.113.0/24", version=6), "not an IPv6 range"),
        (ranges(*["203.0.113.0/24"] * 2001), "ipRanges"),
        (NORDICS | {"countriesAndRegions": ["Norway"]}, "two-letter"),
        (NORDICS | {"isTrusted": True}, "does not exist"),
    ],
)
def test_invalid_locations_are_refused(body, expected):
    assert expected in reason(Graph().send("POST", LOCATIONS, body))


def test_a_tenant_has_at_most_195():
    graph = Graph()
    paths = [graph.create(LOCATIONS, ranges("11.0.0.0/9")) for _ in range(195)]
    assert "at most 195" in reason(graph.send("POST", LOCATIONS, OFFICE))
    assert graph.send("PATCH", paths[0], OFFICE).status == 204


def test_a_location_is_no_directory_object():
    graph = Graph()
    office = graph.create(LOCATIONS, OFFICE)
    key = office.rpartition("/")[2]
    assert graph.send("GET", f"/directoryObjects/{key}").status == 404
    graph.ok("DELETE", office)
    assert graph.refusal("GET", office).startswith("404 ResourceNotFound: NamedLocation with id")
    assert graph.send("GET", f"/directory/deletedItems/{key}").status == 404


def test_a_write_needs_the_permission_to_read_too():
    graph = Graph()
    office = graph.create(LOCATIONS, OFFICE)
    graph.grant_only("Policy.ReadWrite.ConditionalAccess")
    requests = [("GET", office), ("POST", LOCATIONS), ("PATCH", office), ("DELETE", office)]
    assert [graph.send(method, path, OFFICE).status for method, path in requests] == [403] * 4


def test_a_delete_of_a_new_location_is_denied_until_it_has_replicated():
    graph = Graph("new_location_delete_denied", lag=5)
    office = graph.create(LOCATIONS, OFFICE)
    assert graph.refusal("DELETE", office).startswith(
        "403 AccessDenied: Access denied. CheckAccess returned 'NotAllowed'"
    )
    assert graph.fault == "new_location_delete_denied"
    graph.sim.advance(5)
    assert graph.send("DELETE", office).status == 204


def test_a_trusted_location_cannot_be_deleted_even_just_after_it_reads_as_untrusted():
    graph = Graph("location_still_trusted")
    office = graph.create(LOCATIONS, OFFICE | {"isTrusted": True})
    graph.sim.advance(60)
    assert reason(graph.send("DELETE", office)).startswith("1177: ")
    assert graph.fault is None
    graph.ok("PATCH", office, AS_IP | {"isTrusted": False})
    assert graph.ok("GET", office)["isTrusted"] is False
    assert reason(graph.send("DELETE", office)).startswith("1177: ")
    assert graph.fault == "location_still_trusted"
    graph.sim.advance(3)
    assert graph.send("DELETE", office).status == 204
