"""Asks the tenant about a create before anything is changed for it.

A preview needs no credentials. Without them it warns once, and the same questions are asked at `up`.
"""

import contextlib
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, TypeVar

from entra_provider.azure.error_table import NO_SUCH_ROLE, PASSING, classify, if_readable
from entra_provider.azure.errors import ApiError, Problem
from entra_provider.azure.spelling import format_time
from entra_provider.converge import permissions
from entra_provider.converge.consistency import subjects
from entra_provider.converge.consistency.waiting import Wait, monotonic
from entra_provider.converge.program.declared import whole_manifest
from entra_provider.converge.resource import Marked, Resource
from entra_provider.converge.signing_in import begin
from entra_provider.converge.state.ledger import Ledger
from entra_provider.converge.state.record import Record
from entra_provider.values.compare import differences
from entra_provider.values.model import NotKnownYet

T = TypeVar("T")

PREVIEW_PATIENCE_S = 15
"""The engine checks one resource at a time, so an outage must not hold each one up."""
WORST_CLOCK_S = 86_400
_OFFLINE = "the tenant cannot be read"


class CannotSucceed(Problem):
    """The tenant has answered, and the create would fail."""


def unresolved(resource: Resource[Any]) -> Resource[Any]:
    """The part as a replacement would start out, knowing nothing of its predecessor."""
    return type(resource)(
        replace(resource.context, record=Record(), outputs={}, ledger=Ledger()), resource.inputs
    )


async def _ask(
    resource: Resource[Any], question: Callable[[Wait], Awaitable[T]], *, must: bool = False
) -> T | None:
    """None if the tenant gives no answer. With `must`, an `up` waits for one or fails."""
    run, manifest = resource.context.run, resource.context.run.stack.manifest()
    must &= manifest.is_present and not manifest.is_preview
    if _OFFLINE in run.said and not must:
        return None
    try:
        deadline = await begin(resource, "check")
        patience = deadline if must else replace(deadline, limit_s=PREVIEW_PATIENCE_S)
        # The part's label may hold a value that is not known yet.
        return await question(Wait(resource, patience, f"an answer about {resource.context.origin.name}"))
    except NotKnownYet:
        return None
    except Problem as problem:
        if must or isinstance(problem, CannotSucceed):
            raise
        _warn_of_no_answer(resource, problem)
        return None


def _warn_of_no_answer(resource: Resource[Any], problem: Problem) -> None:
    if _OFFLINE not in resource.context.run.said:
        resource.context.run.said.add(_OFFLINE)
        why = getattr(problem, "gist", str(problem)).partition("\n")[0].partition(". ")[0].rstrip(".")
        resource.context.report.warning(
            f"Roles, dates and replacements are not checked now, because {_OFFLINE} ({why}). `up` checks them."
        )


async def _resolve_role(wait: Wait) -> ApiError | None:
    """Azure's refusal, if there is no such role. Any other that would last is left for the create to report."""
    for _ in range(wait.confirming_reads):
        try:
            await wait.resource.prepare()
        except ApiError as error:
            if error.code == NO_SUCH_ROLE:
                missing = error
                await wait.poll_pause()
            elif classify(error).error_class in PASSING:
                await wait.back_off_or_raise(error)
                return await _resolve_role(wait)
            else:
                return None
        except Problem as ambiguity:
            raise CannotSucceed(ambiguity) from None
        else:
            return None
    return missing


async def role_of(resource: Resource[Any]) -> str | None:
    """The GUID of its role, if that can be found."""
    fresh = unresolved(resource)
    if fresh.names_a_role:
        await _ask(fresh, _resolve_role, must=True)
    else:
        await fresh.prepare()
    return fresh.memory.get("role")


async def refuse_unknown_role(resource: Resource[Any]) -> None:
    async def question(wait: Wait) -> None:
        if missing := await _resolve_role(wait):
            manifest = await whole_manifest(wait)
            if not (manifest.makes_roles or _awaited(wait) & {"depends_on", *resource.role_fields}):
                raise CannotSucceed(missing.message)
            resource.context.report.warning(
                f"Unless this run makes that role, it will fail: {missing.message}"
            )

    with contextlib.suppress(NotKnownYet):
        if resource.names_a_role:
            await _ask(resource, question)


def _awaited(wait: Wait) -> set[str]:
    declaration = wait.run.stack.manifest().with_urn(wait.resource.context.origin.urn)
    return set(declaration.awaits) if declaration else {"depends_on"}


async def refuse_past_end(resource: Resource[Any]) -> None:
    async def azures_time(wait: Wait) -> float:
        if not wait.run.azure.clock.is_set:
            await wait.read(lambda: if_readable(resource.tell_the_time()))
        return resource.now

    with contextlib.suppress(NotKnownYet):
        end = resource.ends_at
        if end is not None and end <= (await _ask(resource, azures_time) or time.time() - WORST_CLOCK_S):
            when = format_time(datetime.fromtimestamp(end, UTC))
            raise CannotSucceed(f"its end, {when}, has passed. Declare a later one, or remove the resource.")


async def before_replacement(
    successor: Resource[Any], predecessor: Resource[Any] | None, *, deletes_first: bool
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


async def before_forced_replacement(successor: Resource[Any]) -> None:
    """`--replace` makes no diff, so the first that we hear of it is a delete."""
    run, urn = successor.context.run, successor.context.origin.urn
    if urn in run.claims.predecessors or not (isinstance(successor, Marked) and successor.deletes_first):
        return
    async with run.locks[checked := f"replacement of {urn}"]:
        if checked not in run.cache:
            await before_replacement(successor, None, deletes_first=True)
            run.cache[checked] = True


async def _lacking_permissions(wait: Wait) -> str | None:
    lacking = await wait.read(lambda: permissions.lacking(wait.resource))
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
    resource = wait.resource
    if not (isinstance(resource, Marked) and resource.existing_id):
        return None
    resource.memory["id"] = resource.existing_id

    async def missing() -> str | None:
        if await wait.agree(lambda: _exists(resource), wait.confirming_reads):
            return None
        return f"existing_id is {resource.existing_id}, and Azure has no such object"

    if absence := await _lasting(wait, missing):
        return absence
    observed = await wait.read(resource.observe)
    wrong = differences(resource.desired(), observed.values) if observed else []
    fixed = [str(change) for change in wrong if resource.needs_replacing(change.path[0], change.observed)]
    return f"on the object that existing_id names, {'; '.join(fixed)}" if fixed else None


async def _obstacle(wait: Wait, predecessor: Resource[Any] | None) -> str | None:
    resource = wait.resource
    if resource.role_fields and (no_role := await _resolve_role(wait)):
        return no_role.message
    if (
        isinstance(resource, Marked)
        and predecessor
        and not (resource.existing_id or resource.keyed_by_marker)
    ):
        holder = await wait.confirm(resource.holder)
        if holder and not (holder.marker or "").startswith(resource.context.origin.stack_mark):
            return f"{resource.label} exists, and this stack did not make it"
    for name in resource.link_fields:
        if deleted := await subjects.deleted(wait, getattr(resource.inputs, name) or []):
            return f"{deleted} is in the recycle bin"

    async def missing() -> str | None:
        listed = [item for name in resource.link_fields for item in getattr(resource.inputs, name) or []]
        if wrong_id := await subjects.absent(wait, listed):
            return f"the directory has no object with the id {wrong_id}"
        return await wait.confirm(lambda: if_readable(resource.obstacle()))

    return await _lasting(wait, missing)


async def is_still_deleted(resource: Resource[Any]) -> bool:
    """For an object that a refresh found in the recycle bin."""

    async def is_absent(wait: Wait) -> bool:
        return not await wait.agree(lambda: _exists(resource), wait.conclusive_reads)

    return isinstance(resource, Marked) and await _ask(resource, is_absent, must=True) is not False


async def _exists(resource: Resource[Any]) -> bool:
    return await resource.observe() is not None
