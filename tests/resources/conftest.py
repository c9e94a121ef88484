import pytest

from tests.support.constants import ACTIVE, ELIGIBLE
from tests.support.planes import PLANES


@pytest.fixture(params=PLANES)
def plane(request, world):
    return request.param(world)


@pytest.fixture(params=[ELIGIBLE, ACTIVE])
def level(request):
    return request.param
