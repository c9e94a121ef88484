"""Reads until the desired values are shown, and writes when they are not.

A read may be as old as the settle window, and an accepted update may come to nothing. So:

- A read of a value that the object did not have lately proves that our write landed. A few more reads
  follow, only so that whoever comes next is likely to see it too.
- A value that it did have lately proves nothing until the window has passed, or Azure dates it after.
- A read that shows neither what we last wrote nor what we want may be older than both. A write that is
  built on it would bring old values back, so none is until the window has passed.
- Where we do not know what the object had, only many agreeing reads count. They are evidence, not proof.
"""

import math
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass

from entra_provider.azure.clock import ServerClock
from entra_provider.azure.deadline import monotonic
from entra_provider.azure.error_table import WRONG_ID, ErrorClass, classify
from entra_provider.azure.errors import ApiError, Problem
from entra_provider.azure.transport import Reply
from entra_provider.converge.consistency.agreement import conclusive_reads, confirming_reads
from entra_provider.converge.consistency.polling import Streak
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.interfaces import Scheduled, is_input, lapsed
from entra_provider.converge.resource import Observation, Resource, Step
from entra_provider.converge.state.record import fingerprint
from entra_provider.values.compare import Difference, differences, leaves, put, satisfies, show
from entra_provider.values.model import SECRET, Values

WRITES_BEFORE_GIVING_UP = 3
"""Where reads do not lag, this many accepted writes without effect mean that Azure ignores the change."""


class Vanished(Problem):
    """What we meant to change does not exist."""


def note_write(wait: Wait) -> None:
    wait.resource.context.record.written = round(wait.resource.now + ServerClock.RESOLUTION, 1)


@dataclass(frozen=True)
class Options:
    """What an ownership strategy changes about settling."""

    create_again: Callable[[], Awaitable[None]] | None = None
    """Sent when a create that Azure accepted does not show within the settle window."""
    created_at: float | None = None
    """Azure's time of a create that an earlier run got accepted."""
    each_create_makes_another: bool = False
    """So `create_again` waits for the whole window, even if the kind's removal is a PATCH."""
    may_appear_later: bool = False
    """Others make it, as Azure makes a new group's policy, so "not found" is waited out."""
    writes_back_what_it_read: bool = False
    """A write repeats what others have added, as with the scopes of a consent, so many reads must agree on that."""
    read_only: bool = False
    on_first_read: Callable[[Observation], None] | None = None


class Settling:
    def __init__(
        self,
        wait: Wait,
        *,
        just_made: bool = False,
        before: Values | None = None,
        owed: Iterable[Difference] = (),
    ) -> None:
        self.wait = wait
        self.resource = wait.resource
        self.backend = wait.resource.backend
        self.options = wait.resource.ownership.settling_options(wait.resource)
        self.record = wait.resource.context.record
        self.just_made = just_made
        """Azure accepted our create, so no replica can show an older version of the object."""
        self.before = before
        """What state says that the object has, if it is in state."""
        self.before_shows_from = self.record.written + wait.window
        self.owed = {change.path: change for change in owed} if self.backend.lags else {}
        """Changed in the program, so written whatever a read says, since the read may be stale."""
        self.streak: Streak[Values] = Streak(wait)
        self.updates = 0
        self.creates = 1
        self.accepted_at = monotonic() if just_made else None
        if self.options.created_at is not None:
            self.accepted_at = monotonic() - (self.resource.now - self.options.created_at)
        self.first_observed: Observation | None = None
        self.ambiguous_until = 0.0
        """Until when the object last had values that we are now writing again."""
        self.replaced: list[Difference] = []
        self.first_sent = math.inf
        self._has_seen_desired = False
        self.has_landed = False
        """A read has proved our last write, so one that contradicts it is stale."""

    async def run(self) -> Observation:
        while True:
            observed = await self.wait.read(self.resource.observe)
            self.streak.add(observed.values if observed else None)
            if observed is None:
                if ended := lapsed(self.resource):
                    return ended
                await self._on_missing()
                continue
            if self.first_observed is None:
                self.first_observed = observed
                if self.options.on_first_read:
                    self.options.on_first_read(observed)
            if await self._on_observed(observed):
                return self._conclude(observed)

    def what_changed(self, observed: Observation) -> str:
        """A sentence for the notice of an adoption, if we wrote to it."""
        secret = self.resource.Inputs.having(SECRET)
        changes = {
            change.path: change
            for change in self.replaced
            if change.path[0] not in secret and not satisfies(change.desired, change.observed)
        }
        if self.replaced and isinstance(self.resource, Scheduled):
            moves = self.resource.changes_between(self.first_observed or observed, observed)
        else:
            moves = [change.as_move() for change in changes.values() if is_input(self.resource, change.path)]
        return f" Changed {'; '.join(moves)}." if moves else ""

    async def _on_observed(self, observed: Observation) -> bool:
        wrong = differences(self.resource.desired(), observed.values)
        self._has_seen_desired |= not wrong
        if observed.busy:
            self.streak.reset()
            await self.wait.pause(observed.busy)
        elif wrong or self.owed:
            await self._on_wrong(observed, wrong)
        elif (left := self._ambiguous_for(observed)) > 0:
            self.streak.reset()
            await self.wait.pause(f"it had these values before, so reads prove nothing for {left:.0f} s more")
        elif self.streak.length < self._reads_needed(observed):
            self.has_landed = self.updates > 0 and self._is_proof(observed)
            await self.wait.poll_pause()
        else:
            return True
        return False

    def _is_proof(self, observed: Observation) -> bool:
        """Whether a read of the desired values rules out an older version that had them too."""
        cannot_be_lost = self.updates > 0 and not self.backend.drops_writes
        return (
            self.just_made
            or self.before is not None
            or cannot_be_lost
            or observed.modified >= self.first_sent
        )

    def _reads_needed(self, observed: Observation) -> int:
        return confirming_reads(self.wait) if self._is_proof(observed) else conclusive_reads(self.wait)

    def _ambiguous_for(self, observed: Observation) -> float:
        if not self.backend.drops_writes or observed.modified > self.ambiguous_until:
            return 0
        return self.ambiguous_until + self.wait.window - self.resource.now

    async def _on_missing(self) -> None:
        if self.accepted_at is not None:
            self.wait.note_lag()
        is_harmless = self.backend.is_patched and not self.options.each_create_makes_another
        patience = self.wait.resend_after(self.creates) if is_harmless else self.wait.window
        if self.options.create_again and self._since_accepted >= patience:
            await self._create_again(self.options.create_again)
        elif self._is_gone():
            cure = "Check the id. If it was deleted outside Pulumi, run `pulumi up --refresh`."
            raise Vanished(str(self.wait.failure("it does not exist", cure)))
        else:
            if self.accepted_at is None:
                await self.wait.refuse_missing_subject("Azure does not show it")
            await self.wait.pause("Azure does not show it", WRONG_ID)

    def _is_gone(self) -> bool:
        if self.options.may_appear_later:
            return False
        settled = self.resource.now >= self.record.written + self.wait.window
        return not self.just_made and settled and self.streak.length >= conclusive_reads(self.wait)

    async def _create_again(self, create: Callable[[], Awaitable[None]]) -> None:
        if self.streak.length < confirming_reads(self.wait):
            await self.wait.poll_pause()
            return
        self.streak.reset()
        expected = [ErrorClass.EXISTS, ErrorClass.POLICY]
        error = await self.wait.retry_write(create, expected, f"granted {self.resource.label}")
        if error:
            await self.wait.back_off_or_raise(error)
            return
        self.just_made, self.accepted_at, self.owed = True, monotonic(), {}
        self.creates += 1
        note_write(self.wait)

    @property
    def _since_accepted(self) -> float:
        return float("inf") if self.accepted_at is None else monotonic() - self.accepted_at

    async def _on_wrong(self, observed: Observation, wrong: list[Difference]) -> None:
        summary = "; ".join(map(self.resource.describe, wrong))
        if values := [f"{d.name} = {show(d.desired)}" for d in wrong if self.resource.describe(d) == str(d)]:
            self.wait.goal = f"{', '.join(values)} for {self.resource.label}"
        if self.options.read_only:
            await self.wait.pause(summary)
        elif self._awaits_replicas():
            self.wait.note_lag()
            await self.wait.pause(summary, "Azure accepted the change and does not show it.")
        elif self._may_predate_state(observed):
            self.wait.note_lag()
            await self.wait.pause("a replica may be behind our last write")
        elif wrong and self.streak.just_broke and self._has_seen_desired:
            await self.wait.pause(f"Azure's replicas disagree: on one, {summary}")
        elif self.streak.length < (
            conclusive_reads(self.wait)
            if self._fixed(wrong) or self.options.writes_back_what_it_read
            else confirming_reads(self.wait)
        ):
            await self.wait.poll_pause()
        elif fixed := self._fixed(wrong):
            raise self.wait.failure(
                "; ".join(map(str, fixed)),
                "Azure cannot change that on what exists. Declare the value that it has, or remove it first.",
            )
        elif not self.backend.lags and self.updates >= WRITES_BEFORE_GIVING_UP:
            raise self.wait.failure(
                summary,
                f"Azure accepted the change {self.updates} times and did not apply it. "
                "Look in the resource's activity log for a policy or a limit that undoes it.",
            )
        else:
            await self._write(observed, wrong)

    def _fixed(self, wrong: list[Difference]) -> list[Difference]:
        return [change for change in wrong if self.resource.needs_replacing(change.path[0], change.observed)]

    def _awaits_replicas(self) -> bool:
        """Whether our last write may simply not be showing yet."""
        if self.has_landed or not self.backend.drops_writes:
            return self._since_accepted < self.wait.window
        # Sending it again is harmless, and the only cure if it was dropped.
        return self.updates > 0 and self._since_accepted < self.wait.resend_after(self.updates)

    def _may_predate_state(self, observed: Observation) -> bool:
        if self.before is None or not self.backend.lags or self.resource.now >= self.before_shows_from:
            return False
        shown, desired = dict(leaves(observed.values)), dict(leaves(self.resource.desired()))
        return any(
            change.path in shown
            and not (change.path in desired and satisfies(desired[change.path], change.observed))
            for change in differences(self.before, observed.values)
            if change.name not in self.record.drift
        )

    async def _write(self, observed: Observation, wrong: list[Difference]) -> None:
        self.first_sent = min(self.first_sent, math.floor(self.resource.now))
        ledger = self.resource.context.ledger
        ledger.overwritten = ledger.overwritten or observed.values
        due = [*self.owed.values(), *wrong]
        changes: Values = {}
        for change in due:
            put(changes, change.path, change.desired)
        try:
            outcome = await self.wait.send(
                lambda: self.resource.update(observed, changes), self._about(due), due
            )
            if not self.updates:
                self.wait.reset_backoff()
            if isinstance(outcome, Reply):
                await self.wait.follow_operation(outcome)
        except ApiError as error:
            if classify(error).error_class is ErrorClass.UNKNOWN:
                self._note_update(due)
            await self.wait.back_off_or_raise(error)
            return
        self.streak.reset()
        self._note_update(due)
        self.has_landed = False
        if outcome is Step.PREPARED:
            self.before_shows_from = 0  # from here on, reads rightly show neither the old nor the new values
            await self.wait.pause("preparing the change")
        else:
            self.updates, self.accepted_at, self.owed = self.updates + 1, monotonic(), {}

    def _about(self, due: list[Difference]) -> str:
        names = sorted({change.path[0] for change in due if is_input(self.resource, change.path)})
        return (
            f"set {', '.join(names)} of {self.resource.label}" if names else f"updated {self.resource.label}"
        )

    def _note_update(self, due: list[Difference]) -> None:
        note_write(self.wait)
        for change in due:
            # What an unfinished run wrote may show on a replica, although no read of ours has met it.
            attempted = self.record.unsure_values.get(change.name)
            if attempted and attempted != fingerprint(change.path, change.desired, change.desired):
                self.record.held[attempted] = self.record.written
        self.replaced += due
        recent = (self.record.had_until(change.path, change.desired) for change in due)
        self.ambiguous_until = max(self.ambiguous_until, *recent)

    def _conclude(self, observed: Observation) -> Observation:
        self.record.forget_before(self.resource.now - self.wait.window)
        note_replaced(self.resource, self.replaced)
        self.resource.remember(observed)
        return observed


def note_replaced(resource: Resource, changes: Iterable[Difference]) -> None:
    """A replica may go on showing the values that our last write replaced."""
    record, secret = resource.context.record, resource.Inputs.having(SECRET)
    for change in changes if resource.backend.lags and resource.backend.drops_writes else ():
        if not satisfies(change.desired, change.observed) and change.path[0] not in secret:
            record.note_recent(change.path, change.observed, change.desired, record.written)
