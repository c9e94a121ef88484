"""What `plan` says of access is the difference between the audits before and after `up`."""

import json
import re
from collections import Counter

import pytest

from entra_provider.access.edits import Edits
from entra_provider.commands.plan.formats import as_json
from entra_provider.commands.plan.gate import Gate
from entra_provider.converge.consistency.pacing import Certainty
from tests.access.comparing import difference, effective_in, made_up_ids, predicted
from tests.access.harness import audit, document
from tests.access.random_access import RandomAccess
from tests.access.random_edits import Editor
from tests.access.test_random_tenants import SEEDS
from tests.support.planning import plan
from tests.support.stack import Stack

RUNS = 4


def history(world, seed):
    """For each run that succeeds at once: the plan's JSON, what it predicts, and what the audits show."""
    world.certainty = Certainty(settle_s=2, agreeing_reads=1)
    editor, stack = Editor(RandomAccess(world, seed, grants=24)), Stack(world)
    before = effective_in(document(audit(world)))
    for run in range(RUNS):
        editor.edit(7 if run == 0 else 3)
        drop_what_would_fail(editor, stack)
        program = editor.program if run < RUNS - 1 else None
        planned = plan(stack, program, gate=Gate())
        result = stack.destroy(check=False) if program is None else stack.up(program, check=False)
        after = effective_in(document(audit(world)))
        if result.ok:
            shown = json.loads(as_json(planned))
            yield (
                shown,
                predicted(shown["access"]["changes"], stack, made_up_ids(planned)),
                difference(world.tenant, before, after),
            )
        for name in failed_in(result):
            editor.drop(name)
        world.wait(600)
        before = after


def failed_in(result):
    return re.findall(r"^\w+ '(r\d+x*)'", result.error, re.MULTILINE)


def drop_what_would_fail(editor, stack):
    while names := set(failed_in(stack.preview(editor.program, check=False))) & editor.program.keys():
        for name in names:
            editor.drop(name)
    for entry in plan(stack, editor.program).entries:
        if any(each.action == "fail" for each in (entry.forecast, *entry.forecast.links)):
            editor.drop(entry.urn.rpartition("::")[2])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.thorough
def test_the_predicted_changes_are_those_between_the_audits(new_world, record_property, seed):
    totals = Counter()
    for shown, said, happened in history(new_world("instant", seed), seed):
        if any("one of the group's owners stays" in each for each in shown["access"]["unknown"]):
            totals["races"] += 1  # a destroy removes them side by side
            continue
        assert (shown["access"]["is_complete"], said) == (True, happened)
        is_broader = not {"gains", "widens"}.isdisjoint(each["change"] for each in shown["access"]["changes"])
        assert shown["gate"] == ("broadens" if is_broader or shown["access"]["weakenings"] else "passes")
        totals.update(["plans", *happened.values()])
    record_property("totals", dict(totals))
    assert totals["plans"]


def test_a_plan_that_overlooks_deletions_is_noticed(new_world, monkeypatch):
    monkeypatch.setattr(Edits, "grants", Edits.given)
    monkeypatch.setattr(Edits, "after", lambda _self, before: before)

    assert any(said != happened for _, said, happened in history(new_world("instant"), 0))
