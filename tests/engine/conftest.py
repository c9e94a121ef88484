import pytest

from tests.engine.harness import Project


@pytest.fixture
def project(new_server):
    """An empty stack on a tenant without lag."""
    return Project(new_server("instant"))


@pytest.fixture
def short_window(project):
    """The same with a settle window of 1 s, so that a wrong id fails without a wait of two minutes."""
    project.env["ENTRA_SETTLE_SECONDS"] = "1"
    return project
