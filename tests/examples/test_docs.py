"""The code in the README and the docs runs, and their links lead somewhere."""

import ast
import re

import pytest

import pulumi_entra
from tools.trial import ROOT, Trial

PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/README.md")])


def samples(fence):
    return {
        f"{page.relative_to(ROOT)}:{number}": code
        for page in PAGES
        for number, code in enumerate(re.findall(rf"^```{fence}\n(.*?)^```", page.read_text(), re.S | re.M))
    }


PROGRAMS = {name: code for name, code in samples("python").items() if "import pulumi_entra" in code}
SCRIPTS = {name: code for name, code in samples("python").items() if name not in PROGRAMS}
EXCERPTS = samples("python excerpt")
FRAGMENTS = samples("python fragment")


@pytest.mark.engine
@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.thorough
def test_a_program_converges_on_a_fresh_tenant(new_server, name):
    trial = Trial(new_server("instant"), PROGRAMS[name])

    trial.apply("up")

    writes = [request for request in trial.server.sim.requests if request.method in ("POST", "PUT", "PATCH")]
    assert any(write.status in (201, 204) for write in writes)


def test_the_simulators_sample_holds():
    names = {}
    exec(SCRIPTS["docs/simulator.md:0"], names)

    assert len(names["sim"].requests) == 2


@pytest.mark.parametrize("name", EXCERPTS)
def test_an_excerpt_is_in_the_source(name):
    files = (
        file for folder in ("provider", "simulator", "tests/cases") for file in (ROOT / folder).rglob("*.py")
    )

    assert any(EXCERPTS[name] in file.read_text(encoding="utf-8") for file in files)


def test_no_script_goes_unrun():
    assert SCRIPTS.keys() == {"docs/simulator.md:0"}


@pytest.mark.parametrize("name", FRAGMENTS)
def test_a_fragment_calls_the_sdk_with_arguments_that_it_has(name):
    for node in ast.walk(ast.parse(FRAGMENTS[name])):
        if isinstance(node, ast.Call) and (called := re.fullmatch(r"entra\.(\w+)", ast.unparse(node.func))):
            target = getattr(pulumi_entra, called[1])
            accepted = (target.__init__ if isinstance(target, type) else target).__annotations__
            assert {keyword.arg for keyword in node.keywords if keyword.arg} <= accepted.keys()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_relative_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?://|#)([^)#]+)", page.read_text())

    assert [target for target in targets if not (page.parent / target).exists()] == []
