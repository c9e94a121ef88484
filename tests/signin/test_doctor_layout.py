"""`doctor` names a project layout in which Pulumi cannot start the provider."""

import re
import sys
from pathlib import Path

import pytest

from entra_provider.commands.doctor.layout import layout_problem
from tests.engine.harness import Project
from tests.support import truth


def project_in(folder, options="{}", main="."):
    (folder / Path(main).parent if main.endswith(".py") else folder / main).mkdir(parents=True, exist_ok=True)
    (folder / "Pulumi.yaml").write_text(
        f"name: trial\nruntime: {{name: python, options: {options}}}\nmain: {main}\n"
    )


def environment_at(folder, *, has_us=True):
    (folder / "bin").mkdir(parents=True)
    (folder / "bin" / "python").write_text(f"#!/bin/sh\nexit {int(not has_us)}\n")
    (folder / "bin" / "python").chmod(0o755)


@pytest.mark.parametrize(
    ("options", "main", "environment", "cause"),
    [
        ("{virtualenv: venv}", ".", "infra/venv", None),
        ("{virtualenv: venv}", "stack.py", "infra/venv", None),
        ("{virtualenv: ../venv}", ".", "venv", None),
        ("{toolchain: uv}", ".", "infra/.venv", None),
        ("{virtualenv: venv}", "src/", "infra/venv", "src/venv a symbolic link to ../venv,"),
        ("{virtualenv: venv}", "src/stack.py", "infra/venv", "src/venv a symbolic link to ../venv,"),
        ("{toolchain: uv}", ".", ".venv", "infra/.venv a symbolic link to ../.venv,"),
        ("{virtualenv: vnev}", ".", "infra/venv", "There is no environment at"),
        ("{}", ".", "infra/venv", "names no `virtualenv`"),
    ],
)
def test_where_the_host_looks(environ, tmp_path, options, main, environment, cause):
    project_in(tmp_path / "infra", options, main)
    environment_at(tmp_path / environment)

    problem = layout_problem(tmp_path / "infra")

    assert problem is None if cause is None else cause in problem


def test_an_environment_without_the_package_is_named_from_a_folder_below(tmp_path):
    project_in(tmp_path, "{virtualenv: venv}")
    environment_at(tmp_path / "venv", has_us=False)
    assert "venv does not have pulumi-entra" in layout_problem(tmp_path / "venv")


@pytest.mark.parametrize("text", ["", "[", "- a", "runtime: nodejs", "runtime: {name: go}", "\0"])
def test_what_is_no_python_project_is_left_to_pulumi(environ, tmp_path, text):
    (tmp_path / "Pulumi.yaml").write_text(text)
    assert layout_problem(tmp_path) is None


@pytest.mark.engine
@pytest.mark.thorough
def test_the_engine_fails_where_the_doctor_says_and_the_cure_works(new_server):
    project = Project(new_server("instant"))
    project_in(project.folder, "{virtualenv: venv}", "src/")
    (project.folder / "venv").symlink_to(sys.prefix)
    program = 'import pulumi_entra as entra\nentra.Group("group", display_name="Team")\n'
    (project.folder / "src" / "__main__.py").write_text(program)

    assert "could not read plugin" in project.pulumi("preview", check=False).stdout
    report = project.doctor("Group")
    assert report.returncode == 1
    link, target = re.search(r"Make (.+) a symbolic link to (.+),", report.stdout).groups()

    Path(link).symlink_to(target)
    project.up()

    assert len(truth.groups(project.tenant, "Team")) == 1
