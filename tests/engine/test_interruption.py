"""The engine is stopped after writes have landed and before it has stored anything about them."""

import contextlib
import re
import signal
import subprocess
import threading
import time

import psutil
import pytest

from entra_sim import seed
from tests.engine import truth
from tests.engine.harness import PAST_THE_SETTLE_WINDOW_S, refused, unavailable

pytestmark = pytest.mark.engine

PATIENCE_S = 120

PROGRAM = """
entra.Group("team", display_name="Team", members=[BOB])
entra.Application("app", display_name="App")
entra.Invitation("guest", user_email_address="dana@partner.example", redirect_url="https://example.com",
    message={"body": "Welcome"})
entra.UserAssignedIdentity("identity", resource_group_name=RG_NAME)
entra.RoleAssignment("reader", scope=RG, role_definition_name="Reader", principal_id=CAROL)
entra.PimEligibleRoleAssignment(
    "eligible", scope=RG, role_definition_id="Reader", principal_id=BOB,
    schedule={"expiration": {"duration_days": 30}},
)
"""

READS_AFTER = {
    r"/groups/.*/members": "/groups",
    "/applications": "/applications",
    "/invitations": "/users",
    "/userAssignedIdentities/": "/userAssignedIdentities/",
    "/roleAssignments/": "/roleAssignments",
    "/roleEligibilityScheduleRequests/": "/roleEligibilitySchedule",
}
"""Each resource's last write, and the reads by which it would go on to verify that."""


class Stall:
    """Lets every write land, and no resource finish."""

    def __init__(self):
        self.written = set()
        self.stalled = set()
        self.complete = threading.Event()

    def __call__(self, method, path):
        if method != "GET":
            self.written |= {write for write in READS_AFTER if re.search(write, path)}
            return None
        waiting = {write for write in self.written if READS_AFTER[write] in path}
        self.stalled |= waiting
        if self.stalled == READS_AFTER.keys():
            self.complete.set()
        return unavailable() if waiting else None


def kill(engine):
    engine.kill()


def press_ctrl_c(engine):
    """Until it ends: the first only asks the engine to start nothing new."""
    for _ in range(PATIENCE_S):
        engine.send_signal(signal.SIGINT)
        with contextlib.suppress(subprocess.TimeoutExpired):
            engine.wait(1)
            return


def is_running(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def have_ended(processes):
    for _ in range(PATIENCE_S * 10):
        if not any(map(is_running, processes)):
            return True
        time.sleep(0.1)
    return False


@pytest.mark.parametrize("stop", [kill, press_ctrl_c])
def test_the_next_up_finds_its_own_work_and_no_provider_lives_on(project, stop):
    tenant, stall, started = project.tenant, Stall(), []
    project.declare(PROGRAM)
    project.intercept(stall)
    with project.start("up", "--yes", "--skip-preview", "--parallel", "16") as engine:
        try:
            assert stall.complete.wait(PATIENCE_S), f"only {stall.stalled} got as far as a write"
            started = psutil.Process(engine.pid).children(recursive=True)
            providers = [process for process in started if "pulumi.dynamic" in process.cmdline()]
            stop(engine)
            assert engine.wait(PATIENCE_S) != 0
            assert providers
            assert have_ended(providers)
        finally:
            engine.kill()
            for process in started:  # Pulumi's own language host does outlive its engine
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
    landed = truth.inventory(tenant)

    project.intercept(lambda *_: None)
    project.pulumi("cancel", "--yes")  # releases the dead engine's lock
    resumed = project.up()

    assert resumed.names("create") == {"team", "app", "guest", "identity", "reader", "eligible"}
    assert truth.inventory(tenant) == landed
    [team] = truth.groups(tenant, "Team")
    assert truth.members(tenant, team) == {seed.BOB_ID}
    assert len(truth.applications(tenant, "App")) == len(truth.identities(tenant)) == 1
    assert len(truth.guests(tenant)) == len(project.sim.mails) == 1
    assert truth.readers(tenant) == [seed.CAROL_ID]
    assert truth.eligible_readers(tenant) == [seed.BOB_ID]
    for name in ("team", "app", "identity"):
        assert "Resumed" in resumed.said(name)


def test_a_replacement_that_failed_after_its_deletes_is_finished_by_the_next_up(project):
    project.declare("""
    group = entra.Group("team", display_name="Team")
    entra.GroupMember("member", group_object_id=group.id, member_object_id=BOB)
    """)
    project.up()
    project.intercept(lambda method, _path: refused("Not today.") if method == "PATCH" else None)
    project.up("--replace=**::team", fails=True)
    assert truth.groups(project.tenant, "Team") == []

    project.intercept(lambda *_: None)
    project.sim.advance(PAST_THE_SETTLE_WINDOW_S)
    # Engines before 3.131 take the state that they pass through here for corrupt.
    project.up("--disable-integrity-checking")

    [team] = truth.groups(project.tenant, "Team")
    assert truth.members(project.tenant, team) == {seed.BOB_ID}
    assert project.resources().keys() == {"team", "member"}
