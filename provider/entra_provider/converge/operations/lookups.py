"""Answers a look-up. It gives a new object time to appear, but far less than a resource gets."""

from typing import Any

from entra_provider.azure.errors import Problem
from entra_provider.converge.consistency.waiting import Wait, format_seconds
from entra_provider.converge.resource import Ambiguous, Lookup
from entra_provider.values.model import Values

SHARE_OF_WINDOW = 0.25
"""A look-up that finds nothing is far more often a typo than lag."""


async def look_up(wait: Wait, resource: Lookup[Any]) -> Values:
    async def find() -> Values | str | None:
        try:
            return await resource.find()
        except Ambiguous as ambiguity:
            return str(ambiguity)

    patience = wait.run.certainty.settle_s * SHARE_OF_WINDOW
    while True:
        answer = await wait.agree(find, wait.confirming_reads)
        if isinstance(answer, str):
            # One of the matches may have been deleted a moment ago.
            answer = await wait.agree(find, wait.conclusive_reads)
        if isinstance(answer, str):
            raise Problem(f"{resource.context.origin.kind}: {answer}")
        if answer is not None:
            return answer
        if wait.deadline.spent >= patience:
            raise Problem(
                f"{resource.context.origin.kind}: found no {resource.label} in {format_seconds(wait.deadline.spent)}. "
                "Check the spelling and the tenant. If this program creates it, use that resource's outputs."
            )
        await wait.pause(f"no {resource.label}")
