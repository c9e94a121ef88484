"""The run is stopped after its writes have landed, and before any read has confirmed them."""

import contextlib
import re
import signal
import subprocess
import threading
import time

import psutil
import pytest

from entra_sim import seed
from entra_sim.directory.roles import TEMPLATE_IDS
from tests.engine.harness import PAST_THE_SETTLE_WINDOW_S, engine_version, refused, unavailable
from tests.support import truth
from tests.support.truth import census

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
entra.DirectoryRoleAssignment("role", role_id="Global Administrator", principal_object_id=BOB)
"""
NAMES = {"team", "app", "guest", "identity", "reader", "eligible", "role"}

READS_AFTER = {
    r"/groups/.*/members": "/groups",
    "/applications": "/applications",
    "/invitations": "/users",
    "/userAssignedIdentities/": "/userAssignedIdentities/",
    "Authorization/roleAssignments/": "Authorization/roleAssignments",
    "/directory/roleAssignments": "/directory/roleAssignments",
    "/roleEligibilityScheduleRequests/": "/roleEligibilitySchedule",
}
"""Each resource's last write, and the reads by which it would go on to verify that."""


class Stall:
    """Lets every write land, and no resource finish."""

    def __init__(self, writes):
        self.writes = set(writes)
        self.written = set()
        self.stalled = set()
        self.complete = threading.Event()

    def __call__(self, method, path):
        if method != "GET":
            self.written |= {write for write in self.writes if re.search(write, path)}
            return None
        waiting = {write for write in self.written if READS_AFTER[write] in path}
        self.stalled |= waiting
        if self.stalled == self.writes:
            self.complete.set()
        return unavailable() if waiting else None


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


def interrupt(project, how, writes=READS_AFTER):
    """Signals the engine once, when every write has landed. The resources would wait for ten more minutes."""
    stall, started = Stall(writes), []
    project.intercept(stall)
    with project.start("up", "--yes", "--skip-preview", "--parallel", "16") as engine:
        try:
            assert stall.complete.wait(PATIENCE_S), f"only {stall.stalled} got as far as a write"
            started = psutil.Process(engine.pid).children(recursive=True)
            providers = [process for process in started if "pulumi.dynamic" in process.cmdline()]
            engine.send_signal(how)
            assert engine.wait(PATIENCE_S) != 0
            assert providers
            assert have_ended(providers)
        finally:
            engine.kill()
            for process in started:  # Pulumi's own language host does outlive its engine
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
    project.intercept(lambda *_: None)


SIGTERM = pytest.param(
    signal.SIGTERM,
    marks=pytest.mark.skipif(engine_version() < (3, 136), reason="SIGTERM kills an engine before 3.136"),
)


@pytest.mark.parametrize("how", [signal.SIGINT, SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_one_signal_ends_the_run_and_the_next_program_undoes_its_work(project, how):
    fresh = census(project.tenant)
    project.declare(PROGRAM)
    interrupt(project, how)
    assert truth.entra_roles(project.tenant, seed.BOB_ID) == [TEMPLATE_IDS["Global Administrator"]]
    assert project.resources().keys() == NAMES

    project.declare('entra.DirectoryRoleAssignment("role", role_id="Global Reader", principal_object_id=BOB)')
    project.up("--refresh")

    assert truth.entra_roles(project.tenant, seed.BOB_ID) == [TEMPLATE_IDS["Global Reader"]]
    assert len(census(project.tenant).keys() ^ fresh.keys()) == 1


def doctor(project):
    command = ["pulumi-entra", "doctor", "Group", "--stack", project.name]
    return subprocess.run(command, cwd=project.folder, env=project.env, capture_output=True, text=True)


@pytest.mark.thorough
def test_after_a_kill_the_doctor_names_what_was_left_and_the_next_up_finds_it(project):
    tenant = project.tenant
    project.declare(PROGRAM)
    interrupt(project, signal.SIGKILL)
    landed, logged = truth.inventory(tenant), len(project.sim.requests)
    [team] = truth.groups(tenant, "Team")

    report = doctor(project)

    assert report.returncode == 1, report.stderr
    assert set(re.findall(r"'(\w+)', while creating\n +left: +.* exists", report.stdout)) == NAMES
    assert f"to undo:  Delete {team} by hand." in report.stdout
    assert f"member {seed.BOB_ID} of group {team} exists, and is in no state" in report.stdout
    assert {request.method for request in project.sim.requests[logged:] if request.api != "open"} == {"GET"}

    project.pulumi("cancel", "--yes")  # releases the dead engine's lock
    resumed = project.up()

    assert resumed.names("create") == NAMES
    assert truth.inventory(tenant) == landed
    assert truth.members(tenant, team) == {seed.BOB_ID}
    assert len(truth.applications(tenant, "App")) == len(truth.identities(tenant)) == 1
    assert len(truth.guests(tenant)) == len(project.sim.mails) == 1
    assert truth.azure_readers(tenant) == [seed.CAROL_ID]
    assert truth.eligible_readers(tenant) == [seed.BOB_ID]
    for name in ("team", "app", "identity"):
        assert "Resumed" in resumed.said(name)
    assert doctor(project).returncode == 0


@pytest.mark.thorough
@pytest.mark.parametrize("principal", ["BOB", "pulumi.Output.secret(BOB)"], ids=["plain", "secret"])
def test_a_role_that_a_killed_run_left_is_revoked_with_its_unit(project, principal):
    fresh = census(project.tenant)
    project.declare(f"""
    unit = entra.AdministrativeUnit("unit", display_name="Sales")
    entra.AdministrativeUnitRoleMember("role", role_object_id="Global Reader", member_object_id={principal},
        administrative_unit_object_id=unit.object_id)
    """)
    interrupt(project, signal.SIGKILL, writes={"/directory/roleAssignments"})
    assert project.resources().keys() == {"unit"}
    assert len(census(project.tenant).keys() - fresh.keys()) == 2
    project.pulumi("cancel", "--yes")

    said = project.destroy().said("unit")

    assert census(project.tenant).keys() == fresh.keys()
    assert "a killed run left it outside state" in said
    assert (seed.BOB_ID in said) == (principal == "BOB")


@pytest.mark.thorough
def test_a_replacement_that_failed_after_its_deletes_is_finished_by_the_next_up(project):
    project.declare("""
    group = entra.Group("team", display_name="Team", types=["Unified"], mail_enabled=True, mail_nickname="team")
    entra.GroupMember("member", group_object_id=group.id, member_object_id=BOB)
    """)
    project.up()
    project.intercept(lambda method, _path: refused("Not today.") if method == "PATCH" else None)
    project.up("--replace=**::team", fails=True)
    assert truth.groups(project.tenant, "Team") == []

    project.intercept(lambda *_: None)
    project.sim.advance(PAST_THE_SETTLE_WINDOW_S)
    # Engine 3.125 takes the state that it passes through here for corrupt.
    project.up(*["--disable-integrity-checking"] * (engine_version() < (3, 280)))

    [team] = truth.groups(project.tenant, "Team")
    assert truth.members(project.tenant, team) == {seed.BOB_ID}
    assert project.resources().keys() == {"team", "member"}
