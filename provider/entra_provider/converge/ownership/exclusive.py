"""Exclusive lists. Their surplus is what the tenant has in them and the program does not declare."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Container, Sequence
from functools import partial
from typing import TypeVar

from entra_provider.azure.deadline import Deadline, monotonic
from entra_provider.azure.error_table import ErrorClass, classify
from entra_provider.azure.errors import ApiError, Problem
from entra_provider.converge.consistency import subjects
from entra_provider.converge.consistency.polling import Streak
from entra_provider.converge.consistency.removal import remove
from entra_provider.converge.consistency.settling import Vanished
from entra_provider.converge.consistency.starting import default_timeout
from entra_provider.converge.consistency.waiting import Wait, locked
from entra_provider.converge.inputs import Exclusive, Listing, existing_id_of, links_of
from entra_provider.converge.inspection import preflight
from entra_provider.converge.inspection.names import Names
from entra_provider.converge.interfaces import Scheduled
from entra_provider.converge.ownership.adopted import Grant, requirement_behind
from entra_provider.converge.ownership.links import failures_of, raise_all
from entra_provider.converge.program import sparing
from entra_provider.converge.program.declared import may_add_to
from entra_provider.converge.resource import Resource
from entra_provider.converge.state.record import SURPLUS
from entra_provider.values.compare import Difference, first_few
from entra_provider.values.model import Values

T = TypeVar("T")

MOST_NAMED = 100
_LOCK_OUT = "revoking it could lock out the signed-in principal. Declare it, or remove it by hand"
_LAST_OWNER = "it is the group's last owner"


def _switched_on(resource: Resource) -> dict[str, Exclusive]:
    notes = resource.Inputs.annotated(Exclusive)
    return {flag: note for flag, note in notes.items() if getattr(resource.inputs, flag)}


def is_exclusive(resource: Resource) -> bool:
    return bool(_switched_on(resource))


async def surplus(wait: Wait, resource: Resource) -> list[Grant]:
    """What `up` would revoke, unless another resource claims its key. It only reads.

    Raises `Problem` if a list cannot be read whole.
    """
    going, _ = await _split(wait, resource, await _unlisted(wait, resource))
    return going


async def _read(resource: Resource, ignored: Container[str]) -> Listing:
    listings = [await note.read(resource) for note in _switched_on(resource).values()]
    grants = {grant.key: grant for each in listings for grant in each.grants if grant.key not in ignored}
    doubtful = {key for each in listings for key in each.doubtful if key in grants}
    return Listing([grants[key] for key in sorted(grants)], doubtful)


async def _required(wait: Wait, resource: Resource, look: Callable[[], Awaitable[T]]) -> T:
    """A 404 is never an empty list. It is waited out, unless the object itself is gone."""

    async def unless_gone() -> T:
        try:
            return await look()
        except ApiError as error:
            is_settled = resource.now >= resource.context.record.written + wait.window
            is_suspect = is_settled and classify(error).error_class is ErrorClass.MISSING
            if is_suspect and not await preflight.exists(wait, resource, wait.conclusive_reads):
                cure = "Check the id. If it was deleted outside Pulumi, run `pulumi up --refresh`."
                raise Vanished(str(wait.failure("it does not exist", cure))) from None
            raise

    return await wait.require(unless_gone)


async def _unlisted(wait: Wait, resource: Resource, held: frozenset[str] = frozenset()) -> list[Grant]:
    """What the tenant has, and neither the resource's own lists nor `held` name."""
    if not is_exclusive(resource):
        return []
    ignored = held | links_of(resource).keys() | wait.run.removed
    streak: Streak[list[str]] = Streak(wait)
    doubtful_since: dict[str, float] = {}
    has_seen_any = False
    while True:
        listing = await _required(wait, resource, partial(_read, resource, ignored))
        length = streak.add([grant.label for grant in listing.grants])
        has_seen_any |= bool(listing.grants)
        if doubt := _doubt_about(wait, resource, listing, doubtful_since):
            streak.reset()
            await wait.pause(doubt)
        elif length >= (wait.conclusive_reads if has_seen_any else wait.confirming_reads):
            are_void = await asyncio.gather(
                *(_is_of_deleted_principal(wait, each) for each in listing.grants)
            )
            return [grant for grant, is_void in zip(listing.grants, are_void, strict=True) if not is_void]
        else:
            await (wait.pause("Azure's replicas disagree") if streak.just_broke else wait.poll_pause())


def _doubt_about(wait: Wait, resource: Resource, listing: Listing, since: dict[str, float]) -> str | None:
    """Why no number of agreeing reads would do yet."""
    for grant in listing.grants:
        removed_at = resource.context.record.had_until((SURPLUS,), grant.key)
        if (left := removed_at + wait.window - resource.now) > 0:
            return f"we removed {grant.label}, and a replica may show it for {left:.0f} s more"
        if grant.key in listing.doubtful:
            left = since.setdefault(grant.key, monotonic()) + wait.window - monotonic()
            if left > 0:
                return f"PIM does not list {grant.label}, so for {left:.0f} s more it may be an activation"
    return None


async def _is_of_deleted_principal(wait: Wait, grant: Grant) -> bool:
    """PIM can list such a schedule for a week, and refuses to remove it. It gives nobody access."""
    principals = [grant.principal] if grant.principal and isinstance(grant, Scheduled) else []
    return bool(await subjects.absent(wait, principals))


async def _split(
    wait: Wait, resource: Resource, found: Sequence[Grant]
) -> tuple[list[Grant], dict[Grant, str]]:
    """Those that can go, and the others with the reason why they stay."""
    staying = {grant: _LOCK_OUT for grant in found if resource.context.is_caller(grant.principal)}
    going = [grant for grant in found if grant not in staying]
    for note in _switched_on(resource).values() if going else ():
        look = partial(_required, wait, resource, partial(note.last_owner, resource, going))
        last = await wait.agree(look, wait.confirming_reads)
        staying |= {grant: _LAST_OWNER for grant in going if grant.key == last}
    return [grant for grant in going if grant not in staying], staying


async def _named(wait: Wait, grant: Grant) -> str:
    """With the principal's id too, which is needed to declare the access or to give it back."""
    named = await Names(wait).in_text(grant.label)
    return named if str(grant.principal) in named else f"{named} [{grant.principal}]"


async def _lines(wait: Wait, grants: Sequence[Grant]) -> str:
    """For the end of a warning."""
    names = await asyncio.gather(*(_named(wait, grant) for grant in grants[:MOST_NAMED]))
    return "\n  " + first_few([*names, *(grant.label for grant in grants[MOST_NAMED:])], "\n  ", MOST_NAMED)


async def _removable(wait: Wait, found: Sequence[Grant]) -> list[Grant]:
    going, staying = await _split(wait, wait.resource, found)
    for grant, why in staying.items():
        _warn_of_staying(grant, await _named(wait, grant), why)
    return going


def _warn_of_staying(grant: Grant, name: str, why: str) -> None:
    grant.context.report.warning(f"Left {name}, although the program does not declare it: {why}.")


@contextlib.asynccontextmanager
async def _reading(resource: Resource, deadline: Deadline) -> AsyncIterator[Wait]:
    flags = " and ".join(_switched_on(resource))
    async with locked(resource, deadline, f"the whole lists of {resource.label}, for {flags}") as wait:
        yield wait


async def find_drift(resource: Resource, deadline: Deadline) -> list[Difference]:
    """For a refresh. The surplus never goes into a stored list, or a destroy would revoke it."""
    if not is_exclusive(resource):
        return []
    context, record = resource.context, resource.context.record
    async with _reading(resource, deadline) as wait:
        held = await sparing.keys_in_state(wait)
        going = await _removable(wait, await _unlisted(wait, resource, frozenset(held)))
    record.spared = [key for key in record.spared if key not in held]
    record.undecided = [grant.key for grant in going if grant.key in record.undecided]
    if not going:
        return []
    context.report.warning(
        "Azure differs from the program: no resource has this access, so the next `up` removes it unless you "
        f"declare it.{await _lines(wait, going)}"
    )
    return [Difference((SURPLUS,), False, True)]


async def remove_surplus(resource: Resource, deadline: Deadline) -> None:
    """The last step of a create or an update, since a declared owner must be there before the others go."""
    context, record = resource.context, resource.context.record
    if not is_exclusive(resource) or resource.id in context.run.made:
        record.spared, record.undecided = [], []
        return
    async with _reading(resource, deadline) as wait:
        # After an alias, state has this resource's own lists under its old name.
        held = await sparing.keys_in_state(wait) - context.ledger.confirmed
        found = await _unlisted(wait, resource, frozenset(held))
    problems = await failures_of(await _decide(wait, found), partial(_revoke, deadline=deadline))
    for write in context.ledger.writes:
        if write.key in context.run.removed:
            record.note_recent((SURPLUS,), write.key, write.key, round(write.at, 1))
    raise_all(problems)


async def _decide(wait: Wait, found: Sequence[Grant]) -> list[Grant]:
    """Those that go in this run. It notes in the record what a later run must look at again."""
    context, record = wait.resource.context, wait.resource.context.record
    spared = await sparing.spared_by_program(wait, [grant.key for grant in found])
    going = await _removable(wait, [grant for grant in found if grant.key not in spared.declared])
    undecided = [grant for grant in going if grant.key in spared.undecided]
    record.spared, record.undecided = sorted(spared.declared), [grant.key for grant in undecided]
    for why in dict.fromkeys(spared.undecided[grant.key] for grant in undecided):
        lines = await _lines(wait, [grant for grant in undecided if spared.undecided[grant.key] == why])
        context.report.warning(
            f"Left this access for now, because {why}. Run `pulumi up` again, which removes what no resource "
            f"has by then.{lines}"
        )
    return [grant for grant in going if grant.key not in spared.undecided]


async def _revoke(grant: Grant, deadline: Deadline) -> None:
    try:
        async with locked(grant, deadline, f"{grant.label} removed, since nothing declares it") as wait:
            name = await _named(wait, grant)
            await remove(wait, grant.remove, grant.key)
    except Problem as problem:
        if not requirement_behind(problem, grant):
            raise
        _warn_of_staying(grant, name, _LAST_OWNER)
        return
    remains = await subjects.ask_on_the_side(wait, grant.outlasting) if isinstance(grant, Scheduled) else None
    sequel = f" But {remains}." if remains else ""
    grant.context.report.warning(f"Removed {name}, which the program does not declare.{sequel}")


def _planning_wait(resource: Resource, operation: str) -> Wait:
    deadline = Deadline(operation, monotonic(), default_timeout(resource))
    return Wait(resource, deadline, "all that the program declares")


async def is_due(resource: Resource) -> bool:
    """For a diff. A member was spared for a `GroupMember` that the program has dropped before it was ever created."""
    is_sparing = bool(resource.context.record.spared)
    return is_sparing and await sparing.has_spared_for_nobody(_planning_wait(resource, "diff"))


async def refuse_emptying(resource: Resource, before: Values) -> None:
    """`members=config.get_object("members")` is None if the key is missing, and that must not empty a group."""
    if not (before or existing_id_of(resource) is not None):
        return
    for flag, note in _switched_on(resource).items():
        name = note.list_input
        if name is None or getattr(resource.inputs, name) is not None:
            continue
        is_new = not before.get(flag) or name in before
        if is_new and not await may_add_to(_planning_wait(resource, "check"), name):
            raise Problem(
                f"{flag} would remove all the {name}, since {name} is unset and no other resource declares one. "
                f"List those who stay. If nobody does, say so with {name}=[]."
            )
