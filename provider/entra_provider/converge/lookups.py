"""Answers a look-up. It gives a new object time to appear, but far less than a resource gets."""

from typing import Any

from entra_provider.azure.errors import Problem
from entra_provider.converge.model import Values
from entra_provider.converge.part import Ambiguous, Lookup
from entra_provider.converge.waiting import Wait, spoken

SHARE_OF_WINDOW = 0.25
"""A look-up that finds nothing is far more often a typo than lag."""


async def look_up(wait: Wait, part: Lookup[Any]) -> Values:
    async def find() -> Values | str | None:
        try:
            return await part.find()
        except Ambiguous as ambiguity:
            return str(ambiguity)

    patience = wait.run.certainty.settle_s * SHARE_OF_WINDOW
    while True:
        answer = await wait.agree(find, wait.enough)
        if isinstance(answer, str):
            # One of the matches may have been deleted a moment ago.
            answer = await wait.agree(find, wait.beyond_doubt)
        if isinstance(answer, str):
            raise Problem(f"{part.context.origin.kind}: {answer}")
        if answer is not None:
            return answer
        if wait.deadline.spent >= patience:
            raise Problem(
                f"{part.context.origin.kind}: found no {part.label} in {spoken(wait.deadline.spent)}. "
                "Check the spelling and the tenant. If this program creates it, use that resource's outputs."
            )
        await wait.pause(f"no {part.label}")
