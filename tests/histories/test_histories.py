"""A few of the random histories, and proof that their checkers notice a broken lifecycle."""

import os
import subprocess
import sys
from collections import Counter
from unittest.mock import AsyncMock

import pytest

from entra_provider.converge import lifecycle
from entra_provider.converge.consistency.settling import Settling
from entra_provider.converge.inspection import forecast
from entra_provider.converge.operations import forecasting, refresh
from entra_provider.converge.ownership import exclusive
from entra_provider.converge.ownership.keyed import KeyedSearch
from entra_provider.converge.program import declared, keeping, sparing
from entra_provider.endpoints.pim.plane import LiveSchedule
from entra_provider.resources import RESOURCES
from tests.cases import CASES
from tests.histories.__main__ import main
from tests.histories.history import Conditions, run_history
from tests.histories.replay import replay_history, shortest_worth_replaying
from tests.support.marks import on_request


def test_every_resource_is_in_the_random_programs():
    assert {kind for kind, case in CASES.items() if case.random_tables} == RESOURCES.keys()


@pytest.mark.parametrize(("profile", "seeds"), [("hostile", range(25)), ("realistic", range(25, 40))])
def test_no_history_breaks_a_promise(profile, seeds):
    outcomes = [run_history(Conditions(profile), seed) for seed in seeds]
    broken = {
        f"python -m tests.histories --profile {profile} --seed {o.seed}": o.violations
        for o in outcomes
        if o.violations
    }
    assert broken == {}
    totals = sum((outcome.totals for outcome in outcomes), Counter())
    assert all(totals[what] >= len(seeds) / 4 for what in ("kills", "cancels", "unfinished"))
    assert totals["faults"] >= len(seeds)


def test_each_command_does_what_its_plan_said():
    outcomes = [run_history(Conditions("hostile", plans_after_s=5), seed) for seed in range(40, 52)]
    assert {each.seed: each.violations for each in outcomes if each.violations} == {}
    assert sum(each.totals["forecasts"] for each in outcomes) >= 10 * len(outcomes)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "name"), [(forecast, "kept_by"), (forecast, "changes_to"), (forecasting, "_present")]
)
def test_the_checkers_notice_a_wrong_plan(monkeypatch, module, name):
    """The plan then revokes what is renamed, misses a changed value, or takes every member for new."""
    nothing = {
        "kept_by": lambda *_: None,
        "changes_to": lambda *_: [],
        "_present": AsyncMock(return_value=set()),
    }
    monkeypatch.setattr(module, name, nothing[name])
    outcomes = (run_history(Conditions("instant", plans_after_s=0), seed) for seed in range(300))
    assert any(violation.promise == "wrong plan" for outcome in outcomes for violation in outcome.violations)


def test_no_history_of_groups_breaks_a_promise():
    outcomes = [run_history(Conditions("hostile", only_groups=True), seed) for seed in range(8)]
    assert {outcome.seed: outcome.violations for outcome in outcomes if outcome.violations} == {}
    assert sum(outcome.totals["surpluses"] for outcome in outcomes) >= 3


@pytest.mark.engine
@pytest.mark.parametrize(
    "is_chained", [pytest.param(True, marks=on_request), False], ids=["one after another", "side by side"]
)
@pytest.mark.thorough
def test_the_real_engine_keeps_the_promises_and_does_what_its_model_does(is_chained):
    seed = shortest_worth_replaying(is_chained=is_chained)
    outcome = replay_history(seed)
    story = "\n".join([f"python -m tests.histories --engine --seed {seed}", *outcome.story])
    assert outcome.violations == [], story
    assert all(outcome.totals[what] for what in ("compared", "kills", "unfinished")), story


@pytest.mark.slow
def test_one_integer_replays_a_history_in_another_process(capsys):
    outcomes = (run_history(Conditions("hostile"), seed) for seed in range(100))
    seed = next(each.seed for each in outcomes if each.totals["kills"] and each.totals["cancels"])
    arguments = ["--seed", str(seed), "--requests"]
    main(arguments)
    replay = subprocess.run(
        [sys.executable, "-m", "tests.histories", *arguments],
        env=os.environ | {"PYTHONHASHSEED": "1"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "killed" in replay.stdout
    assert "cancelled" in replay.stdout
    assert replay.stdout == capsys.readouterr().out


def skip_verification(patch):
    async def on_observed(self, observed, on_observed=Settling._on_observed):
        return bool(self.updates) or await on_observed(self, observed)

    patch.setattr(Settling, "_on_observed", on_observed)


def trust_one_404(patch):
    async def recheck(wait, recheck=refresh.recheck):
        return await wait.read(wait.resource.observe) and await recheck(wait)

    patch.setattr(refresh, "recheck", recheck)


def replay_a_create(patch):
    """With a marker that is new in every run, the run after a kill cannot find its work."""
    numbers, next_generation = iter(range(10**6)), KeyedSearch._next_generation

    def forget(search):
        search.generation = next(numbers)
        next_generation(search)

    patch.setattr(KeyedSearch, "_next_generation", forget)


def forget_claims(patch):
    async def nobody(_wait, _keys):
        return {}

    patch.setattr(keeping, "claimants_of", nobody)


def ignore_the_manifest(patch):
    patch.setattr(declared._Claimants, "_relevant", lambda _search: ())


def store_nothing_after_a_failure(patch):
    patch.setattr(lifecycle, "as_unfinished", lambda problem, *_: problem)


@pytest.mark.parametrize(
    ("sabotage", "promise", "likely_seed"),
    [
        (skip_verification, "green but wrong", 17),
        (trust_one_404, "not quiet", 112),
        (replay_a_create, "duplicate", 4),
        (forget_claims, "lost", 0),
        (ignore_the_manifest, "gap", 53),
        (store_nothing_after_a_failure, "duplicate", 5),
        (store_nothing_after_a_failure, "green but wrong", 172),
    ],
)
@pytest.mark.slow
def test_the_checkers_notice_a_broken_lifecycle(monkeypatch, sabotage, promise, likely_seed):
    """The likely seed only saves time. When a new kind changes what it draws, the search finds another."""
    sabotage(monkeypatch)
    outcomes = (run_history(Conditions("hostile"), seed) for seed in (likely_seed, *range(300)))
    assert any(violation.promise == promise for outcome in outcomes for violation in outcome.violations)


def leave_the_surplus(patch):
    async def nothing(*_):
        return []

    patch.setattr(exclusive, "_removable", nothing)


def overlook_activations(patch):
    patch.setattr(LiveSchedule, "is_running_activation", lambda *_: False)


def spare_nothing(patch):
    async def nothing(*_):
        return sparing.Spared()

    patch.setattr(sparing, "spared_by_program", nothing)


@pytest.mark.parametrize(
    ("sabotage", "promise", "likely_seed"),
    [
        (leave_the_surplus, "green but wrong", 5),
        (overlook_activations, "undeclared change", 6),
        (spare_nothing, "gap", 162),
    ],
)
@pytest.mark.slow
@pytest.mark.thorough
def test_the_checkers_notice_a_broken_exclusive_list(monkeypatch, sabotage, promise, likely_seed):
    sabotage(monkeypatch)
    conditions = Conditions("hostile", only_groups=True)
    outcomes = (run_history(conditions, seed) for seed in (likely_seed, *range(300)))
    assert any(violation.promise == promise for outcome in outcomes for violation in outcome.violations)
