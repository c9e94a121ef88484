"""The directory objects that a grant names. Azure gives one answer for a new one, a deleted one and a wrong id."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from entra_provider.azure import directory
from entra_provider.azure.error_table import if_readable
from entra_provider.azure.errors import Problem
from entra_provider.azure.permissions import may_have
from entra_provider.azure.transport import Api

if TYPE_CHECKING:
    from entra_provider.converge.consistency.waiting import Wait

T = TypeVar("T")


async def ask_on_the_side(wait: "Wait", question: Callable[[], Awaitable[T]]) -> T | None:
    """For what only improves a message. A caller with Azure roles alone may get no token for Graph."""
    with contextlib.suppress(Problem):
        return await wait.for_side_question().confirm(lambda: if_readable(question()))
    return None


async def _first(
    wait: "Wait", question: Callable[[Api, str], Awaitable[str | None]], among: Sequence[str] | None
) -> str | None:
    run, graph = wait.run, wait.resource.graph
    subjects = wait.resource.subjects if among is None else among
    unexplained = [each for each in subjects if each not in run.made and each not in run.removed]
    asked = (ask_on_the_side(wait, partial(question, graph, each)) for each in unexplained)
    return next(filter(None, await asyncio.gather(*asked)), None)


async def deleted(wait: "Wait", among: Sequence[str] | None = None) -> str | None:
    """Names a subject that is in the recycle bin."""
    return await _first(wait, directory.name_if_deleted, among)


async def absent(wait: "Wait", among: Sequence[str] | None = None) -> str | None:
    """The id of a subject that no read shows. Within the settle window, it may just be new."""

    async def id_if_absent(graph: Api, subject: str) -> str | None:
        return subject if await directory.is_absent(graph, subject) else None

    return await _first(wait, id_if_absent, among)


async def warn_if_disabled(wait: "Wait", principal: str | None) -> None:
    resource = wait.resource
    if principal is None or principal in wait.run.made:
        return

    async def name_if_disabled() -> str | None:
        may_read = may_have(await resource.graph.caller(), "User.Read.All")
        return await directory.name_if_disabled(resource.graph, principal) if may_read else None

    if name := await ask_on_the_side(wait, name_if_disabled):
        resource.context.report.warning(
            f"Granted {resource.label}, although {name} is disabled. "
            "If that account should have no access, remove this from the program."
        )


def may_come_back(deleted_name: str) -> str:
    return (
        f"{deleted_name} is in the recycle bin. A restore can bring this access back, outside any stack. "
        "Delete the object permanently, or check its access after a restore."
    )
