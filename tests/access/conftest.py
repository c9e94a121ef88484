from functools import partial

import pytest

from tests.access import harness
from tests.export.conftest import describe, world

__all__ = ["describe", "world"]


@pytest.fixture
def audit(world):
    return partial(harness.audit, world)


@pytest.fixture
def rows(world):
    return partial(harness.rows, world)


@pytest.fixture
def id_of(world):
    return partial(harness.id_of, world)
