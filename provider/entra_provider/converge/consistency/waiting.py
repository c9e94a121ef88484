"""The reads and writes of one resource. Each write goes into its ledger, however it ends."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Container, Iterable
from functools import partial
from typing import TypeVar

from entra_provider.azure.clock import CLOCKS_AGREE_WITHIN_S
from entra_provider.azure.deadline import Deadline, monotonic
from entra_provider.azure.error_table import (
    MAY_BE_LAG,
    MAY_HAVE_LANDED,
    ErrorClass,
    Rule,
    classify,
    if_readable,
)
from entra_provider.azure.errors import ApiError, Problem, code_and_message
from entra_provider.azure.exchange import recording
from entra_provider.azure.transport import Reply
from entra_provider.azure.wire import WRITES_SENT
from entra_provider.converge.consistency import subjects
from entra_provider.converge.consistency.polling import LONGEST_PAUSE_S, Poller
from entra_provider.converge.consistency.sharing import SENDER, Sender, leave_shared
from entra_provider.converge.interfaces import Scheduled
from entra_provider.converge.permissions import what_to_grant
from entra_provider.converge.resource import Observation, Resource
from entra_provider.converge.secrecy import texts
from entra_provider.converge.state.ledger import Effect, Write, class_of_last_write, effect_of
from entra_provider.values.compare import Difference

T = TypeVar("T")

LAST_REQUEST_S = 10
"""How long past the deadline a request that is under way may take."""
SIDE_QUESTION_S = 20
"""The time limit for a question that only improves a message."""


class Wait(Poller):
    def __init__(self, resource: Resource, deadline: Deadline, goal: str = "") -> None:
        context = resource.context
        super().__init__(
            context.run,
            deadline,
            context.report,
            title=context.origin.name,
            goal=goal or resource.label,
            lags=resource.backend.lags,
            cure_for_403=partial(what_to_grant, resource),
        )
        self.resource = resource
        self.run = context.run
        self._refused_writes: set[ErrorClass] = set()
        self._writes: list[Write] = []
        self._first_refused_at = float("inf")
        self._missing_since: float | None = None

    def for_side_question(self) -> "Wait":
        return Wait(self.resource, Deadline(self.deadline.operation, monotonic(), SIDE_QUESTION_S), self.goal)

    @property
    def has_written(self) -> bool:
        return any(write.effect >= Effect.UNKNOWN for write in self._writes)

    @property
    def may_have_landed(self) -> bool:
        """Whether a create of ours failed in a way that does not rule out its effect."""
        return not self._refused_writes.isdisjoint(MAY_HAVE_LANDED)

    def resend_after(self, writes: int) -> float:
        """Seconds until an accepted write that no read shows is sent again, if Azure may have dropped it."""
        return float(min(2**writes, self.window))

    async def wait_until_idle(self, unless: Callable[[], bool] = bool) -> None:
        """Lets the program declare the resources that were waiting for others. One may own what we would take."""
        self._report.status("waiting for the rest of the program to be declared")
        await self.run.claims.wait_until_idle(
            self.deadline.left / 2, lambda: self.run.is_cancelled or unless()
        )
        self.stop_if_cancelled()

    async def await_unanswered(
        self, look: Callable[[], Awaitable[T | None]], sent_at: float, request: str
    ) -> T | None:
        """Looks for what a request without a reply has made, until no replica could still lack it."""
        # Until Azure has told its time, `now` is this machine's, which may be hours behind.
        latest = monotonic() + self.window + CLOCKS_AGREE_WITHIN_S
        while (found := await look()) is None:
            if (left := min(sent_at + self.window - self.resource.now, latest - monotonic())) <= 0:
                break
            await self.pause(f"{request} was never answered, and may take {left:.0f} s more to show")
        return found

    async def _ask(self, request: Callable[[], Awaitable[T]]) -> T:
        answer = await super()._ask(request)
        if isinstance(answer, Observation):
            # Azure's value for a secret input is as secret as the one that we want there.
            context = self.resource.context
            context.report.mask.learn(texts([answer.values.get(name) for name in context.origin.secrets]))
            context.ledger.outputs |= answer.outputs
        return answer

    async def send(
        self, write: Callable[[], Awaitable[T]], what: str, changes: Iterable[Difference] = ()
    ) -> T:
        """One attempt, which goes into the ledger as `what`."""
        lock_key = self.resource.write_lock_key
        async with self.run.write_lock(lock_key) if lock_key else contextlib.nullcontext():
            self.stop_if_cancelled()
            self.run.read_ahead.end()
            entry = self.resource.context.ledger.write(self.resource.key, what)
            sent: list[bool] = []
            counting, error_class = WRITES_SENT.set(sent), None
            sender = SENDER.set(Sender(Wait(self.resource, self.deadline, self.goal), bool(lock_key)))
            try:
                with recording() as requests:
                    return await self._ask(write)
            except ApiError as error:
                error_class = class_of_last_write(error, requests)
                self._refused_writes |= {error_class or ErrorClass.UNKNOWN} if sent else set()
                raise
            finally:
                WRITES_SENT.reset(counting)
                SENDER.reset(sender)
                if sent:
                    self._note_effect(entry, effect_of(sent, error_class), changes)

    def _note_effect(self, entry: Write, effect: Effect, changes: Iterable[Difference]) -> None:
        if effect:
            self._writes.append(entry)
            entry.effect, entry.at, entry.changes = (
                max(entry.effect, effect),
                self.resource.now,
                list(changes),
            )
        if effect is Effect.UNLIKELY:
            self._first_refused_at = min(self._first_refused_at, monotonic())
            if monotonic() - self._first_refused_at >= self.window:  # no replica is that far behind
                self.resource.context.ledger.rule_out(entry.key, Effect.UNLIKELY)

    async def retry_write(
        self, write: Callable[[], Awaitable[T]], expected: Container[ErrorClass], what: str
    ) -> T | ApiError:
        """Repeats a write that is safe to repeat, until it is accepted or gets an expected error."""
        while True:
            try:
                result = await self.send(write, what)
            except ApiError as error:
                if classify(error).error_class in expected:
                    return error.with_traceback(None)  # a takeover holds one for each of its members
                await self.back_off_or_raise(error)
            else:
                self.reset_backoff()
                return result

    async def follow_operation(self, reply: Reply) -> None:
        """Follows the long operation that a write to Resource Manager started, if it did."""
        status_url = reply.headers.get("azure-asyncoperation")
        url = status_url or (reply.status == 202 and reply.headers.get("location"))
        write = reply.request
        while url:
            # Retry-After is only advice here, and can be a minute for an operation that takes seconds.
            await self.pause("Azure is applying the change", at_least=min(reply.retry_after, 1))
            polled = await self.read(lambda: self.resource.arm.send("GET", url))
            if polled is None:
                return  # the operation has expired; a read of the resource will show its result
            reply = polled
            status = str(reply.body.get("status", "")).lower() if status_url else ""
            if status in ("failed", "canceled"):
                code, message = code_and_message(reply.body)
                # The log has it at the poll that told us. The error names the write, since that is what failed.
                error = ApiError(400, code or f"Operation{status.title()}", message).of(reply.request)
                raise error.inferred_from(write)
            if status == "succeeded" or not (status_url or reply.status == 202):
                return

    async def _diagnose(self, error: ApiError, rule: Rule) -> str:
        if rule.error_class in MAY_BE_LAG:
            await self.refuse_missing_subject(str(error))
        if rule.error_class is not ErrorClass.POLICY or not isinstance(resource := self.resource, Scheduled):
            return rule.cure
        if min(self._patience_left(rule), self.deadline.left) > LONGEST_PAUSE_S:
            return rule.cure  # reading the policy is worth a request only when we are about to give up
        explanation = None
        with contextlib.suppress(Problem):
            explanation = await self.for_side_question().require(lambda: if_readable(resource.explain(error)))
        return explanation or "Change the schedule, or declare a policy that allows it."

    def _met_since(self, rule: Rule) -> float:
        since = super()._met_since(rule)
        if rule.error_class is ErrorClass.POLICY and isinstance(self.resource, Scheduled):
            # This run may be writing the policy that allows it.
            return max(since, self.run.busy_until.get(self.resource.policy_key, since))
        return since

    async def refuse_missing_subject(self, last_seen: str) -> None:
        """Fails at once for a deleted object, and for a wrong id when no replica could still be behind."""
        if self.is_deleting or not self.resource.subjects:
            return
        if self._missing_since is None:
            self._missing_since = monotonic()
            if name := await subjects.deleted(self):
                raise self._without_subject(
                    f"{name} is in the recycle bin", "Restore it, or take it out of the program."
                )
        elif monotonic() - self._missing_since >= self.run.certainty.settle_s:
            if wrong_id := await subjects.absent(self):
                raise self._without_subject(
                    last_seen,
                    f"The directory has no object {wrong_id}, so an id is wrong. It must be an object id, "
                    "and not a client id.",
                    summary=f"the directory has no object {wrong_id}",
                )
            self._missing_since = monotonic()

    def _without_subject(self, last_seen: str, cure: str, summary: str = "") -> Problem:
        cannot_exist = self.resource.ownership.needs_subjects
        self.resource.context.ledger.rule_out(
            self.resource.key, Effect.UNKNOWN if cannot_exist else Effect.UNLIKELY
        )
        return self.failure(last_seen, cure, summary)


@contextlib.asynccontextmanager
async def locked(resource: Resource, deadline: Deadline, goal: str = "") -> AsyncIterator[Wait]:
    """Takes the resource's lock, and enforces the deadline even on a request that hangs."""
    wait, has_succeeded = Wait(resource, deadline, goal), False
    try:
        async with deadline.enforced(LAST_REQUEST_S), wait.run.locks[resource.lock_key]:
            yield wait
            has_succeeded = True
    except TimeoutError:
        raise wait.overdue() from None
    except Problem as problem:
        wait.name_requests(problem)
        raise
    finally:
        leave_shared(resource.context, has_succeeded=has_succeeded)
