"""The conditional access example on the real engine."""

import pytest

from tests.engine.harness import Project
from tests.support.marks import on_request
from tools.demo import conditional_access as expected
from tools.demo import run_example
from tools.demo.examples import misses
from tools.trial import ROOT

pytestmark = pytest.mark.engine

EXAMPLE = ROOT / "examples" / "conditional-access"
EXCLUSION = ', "excluded_groups": [emergency.group_id]'


def test_it_converges_and_cannot_be_made_to_lock_its_accounts_out(example_server):
    project = Project(example_server("instant"), EXAMPLE, config=expected.CONFIG)
    source = (EXAMPLE / "__main__.py").read_text(encoding="utf-8")
    assert EXCLUSION in source
    project.write_program(source.replace(EXCLUSION, ""))
    forgetful = project.pulumi("preview", check=False)
    assert forgetful.returncode
    assert "it would apply to a new emergency account" in forgetful.stdout

    project.write_program(source)
    done = project.apply("up")

    assert "No enabled conditional access policy" not in done.stdout
    assert misses(expected.baseline_is_in_force(project.tenant)) == []


@on_request
def test_it_keeps_to_one_request_a_second_on_a_hostile_tenant():
    outcome = run_example("conditional-access", profile="hostile")

    assert (outcome.passed, outcome.problems) == (True, [])
    assert "conditional_access_quota" not in outcome.faults
