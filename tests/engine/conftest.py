import pytest

from tests.engine.harness import Project


@pytest.fixture
def project(new_server):
    """An empty stack on a tenant without lag."""
    return Project(new_server("instant"))
