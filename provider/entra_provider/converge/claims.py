"""What the program declares in this run, so that no delete takes it away.

Pulumi renames by creating the new resource and then deleting the old. Both name one grant, so the
delete would revoke what the program still wants and report success. One process serves all of a
run's checks, creates and deletes, and the deletes come last, so remembering the claims is enough.
"""

import asyncio
from dataclasses import dataclass

from entra_provider.azure.errors import Problem
from entra_provider.converge.record import Origin

QUIET_S = 2.0
LONGEST_WAIT_FOR_QUIET_S = 30.0


@dataclass
class Claim:
    origin: Origin
    held: bool
    """The claimant has the thing itself. Until then it has only declared that it wants one."""


class Claims:
    def __init__(self) -> None:
        self._by_key: dict[str, Claim] = {}
        self._declared: set[str] = set()
        self._last_declared_at = float("-inf")
        self.outgoing: set[str] = set()
        """The keys of what this run is replacing."""

    def note_declared(self, origin: Origin) -> None:
        self._declared.add(origin.urn)
        self._last_declared_at = asyncio.get_running_loop().time()

    def is_declared(self, origin: Origin) -> bool:
        return origin.urn in self._declared

    def stake(self, key: str, origin: Origin, label: str, *, held: bool) -> None:
        if rival := self.rival(key, origin):
            raise Problem(
                f"{rival.name} and {origin.name} both declare {label}. "
                f"Only one resource can own it: remove it from the other.\n  {rival.urn}\n  {origin.urn}"
            )
        claim = self._by_key.setdefault(key, Claim(origin, held))
        claim.held |= held

    def on(self, key: str) -> Claim | None:
        return self._by_key.get(key)

    def rival(self, key: str, origin: Origin) -> Origin | None:
        claim = self.on(key)
        return claim.origin if claim and claim.origin.urn != origin.urn else None

    async def let_others_speak(self) -> None:
        """Waits for a lull in the program's declarations. Nothing tells us when they are complete."""
        now = asyncio.get_running_loop().time
        give_up_at = now() + LONGEST_WAIT_FOR_QUIET_S
        while (left := min(self._last_declared_at + QUIET_S, give_up_at) - now()) > 0.001:  # noqa: ASYNC110
            await asyncio.sleep(left)
