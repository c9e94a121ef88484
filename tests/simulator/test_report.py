"""The timeline of a run."""

from pathlib import Path
from xml.etree import ElementTree

from entra_sim import report, seed
from entra_sim.arm import fixed
from entra_sim.report.lanes import lanes_of
from entra_sim.report.timeline import outcome
from tests.simulator.graph_client import Graph


def test_each_object_and_link_has_a_named_lane() -> None:
    graph = Graph(lag=4)
    graph.send("GET", "/users?$filter=mail eq 'eve@example.org'")
    group, guest = graph.group(), graph.invite("eve@example.org", invitedUserDisplayName="Eve")
    graph.send("GET", group)
    graph.send("POST", f"{group}/members/$ref", graph.ref(guest))
    graph.sim.advance(4)
    graph.send("POST", f"{group}/members/$ref", graph.ref(guest))
    graph.send("GET", f"{group}/members?$filter=id eq '{guest}'")
    portal = f"/servicePrincipals/{seed.PORTAL_ID}/appRoleAssignedTo"
    grant = {"principalId": guest, "resourceId": seed.PORTAL_ID, "appRoleId": seed.PORTAL_ROLE_ID}
    graph.send("GET", f"{portal}/{graph.ok('POST', portal, grant)['id']}")
    graph.send("GET", f"{graph.sim.url}{fixed.VIRTUAL_MACHINE}?api-version=2024-07-01")
    lanes = lanes_of(graph.sim.tenant, graph.sim.requests)
    assert [(lane.topic, lane.name, [outcome(each) for each in lane.records]) for lane in lanes] == [
        ("guest", "Eve", ["read", "write"]),
        ("group", "Admins", ["write", "stale read"]),
        ("member", "Admins · Eve", ["refused", "write", "stale read"]),
        ("app role", "Portal · Eve", ["write", "stale read"]),
        ("virtual machine", "worker", ["read"]),
    ]


def test_names_cannot_break_out_and_secrets_stay_out(tmp_path: Path) -> None:
    graph = Graph(lag=4)
    app, _ = graph.app(displayName="<script>&\x00")
    graph.send("GET", "/<script>")
    graph.sim.advance(4)
    secret = graph.ok("POST", f"{app}/addPassword", {})["secretText"]
    for name in ("run.svg", "run.html"):
        report.write(graph.sim, tmp_path / name)
        text = (tmp_path / name).read_text()
        assert "<script" not in text
        assert secret not in text
    assert "<script>& " in ElementTree.parse(tmp_path / "run.svg").getroot().itertext()


def test_a_run_without_requests_still_has_a_report(tmp_path: Path) -> None:
    report.write(Graph().sim, tmp_path / "run.svg")
    assert "0 requests" in "".join(ElementTree.parse(tmp_path / "run.svg").getroot().itertext())
