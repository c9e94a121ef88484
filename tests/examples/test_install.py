"""The quick parts of `make check-install`."""

import subprocess
import sys
from pathlib import Path

import pytest

from tools import check_install

WITHOUT_THE_EXTRA = """
import sys
sys.modules["trustme"] = sys.modules["rattler"] = None
from entra_sim.cli import main
sys.exit(main(["run", "--", "true"]))
"""


@pytest.mark.slow
def test_mypy_flags_a_misspelt_argument_and_a_misspelt_nested_key(tmp_path):
    errors = check_install.type_errors(Path(sys.executable), tmp_path)
    assert check_install.flags_only_the_misspellings(errors), errors


def test_without_its_extra_the_simulator_names_it():
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_THE_EXTRA], capture_output=True, text=True, check=False
    )
    assert done.returncode == 2
    assert done.stderr.endswith("pip install 'pulumi-entra[sim]'\n")
