from functools import partial

import pytest

from entra_provider.converge.consistency.pacing import Certainty
from tests.access import harness
from tests.export.harness import describe as describe_tenant


@pytest.fixture
def world(new_world):
    """With fewer agreeing reads, since nothing lags. The random tenants have lag, and the usual number."""
    world = new_world("instant")
    world.certainty = Certainty(agreeing_reads=1)
    return world


@pytest.fixture
def describe(world):
    return partial(describe_tenant, world)


@pytest.fixture
def audit(world):
    return partial(harness.audit, world)


@pytest.fixture
def rows(world):
    return partial(harness.rows, world)


@pytest.fixture
def id_of(world):
    return partial(harness.id_of, world)
