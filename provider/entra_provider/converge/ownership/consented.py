"""Consent: one grant with a set of scopes, to which administrators, users and other stacks add.

Each scope is owned as a grant is. One that is there already is adopted, and only those that the program has
declared are ever revoked. Azure takes the set only whole, so every write is built on a read: see `Consent.watched`.
"""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Self

from entra_provider.azure.deadline import Deadline
from entra_provider.azure.error_table import ErrorClass
from entra_provider.converge.consistency import subjects
from entra_provider.converge.consistency.owed import owed_by_update, owed_since
from entra_provider.converge.consistency.rechecking import recheck
from entra_provider.converge.consistency.removal import remove
from entra_provider.converge.consistency.settling import Options, Settling, note_write
from entra_provider.converge.consistency.waiting import Wait, locked
from entra_provider.converge.inspection import forecast
from entra_provider.converge.inspection.forecast import Action, Forecast
from entra_provider.converge.inspection.names import Names
from entra_provider.converge.interfaces import Accumulates
from entra_provider.converge.ownership.adopted import Adopted, Grant
from entra_provider.converge.program.keeping import keep_if_declared
from entra_provider.converge.resource import Observation
from entra_provider.converge.state.record import Record
from entra_provider.values.compare import Difference, first_few
from entra_provider.values.model import Values

OURS = "claim_values"
"""The input that lists the scopes. Among observed values, those of `watched` that the grant has."""
THEIRS = "other_scopes"
"""Among observed values, the rest. No desired value names it, but reads agree only if they agree on it too."""
_REVOKED = (OURS, "revoked")


class Consent(Grant, Accumulates):
    """Its `create` fails if the grant exists. Its `update` writes what it declares together with `THEIRS`."""

    inherited: frozenset[str] = frozenset()
    """What state has for this grant under another name, as after a rename without an alias."""

    @property
    def scopes(self) -> list[str]:
        return list(getattr(self.inputs, OURS))

    @property
    def earlier(self) -> set[str]:
        """The scopes that the stack has had until now."""
        return {*getattr(self.previous, OURS, ()), *self.inherited}

    def watched(self, scope: str) -> bool:
        """Whether the scope is the stack's to grant or to revoke.

        One that the last run revoked still is, for a settle window. A stale read would otherwise show it as
        somebody else's, and this run would write it back.
        """
        window = self.context.run.certainty.settle_s
        was_just_revoked = self.context.record.had_until(_REVOKED, scope) + window > self.now
        return scope in self.scopes or scope in self.earlier or was_just_revoked

    def note_revoked(self, scopes: Iterable[str]) -> None:
        for scope in scopes:
            self.context.record.note_recent(_REVOKED, scope, scope, round(self.now, 1))

    def desired(self) -> Values:
        return {OURS: self.scopes}

    def partly_applied(self, stored: Values) -> Values:
        return stored | {OURS: sorted({*self.scopes, *self.earlier})}

    def undoing(self) -> Self:
        undoing = type(self)(self.context, self.inputs.model_copy(update={OURS: []}), self.inputs)
        undoing.inherited = self.inherited
        return undoing

    @abstractmethod
    async def doubt(self) -> str | None:
        """A warning of a scope that Azure has accepted, and that may mean nothing."""


class Consented(Adopted):
    def __init__(self) -> None:
        super().__init__(
            on_destroy="Its scopes are revoked, with a warning of those that existed before the stack adopted them. "
            "Scopes that others have consented to stay."
        )

    def settling_options(self, resource: Grant) -> Options:
        return Options(create_again=resource.create, writes_back_what_it_read=True)

    async def acquire(self, wait: Wait, resource: Grant) -> Observation:
        consent = await _with_inherited(resource)
        owed = owed_since({OURS: sorted(consent.earlier)}, consent.desired(), ()) if consent.earlier else []
        return await _grant(wait, consent, owed)

    async def update(self, wait: Wait, old: Grant, new: Grant) -> Observation:
        consent, owed = await _with_inherited(new), owed_by_update(old, new)
        if new.context.record.is_unsure(new.key):
            return await _grant(wait, consent, owed)
        return await _converge(Settling(wait, before=old.desired(), owed=owed), consent)

    async def release(self, resource: Grant, deadline: Deadline) -> None:
        consent = await _with_inherited(resource)
        async with locked(consent, deadline, f"{consent.label} revoked") as wait:
            if await keep_if_declared(wait, consent.key):
                await _report_handing_back(wait, consent)
            elif await _is_shared(wait, consent):
                await _take_ours_out(wait, consent)
            elif await remove(wait, consent.remove, consent.key, goes_with=consent.subjects):
                await _report_revoked(wait, consent, consent.scopes)
            elif name := await subjects.deleted(wait):
                why = subjects.may_come_back(name)
                consent.context.report.warning(f"Could not revoke {consent.label}: {why}")

    async def forecast_acquire(self, wait: Wait, resource: Grant) -> Forecast:
        await _with_inherited(resource)
        if (observed := await forecast.look(wait)) is None:
            return Forecast(Action.CREATE, resource.label)
        found = forecast.of_existing(Action.ADOPT, resource, observed)
        found.reason = _what_stays(observed)
        return found

    async def forecast_update(self, wait: Wait, old: Grant, new: Grant) -> Forecast:
        return await super().forecast_update(wait, old, await _with_inherited(new))

    async def forecast_release(self, wait: Wait, resource: Grant) -> Forecast:
        assert isinstance(resource, Consent)
        if kept := forecast.kept_by(resource, resource.key):
            return kept
        observed = await forecast.look_at_stored(wait)
        if observed is None or (observed.values[THEIRS] and not observed.values[OURS]):
            return forecast.already_gone(resource)
        going = observed.values[OURS]
        adopted = _adopted(resource, going)
        reasons = (
            going and f"{first_few(going)} will go",
            adopted and f"{first_few(adopted)} existed before the stack",
            _what_stays(observed),
        )
        return Forecast(Action.REVOKE, resource.label, "; ".join(each for each in reasons if each))


async def _with_inherited(resource: Grant) -> Consent:
    """The old name's delete leaves a grant that the new name declares, so the new one answers for its scopes."""
    assert isinstance(resource, Consent)
    context, record = resource.context, resource.context.record
    snapshot = await context.run.stack.snapshot(context.origin.urn)
    for stored in snapshot.resources if snapshot else ():
        if stored.id == resource.id and stored.record:
            theirs = Record.of(stored.values)
            resource.inherited |= set(stored.values.get(OURS, ()))
            record.adopted = sorted({*record.adopted, *theirs.adopted})
            record.held = theirs.held | record.held
    return resource


async def _grant(wait: Wait, consent: Consent, owed: list[Difference]) -> Observation:
    """Writes whatever the read says, since a replica may still show a grant that was just deleted."""
    if shown := await wait.read(consent.observe):
        _note_adopted(consent, shown.values[OURS])  # in case the run stops before Azure has answered
    error = await wait.retry_write(consent.create, [ErrorClass.EXISTS], f"granted {consent.label}")
    note_write(wait)
    if not error:
        consent.context.record.adopted = []
    settling = Settling(wait, just_made=not error, owed=owed if error else ())
    # If an earlier attempt lost its reply, "already exists" is our own work.
    observed = await _converge(settling, consent, may_adopt=bool(shown) or not wait.may_have_landed)
    if not settling.just_made:
        await _report_theirs(wait, observed)
    return observed


async def _converge(settling: Settling, consent: Consent, *, may_adopt: bool = True) -> Observation:
    wait, context, observed = settling.wait, consent.context, None
    try:
        observed = await settling.run()
    finally:
        before = context.ledger.overwritten or (observed.values if observed else {})
        if may_adopt and not settling.just_made:
            _note_adopted(consent, before.get(OURS, ()))
    context.ledger.has_settled = True  # Ctrl-C during the reads below must not make the scopes unsure
    coming = [scope for scope in consent.scopes if scope not in consent.earlier]
    if adopted := _adopted(consent, coming):
        text = f"Adopted {first_few(adopted)} in {consent.label}. That existed already, and the stack now owns it."
        context.report.notice(await Names(wait).in_text(text))
    await _report_revoked(wait, consent, set(before.get(OURS, ())) - set(consent.scopes))
    if coming and (doubt := await subjects.ask_on_the_side(wait, consent.doubt)):
        context.report.warning(doubt)
    return observed


async def _is_shared(wait: Wait, consent: Consent) -> bool:
    """Whether the grant has scopes of others, which deleting it would revoke."""

    async def theirs() -> list[str]:
        observed = await consent.observe()
        return list(observed.values[THEIRS]) if observed else []

    if wait.run.removed.isdisjoint((consent.key, *consent.subjects)):
        await recheck(wait)  # until the replicas have our last write
    return bool(await wait.agree(theirs, wait.conclusive_reads))


async def _take_ours_out(wait: Wait, consent: Consent) -> None:
    undoing, before = consent.undoing(), consent.desired()
    owed = owed_since(before, undoing.desired(), ())
    settling = Settling(Wait(undoing, wait.deadline, wait.goal), before=before, owed=owed)
    await _report_theirs(wait, await _converge(settling, undoing))


def _key_of(consent: Consent, scope: str) -> str:
    return f"{consent.key}/{scope}"


def _note_adopted(consent: Consent, shown: Iterable[str]) -> None:
    for scope in set(shown).intersection(consent.scopes) - consent.earlier:
        consent.context.record.set_adopted(_key_of(consent, scope), True)


def _adopted(consent: Consent, scopes: Iterable[str]) -> list[str]:
    return sorted(scope for scope in scopes if consent.context.record.is_adopted(_key_of(consent, scope)))


async def _report_revoked(wait: Wait, consent: Consent, scopes: Iterable[str]) -> None:
    if adopted := _adopted(consent, scopes):
        text = f"Revoked {first_few(adopted)} in {consent.label}, which existed before the stack adopted it."
        consent.context.report.warning(await Names(wait).in_text(text))
    for scope in adopted:
        consent.context.record.set_adopted(_key_of(consent, scope), False)


async def _report_handing_back(wait: Wait, consent: Consent) -> None:
    """Setting the keeper's scopes again may have revoked one that only this resource had adopted."""
    if _adopted(consent, consent.scopes) and (observed := await forecast.look(wait)):
        await _report_revoked(wait, consent, set(consent.scopes) - set(observed.values[OURS]))


def _what_stays(observed: Observation) -> str:
    theirs = observed.values[THEIRS]
    return f"{first_few(theirs)} will stay, as somebody else's" if theirs else ""


async def _report_theirs(wait: Wait, observed: Observation) -> None:
    if theirs := observed.values[THEIRS]:
        text = f"Left {first_few(theirs)} in {wait.resource.label}, because the stack did not grant that."
        wait.resource.context.report.notice(await Names(wait).in_text(text))
