"""All pausing and retrying, and the error that says what was being waited for."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Container, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from entra_provider.azure.error_table import MAY_BE_LAG, WRONG_ID, ErrorClass, Rule, classify, if_readable
from entra_provider.azure.errors import NO_REPLY, ApiError, Problem, code_and_message
from entra_provider.azure.transport import WRITES_SENT, Reply
from entra_provider.converge.consistency import subjects
from entra_provider.converge.permissions import what_to_grant
from entra_provider.converge.resource import Grant, Observation, Resource
from entra_provider.converge.secrecy import texts
from entra_provider.converge.state.ledger import Effect, Write, effect_of
from entra_provider.values.compare import Difference

T = TypeVar("T")

POLL_PAUSE_S = 0.03
"""Between reads that agree."""
BACKOFF = 0.35
"""A pause is this share of the time already waited, which bounds how far a wait overshoots."""
SHORTEST_PAUSE_S = 0.3
LONGEST_PAUSE_S = 20.0
LAST_REQUEST_S = 10
"""How long past the deadline a request that is under way may take."""
ASIDE_S = 20
"""The patience for a question that only improves a message."""


class Failure(Problem):
    """An operation that did not reach its goal."""

    def __init__(self, text: str, gist: str) -> None:
        super().__init__(text)
        self.gist = gist
        """One line, for when several links of one resource fail."""


def monotonic() -> float:
    return asyncio.get_running_loop().time()


def format_seconds(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds} s".removesuffix(" 0 s") if minutes else f"{seconds} s"


@dataclass(frozen=True)
class Deadline:
    operation: str
    started: float
    limit_s: float

    @property
    def spent(self) -> float:
        return monotonic() - self.started

    @property
    def left(self) -> float:
        return self.limit_s - self.spent


class Streak(Generic[T]):
    """Counts equal readings in a row."""

    def __init__(self, wait: "Wait") -> None:
        self._wait = wait
        self._last: T | None = None
        self.length = 0
        self.just_broke = False

    def add(self, reading: T | None) -> int:
        self.just_broke = self.length > 0 and reading != self._last
        if self.just_broke:
            self._wait.note_lag()
            self.length = 0
        self._last = reading
        self.length += 1
        return self.length

    def reset(self) -> None:
        self.length = 0


class Wait:
    """One part's patience, up to the deadline of its resource."""

    def __init__(self, resource: Resource[Any], deadline: Deadline, goal: str = "") -> None:
        self.resource = resource
        self.run = resource.context.run
        self.deadline = deadline
        self.goal = goal or resource.label
        self.refused_writes: set[ErrorClass] = set()
        self._backoff_from = monotonic()
        self._first_met: dict[Rule, float] = {}
        self._last_seen = "no answer yet"
        self._cure = ""
        self._writes: list[Write] = []
        self._first_refused_at = float("inf")
        self._missing_since: float | None = None

    def aside(self) -> "Wait":
        return Wait(self.resource, Deadline(self.deadline.operation, monotonic(), ASIDE_S), self.goal)

    @property
    def is_deleting(self) -> bool:
        return self.deadline.operation == "delete"

    @property
    def has_written(self) -> bool:
        return any(write.effect >= Effect.UNKNOWN for write in self._writes)

    @property
    def may_have_landed(self) -> bool:
        """Whether a create of ours failed in a way that does not rule out its effect."""
        # Even a refusal for lag has been seen to land: terraform-provider-azuread#1896.
        return not self.refused_writes.isdisjoint(
            (ErrorClass.UNKNOWN, ErrorClass.NOT_YET, ErrorClass.MISSING)
        )

    @property
    def window(self) -> float:
        return self.run.certainty.settle_s if self.resource.lags else 0

    @property
    def confirming_reads(self) -> int:
        """Agreeing reads that confirm what an answer to a write has already told us."""
        wary = self.resource.lags and self.run.has_seen_lag
        return self.run.certainty.agreeing_reads * (2 if wary else 1)

    @property
    def conclusive_reads(self) -> int:
        """Agreeing reads that are needed where reads are the only evidence."""
        return self.run.certainty.agreeing_reads * (5 if self.resource.lags else 1)

    def note_lag(self) -> None:
        self.run.has_seen_lag |= self.resource.lags

    def note_progress(self) -> None:
        self._backoff_from = monotonic()

    async def poll_pause(self) -> None:
        await asyncio.sleep(self._allowed(POLL_PAUSE_S * self.run.random.uniform(0.5, 1.5)))

    async def pause(self, observed: str, cure: str = "", *, at_least: float = 0) -> None:
        """Backs off, and tells the user why."""
        self._tell(observed, cure)
        pause = min(max(BACKOFF * (monotonic() - self._backoff_from), SHORTEST_PAUSE_S), LONGEST_PAUSE_S)
        jitter = pause * self.run.random.uniform(0, 0.5)
        await self._sleep(max(pause * 0.75, at_least) + jitter)

    def _tell(self, observed: str, cure: str) -> None:
        self._last_seen, self._cure = observed, cure
        self.resource.context.report.status(f"waiting {format_seconds(self.deadline.spent)}: {observed}")

    def _allowed(self, seconds: float) -> float:
        if self.deadline.left <= 0.001:
            raise self.overdue()
        return min(seconds, self.deadline.left)

    async def _sleep(self, seconds: float) -> None:
        if self.run.is_cancelled and self.is_deleting:
            await asyncio.sleep(SHORTEST_PAUSE_S)
        else:
            await self.run.sleep(self._allowed(seconds))
        self._stop_if_cancelled()

    def _stop_if_cancelled(self) -> None:
        """A delete can store nothing half-way, so it uses its grace to get an answer to its removal."""
        if self.run.is_cancelled and not self.is_deleting:
            raise self.failure(self._last_seen, "The run was cancelled. Run the command again when you wish.")

    async def wait_until_idle(self, unless: Callable[[], bool] = bool) -> None:
        """Before taking what a resource that has yet to be declared may own."""
        self.resource.context.report.status("waiting for the rest of the program to be declared")
        await self.run.claims.wait_until_idle(
            self.deadline.left / 2, lambda: self.run.is_cancelled or unless()
        )
        self._stop_if_cancelled()

    async def _ask(self, request: Callable[[], Awaitable[T]]) -> T:
        answer = await request()
        if isinstance(answer, Observation):
            # What Azure holds in the place of a secret input is as secret as what we want there.
            context = self.resource.context
            context.report.mask.learn(texts([answer.values.get(name) for name in context.origin.secrets]))
            context.ledger.outputs |= answer.outputs
        # An outage that has ended does not count against the next one.
        self._first_met = {row: since for row, since in self._first_met.items() if row.status != NO_REPLY}
        return answer

    async def read(self, look: Callable[[], Awaitable[T]]) -> T | None:
        """One answer, or None for a 404."""
        while True:
            try:
                return await self._ask(look)
            except ApiError as error:
                if classify(error).error_class is ErrorClass.MISSING:
                    return None
                await self.back_off_or_raise(error)

    async def agree(self, look: Callable[[], Awaitable[T]], count: int) -> T | None:
        """Reads until `count` answers in a row are equal."""
        streak: Streak[T] = Streak(self)
        answer = await self.read(look)
        length = streak.add(answer)
        while length < count:
            await self.poll_pause()
            answer = await self.read(look)
            length = streak.add(answer)
            if streak.just_broke:
                await self.pause("Azure's replicas disagree")
        return answer

    async def confirm(self, look: Callable[[], Awaitable[T]]) -> T | None:
        """For an obstacle: one read says that there is none, but it takes many to say that there is."""
        return await self.agree(look, self.conclusive_reads) if await self.read(look) else None

    async def resolve(self, look: Callable[[], Awaitable[T]]) -> T:
        """Reads something that must be there."""
        while True:
            try:
                return await self._ask(look)
            except ApiError as error:
                await self.back_off_or_raise(error)

    async def send(
        self, write: Callable[[], Awaitable[T]], what: str, changes: Iterable[Difference] = ()
    ) -> T:
        """One attempt, which goes into the ledger as `what` however it ends."""
        parent = self.resource.parent
        async with self.run.locks[f"writes to {parent}"] if parent else contextlib.nullcontext():
            self._stop_if_cancelled()
            entry = self.resource.context.ledger.write(self.resource.key, what)
            sent: list[bool] = []
            recording, error_class = WRITES_SENT.set(sent), None
            try:
                return await self._ask(write)
            except ApiError as error:
                error_class = classify(error).error_class
                self.refused_writes.add(error_class)
                raise
            finally:
                WRITES_SENT.reset(recording)
                self._enter(entry, sent, error_class, changes)

    def _enter(
        self, entry: Write, sent: list[bool], error_class: ErrorClass | None, changes: Iterable[Difference]
    ) -> None:
        if not sent:
            return
        effect = effect_of(sent, error_class)
        if effect:
            self._writes.append(entry)
            entry.effect, entry.at, entry.changes = (
                max(entry.effect, effect),
                self.resource.now,
                list(changes),
            )
        if effect is Effect.UNLIKELY:
            self._first_refused_at = min(self._first_refused_at, monotonic())
            if monotonic() - self._first_refused_at >= self.window:
                self.resource.context.ledger.rule_out(
                    entry.key, Effect.UNLIKELY
                )  # no replica is that far behind

    async def retry_write(
        self, write: Callable[[], Awaitable[T]], answers: Container[ErrorClass], what: str
    ) -> T | ApiError:
        """Repeats a repeatable write until it is accepted, or refused in one of the ways that we expect."""
        while True:
            try:
                result = await self.send(write, what)
            except ApiError as error:
                if classify(error).error_class in answers:
                    return error
                await self.back_off_or_raise(error)
            else:
                self.note_progress()
                return result

    async def finish(self, reply: Reply) -> None:
        """Follows the long operation that a write to Resource Manager started, if it did."""
        status_url = reply.headers.get("azure-asyncoperation")
        url = status_url or (reply.status == 202 and reply.headers.get("location"))
        while url:
            # Retry-After is advice here, and a minute of it would be most of a short operation.
            await self.pause("Azure is applying the change", at_least=min(reply.retry_after, 1))
            polled = await self.read(lambda: self.resource.arm.send("GET", url))
            if polled is None:
                return  # the operation has expired; the resource itself will tell
            reply = polled
            status = str(reply.body.get("status", "")).lower() if status_url else ""
            if status in ("failed", "canceled"):
                code, message = code_and_message(reply.body)
                raise ApiError(400, code or f"Operation{status.title()}", message)
            if status == "succeeded" or not (status_url or reply.status == 202):
                return

    async def back_off_or_raise(self, error: ApiError) -> None:
        """Pauses if the refusal may pass, and otherwise ends the operation with its cure."""
        row = classify(error)
        if row.error_class is ErrorClass.FORBIDDEN:
            raise self.failure(str(error), what_to_grant(self.resource))
        if row.error_class is ErrorClass.PERMANENT:
            cure = row.cure or "Waiting cannot help: correct what Azure names."
            raise self.failure(str(error), cure) from error
        if row.error_class is ErrorClass.THROTTLED and error.retry_after:
            # The transport backs off for all resources. More of our own would only wake into its next pause.
            self._tell(str(error), row.cure)
            await self._sleep(error.retry_after + self.run.random.uniform(0, SHORTEST_PAUSE_S))
            return
        if row.error_class in MAY_BE_LAG:
            self.note_lag()
            await self.refuse_what_cannot_appear(str(error))
        cure = row.cure
        if (
            row.error_class is ErrorClass.POLICY
            and min(self._patience(row), self.deadline.left) <= LONGEST_PAUSE_S
        ):
            explanation = await self.resolve(lambda: if_readable(self.resource.explain(error)))
            cure = explanation or "Change the schedule, or declare a policy that allows it."
        if row.briefly and self._patience(row) <= 0:
            raise self.failure(str(error), cure)
        await self.pause(str(error), cure, at_least=error.retry_after)

    async def refuse_what_cannot_appear(self, observed: str) -> None:
        """Tells a deleted object at once, and a wrong id when no replica could still be behind."""
        if self.is_deleting or not self.resource.subjects:
            return
        if self._missing_since is None:
            self._missing_since = monotonic()
            if name := await subjects.deleted(self):
                raise self._never(
                    f"{name} is in the recycle bin", "Restore it, or take it out of the program."
                )
        elif monotonic() - self._missing_since >= self.run.certainty.settle_s:
            if wrong_id := await subjects.absent(self):
                raise self._never(
                    observed,
                    f"The directory has no object {wrong_id}, so an id is wrong. It must be an object id, "
                    "and not a client id.",
                    gist=f"the directory has no object {wrong_id}",
                )
            self._missing_since = monotonic()

    def _never(self, observed: str, cure: str, gist: str = "") -> Problem:
        self.resource.context.ledger.rule_out(
            self.resource.key, Effect.UNKNOWN if isinstance(self.resource, Grant) else Effect.UNLIKELY
        )
        return self.failure(observed, cure, gist)

    def _patience(self, row: Rule) -> float:
        since = self._first_met.setdefault(row, monotonic())
        if row.error_class is ErrorClass.POLICY:
            # The policy that would allow it may be on its way.
            since = max(since, self.run.busy_until.get(self.resource.governed_by, since))
        window = self.run.certainty.settle_s if row.error_class is ErrorClass.BUSY else self.window
        return since + window - monotonic()

    def failure(self, observed: str, cure: str, gist: str = "") -> Problem:
        return Failure(
            f"{self.resource.context.origin.name}: the {self.deadline.operation} did not succeed.\n"
            f"  wanted:    {self.goal}\n"
            f"  last seen: {observed}\n"
            f"  waited:    {format_seconds(self.deadline.spent)}\n"
            f"  what now:  {cure or WRONG_ID}",
            f"{self.goal}: {gist or observed}",
        )

    def overdue(self) -> Problem:
        again = "Run the command again: it resumes where this one stopped."
        if self.deadline.operation in ("create", "update", "delete"):
            again += (
                f' To wait longer, set opts custom_timeouts=CustomTimeouts({self.deadline.operation}="30m").'
            )
        return self.failure(self._last_seen, f"{self._cure} {again}".strip())


@contextlib.asynccontextmanager
async def turn(resource: Resource[Any], deadline: Deadline, goal: str = "") -> AsyncIterator[Wait]:
    wait = Wait(resource, deadline, goal)
    try:
        async with asyncio.timeout(deadline.left + LAST_REQUEST_S), wait.run.locks[resource.turn]:
            yield wait
    except TimeoutError:
        raise wait.overdue() from None
