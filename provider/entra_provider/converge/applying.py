"""Create, refresh, update and delete for one resource: its own part first, then the links that it lists."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from typing import Any, TypeVar

from entra_provider.azure.errors import Problem, Refusal
from entra_provider.converge import grants, guests, objects
from entra_provider.converge.compare import Difference, differences, same
from entra_provider.converge.model import AT_CREATE, FIXED, Values
from entra_provider.converge.part import Grant, Guest, Marked, Object, Part, Seen, Setting
from entra_provider.converge.planning import links_of, stake
from entra_provider.converge.refresh import recheck
from entra_provider.converge.removal import remove
from entra_provider.converge.settle import Settling, Vanished, owed_since
from entra_provider.converge.verdicts import LAST_OWNER, judge
from entra_provider.converge.waiting import Deadline, Wait, monotonic

T = TypeVar("T")

LAST_REQUEST_S = 10
"""How long past the deadline a request that is under way may take."""


@contextlib.asynccontextmanager
async def turn(part: Part[Any], deadline: Deadline, goal: str = "") -> AsyncIterator[Wait]:
    wait = Wait(part, deadline, goal)
    try:
        async with asyncio.timeout(deadline.left + LAST_REQUEST_S), wait.run.locks[part.turn]:
            yield wait
    except TimeoutError:
        raise wait.overdue() from None


async def for_each(links: Iterable[Grant[Any]], act: Callable[[Grant[Any]], Awaitable[T]]) -> list[T]:
    """Acts on all at once. The first failure is raised when all have ended, so that none is cut short."""
    outcomes = await asyncio.gather(*map(act, links), return_exceptions=True)
    for outcome in outcomes:
        if isinstance(outcome, BaseException):
            raise outcome
    return [outcome for outcome in outcomes if not isinstance(outcome, BaseException)]


async def create(part: Part[Any], deadline: Deadline) -> Values:
    await Wait(part, deadline).resolve(part.prepare)
    stake(part, held=True)
    async with turn(part, deadline) as wait:
        if isinstance(part, Grant):
            seen = await grants.grant(wait, part)
        elif isinstance(part, Object):
            seen = await _acquire(wait, part)
        else:
            seen = await _settle(Settling(wait))
    stake(part, held=True)
    await _add(links_of(part).values(), deadline, parent_is_new=part.context.record.owned)
    return seen.outputs


async def _acquire(wait: Wait, part: Object[Any]) -> Seen:
    while True:
        try:
            if isinstance(part, Marked):
                return await objects.acquire(wait, part)
            assert isinstance(part, Guest)
            return await guests.invite(wait, part)
        except Vanished:
            if isinstance(part, Marked) and part.existing_id:
                raise
            part.memory.clear()  # what we found was the replicas' memory of a deleted object


def needs_requests(old: Part[Any], new: Part[Any]) -> bool:
    return bool(_owed(old, new) or old.context.record.drift) or links_of(old).keys() != links_of(new).keys()


def _owed(old: Part[Any], new: Part[Any]) -> list[Difference]:
    return owed_since(old.wanted(), new.wanted(), new.context.record.drift)


def note_what_comes_too_late(old: Part[Any], new: Part[Any]) -> None:
    before, wanted = old.want.declared(), new.want.declared()
    late = [name for name in new.Inputs.having(AT_CREATE) if not same(before.get(name), wanted.get(name))]
    if late:
        new.context.report.notice(
            f"Azure takes {' and '.join(late)} only at creation, so nothing was sent for it."
        )


async def update(old: Part[Any], new: Part[Any], deadline: Deadline) -> Values:
    async with turn(new, deadline) as wait:
        if isinstance(new, Marked) and new.marked_name != getattr(old, "marked_name", ""):
            await objects.refuse_namesake(wait, new)
        fixed = new.Inputs.having(FIXED)
        owed = [change for change in _owed(old, new) if change.path[0] not in fixed]
        if isinstance(new, Setting) and new.read_only:
            seen = await _settle(Settling(wait))
        else:
            seen = await _settle(Settling(wait, before=old.wanted(), owed=owed))
    before, wanted = links_of(old), links_of(new)
    # Add first: a group may not be without an owner even for a moment.
    await _add((link for key, link in wanted.items() if key not in before), deadline, parent_is_new=False)
    await for_each(
        (link for key, link in before.items() if key not in wanted), lambda link: _drop(link, deadline)
    )
    return seen.outputs


async def _settle(settling: Settling) -> Seen:
    wait = settling.wait
    record, key = wait.part.context.record, wait.part.key
    wait.run.busy_until[key] = math.inf
    try:
        seen = await settling.run()
    finally:
        wait.run.busy_until[key] = monotonic()
    # What we found may be the work of a run that was killed a moment ago.
    record.written = record.written or round(wait.part.now, 1)
    return seen


async def _add(links: Iterable[Grant[Any]], deadline: Deadline, *, parent_is_new: bool) -> None:
    async def add(link: Grant[Any]) -> None:
        async with turn(link, deadline) as wait:
            await grants.grant(wait, link, parent_is_new=parent_is_new)

    await for_each(links, add)


async def _drop(link: Grant[Any], deadline: Deadline) -> None:
    async with turn(link, deadline, f"{link.label} removed") as wait:
        if not _is_still_declared(link):
            await grants.revoke(wait, link)


def _is_still_declared(part: Part[Any]) -> bool:
    claims = part.context.run.claims
    # An object is claimed by its id, once a resource has it. The others are claimed by their natural key.
    key = objects.object_key(part.id) if isinstance(part, Marked) else part.key
    claim = claims.on(key)
    if claim is None:
        return False
    # A resource's wish for a successor does not save the predecessor that must go first.
    if claim.origin.urn == part.context.origin.urn and not claim.held and key in claims.outgoing:
        return False
    part.context.report.notice(f"Kept {part.label}, which {claim.origin.name} declares.")
    return True


async def refresh(part: Part[Any], deadline: Deadline) -> tuple[Seen, list[Difference]] | None:
    """What Azure holds and how it differs from state, or None if the resource is gone."""

    async def is_there(link: Grant[Any]) -> bool:
        async with turn(link, deadline) as wait:
            return await recheck(wait) is not None

    async with turn(part, deadline, f"a settled view of {part.label}") as wait:
        seen = await recheck(wait)
    if seen is None:
        return None
    drift = differences(part.wanted(), seen.values)
    if not drift:
        part.remember(seen)
    for name in part.link_fields:
        listed = getattr(part.want, name) or []
        there = await for_each((part.link(name, item) for item in listed), is_there)
        if not all(there):
            drift.append(
                Difference((name,), listed, [item for item, ok in zip(listed, there, strict=True) if ok])
            )
    return seen, drift


async def delete(part: Part[Any], deadline: Deadline) -> None:
    if isinstance(part, Grant):
        await _drop(part, deadline)
    elif isinstance(part, Setting):
        await _unset(part, deadline)
    elif isinstance(part, Object) and await _delete_object(part, deadline):
        await for_each(links_of(part).values(), lambda link: _drop_if_allowed(link, deadline))


async def _unset(part: Setting[Any], deadline: Deadline) -> None:
    if undoing := part.undoing():
        async with turn(undoing, deadline) as wait:
            if await wait.read(undoing.observe):
                await Settling(wait).run()
    elif part.why_left and not _is_still_declared(part):
        part.context.report.notice(f"Left {part.label} as it is: {part.why_left}.")


async def _delete_object(part: Object[Any], deadline: Deadline) -> bool:
    """Returns whether the object stays."""
    async with turn(part, deadline, f"{part.label} deleted") as wait:
        if _is_still_declared(part):
            if isinstance(part, Guest) and part.context.record.owned:
                await guests.hand_over(wait, part)
            return True
        is_ours = await guests.is_ours(wait, part) if isinstance(part, Guest) else part.context.record.owned
        if is_ours:
            await remove(wait, part)
        else:
            part.context.report.notice(
                f"Left {part.label} in the tenant, because the stack did not create it."
            )
        return not is_ours


async def _drop_if_allowed(link: Grant[Any], deadline: Deadline) -> None:
    """A group that stays cannot lose its last owner, and that must not block a destroy for ever."""
    try:
        await _drop(link, deadline)
    except Problem as problem:
        if not (isinstance(problem.__cause__, Refusal) and judge(problem.__cause__) is LAST_OWNER):
            raise
        link.context.report.warning(f"Left {link.label}: Azure does not remove a group's last owner.")
