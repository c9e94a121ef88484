"""Asks the tenant about a create before anything is changed for it.

A preview needs no credentials. Without them it warns once, and the same questions are asked at `up`.
"""

import contextlib
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import UTC, datetime
from typing import TypeVar

from entra_provider.azure.deadline import Deadline, monotonic
from entra_provider.azure.error_table import NO_SUCH_ROLE, PASSING, classify, if_readable
from entra_provider.azure.errors import ApiError, Problem
from entra_provider.azure.spelling import format_time
from entra_provider.converge import inputs, permissions
from entra_provider.converge.consistency import subjects
from entra_provider.converge.consistency.polling import Failure, summary_of
from entra_provider.converge.consistency.starting import TwoSignIns, begin
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.interfaces import ChecksCreate
from entra_provider.converge.program.declared import whole_manifest
from entra_provider.converge.resource import Resource
from entra_provider.converge.state.ledger import Ledger
from entra_provider.converge.state.record import Record
from entra_provider.endpoints.arm import SUBSCRIPTIONS
from entra_provider.values.model import Model, NotKnownYet

T = TypeVar("T")
R = TypeVar("R", bound=Resource)

PREVIEW_PATIENCE_S = 15
"""The engine checks one resource at a time, so an outage must not delay each of them for long."""
WORST_CLOCK_S = 86_400
"""How wrong this machine's clock may be, if Azure cannot be asked for the time."""
OFFLINE = "the tenant cannot be read"


class CannotSucceed(Problem):
    """The tenant has answered, and the create would fail."""


def without_state(resource: R, inputs: Model | None = None) -> R:
    """The resource as a replacement starts out, knowing nothing of its predecessor."""
    record = Record(memory=resource.memory_type())
    return type(resource)(
        replace(resource.context, record=record, outputs={}, ledger=Ledger()), inputs or resource.inputs
    )


async def ask(
    resource: Resource, question: Callable[[Wait], Awaitable[T]], *, must: bool = False, unchecked: str = ""
) -> T | None:
    """None if the tenant gives no answer. With `must`, an `up` waits for one or fails.

    `unchecked` is what the preview cannot show without an answer, if each resource should say so for itself.
    """
    run, manifest = resource.context.run, resource.context.run.stack.manifest()
    must &= manifest.is_present and not manifest.is_preview
    why = f"{OFFLINE} now"
    try:
        if must or OFFLINE not in run.said:
            deadline = await begin(resource, "check")
            patience = deadline if must else Deadline("check", deadline.started, PREVIEW_PATIENCE_S)
            # The resource's label may contain a value that is not known yet.
            return await question(Wait(resource, patience, f"an answer about {resource.context.origin.name}"))
    except NotKnownYet:
        return None
    except Problem as problem:
        if must or isinstance(problem, CannotSucceed | TwoSignIns):
            raise
        why = summary_of(problem).partition("\n")[0].partition(". ")[0].rstrip(".")
        # A caller who may not read one policy can still read the next group.
        if not (unchecked and isinstance(problem, Failure) and problem.is_refusal):
            _warn_of_no_answer(resource, why)
            why = f"{OFFLINE} now"
    if unchecked:
        resource.context.report.warning(f"The preview cannot show {unchecked}: {why}.")
    return None


def _warn_of_no_answer(resource: Resource, why: str) -> None:
    if OFFLINE not in resource.context.run.said:
        resource.context.run.said.add(OFFLINE)
        resource.context.report.warning(
            f"Roles, dates and replacements are not checked now, because {OFFLINE} ({why}). `up` checks them."
        )


async def _resolve_role(wait: Wait) -> ApiError | None:
    """Azure's error, if there is no such role. Any other lasting error is left for the create to report."""
    for _ in range(wait.confirming_reads):
        try:
            await inputs.resolve_role(wait.resource)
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


async def is_role_missing(wait: Wait) -> bool:
    return await _resolve_role(wait) is not None


async def role_of(resource: Resource) -> str | None:
    """The GUID of the role that its inputs name now, if that can be found."""
    fresh = without_state(resource)
    if inputs.has_role_by_name(fresh):
        await ask(fresh, _resolve_role, must=True)
    else:
        await inputs.resolve_role(fresh)
    return fresh.memory.role


async def refuse_unknown_role(resource: Resource) -> None:
    async def question(wait: Wait) -> None:
        if missing := await _resolve_role(wait):
            manifest = await whole_manifest(wait)
            given = inputs.given_role(resource)
            if is_declared := given and given[1].is_declared(resource, given[0]):
                return
            may_be_made = manifest.makes_roles or is_declared is None
            if not (may_be_made or _awaited(wait) & {"depends_on", *inputs.role_inputs(resource)}):
                raise CannotSucceed(missing.message)
            resource.context.report.warning(
                f"Unless this run makes that role, it will fail: {missing.message}"
            )

    with contextlib.suppress(NotKnownYet):
        if inputs.has_role_by_name(resource):
            await ask(resource, question)


def _awaited(wait: Wait) -> set[str]:
    declaration = wait.run.stack.manifest().with_urn(wait.resource.context.origin.urn)
    return set(declaration.awaits) if declaration else {"depends_on"}


async def time_in_azure(resource: Resource) -> float | None:
    async def any_cheap_read() -> object:
        if resource.backend.on_arm:
            return await resource.arm.get(f"/{SUBSCRIPTIONS.path}", version=SUBSCRIPTIONS.version)
        return await resource.graph.get("/v1.0/organization", select="id")

    async def azures_time(wait: Wait) -> float:
        if not wait.run.azure.clock.is_set:
            await wait.read(lambda: if_readable(any_cheap_read()))  # even an error has a `Date` header
        return resource.now

    return await ask(resource, azures_time)


async def refuse_past_end(resource: Resource, end: float) -> None:
    if end <= (await time_in_azure(resource) or time.time() - WORST_CLOCK_S):
        when = format_time(datetime.fromtimestamp(end, UTC))
        raise CannotSucceed(f"its end, {when}, has passed. Declare a later one, or remove the resource.")


async def refuse_impossible_import(resource: Resource) -> None:
    """Without this, a mistaken `import_` of a grant would give the access, where the user meant to change nothing."""
    fresh = without_state(resource)

    async def question(wait: Wait) -> None:
        no_role = await _resolve_role(wait)
        if why := no_role.message if no_role else await fresh.ownership.why_not_importable(wait, fresh):
            raise CannotSucceed(
                f"import_ is set, but {why}. Correct the arguments, or remove import_ to create it."
            )

    await ask(fresh, question, must=True)


async def before_replacement(new: Resource, old: Resource | None, *, deletes_first: bool) -> None:
    """Raises if the create is bound to fail."""
    successor = without_state(new)

    async def question(wait: Wait) -> None:
        obstacle = (
            await _lacking_permissions(wait)
            or await successor.ownership.obstacle(wait, successor, old if deletes_first else None)
            or (deletes_first and await _obstacle(wait))
        )
        if obstacle:
            raise CannotSucceed(
                f"{successor.context.origin.name} would be replaced, but its replacement cannot be created: "
                f"{obstacle}. Nothing was deleted for it."
            )

    await ask(successor, question, must=deletes_first)


async def before_forced_replacement(successor: Resource) -> None:
    """`--replace` makes no diff, so the first that we hear of it is a delete."""
    run, urn = successor.context.run, successor.context.origin.urn
    if urn in run.claims.predecessors or not inputs.deletes_first(successor):
        return
    async with run.locks[checked := f"replacement of {urn}"]:
        if checked not in run.cache:
            await before_replacement(successor, None, deletes_first=True)
            run.cache[checked] = True


async def _lacking_permissions(wait: Wait) -> str | None:
    lacking = await wait.read(lambda: permissions.lacking(wait.resource))
    return f"the signed-in principal lacks {', '.join(lacking)}" if lacking else None


async def lasting_absence(wait: Wait, missing: Callable[[], Awaitable[str | None]]) -> str | None:
    """What `missing` says, unless another resource of this run may be about to make it, or have just made it."""
    since = monotonic()
    while (found := await missing()) and _awaited(wait):
        if wait.run.stack.manifest().is_preview or wait.deadline.limit_s <= PREVIEW_PATIENCE_S:
            return None
        if monotonic() - since >= wait.window:
            break
        await wait.pause(found)
    return found


async def _obstacle(wait: Wait) -> str | None:
    resource = wait.resource
    if inputs.role_inputs(resource) and (no_role := await _resolve_role(wait)):
        return no_role.message
    lists = resource.Inputs.annotated(inputs.Links)
    listed = [item for name in lists for item in inputs.items_of(resource, name)]
    if deleted := await subjects.deleted(wait, listed):
        return f"{deleted} is in the recycle bin"

    async def missing() -> str | None:
        if wrong_id := await subjects.absent(wait, listed):
            return f"the directory has no object with the id {wrong_id}"
        if isinstance(resource, ChecksCreate):
            return await wait.confirm(lambda: if_readable(resource.obstacle()))
        return None

    return await lasting_absence(wait, missing)


async def is_still_deleted(entity: Resource) -> bool:
    """For an entity that a refresh found in the recycle bin. It counts as deleted unless the tenant shows it."""
    return not await ask(entity, lambda wait: exists(wait, entity, wait.conclusive_reads), must=True)


async def exists(wait: Wait, resource: Resource, reads: int) -> bool:
    async def is_shown() -> bool:
        return await resource.observe() is not None

    return bool(await wait.agree(is_shown, reads))
