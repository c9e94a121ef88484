"""The example of an API and its client on the real engine."""

import pytest

from tests.engine.harness import Project
from tools.demo import api_and_client as expected
from tools.demo.examples import misses
from tools.trial import ROOT

pytestmark = pytest.mark.engine


def test_one_up_gives_the_client_its_consent(example_server):
    project = Project(example_server("laggy"), ROOT / "examples" / "api-and-client")

    project.up()

    assert misses(expected.client_has_consent(project.tenant)) == []
    assert "stale_read" in project.tenant.faults_met()
