"""What a user sees while resources wait, and when a deadline passes."""

import re
import time

import pytest
from pulumi import automation

from entra_sim import seed
from tests.engine.harness import name_in, not_found, unavailable
from tests.support import truth

pytestmark = pytest.mark.engine

GROUPS = 12


class Barrier:
    """Serves no request about a group until all of the groups have made one."""

    GIVE_UP_AFTER_S = 60

    def __init__(self):
        self.waiting = set()
        self.opened_at_count = None
        self.first_at = None

    def __call__(self, _method, path):
        if self.opened_at_count or "/groups" not in path:
            return None
        self.waiting.add(path)
        self.first_at = self.first_at or time.monotonic()
        if len(self.waiting) == GROUPS or time.monotonic() - self.first_at > self.GIVE_UP_AFTER_S:
            self.opened_at_count = len(self.waiting)
        return unavailable()


def test_more_than_four_resources_wait_at_once(project):
    project.declare(f'for n in range({GROUPS}): entra.Group(f"group-{{n}}", display_name="Many")')
    for command in (project.up, project.refresh):
        project.intercept(barrier := Barrier())
        outcome = command("--parallel", "64")
        assert barrier.opened_at_count == GROUPS
        assert "four resources at a time" not in outcome.text
    assert len(truth.groups(project.tenant, "Many")) == GROUPS


@pytest.mark.thorough
def test_a_deadline_ends_in_a_plain_error_and_the_next_up_resumes(project):
    def declare(**timeouts):
        opts = f"ResourceOptions(custom_timeouts=pulumi.CustomTimeouts(**{timeouts}))"
        project.declare(f'entra.Group("team", display_name="Team", members=[BOB], opts={opts})')

    events = []
    declare(create="6s")
    project.intercept(lambda _method, path: not_found() if path.endswith("/members/$ref") else None)
    with pytest.raises(automation.CommandError) as failure:
        project.stack.up(on_event=events.append, color="never")

    said = [event.diagnostic_event for event in events if event.diagnostic_event]
    said = [message for message in said if name_in(message.urn or "") == "team"]
    assert any(
        m.ephemeral and re.search(r"waiting \d+ s: 404 Request_ResourceNotFound", m.message) for m in said
    )
    [error] = [message.message for message in said if message.severity == "error"]
    assert re.search(
        r"Group 'team': the create did not succeed\.\n"
        rf" +wanted: +member {seed.BOB_ID} .*\n"
        r" +last seen: +404 Request_ResourceNotFound.*\n"
        r" +request: +POST /v1\.0/groups/\S+/members/\$ref \(404, client request id \S+\)\n"
        r" +waited: +\d+ s\n"
        r" +what now: .*Run the command again.*custom_timeouts.*\n"
        r" +changed: +created the group 'Team'\n"
        rf" +perhaps: +granted member {seed.BOB_ID} .*\n"
        r" +state: +has these changes.*\s*$",
        error,
    )
    assert "Traceback" not in str(failure.value)
    [group] = truth.groups(project.tenant, "Team")

    project.intercept(lambda *_: None)
    declare(create="1h30m")
    project.up()
    assert truth.groups(project.tenant, "Team") == [group]
    assert truth.members(project.tenant, group) == {seed.BOB_ID}

    # A delete sees only state, so a new timeout for it is an update without a request.
    declare(delete="1s")
    shortened = project.up()
    assert (shortened.steps, shortened.requests) == ([("update", "team")], [])
    project.intercept(lambda method, _path: unavailable() if method == "DELETE" else None)
    assert re.search(r"the delete did not succeed(.*\n)+ +waited: +\d+ s", project.destroy(fails=True).text)
