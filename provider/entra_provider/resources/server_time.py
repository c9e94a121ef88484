"""Dates that we send are counted from Azure's time, because this machine's clock may be wrong."""

from collections.abc import Awaitable, Callable

from entra_provider.azure.errors import ApiError
from entra_provider.converge.resource import Resource


async def learn_the_time(resource: Resource, read: Callable[[], Awaitable[object]]) -> None:
    """Makes the read if Azure has not answered yet in this run. Even an error has a `Date` header."""
    clock = resource.context.run.azure.clock
    try:
        if not clock.is_set:
            await read()
    except ApiError:
        if not clock.is_set:
            raise
