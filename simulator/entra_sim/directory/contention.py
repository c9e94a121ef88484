"""Writes to one application collide when they come close together."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError
from entra_sim.core.http import Json
from entra_sim.directory import faults

_MESSAGE = "Error due to concurrent requests being made to the tenant. Please wait briefly and retry."


class _BusyUntil(dict[str, float]):
    """By object id."""


@contextmanager
def exclusive(call: Call, app: Json) -> Iterator[None]:
    """Refuses a write too soon after the last. Only one that succeeds makes the application busy."""
    busy_until = call.tenant.state(_BusyUntil)
    busy = call.now < busy_until.get(app["id"], -math.inf)
    for fault, status in ((faults.CONCURRENCY_VIOLATION_503, 503), (faults.CONCURRENCY_VIOLATION, 409)):
        if call.fires(fault, due=busy):
            raise ApiError(status, "Directory_ConcurrencyViolation", _MESSAGE)
    yield
    busy_until[app["id"]] = call.now + call.tenant.seconds(faults.APP_BUSY)
