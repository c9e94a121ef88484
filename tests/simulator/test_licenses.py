"""Licences: what a user has directly, and what comes through groups."""

import pytest

from entra_sim import seed
from entra_sim.directory.licenses import ENTRA_P2, OFFICE_E5, PRODUCTS
from tests.simulator.graph_client import NOBODY, Graph

ALICE, APPROVERS = f"/users/{seed.ALICE_ID}", f"/groups/{seed.APPROVERS_ID}"
EXCHANGE, SWAY, TEAMS = PRODUCTS[OFFICE_E5].plans.values()


def adding(sku, disabled=()):
    return {"addLicenses": [{"skuId": sku, "disabledPlans": disabled}], "removeLicenses": []}


def removing(sku):
    return {"addLicenses": [], "removeLicenses": [sku]}


def of_alice(graph):
    return graph.ok("GET", f"{ALICE}?$select=assignedLicenses,licenseAssignmentStates")


def test_a_direct_and_an_inherited_licence_are_one_product_on_one_seat():
    graph = Graph()
    graph.ok("PATCH", ALICE, {"usageLocation": "GB"})
    assert graph.send("POST", f"{APPROVERS}/assignLicense", adding(OFFICE_E5, [SWAY, TEAMS])).status == 202
    assert graph.send("POST", f"{ALICE}/assignLicense", adding(OFFICE_E5, [SWAY, EXCHANGE])).status == 200

    alice = of_alice(graph)

    assert alice["assignedLicenses"] == [{"skuId": OFFICE_E5, "disabledPlans": [SWAY]}]
    assert [each["assignedByGroup"] for each in alice["licenseAssignmentStates"]] == [None, seed.APPROVERS_ID]
    seats = {each["skuId"]: each["consumedUnits"] for each in graph.ok("GET", "/subscribedSkus")["value"]}
    assert seats == {OFFICE_E5: 1, ENTRA_P2: 0}


def test_a_nested_group_passes_nothing_on():
    graph = Graph()
    outer = graph.group()
    graph.ok("POST", f"{outer}/members/$ref", graph.ref(seed.APPROVERS_ID))
    graph.ok("POST", f"{outer}/assignLicense", adding(OFFICE_E5))

    assert of_alice(graph)["assignedLicenses"] == []


@pytest.mark.parametrize(
    ("holder", "body", "says"),
    [
        (ALICE, adding(ENTRA_P2), "invalid usage location"),
        (ALICE, removing(OFFICE_E5), "inherited from a group"),
        (ALICE, removing(ENTRA_P2), "does not have a corresponding license"),
        (APPROVERS, adding(NOBODY), "valid company License"),
        (APPROVERS, adding(ENTRA_P2, [SWAY]), f"plan {SWAY}"),
        (APPROVERS, adding(ENTRA_P2, None), "disabledPlans"),
        (APPROVERS, {"addLicenses": []}, "are missing"),
    ],
)
def test_refusals(holder, body, says):
    graph = Graph()
    graph.ok("POST", f"{APPROVERS}/assignLicense", adding(OFFICE_E5))

    assert says in graph.refusal("POST", f"{holder}/assignLicense", body)


def test_a_group_that_is_not_security_enabled_takes_none():
    graph = Graph()
    group = graph.group(groupTypes=["Unified"], mailEnabled=True, securityEnabled=False)

    assert "security-enabled" in graph.refusal("POST", f"{group}/assignLicense", adding(OFFICE_E5))
