"""Grants: one that exists is adopted, and it is revoked with its resource unless the program still declares it."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from entra_provider.azure.deadline import Deadline, monotonic
from entra_provider.azure.error_table import ErrorClass, classify, if_readable
from entra_provider.azure.errors import ApiError, Problem
from entra_provider.converge.consistency import subjects
from entra_provider.converge.consistency.owed import owed_by_update
from entra_provider.converge.consistency.removal import remove
from entra_provider.converge.consistency.settling import Options, Settling, note_write
from entra_provider.converge.consistency.waiting import Wait, locked
from entra_provider.converge.inspection import forecast, leftovers
from entra_provider.converge.inspection.forecast import Action, Forecast
from entra_provider.converge.inspection.leftovers import RUN_AGAIN, Leftover
from entra_provider.converge.inspection.names import Names
from entra_provider.converge.interfaces import Scheduled
from entra_provider.converge.ownership import narrowed
from entra_provider.converge.ownership.strategy import Ownership
from entra_provider.converge.program.claims import object_key
from entra_provider.converge.program.declared import claimants_of
from entra_provider.converge.program.keeping import keep_if_declared
from entra_provider.converge.resource import Observation, Resource
from entra_provider.converge.state.record import MISSING, WIDENED
from entra_provider.values.compare import Difference

MOST_ADOPTIONS_NAMED = 50
"""Of one resource's links. Each name costs a request."""
REVOKED = (
    "Revoked, with a warning if it existed before the stack adopted it. "
    "An adopted grant of the signed-in principal is left, because revoking it would be a lock-out."
)


@dataclass(frozen=True)
class Required:
    """Azure will not leave an object without this grant."""

    object_id: str
    why: str


class Grant(Resource):
    """A membership, a role, a credential: something that is named by what it gives, and to whom."""

    @abstractmethod
    async def create(self) -> None:
        """Azure must refuse a second create. If it would not, look first and raise `already_there`."""

    @abstractmethod
    async def remove(self) -> None: ...

    @property
    def principal(self) -> str | None:
        """Who gets the access."""
        return None

    @property
    def subjects(self) -> tuple[str, ...]:
        return (self.principal,) if self.principal else ()

    async def other_keys(self) -> list[str]:
        """Keys under which state may have this same grant, as a custom Entra role's has under its second id."""
        return []

    async def why_not_ours(self) -> str | None:
        """Says so if what exists under this key is another kind of access, such as a user's own activation."""
        return None

    async def why_not_adoptable(self) -> str | None:
        return await self.why_not_ours()

    def required_by(self, error: ApiError) -> Required | None:
        """If that is why Azure refused the removal."""
        return None

    async def why_required(self) -> str | None:
        """For a forecast: why Azure would refuse the removal."""
        return None

    def may_go_first(self, *, has_others: bool) -> bool:
        """In a list: whether it can be removed before the new entries are added."""
        return True


class Adopted(Ownership[Grant]):
    needs_subjects: ClassVar[bool] = True

    def __init__(self, *, is_role: bool = False, on_destroy: str = REVOKED) -> None:
        self.is_role = is_role
        """Granting a role is worth a further read, to warn of a disabled account."""
        self.on_destroy = on_destroy

    async def acquire(self, wait: Wait, resource: Grant) -> Observation:
        observed = await narrowed.within_scope(wait, partial(grant, wait, resource), may_create=True)
        await self._warn_if_disabled(wait, resource, is_repair=resource.key in wait.run.found_gone)
        return observed

    async def update(self, wait: Wait, old: Grant, new: Grant) -> Observation:
        record = new.context.record
        if is_unsure := record.is_unsure(new.key):
            converge = partial(grant, wait, new, owed=owed_by_update(old, new))
        else:
            converge = partial(super().update, wait, old, new)
        observed = await narrowed.within_scope(wait, converge, may_create=is_unsure or bool(record.drift))
        if wait.has_written:
            await self._warn_if_disabled(wait, new, is_repair=MISSING in record.drift)
        return observed

    async def _warn_if_disabled(self, wait: Wait, resource: Grant, *, is_repair: bool) -> None:
        resource.context.ledger.has_settled = True  # Ctrl-C during this read must not make the grant unsure
        if self.is_role or is_repair:
            await subjects.warn_if_disabled(wait, resource.principal)

    def settling_options(self, resource: Grant) -> Options:
        return Options(create_again=partial(narrowed.create_unless_widened, resource))

    def note_unfinished_create(self, resource: Grant) -> None:
        resource.context.record.set_unsure(resource.key, True)

    async def release(self, resource: Grant, deadline: Deadline) -> None:
        async with locked(resource, deadline, f"{resource.label} removed") as wait:
            await narrowed.revoke_widened(wait)
            for key in (resource.key, *(await wait.read(resource.other_keys) or ())):
                if await keep_if_declared(wait, key):
                    return
            try:
                await revoke(wait, resource)
            except Problem as problem:
                required = requirement_behind(problem, resource)
                if not (required and await _is_deleted_next(wait, required.object_id)):
                    raise
                resource.context.report.warning(f"Left {resource.label}: {required.why}")

    async def forecast_acquire(self, wait: Wait, resource: Grant) -> Forecast:
        observed = await forecast.look(wait)
        if why_not := await _why_not_adoptable(wait, resource):
            return Forecast(Action.FAIL, resource.label, why_not)
        if observed is None:
            return Forecast(Action.CREATE, resource.label)
        return forecast.of_existing(Action.ADOPT, resource, observed)

    async def forecast_update(self, wait: Wait, old: Grant, new: Grant) -> Forecast:
        found = await super().forecast_update(wait, old, new)
        found = found if found.observed else Forecast(Action.CREATE, new.label)
        found.links += await _widened(wait)
        return found

    async def forecast_release(self, wait: Wait, resource: Grant) -> Forecast:
        keys = (resource.key, *(await wait.read(resource.other_keys) or ()))
        found = forecast.kept_by(resource, *keys) or await _forecast_revoke(wait, resource)
        found.links += await _widened(wait)
        return found

    def is_somebody_elses(self, resource: Grant) -> bool:
        return resource.context.record.is_adopted(resource.key)

    async def left_by_create(self, wait: Wait, resource: Grant) -> Leftover:
        if widened := await narrowed.find_widened(wait):
            return Leftover(
                [f"Azure ignored the scope, and {widened.grant.label} exists"],
                f"{RUN_AGAIN}. That revokes it, and grants what was declared.",
                "Revoke it by hand, and the same role at the declared scope if that exists too.",
            )
        if not (observed := await leftovers.look(wait, resource)):
            return Leftover()
        snapshot = await wait.run.stack.snapshot(resource.context.origin.urn)
        resource.remember(observed)
        if snapshot and snapshot.with_id(resource.id, resource.context.origin.kind):
            return Leftover()
        return Leftover(
            [f"{resource.label} exists, and is in no state"],
            f"{RUN_AGAIN}. It is adopted.",
            "Unless it was there before, revoke it by hand. Or keep it as above, and then take it out of the program.",
        )


async def grant(
    wait: Wait, resource: Grant, *, parent_is_new: bool = False, owed: Iterable[Difference] = ()
) -> Observation:
    """Writes before it reads: a replica may still show a grant that was just revoked, but a write is not fooled."""
    record = resource.context.record
    was_ours = record.is_unsure(resource.key) and not record.is_adopted(resource.key)
    is_caller = resource.context.is_caller(resource.principal)
    # The caller's own grant counts as adopted until Azure has accepted our create, since a mistake is a lock-out.
    record.set_adopted(resource.key, is_caller and not (was_ours or parent_is_new))
    error = await _create(wait, resource)
    # If an earlier attempt lost its reply, "already exists" is our own work.
    is_ours = was_ours or parent_is_new or (wait.may_have_landed and not is_caller)
    record.set_adopted(resource.key, bool(error) and not is_ours)
    note_write(wait)
    if error and (why_not := await _why_not_adoptable(wait, resource)):
        raise wait.failure(
            why_not,
            "That is not this resource's to adopt. Remove it, or wait until it ends. "
            "If you renamed the resource, give it an alias.",
        )
    settling = Settling(wait, just_made=not error, owed=owed if error else ())
    observed = await settling.run()
    record.set_adopted(resource.key, not (settling.just_made or is_ours))
    if record.is_adopted(resource.key):
        await _announce_adoption(wait, resource, settling.what_changed(observed))
    return observed


async def _announce_adoption(wait: Wait, resource: Grant, what_changed: str) -> None:
    resource.context.ledger.adoptions += 1
    if resource.context.ledger.adoptions <= MOST_ADOPTIONS_NAMED:
        text = f"Adopted {resource.label}, which already existed. The stack now owns it."
        resource.context.report.notice(await Names(wait).in_text(text) + what_changed)


async def _create(wait: Wait, resource: Grant) -> ApiError | None:
    doubt_until, expected = monotonic() + wait.window, [ErrorClass.EXISTS, ErrorClass.POLICY]
    create = partial(narrowed.create_unless_widened, resource)
    while True:
        error = await wait.retry_write(create, expected, f"granted {resource.label}")
        if not (error and classify(error).may_be_stale and monotonic() < doubt_until):
            return error
        await wait.pause(f"{error} A replica may remember one that was just deleted")


async def _why_not_adoptable(wait: Wait, resource: Grant) -> str | None:
    why_not = await wait.confirm(resource.why_not_adoptable)
    if why_not and resource.previous:
        as_before = type(resource)(resource.context, resource.previous)
        if not await wait.confirm(as_before.why_not_adoptable):
            return None  # it is what an unfinished run wrote, and the program has since been edited
    return why_not


async def revoke(wait: Wait, resource: Grant) -> None:
    record = resource.context.record
    if why := await _why_left(wait, resource):
        resource.context.report.warning(f"Left {resource.label}: {why}.")
    else:
        await _remove(wait, resource, adopted=record.is_adopted(resource.key))
    record.set_adopted(resource.key, False)


async def _why_left(wait: Wait, resource: Grant) -> str | None:
    context = resource.context
    if context.record.is_adopted(resource.key) and context.is_caller(resource.principal):
        return (
            "it existed before the stack, and revoking it could lock out "
            "the signed-in principal. Remove it by hand if that is what you want"
        )
    # If our create was never answered, what is there may be somebody else's.
    is_unsure = context.record.is_unsure(resource.key)
    return await wait.confirm(resource.why_not_adoptable if is_unsure else resource.why_not_ours)


async def _forecast_revoke(wait: Wait, resource: Grant) -> Forecast:
    observed = await forecast.look_at_stored(wait)
    if why := await _why_left(wait, resource):
        return Forecast(Action.LEAVE, resource.label, why)
    if observed is None or (isinstance(resource, Scheduled) and resource.lapsed()):
        return forecast.already_gone(resource)
    if why := await wait.read(lambda: if_readable(resource.why_required())):
        return Forecast(Action.FAIL, resource.label, why)
    revoked = Forecast(Action.REVOKE, resource.label)
    if resource.context.record.is_adopted(resource.key):
        revoked.reason = "it existed before the stack adopted it"
    if isinstance(resource, Scheduled) and (
        remains := await subjects.ask_on_the_side(wait, resource.outlasting)
    ):
        revoked.warnings.append(f"That does not end the access at once: {remains}.")
    return revoked


async def _widened(wait: Wait) -> list[Forecast]:
    """A killed or a failed run may have left it."""
    record = wait.resource.context.record
    found = await narrowed.find_widened(wait) if record.unfinished or WIDENED in record.drift else None
    return [forecast.of_link(Action.REVOKE, found.grant, "Azure ignored the scope")] if found else []


async def _remove(wait: Wait, resource: Grant, *, adopted: bool) -> None:
    report = resource.context.report
    was_removed = await remove(wait, resource.remove, resource.key, goes_with=resource.subjects)
    if not was_removed and (name := await subjects.deleted(wait)):
        report.warning(f"Could not revoke {resource.label}: {subjects.may_come_back(name)}")
        return
    if adopted:
        report.warning(f"Revoked {resource.label}, which existed before the stack adopted it.")
    if isinstance(resource, Scheduled) and (
        remains := await subjects.ask_on_the_side(wait, resource.outlasting)
    ):
        report.warning(f"Revoked {resource.label}, but {remains}.")


def requirement_behind(problem: Problem, resource: Grant) -> Required | None:
    return resource.required_by(problem.__cause__) if isinstance(problem.__cause__, ApiError) else None


async def _is_deleted_next(wait: Wait, object_id: str) -> bool:
    """The engine deletes a group after its last owner's resource. If that delete failed, the group could never go."""
    stack, key = wait.run.stack, object_key(object_id)
    if not stack.manifest().is_present or key in wait.run.claims.outgoing:
        return True
    if key in await claimants_of(wait, [key]):
        return False
    snapshot = await stack.snapshot(wait.resource.context.origin.urn)
    return snapshot is None or snapshot.with_id(object_id) is not None
