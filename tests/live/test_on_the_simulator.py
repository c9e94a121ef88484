"""The live tests run only on request, so one of them runs here, on a simulator, to show that they still work."""

import os
import subprocess
import sys

import pytest

from tools.trial import ROOT


@pytest.mark.slow
@pytest.mark.thorough
def test_a_live_test_passes():
    one_test = "tests/live/test_live.py::test_lifecycle[GroupMember-edit_and_rename]"
    on_simulator = [sys.executable, "-m", "entra_sim", "run", "--profile", "instant", "--"]

    done = subprocess.run(
        [*on_simulator, sys.executable, "-m", "pytest", "--quiet", "-p", "no:cacheprovider", one_test],
        env=os.environ | {"ENTRA_LIVE_TESTS": "yes", "ENTRA_SETTLE_SECONDS": "1"},
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=False,
    )

    assert "1 passed" in done.stdout, done.stdout + done.stderr
