"""Dates that we send are reckoned from Azure's time, because this machine's clock may be wrong."""

from collections.abc import Awaitable, Callable
from typing import Any

from entra_provider.azure.errors import Refusal
from entra_provider.converge.part import Part


async def learn_the_time(part: Part[Any], read: Callable[[], Awaitable[object]]) -> None:
    """Makes the read if Azure has not answered yet in this run. A refusal tells the time as well."""
    clock = part.context.run.azure.clock
    try:
        if not clock.is_set:
            await read()
    except Refusal:
        if not clock.is_set:
            raise
