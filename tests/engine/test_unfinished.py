"""A run fails after some of its writes. The engine stores them, and the next program decides what becomes of them."""

import json

import pytest

from entra_sim import seed
from tests.support import truth
from tests.support.truth import census

pytestmark = pytest.mark.engine

ALICE, BOB, CAROL = seed.ALICE_ID, seed.BOB_ID, seed.CAROL_ID

FIRST = """
admins = entra.Group("admins", display_name="Admins", assignable_to_role=True, members={admins})
entra.DirectoryRoleAssignment("role", role_id="Global Administrator", principal_object_id=admins.id)
entra.Group("owned", display_name="Owned", members={owned}, owners={owned})
"""
MISTYPED = """
entra.Group("fixed", display_name="Fixed", members=[ALICE, BOB, NOBODY])
entra.Group("renamed", display_name="Admnis", members=[ALICE, BOB, NOBODY])
secret = pulumi.Output.secret("hush")  # a newer engine quotes the line that declares a resource that fails
entra.Group("dropped", display_name="Dropped", description=secret, members=[BOB, NOBODY])
# Its state is far larger than the 16 kB that grpc allows the metadata of a reply by default.
entra.Application(
    "large",
    display_name="Large",
    owners=[NOBODY],
    web={"redirect_uris": [f"https://example.com/{number:0200}" for number in range(250)]},
)
"""
CORRECTED = """
entra.Group("fixed", display_name="Fixed", members=[ALICE, CAROL])
entra.Group("renamed", display_name="Admins too", members=[ALICE])
"""


def test_a_failed_run_is_finished_or_undone_as_the_next_program_says(short_window):
    tenant, fresh = short_window.tenant, census(short_window.tenant)
    first = FIRST.format(admins="[ALICE]", owned="[ALICE]")
    short_window.declare(first)
    short_window.up()
    [admins], [owned] = truth.groups(tenant, "Admins"), truth.groups(tenant, "Owned")

    short_window.declare(FIRST.format(admins="[ALICE, BOB, NOBODY]", owned="[]"), MISTYPED)
    failed = short_window.up("--continue-on-error", "--parallel", "16", fails=True)
    assert (truth.members(tenant, admins), truth.members(tenant, owned)) == ({ALICE, BOB}, set())
    assert f"changed:   granted member {BOB}" in failed.said("admins", "error")
    assert "changed:   created the application 'Large'" in failed.said("large", "error")
    assert "hush" not in failed.text + json.dumps(short_window.state())
    [fixed], [renamed] = truth.groups(tenant, "Fixed"), truth.groups(tenant, "Admnis")

    short_window.declare(first, CORRECTED)
    assert "stopped half-way" in short_window.preview().said("admins")
    short_window.up("--refresh")
    assert [truth.members(tenant, each) for each in (admins, owned, renamed)] == [{ALICE}] * 3
    assert truth.members(tenant, fixed) == {ALICE, CAROL}
    assert truth.groups(tenant, "Admins too") == [renamed]
    assert truth.groups(tenant, "Dropped") == truth.applications(tenant, "Large") == []

    short_window.destroy()
    assert census(tenant) == fresh


@pytest.mark.thorough
def test_a_change_that_cannot_succeed_stops_the_preview_and_the_up(project):
    program = """
    group = entra.Group("group", display_name="Approvers", members=[ALICE, BOB], {})
    entra.RoleAssignment("role", scope=RG, role_definition_name="Reader", principal_id=group.id)
    """
    project.declare(program.format("existing_id=APPROVERS"))
    project.up()
    before = census(project.tenant)

    project.declare(program.format("existing_id=APPROVERS, assignable_to_role=True"))
    for command in (project.preview, project.up):
        assert "assignable_to_role is false in Azure, not true" in command(fails=True).text

    assert census(project.tenant) == before
    project.declare(program.format("existing_id=APPROVERS"))
    assert project.up().steps == []


@pytest.mark.thorough
def test_a_replacement_that_fails_half_way_can_be_taken_back(short_window):
    program = """
    group = entra.Group("group", display_name="Admins", {})
    entra.RoleAssignment("role", scope=RG, role_definition_name="Reader", principal_id=group.id)
    """
    short_window.declare(program.format("members=[ALICE]"))
    short_window.up()
    before = census(short_window.tenant)

    short_window.declare(program.format("members=[ALICE, NOBODY], assignable_to_role=True"))
    short_window.up(fails=True)
    assert len(truth.groups(short_window.tenant, "Admins")) == 2

    short_window.declare(program.format("members=[ALICE]"))
    short_window.up()
    assert census(short_window.tenant) == before
    assert short_window.resources().keys() == {"group", "role"}


@pytest.mark.thorough
def test_a_secret_stays_until_what_uses_it_has_the_new_one(project):
    project.declare("""
    app = entra.Application("app", display_name="App")
    secret = entra.ApplicationPassword("secret", application_id=app.id, display_name="ci")
    entra.Group("consumer", display_name="Consumer", description=secret.key_id)
    """)
    project.up()

    def secrets():
        [app] = truth.applications(project.tenant, "App")
        return {each["keyId"] for each in app["passwordCredentials"]}

    [old] = secrets()
    project.sim.deny("Group.ReadWrite.All")
    project.up("--replace=**::secret", fails=True)
    [new] = secrets() - {old}
    assert secrets() == {old, new}

    project.sim.permissions.add("Group.ReadWrite.All")
    project.up()
    assert secrets() == {new}


@pytest.mark.thorough
def test_a_group_whose_only_owner_is_a_schedule_is_destroyed(project):
    project.declare("""
    group = entra.Group("group", display_name="Owned")
    entra.PrivilegedAccessGroupAssignmentSchedule(
        "owner", group_id=group.id, assignment_type="owner", principal_id=BOB, duration="P30D", justification="Runs it"
    )
    """)
    project.up()
    assert "last owner" in project.destroy().said("owner", "warning")
    assert truth.groups(project.tenant, "Owned") == []
