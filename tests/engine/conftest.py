import pytest

from tests.engine.harness import Project


@pytest.fixture
def project(new_server):
    """An empty stack on a tenant without lag."""
    return Project(new_server("instant"))


@pytest.fixture
def hasty(project):
    """The same, where a wrong id fails after a second and not after two minutes."""
    project.env["ENTRA_SETTLE_SECONDS"] = "1"
    return project
