"""Administrative units and their members."""

import pytest

from entra_sim import seed
from tests.simulator.graph_client import NOBODY, UNITS, Graph


def new_unit(graph, **properties):
    return graph.create(UNITS, {"displayName": "West"} | properties)


def id_of(path):
    return path.rpartition("/")[2]


def on_beta(unit):
    return f"/beta/administrativeUnits/{id_of(unit)}"


def test_a_public_unit_reads_null_for_its_visibility():
    graph = Graph()
    unit = new_unit(graph, visibility="HiddenMembership")
    assert graph.ok("GET", unit)["visibility"] == "HiddenMembership"
    graph.ok("PATCH", unit, {"visibility": "Public"})
    assert graph.ok("GET", f"{unit}?$select=visibility,membershipType").items() >= {
        ("visibility", None),
        ("membershipType", None),
    }


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"displayName": "x" * 257}, "displayName"),
        ({"isMemberManagementRestricted": True}, "cannot be changed"),
        ({"membershipType": "Dynamic"}, "membershipRule"),
        ({"uniqueName": "key"}, "does not exist"),
    ],
)
def test_invalid_changes_are_refused(change, reason):
    graph = Graph()
    assert reason in graph.refusal("PATCH", new_unit(graph), change)


def test_members_are_added_found_and_removed():
    graph = Graph()
    members = f"{new_unit(graph)}/members"
    for member in (seed.BOB_ID, seed.APPROVERS_ID):
        graph.ok("POST", f"{members}/$ref", graph.ref(member))
    assert "already exist" in graph.refusal("POST", f"{members}/$ref", graph.ref(seed.BOB_ID))
    assert graph.ids(f"{members}?$select=id") == [seed.BOB_ID, seed.APPROVERS_ID]
    assert graph.ids(f"{members}?$filter=id eq '{seed.BOB_ID}'") == [seed.BOB_ID]
    assert graph.ok("GET", f"{members}/{seed.BOB_ID}")["@odata.type"] == "#microsoft.graph.user"

    graph.ok("DELETE", f"{members}/{seed.BOB_ID}/$ref")
    assert "do not exist" in graph.refusal("DELETE", f"{members}/{seed.BOB_ID}/$ref")
    assert graph.send("GET", f"{members}/{seed.BOB_ID}").status == 404


def test_a_unit_is_listed_in_member_of_but_is_no_group_or_principal():
    graph = Graph()
    unit = new_unit(graph)
    graph.ok("POST", f"{unit}/members/$ref", graph.ref(seed.ALICE_ID))
    assert sorted(graph.ids(f"/users/{seed.ALICE_ID}/memberOf")) == sorted([seed.APPROVERS_ID, id_of(unit)])
    assert graph.ids(f"/users/{seed.ALICE_ID}/memberOf/microsoft.graph.group") == [seed.APPROVERS_ID]
    assert "is invalid" in graph.refusal("POST", f"{graph.group()}/members/$ref", graph.ref(unit))
    grant = {"principalId": id_of(unit), "resourceId": seed.PORTAL_ID, "appRoleId": seed.PORTAL_ROLE_ID}
    assigned_to = f"/servicePrincipals/{seed.PORTAL_ID}/appRoleAssignedTo"
    assert "Not a valid reference" in graph.refusal("POST", assigned_to, grant)


def test_what_cannot_be_a_member():
    graph = Graph()
    plain, restricted = new_unit(graph), new_unit(graph, isMemberManagementRestricted=True)
    dynamic = new_unit(graph, membershipType="Dynamic", membershipRule='user.city -eq "Oslo"')
    team = graph.group(groupTypes=["Unified"], mailEnabled=True)
    attempts = [
        (plain, team),
        (restricted, team),
        (plain, seed.PORTAL_ID),
        (plain, NOBODY),
        (dynamic, seed.BOB_ID),
    ]
    statuses = [
        graph.send("POST", f"{unit}/members/$ref", graph.ref(member)).status for unit, member in attempts
    ]
    assert statuses == [204, 400, 400, 404, 403]


def test_the_limits_on_memberships_and_on_restricted_units():
    graph = Graph()
    units = [new_unit(graph, isMemberManagementRestricted=True) for _ in range(100)]
    assert "at most 100" in graph.refusal(
        "POST", UNITS, {"displayName": "A", "isMemberManagementRestricted": True}
    )
    for unit in units[:30]:
        graph.ok("POST", f"{unit}/members/$ref", graph.ref(seed.BOB_ID))
    assert "at most 30" in graph.refusal("POST", f"{units[30]}/members/$ref", graph.ref(seed.BOB_ID))
    assert "already exist" in graph.refusal("POST", f"{units[0]}/members/$ref", graph.ref(seed.BOB_ID))


def test_members_lag():
    graph = Graph(lag=5)
    members = f"{new_unit(graph)}/members"
    assert graph.send("POST", f"{members}/$ref", graph.ref(seed.BOB_ID)).status == 404
    assert graph.fault == "stale_reference"
    graph.sim.advance(5)
    graph.ok("POST", f"{members}/$ref", graph.ref(seed.BOB_ID))
    assert (graph.ids(members), graph.fault) == ([], "stale_read")


def test_a_member_that_is_deleted_leaves_the_unit():
    graph = Graph()
    members = f"{new_unit(graph)}/members"
    graph.ok("POST", f"{members}/$ref", graph.ref(seed.BOB_ID))
    graph.ok("DELETE", f"{members}/{seed.BOB_ID}")  # without `/$ref`, this deletes Bob
    assert (graph.ids(members), graph.send("GET", f"/users/{seed.BOB_ID}").status) == ([], 404)


def test_hidden_members_need_their_own_permission():
    graph = Graph()
    public, hidden = new_unit(graph), new_unit(graph, visibility="HiddenMembership")
    assert graph.ids(f"{hidden}/members") == []
    graph.sim.deny("Member.Read.Hidden")
    reads = [f"{public}/members", f"{hidden}/members", f"{hidden}?$expand=members"]
    assert [graph.send("GET", path).status for path in reads] == [200, 403, 403]


def test_a_deleted_unit_can_be_restored_with_its_members_but_not_purged():
    graph = Graph()
    unit = new_unit(graph)
    as_object, deleted = f"/directoryObjects/{id_of(unit)}", f"/directory/deletedItems/{id_of(unit)}"
    graph.ok("POST", f"{unit}/members/$ref", graph.ref(seed.BOB_ID))
    assert graph.ok("GET", as_object)["@odata.type"] == "#microsoft.graph.administrativeUnit"
    graph.ok("DELETE", on_beta(unit))
    assert [graph.send("GET", path).status for path in (unit, as_object, deleted)] == [404, 404, 200]
    assert "cannot be permanently deleted" in graph.refusal("DELETE", deleted)
    graph.ok("POST", f"{deleted}/restore")
    assert graph.ids(f"{unit}/members") == [seed.BOB_ID]


def test_a_delete_on_v1_gets_a_404_that_does_not_mean_gone():
    graph = Graph("unit_delete_path_invalid")
    unit = new_unit(graph)
    response = graph.send("DELETE", unit)
    assert (response.status, response.json()) == (404, {"Message": "The OData path is invalid."})
    assert graph.fault == "unit_delete_path_invalid"
    assert graph.send("DELETE", on_beta(unit)).status == 204


def test_the_short_path_is_on_beta_only():
    assert [
        Graph().send("GET", path).status for path in ("/beta/administrativeUnits", "/administrativeUnits")
    ] == [200, 400]
