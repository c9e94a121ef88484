"""A replica that is behind is not drift, and drift is not excused as lag."""

import time
from collections import Counter
from dataclasses import replace

import pytest

from entra_sim import Simulator, seed
from entra_sim.profiles import PROFILES
from tests.engine.harness import PAST_THE_SETTLE_WINDOW_S, Project, not_found
from tests.support import truth

pytestmark = pytest.mark.engine


@pytest.mark.thorough
def test_a_stale_404_drops_nothing_and_real_drift_is_repaired(project):
    tenant = project.tenant
    project.declare("""
    edited = entra.Group("edited", display_name="Edited", description="Declared", members=[BOB, CAROL])
    deleted = entra.Group("deleted", display_name="Deleted")
    entra.GroupMember("in-deleted", group_object_id=deleted.id, member_object_id=BOB)
    entra.GroupMember("removed", group_object_id=APPROVERS, member_object_id=BOB)
    entra.Group(
        "ignored", display_name="Ignored", description="Declared", mail_nickname="declared",
        opts=ResourceOptions(ignore_changes=["description", "mailNickname"]),
    )
    """)
    project.up()
    reads = Counter()

    def behind(method, path):
        reads[path] += method == "GET" and "/groups/" in path
        return not_found() if 0 < reads[path] <= 4 else None

    project.intercept(behind)
    assert list(project.refresh().refreshed.values()) == ["same"] * 5
    assert sum(count > 4 for count in reads.values()) >= 5

    project.intercept(lambda *_: None)
    project.sim.advance(PAST_THE_SETTLE_WINDOW_S)
    [edited], [deleted], [ignored] = (truth.groups(tenant, name) for name in ("Edited", "Deleted", "Ignored"))
    by_hand = {"description": "By hand", "mailNickname": "by-hand"}
    tenant.write("PATCH", f"/v1.0/groups/{edited}", {"description": "By hand"})
    tenant.write("PATCH", f"/v1.0/groups/{ignored}", by_hand | {"displayName": "Renamed"})
    tenant.write("DELETE", f"/v1.0/groups/{edited}/members/{seed.BOB_ID}/$ref")
    tenant.write("DELETE", f"/v1.0/groups/{seed.APPROVERS_ID}/members/{seed.BOB_ID}/$ref")
    tenant.write("DELETE", f"/v1.0/groups/{deleted}")

    repaired = project.up("--refresh")
    assert "By hand" in repaired.said("edited", "warning")
    gone = {"deleted", "in-deleted", "removed"}
    assert repaired.refreshed == dict.fromkeys(gone, "delete") | {"edited": "update", "ignored": "update"}
    assert repaired.names("create") == gone
    for name in gone:
        assert "Azure no longer has" in repaired.said(name, "warning")
    [remade] = truth.groups(tenant, "Deleted")
    assert truth.members(tenant, remade) == {seed.BOB_ID}
    assert truth.members(tenant, edited) == {seed.BOB_ID, seed.CAROL_ID}
    assert truth.members(tenant, seed.APPROVERS_ID) == {seed.ALICE_ID, seed.BOB_ID}
    assert tenant.get(f"/v1.0/groups/{edited}")["description"] == "Declared"
    assert (by_hand | {"displayName": "Ignored"}).items() <= tenant.get(f"/v1.0/groups/{ignored}").items()
    project.preview("--refresh", "--expect-no-changes")


class Stopwatch:
    """A tenant's clock that can stand still while the engine starts, which takes longer than replicas lag."""

    def __init__(self):
        self.lost = 0
        self.stopped_at = None

    def __call__(self):
        return (self.stopped_at or time.time()) - self.lost

    def stop(self):
        self.stopped_at = self.stopped_at or time.time()

    def resume(self):
        self.lost, self.stopped_at = self.lost + time.time() - (self.stopped_at or time.time()), None


def a_replica_shows(sim, path):
    headers = {"Authorization": f"Bearer {sim.issue_token()}"}
    return any(Simulator.handle(sim, "GET", sim.url + path, headers).status == 200 for _ in range(60))


@pytest.mark.thorough
def test_up_at_once_after_destroy_makes_everything_anew(new_server):
    clock = Stopwatch()
    project = Project(new_server(replace(PROFILES["laggy"], replica_lags=(0, 2)), clock=clock))
    project.declare("""
    entra.Group("group", display_name="Team", members=[BOB])
    entra.Application("app", display_name="App")
    entra.GroupMember("member", group_object_id=APPROVERS, member_object_id=BOB)
    """)
    sim, tenant, made = project.sim, project.tenant, []

    def destroy_in_no_time():
        """Its reads meet no lag, or it would wait for the replicas to catch up."""
        sim.advance(10)
        clock.stop()
        project.intercept(lambda *_: None)
        sim.set_fault("stale_read", 0)
        project.destroy()
        sim.set_fault("stale_read", 1)
        project.intercept(lambda _method, path: clock.resume() if path.startswith("/v1.0") else None)

    for cycle in range(3):
        if made:
            destroy_in_no_time()
            assert truth.groups(tenant, "Team") == truth.applications(tenant, "App") == []
            assert all(a_replica_shows(sim, path) for path in made[-2:])
        project.up()
        [group], [app] = truth.groups(tenant, "Team"), truth.applications(tenant, "App")
        assert truth.members(tenant, group) == {seed.BOB_ID}
        assert truth.members(tenant, seed.APPROVERS_ID) == {seed.ALICE_ID, seed.BOB_ID}
        assert app["uniqueName"].endswith(f"-{cycle}"), "the recycle bin holds the earlier keys"
        made += [f"/v1.0/groups/{group}", f"/v1.0/applications/{app['id']}"]

    assert len(set(made)) == 6
