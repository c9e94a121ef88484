"""The demo's examples, on the real engine."""

import pytest
import yaml

from entra_sim.inspector import Inspector
from tests.engine.harness import Project
from tools.demo import run_example
from tools.demo.examples import EXAMPLES, REPORTS, misses
from tools.trial import ROOT


@pytest.mark.engine
@pytest.mark.thorough
def test_the_root_project_runs_all_five_as_one_stack(example_server):
    trial = Project(example_server("laggy"), ROOT)

    trial.stack.up(parallel=32)

    assert [miss for example in REPORTS.values() for miss in misses(example.after_up(trial.tenant))] == []
    assert {"stale_read", "first_policy_write_lost"} <= trial.tenant.faults_met()
    assert trial.is_quiet()

    destroyed = trial.stack.destroy(parallel=32)

    assert [
        miss for example in REPORTS.values() for miss in misses(example.after_destroy(trial.tenant))
    ] == []
    assert "moving a private gateway to the internet must be asked for" in destroyed.stdout


@pytest.mark.engine
@pytest.mark.thorough
def test_the_demo_runs_an_example_through_its_failure_and_its_revert():
    outcome = run_example("failed-run", profile="instant")

    assert (outcome.passed, outcome.problems) == (True, [])


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_demo_does_not_pass_a_tenant_in_which_nothing_was_done(new_world, name):
    assert misses(EXAMPLES[name].after_up(Inspector(new_world().sim)))


@pytest.mark.parametrize("name", REPORTS)
def test_the_root_project_has_each_examples_config(name):
    def defaults(folder):
        config = yaml.safe_load((folder / "Pulumi.yaml").read_text())["config"]
        return {key: setting["default"] for key, setting in config.items()}

    own = defaults(ROOT / "examples" / name)

    assert own
    assert own.items() <= defaults(ROOT).items()
