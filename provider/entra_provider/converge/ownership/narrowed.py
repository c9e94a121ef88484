"""Keeps an Entra role to the scope that was declared.

PIM has carried out a request for a new administrative unit for the whole tenant
(microsoftgraph/msgraph-sdk-powershell#1996). So no request is sent for a unit that PIM may not know yet, and
every operation looks for a tenant-wide grant that one of our requests has made, and revokes it.
"""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from entra_provider.azure.deadline import monotonic
from entra_provider.azure.error_table import if_readable
from entra_provider.azure.errors import Problem
from entra_provider.converge.consistency import subjects
from entra_provider.converge.consistency.removal import remove
from entra_provider.converge.consistency.settling import note_write
from entra_provider.converge.consistency.waiting import Wait, locked
from entra_provider.converge.interfaces import Scheduled
from entra_provider.converge.program.claims import object_key
from entra_provider.converge.resource import Observation, Resource
from entra_provider.converge.state.ledger import Effect
from entra_provider.endpoints.pim.plane import ScopeWidened

if TYPE_CHECKING:
    from entra_provider.converge.ownership.adopted import Grant

ATTEMPTS = 2
"""Each one that Azure widens gives tenant-wide access for the five minutes in which PIM refuses a removal."""


class Narrowed(ABC):
    """A grant that can be limited to one object. Its `create` raises `ScopeWidened` if the reply shows otherwise."""

    @abstractmethod
    def widened(self) -> "Grant | None":
        """The same grant for the whole tenant, which sees and removes only what this resource's requests made.

        None if this grant is itself for the whole tenant.
        """

    @abstractmethod
    def disown(self, widened: Observation | None) -> None:
        """Notes in memory that this one is revoked or is now another resource's, or that there is none."""

    @property
    def can_recognise_widened(self) -> bool:
        """Whether a look for the tenant-wide grant could tell that it is ours."""
        return True

    @property
    def unchecked_scope(self) -> str | None:
        """The id of the object that it is limited to, unless Azure refuses an id that it does not know."""
        return None

    async def lacks_scope(self) -> bool:
        """Whether one read finds no such object."""
        return False


def _widened(resource: Resource) -> "Grant | None":
    return resource.widened() if isinstance(resource, Narrowed) and resource.can_recognise_widened else None


async def create_unless_widened(resource: "Grant") -> None:
    """An earlier attempt may have been widened without a reply that says so."""
    if (wide := _widened(resource)) and await wide.observe():
        raise ScopeWidened
    await resource.create()


async def within_scope(
    wait: Wait, converge: Callable[[], Awaitable[Observation]], *, may_create: bool
) -> Observation:
    """Runs a create or an update, and returns only when it has left nothing tenant-wide."""
    resource = wait.resource
    if not (isinstance(resource, Narrowed) and resource.widened()):
        return await converge()
    await revoke_widened(wait)
    if may_create:
        await _await_scope(wait, resource)
    widenings = 0
    while True:
        try:
            observed = await converge()
        except ScopeWidened:
            note_write(wait)
            widenings += await revoke_widened(wait, is_likely=True)
            if widenings >= ATTEMPTS:
                raise wait.failure(
                    f"Azure made it for the whole tenant {widenings} times, and each was revoked",
                    "Azure does this for a scope that it does not know. Check directory_scope_id.",
                ) from None
            await _pause_for_window(wait, resource.context.record.written, "Azure did not know the scope")
        else:
            await revoke_widened(wait)
            return observed


async def _await_scope(wait: Wait, resource: Narrowed) -> None:
    if (scope := resource.unchecked_scope) is None:
        return
    claims = wait.run.claims
    if (claim := claims.on(object_key(scope))) and (
        record := claims.resources[claim.origin.urn].context.record
    ).owned:
        await _pause_for_window(wait, record.written, f"its scope, {scope}, was just written")

    async def is_lacking() -> bool | None:
        return await if_readable(resource.lacks_scope())

    if await wait.first_found(is_lacking, wait.conclusive_reads):
        await _pause_for_window(wait, wait.resource.now, f"Azure does not show its scope, {scope}")
        if await wait.confirm(is_lacking):
            raise wait.failure(
                f"the directory has no object {scope}",
                "Correct directory_scope_id. Nothing was requested, since Azure may grant the role for the whole "
                "tenant if it does not know the scope.",
            )


async def _pause_for_window(wait: Wait, since: float, why: str) -> None:
    while (left := since + wait.window - wait.resource.now) > 0:
        await wait.pause(f"{why}, so PIM could grant the role for the whole tenant for {left:.0f} s more")


class Widened(NamedTuple):
    grant: "Grant"
    observed: Observation


async def find_widened(wait: Wait, *, is_likely: bool = False) -> Widened | None:
    """With `is_likely`, it looks until no replica could lack our last write."""
    if (wide := _widened(wait.resource)) is None:
        return None
    record = wait.resource.context.record
    found = await wait.first_found(wide.observe, wait.conclusive_reads)
    if not found and (is_likely or record.unfinished):
        found = await wait.await_unanswered(lambda: wait.read(wide.observe), record.written, "a request")
    if not found:
        return None

    async def is_shown() -> bool:
        return await wide.observe() is not None

    # A removal names no grant but its key. A stale read of ours must not end one that somebody has made since.
    first_seen = monotonic()
    while not await wait.agree(is_shown, wait.conclusive_reads):
        if monotonic() - first_seen >= wait.window:
            return None
        await wait.pause("Azure's replicas disagree")
    return Widened(wide, found)


async def revoke_widened(wait: Wait, *, is_likely: bool = False) -> bool:
    """Returns whether there was one."""
    if not (isinstance(resource := wait.resource, Narrowed) and (wide := resource.widened())):
        return False
    with _warning_of(wide) if is_likely else contextlib.nullcontext():
        found = await find_widened(wait, is_likely=is_likely)
    if found:
        _enter_in_ledger(wait, wide)
        with _warning_of(wide):
            async with locked(wide, wait.deadline, f"{wide.label} revoked") as wide_wait:
                if not await _is_anothers(wait, wide.key, found.observed.modified):
                    await _revoke(wide_wait, wide)
    resource.disown(found.observed if found else None)
    return found is not None


@contextlib.contextmanager
def _warning_of(wide: "Grant") -> Iterator[None]:
    try:
        yield
    except Problem as problem:
        problem.args = (
            f"{problem}\n  danger:    Azure ignored the scope, and {wide.label} may still be in force. "
            "Run the command again, or revoke it by hand.",
        )
        raise


def _enter_in_ledger(wait: Wait, wide: "Grant") -> None:
    """A killed run may have made it. If this run fails too, the entry puts the resource into state."""
    if not wait.is_deleting:
        entry = wait.resource.context.ledger.write(wait.resource.key, f"Azure granted {wide.label}")
        entry.effect, entry.at = Effect.ACCEPTED, wait.resource.now


async def _revoke(wait: Wait, wide: "Grant") -> None:
    report = wide.context.report
    report.warning(f"Azure ignored the scope, and granted {wide.label}. It is being revoked.")
    await remove(wait, wide.remove, f"widened {wide.key}")
    if isinstance(wide, Scheduled) and (remains := await subjects.ask_on_the_side(wait, wide.outlasting)):
        report.warning(f"Revoked {wide.label}, but {remains}.")


async def _is_anothers(wait: Wait, key: str, made_at: float) -> bool:
    """Whether a resource of this stack that declares the tenant-wide grant has adopted it since it was made."""
    claims = wait.run.claims
    if key in wait.run.removed:
        return False
    if (claim := claims.on(key)) and claim.origin.urn in claims.finished:
        return claims.resources[claim.origin.urn].context.record.written >= made_at
    snapshot = await wait.run.stack.snapshot(wait.resource.context.origin.urn)
    holder = snapshot.with_id(key) if snapshot else None
    return holder is not None and holder.record.get("written", 0) >= made_at
