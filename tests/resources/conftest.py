import pytest

from tests.support.portal import ACTIVE, ELIGIBLE, PLANES
from tests.support.stack import Stack


@pytest.fixture
def profile():
    """A module whose subject is not lag overrides this: without lag, a run takes a third of the requests."""
    return "laggy"


@pytest.fixture
def world(new_world, profile):
    return new_world(profile)


@pytest.fixture
def stack(world):
    return Stack(world)


@pytest.fixture(params=PLANES)
def plane(request, world):
    return request.param(world)


@pytest.fixture(params=[ELIGIBLE, ACTIVE])
def level(request):
    return request.param
