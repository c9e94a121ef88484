"""The SDK and the reference page say what the models say."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from entra_provider.resources import LOOKUPS, RESOURCES, kind_named
from tools.generate.schema import blocks_in, computed_outputs, fields_of

ROOT = Path(__file__).resolve().parents[2]


def test_the_generated_files_are_not_stale():
    check = [sys.executable, "-m", "tools.generate", "--check"]
    done = subprocess.run(check, cwd=ROOT, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("name", [*RESOURCES, *LOOKUPS])
def test_everything_has_a_description(name):
    kind = kind_named(name)
    models = [kind.Inputs, *(block for _, block in blocks_in(kind.Inputs))]
    fields = [*computed_outputs(kind), *(field for model in models for field in fields_of(model))]
    assert vars(kind).get("__doc__")
    assert [field.name for field in fields if not field.doc] == []


def test_every_link_in_the_reference_has_one_heading():
    page = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    headings = [heading.lower() for heading in re.findall(r"^#+ (.*)", page, re.MULTILINE)]
    assert [link for link in re.findall(r"\]\(#(.*?)\)", page) if headings.count(link) != 1] == []
