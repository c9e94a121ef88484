"""Answers a look-up. It gives a new object time to appear, but far less than a resource gets."""

from functools import partial

from entra_provider.azure.deadline import Deadline
from entra_provider.azure.errors import Problem
from entra_provider.converge.consistency.polling import Poller, format_seconds
from entra_provider.converge.permissions import what_to_grant
from entra_provider.converge.resource import Ambiguous, Lookup
from entra_provider.values.model import Values

SHARE_OF_WINDOW = 0.25
"""A look-up that finds nothing is far more often a typo than lag."""


async def look_up(lookup: Lookup, deadline: Deadline) -> Values:
    async def find() -> Values | str | None:
        try:
            return await lookup.find()
        except Ambiguous as ambiguity:
            return str(ambiguity)

    context, name = lookup.context, lookup.context.origin.kind
    poller = Poller(
        context.run,
        deadline,
        context.report,
        title=name,
        goal=lookup.label,
        cure_for_403=partial(what_to_grant, lookup),
    )
    while True:
        answer = await poller.agree(find, poller.confirming_reads)
        if isinstance(answer, str):
            # One of the matches may have been deleted a moment ago.
            answer = await poller.agree(find, poller.conclusive_reads)
        if isinstance(answer, str):
            raise poller.name_requests(Problem(f"{name}: {answer}"))
        if answer is not None:
            return answer
        if deadline.spent >= poller.window * SHARE_OF_WINDOW:
            raise poller.name_requests(
                Problem(
                    f"{name}: found no {lookup.label} in {format_seconds(deadline.spent)}. "
                    "Check the spelling and the tenant. If this program creates it, use that resource's outputs."
                )
            )
        await poller.pause(f"no {lookup.label}")
