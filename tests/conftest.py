import contextlib
import gc

import pytest
from hypothesis import settings

from entra_sim.server import serve
from tests.support.stack import Stack
from tests.support.world import World

settings.register_profile("seeded", derandomize=True, max_examples=100, deadline=None, database=None)
settings.load_profile("seeded")
# A worker holds five thousand collected tests and Graph's SDK, and each full collection walks them all.
gc.set_threshold(100_000)


@pytest.fixture
def world_type():
    """A module that repeats its tests for every kind overrides this with `DirectWorld`, which takes half the time."""
    return World


@pytest.fixture
def new_world(world_type):
    """Makes a tenant in virtual time: `new_world(profile, seed, faults)`."""
    with contextlib.ExitStack() as worlds:
        yield lambda *args, **options: worlds.enter_context(world_type(*args, **options))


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


@pytest.fixture
def new_server():
    """Starts a tenant on a loopback port, for the real engine: `new_server(profile, seed, faults)`."""
    with contextlib.ExitStack() as servers:
        yield lambda *args, **options: servers.enter_context(serve(*args, **options))


@pytest.fixture
def example_server(new_server):
    """An example must work for a deployer who has only permissions, and no Entra role."""

    def start(profile):
        server = new_server(profile)
        server.sim.entra_roles = []
        return server

    return start
