"""One request a second to conditional access, from all the processes of a run, and one list for many readers."""

import asyncio
import re
import subprocess
import sys
import time
from itertools import pairwise

import pytest

from entra_provider.azure.errors import Problem
from entra_provider.azure.pace import RATE_VARIABLE, MachinePace, gap_from
from entra_provider.converge.lifecycle import Lifecycle
from tests.support.conditional_access import new_location, policy, requests_to_the_service
from tests.support.marks import on_request
from tests.support.program import declare
from tests.support.stack import Result, Stack
from tests.support.truth.conditional_access import POLICIES
from tools.trial import ROOT

TAKER = """
import time
from entra_provider.azure.pace import MachinePace
pace, taken = MachinePace(0.02), 0
while taken < 10:
    before = time.time()
    if pace.take():
        print(before, time.time())
        taken += 1
    time.sleep(0.001)
"""


@pytest.fixture
def world(new_world):
    return new_world("instant", faults=["conditional_access_quota"])


@pytest.mark.parametrize("count", [1, 20, pytest.param(195, marks=on_request)])
def test_the_documented_requests_for_many_policies(world, stack, count):
    program, counts = {str(n): policy(name=str(n)) for n in range(count)}, []

    for command in (lambda: stack.up(program), stack.refresh, stack.destroy):
        since = len(world.sim.requests)
        command()
        counts.append(len(requests_to_the_service(world, since)))

    page = (ROOT / "docs/conditional-access.md").read_text(encoding="utf-8")
    (row,) = re.findall(rf"^\| {count}\b[^|]*\|(.*)\|$", page, re.MULTILINE)
    assert counts == [int(cell) for cell in row.split("|")]
    assert not world.fired("conditional_access_quota")


def test_reads_that_must_agree_are_separate_requests_and_follow_the_write(world, stack):
    stack.up({str(n): policy(name=str(n)) for n in range(5)})

    methods = [each.method for each in requests_to_the_service(world)]

    assert methods[-world.certainty.agreeing_reads - 1 :] == ["POST", "GET", "GET", "GET"]


def test_look_ups_and_providers_keep_one_pace_between_them(world):
    new_location(world.tenant)
    lifecycle = Lifecycle(world.new_run(), lambda _urn: Result())
    question = {"display_name": "Office", "__entra": {"kind": "get_named_location", "urn": ""}}

    async def look_up_during_the_run():
        await asyncio.sleep(2)
        return await asyncio.gather(*(lifecycle.look_up(question) for _ in range(5)))

    answers = world.loop.create_task(look_up_during_the_run())
    Stack(world, providers=2).up({str(n): policy(name=str(n)) for n in range(8)})

    assert len(answers.result()) == 5
    assert min(later.time - earlier.time for earlier, later in pairwise(requests_to_the_service(world))) >= 1


def test_the_directory_does_not_wait_for_conditional_access(world, stack):
    program = {str(n): policy(name=str(n)) for n in range(5)} | {
        "group": declare("Group", display_name="Team")
    }

    stack.up(program)

    times = [each.time for each in world.sim.requests if "/groups" in each.path]
    assert times[-1] - times[0] < 1


def test_a_cancel_sends_none_of_the_creates_that_wait_for_their_turn(world, stack):
    program = {str(n): policy(name=str(n)) for n in range(5)}

    stack.up(program, cancel_when=lambda request: request.method == "POST", check=False)

    assert [each.id for each in stack.entries] == [each["id"] for each in world.tenant.list(POLICIES)]
    assert len(world.writes()) == 1


def test_a_failed_read_fails_each_resource_that_shared_it(world, stack):
    stack.up({str(n): policy(name=str(n)) for n in range(3)})
    world.sim.deny("Policy.Read.All")

    errors = stack.refresh(check=False, continue_on_error=True).errors

    assert ["Policy.Read.All" in each and "(403, request id" in each for each in errors] == [True] * 3


def test_processes_take_turns_through_a_file(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    takers = [
        subprocess.Popen([sys.executable, "-c", TAKER], stdout=subprocess.PIPE, text=True) for _ in range(2)
    ]

    lines = [line for each in takers for line in each.communicate()[0].splitlines()]

    turns = sorted((float(after), float(before)) for before, after in map(str.split, lines))
    assert len(turns) == 20
    assert all(after - before >= 0.02 for (_, before), (after, _) in pairwise(turns))


def test_tenants_have_a_pace_each_and_a_clock_that_was_set_back_stops_none(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    first, again, other = (MachinePace(5) for _ in range(3))
    other.tenant = "another"

    assert (first.take(), again.take(), other.take()) == (True, False, True)
    an_hour_ago = time.time() - 3600
    monkeypatch.setattr(time, "time", lambda: an_hour_ago)
    assert again.take()


def test_without_the_folder_a_process_paces_itself(world, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    pace = MachinePace()

    async def twice():
        return pace.take(), pace.take()

    assert world.run(twice()) == (True, False)


@pytest.mark.parametrize("text", ["0", "fast", "nan", "1000"])
def test_a_rate_that_makes_no_sense_is_refused(text):
    assert (gap_from({}), gap_from({RATE_VARIABLE: "0.5"})) == (1, 2)
    with pytest.raises(Problem, match=RATE_VARIABLE):
        gap_from({RATE_VARIABLE: text})
