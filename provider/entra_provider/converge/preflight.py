"""Asks the tenant about a create before anything is changed for it.

A preview needs no credentials. Without them it warns once, and the same questions are asked at `up`.
"""

import contextlib
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, TypeVar

from entra_provider.azure.errors import Problem, Refusal
from entra_provider.azure.spelling import format_time
from entra_provider.converge import permissions, subjects
from entra_provider.converge.compare import differences
from entra_provider.converge.declared import whole_manifest
from entra_provider.converge.ledger import Ledger
from entra_provider.converge.model import NotKnownYet
from entra_provider.converge.part import Marked, Part
from entra_provider.converge.record import Record
from entra_provider.converge.signing_in import begin
from entra_provider.converge.verdicts import NO_SUCH_ROLE, PASSING, if_readable, judge
from entra_provider.converge.waiting import Wait, monotonic

T = TypeVar("T")

PREVIEW_PATIENCE_S = 15
"""The engine checks one resource at a time, so an outage must not hold each one up."""
WORST_CLOCK_S = 86_400
_OFFLINE = "the tenant cannot be read"


class CannotSucceed(Problem):
    """The tenant has answered, and the create would fail."""


def unresolved(part: Part[Any]) -> Part[Any]:
    """The part as a replacement would start out, knowing nothing of its predecessor."""
    return type(part)(replace(part.context, record=Record(), outputs={}, ledger=Ledger()), part.want)


async def _ask(part: Part[Any], question: Callable[[Wait], Awaitable[T]], *, must: bool = False) -> T | None:
    """None if the tenant gives no answer. With `must`, an `up` waits for one or fails."""
    run, manifest = part.context.run, part.context.run.stack.manifest()
    must &= manifest.is_present and not manifest.is_preview
    if _OFFLINE in run.said and not must:
        return None
    try:
        deadline = await begin(part, "check")
        patience = deadline if must else replace(deadline, limit_s=PREVIEW_PATIENCE_S)
        # The part's label may hold a value that is not known yet.
        return await question(Wait(part, patience, f"an answer about {part.context.origin.name}"))
    except NotKnownYet:
        return None
    except Problem as problem:
        if must or isinstance(problem, CannotSucceed):
            raise
        _warn_of_no_answer(part, problem)
        return None


def _warn_of_no_answer(part: Part[Any], problem: Problem) -> None:
    if _OFFLINE not in part.context.run.said:
        part.context.run.said.add(_OFFLINE)
        why = getattr(problem, "gist", str(problem)).partition("\n")[0].partition(". ")[0].rstrip(".")
        part.context.report.warning(
            f"Roles, dates and replacements are not checked now, because {_OFFLINE} ({why}). `up` checks them."
        )


async def _resolve_role(wait: Wait) -> Refusal | None:
    """Azure's refusal, if there is no such role. Any other that would last is left for the create to report."""
    for _ in range(wait.enough):
        try:
            await wait.part.prepare()
        except Refusal as refusal:
            if refusal.code == NO_SUCH_ROLE:
                missing = refusal
                await wait.beat()
            elif judge(refusal).verdict in PASSING:
                await wait.bear(refusal)
                return await _resolve_role(wait)
            else:
                return None
        except Problem as ambiguity:
            raise CannotSucceed(ambiguity) from None
        else:
            return None
    return missing


async def role_of(part: Part[Any]) -> str | None:
    """The GUID of its role, if that can be found."""
    fresh = unresolved(part)
    if fresh.names_a_role:
        await _ask(fresh, _resolve_role, must=True)
    else:
        await fresh.prepare()
    return fresh.memory.get("role")


async def refuse_unknown_role(part: Part[Any]) -> None:
    async def question(wait: Wait) -> None:
        if missing := await _resolve_role(wait):
            manifest = await whole_manifest(wait)
            if not (manifest.makes_roles or _awaited(wait) & {"depends_on", *part.role_fields}):
                raise CannotSucceed(missing.message)
            part.context.report.warning(f"Unless this run makes that role, it will fail: {missing.message}")

    with contextlib.suppress(NotKnownYet):
        if part.names_a_role:
            await _ask(part, question)


def _awaited(wait: Wait) -> set[str]:
    declaration = wait.run.stack.manifest().with_urn(wait.part.context.origin.urn)
    return set(declaration.awaits) if declaration else {"depends_on"}


async def refuse_past_end(part: Part[Any]) -> None:
    async def azures_time(wait: Wait) -> float:
        if not wait.run.azure.clock.is_set:
            await wait.read(lambda: if_readable(part.tell_the_time()))
        return part.now

    with contextlib.suppress(NotKnownYet):
        end = part.ends_at
        if end is not None and end <= (await _ask(part, azures_time) or time.time() - WORST_CLOCK_S):
            when = format_time(datetime.fromtimestamp(end, UTC))
            raise CannotSucceed(f"its end, {when}, has passed. Declare a later one, or remove the resource.")


async def before_replacement(
    successor: Part[Any], predecessor: Part[Any] | None, *, deletes_first: bool
) -> None:
    """Raises if the create is bound to fail."""

    async def question(wait: Wait) -> None:
        obstacle = await _lacking_permissions(wait) or await _unfit_takeover(wait)
        if deletes_first and not obstacle:
            obstacle = await _obstacle(wait, predecessor)
        if obstacle:
            raise CannotSucceed(
                f"{successor.context.origin.name} would be replaced, but its replacement cannot be created: "
                f"{obstacle}. Nothing was deleted for it."
            )

    await _ask(unresolved(successor), question, must=deletes_first)


async def before_forced_replacement(successor: Part[Any]) -> None:
    """`--replace` makes no diff, so the first that we hear of it is a delete."""
    run, urn = successor.context.run, successor.context.origin.urn
    if urn in run.claims.predecessors or not (isinstance(successor, Marked) and successor.deletes_first):
        return
    async with run.locks[checked := f"replacement of {urn}"]:
        if checked not in run.cache:
            await before_replacement(successor, None, deletes_first=True)
            run.cache[checked] = True


async def _lacking_permissions(wait: Wait) -> str | None:
    lacking = await wait.read(lambda: permissions.lacking(wait.part))
    return f"the signed-in principal lacks {', '.join(lacking)}" if lacking else None


async def _lasting(wait: Wait, missing: Callable[[], Awaitable[str | None]]) -> str | None:
    """For something absent, which another resource of this run may be about to make, or have just made."""
    since = monotonic()
    while (found := await missing()) and _awaited(wait):
        if wait.run.stack.manifest().is_preview or wait.deadline.limit_s <= PREVIEW_PATIENCE_S:
            return None
        if monotonic() - since >= wait.window:
            break
        await wait.pause(found)
    return found


async def _unfit_takeover(wait: Wait) -> str | None:
    part = wait.part
    if not (isinstance(part, Marked) and part.existing_id):
        return None
    part.memory["id"] = part.existing_id

    async def missing() -> str | None:
        if await wait.agree(lambda: _exists(part), wait.enough):
            return None
        return f"existing_id is {part.existing_id}, and Azure has no such object"

    if absence := await _lasting(wait, missing):
        return absence
    seen = await wait.read(part.observe)
    wrong = differences(part.wanted(), seen.values) if seen else []
    fixed = [str(change) for change in wrong if part.needs_replacing(change.path[0], change.seen)]
    return f"on the object that existing_id names, {'; '.join(fixed)}" if fixed else None


async def _obstacle(wait: Wait, predecessor: Part[Any] | None) -> str | None:
    part = wait.part
    if part.role_fields and (no_role := await _resolve_role(wait)):
        return no_role.message
    if isinstance(part, Marked) and predecessor and not (part.existing_id or part.keyed_by_marker):
        holder = await wait.confirm(part.holder)
        if holder and not (holder.marker or "").startswith(part.context.origin.stack_mark):
            return f"{part.label} exists, and this stack did not make it"
    for name in part.link_fields:
        if deleted := await subjects.deleted(wait, getattr(part.want, name) or []):
            return f"{deleted} is in the recycle bin"

    async def missing() -> str | None:
        listed = [item for name in part.link_fields for item in getattr(part.want, name) or []]
        if wrong_id := await subjects.absent(wait, listed):
            return f"the directory has no object with the id {wrong_id}"
        return await wait.confirm(lambda: if_readable(part.obstacle()))

    return await _lasting(wait, missing)


async def is_still_deleted(part: Part[Any]) -> bool:
    """For an object that a refresh found in the recycle bin."""

    async def is_absent(wait: Wait) -> bool:
        return not await wait.agree(lambda: _exists(part), wait.beyond_doubt)

    return isinstance(part, Marked) and await _ask(part, is_absent, must=True) is not False


async def _exists(part: Part[Any]) -> bool:
    return await part.observe() is not None
