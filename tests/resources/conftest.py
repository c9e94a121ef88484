import pytest

from tests.support.portal import ACTIVE, ELIGIBLE, PLANES


@pytest.fixture(params=PLANES)
def plane(request, world):
    return request.param(world)


@pytest.fixture(params=[ELIGIBLE, ACTIVE])
def level(request):
    return request.param
