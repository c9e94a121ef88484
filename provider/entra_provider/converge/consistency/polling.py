"""Reading with patience: backoff, agreeing reads, and the error that says what was being waited for."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from entra_provider.azure.deadline import Deadline, monotonic
from entra_provider.azure.error_table import MAY_BE_LAG, PASSING, WRONG_ID, ErrorClass, Rule, classify
from entra_provider.azure.errors import NO_REPLY, ApiError, Problem
from entra_provider.azure.exchange import Exchange, recording
from entra_provider.azure.request_log import Requester, on_behalf_of
from entra_provider.converge.consistency.blame import Blame, name_requests, request_line
from entra_provider.converge.consistency.pacing import Pacing
from entra_provider.converge.secrecy import Report

T = TypeVar("T")

POLL_PAUSE_S = 1 / 32
"""Between reads that agree."""
BACKOFF = 0.35
"""A pause is this share of the time already waited, which bounds how far a wait overshoots."""
SHORTEST_PAUSE_S = 0.3
LONGEST_PAUSE_S = 20.0


class Failure(Problem):
    """An operation that did not reach its goal."""

    def __init__(self, text: str, summary: str, last_seen: str, cure: str) -> None:
        super().__init__(text)
        self.summary = summary
        """One line, for when several links of one resource fail."""
        self.last_seen = last_seen
        self.cure = cure
        self.is_refusal = False
        """Azure answered that it will not do this, so waiting would not help."""


def summary_of(problem: Problem) -> str:
    return problem.summary if isinstance(problem, Failure) else str(problem)


def format_seconds(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds} s".removesuffix(" 0 s") if minutes else f"{seconds} s"


class Streak(Generic[T]):
    """Counts equal readings in a row."""

    def __init__(self, poller: "Poller") -> None:
        self._poller = poller
        self._last: T | None = None
        self.length = 0
        self.just_broke = False

    def add(self, reading: T | None) -> int:
        self.just_broke = self.length > 0 and reading != self._last
        if self.just_broke:
            self._poller.note_lag()
            self.length = 0
        self._last = reading
        self.length += 1
        return self.length

    def reset(self) -> None:
        self.length = 0


async def _right_to_read(_error: ApiError) -> str:
    return "Grant the signed-in principal the right to read it."


class Poller:
    """Repeats reads until a deadline. It needs no resource, so look-ups and commands use it as it is.

    An error begins with `title`, and says that `goal` was wanted.
    """

    def __init__(
        self,
        pacing: Pacing,
        deadline: Deadline,
        report: Report,
        *,
        title: str,
        goal: str,
        lags: bool = True,
        cure_for_403: Callable[[ApiError], Awaitable[str]] = _right_to_read,
    ) -> None:
        self.deadline = deadline
        self.goal = goal
        self._pacing = pacing
        self._report = report
        self._title = title
        self._lags = lags
        self._cure_for_403 = cure_for_403
        self._backoff_from = monotonic()
        self._first_met: dict[Rule, float] = {}
        self._last_seen = "no answer yet"
        self._last_seen_in: list[Exchange] = []
        self._cure = ""
        self._blame = Blame()

    @property
    def is_deleting(self) -> bool:
        return self.deadline.operation == "delete"

    @property
    def window(self) -> float:
        """The settle window: how old a read may be."""
        return self._pacing.certainty.settle_s if self._lags else 0

    @property
    def confirming_reads(self) -> int:
        """How many agreeing reads confirm what the answer to a write has already told us."""
        is_wary = self._lags and self._pacing.has_seen_lag
        return self._pacing.certainty.agreeing_reads * (2 if is_wary else 1)

    @property
    def conclusive_reads(self) -> int:
        """How many agreeing reads are needed where reads are the only evidence."""
        certainty = self._pacing.certainty
        return certainty.conclusive_reads if self._lags else certainty.agreeing_reads

    def note_lag(self) -> None:
        self._pacing.has_seen_lag |= self._lags

    def reset_backoff(self) -> None:
        self._backoff_from = monotonic()

    async def poll_pause(self) -> None:
        await asyncio.sleep(self._allowed(self._pacing.until_beat(POLL_PAUSE_S / 2, POLL_PAUSE_S)))

    async def pause(self, last_seen: str, cure: str = "", *, at_least: float = 0) -> None:
        """Backs off, and tells the user why."""
        self._tell(last_seen, cure)
        pause = min(max(BACKOFF * (monotonic() - self._backoff_from), SHORTEST_PAUSE_S), LONGEST_PAUSE_S)
        await self._sleep(self._pacing.until_beat(max(pause * 0.75, at_least), pause / 2))

    def _tell(self, last_seen: str, cure: str) -> None:
        self._last_seen, self._cure = last_seen, cure
        self._last_seen_in = self._blame.behind(last_seen)
        for request in self._last_seen_in:
            request.waiting_because = last_seen
        self._report.status(f"waiting {format_seconds(self.deadline.spent)}: {last_seen}")

    def _allowed(self, seconds: float) -> float:
        if self.deadline.left <= 0.001:
            raise self.overdue()
        return min(seconds, self.deadline.left)

    async def _sleep(self, seconds: float) -> None:
        if self._pacing.is_cancelled and self.is_deleting:
            await asyncio.sleep(SHORTEST_PAUSE_S)
        else:
            await self._pacing.sleep(self._allowed(seconds))
        self.stop_if_cancelled()

    def stop_if_cancelled(self) -> None:
        """A delete goes on until the grace period ends, since Pulumi stores nothing from a delete that fails."""
        if self._pacing.is_cancelled and not self.is_deleting:
            raise self._stopped("The run was cancelled. Run the command again when you wish.")

    async def _ask(self, request: Callable[[], Awaitable[T]]) -> T:
        requester = Requester(self._title, self.deadline.operation)
        with recording() as requests, on_behalf_of(requester), self.deadline.running():
            try:
                answer = await request()
            except BaseException as error:
                self._note_failed_attempt(error, requests)
                raise
        self._blame.note_attempt(requests)
        # An outage that has ended does not count against the next one.
        self._first_met = {rule: since for rule, since in self._first_met.items() if rule.status != NO_REPLY}
        return answer

    def _note_failed_attempt(self, error: BaseException, requests: list[Exchange]) -> None:
        if isinstance(error, ApiError):
            self._blame.note_error(error, requests)
        elif isinstance(error, Problem):
            self._blame.note_attempt(requests)
            self.name_requests(error)
        elif isinstance(error, asyncio.CancelledError):
            # The deadline has passed while a request hangs.
            self._last_seen_in = [
                *self._last_seen_in[-1:],
                *(each for each in requests if each.is_unanswered),
            ]
        elif requests:
            error.add_note(request_line(requests[-1:]))  # probably a reply of a shape that we did not expect

    def name_requests(self, problem: Problem) -> Problem:
        """For a problem that the last read or write has shown, such as a name that is taken."""
        name_requests(problem, self._blame.latest)
        return problem

    async def read(self, look: Callable[[], Awaitable[T]]) -> T | None:
        """One answer, or None for a 404."""
        while True:
            try:
                return await self._ask(look)
            except ApiError as error:
                if classify(error).error_class is ErrorClass.MISSING:
                    return None
                await self.back_off_or_raise(error)

    async def require(self, look: Callable[[], Awaitable[T]]) -> T:
        """One answer about something that must exist, so a 404 is waited out too."""
        while True:
            try:
                return await self._ask(look)
            except ApiError as error:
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
        """For an obstacle: one read is enough to say that there is none, but it takes many to say that there is."""
        return await self.agree(look, self.conclusive_reads) if await self.read(look) else None

    async def first_found(self, look: Callable[[], Awaitable[T]], reads: int) -> T | None:
        """For something that may be too new for most replicas: the first of so many reads that shows it."""
        for _ in range(reads):
            if found := await self.read(look):
                return found
        return None

    async def back_off_or_raise(self, error: ApiError) -> None:
        """Pauses if the error may pass, and otherwise ends the operation with its cure."""
        rule = classify(error)
        self._blame.note_error(error)
        if rule.error_class is ErrorClass.FORBIDDEN:
            raise self._refusal(error, await self._cure_for_403(error))
        if rule.error_class is ErrorClass.PERMANENT:
            cure = rule.cure or "Waiting cannot help: correct what Azure names."
            raise self._refusal(error, cure) from error
        if rule.error_class is ErrorClass.THROTTLED and error.retry_after:
            # The transport already pauses every request to that service for that long, so our own backoff is not added.
            self._tell(str(error), rule.cure)
            await self._sleep(self._pacing.until_beat(error.retry_after, SHORTEST_PAUSE_S))
            return
        if rule.error_class in MAY_BE_LAG:
            self.note_lag()
        cure = await self._diagnose(error, rule)
        if rule.briefly and self._patience_left(rule) <= 0:
            raise self.failure(str(error), cure)
        await self.pause(str(error), cure, at_least=error.retry_after)

    async def _diagnose(self, error: ApiError, rule: Rule) -> str:
        """The cure to show if an error that may pass does not."""
        return rule.cure

    def _met_since(self, rule: Rule) -> float:
        return self._first_met.setdefault(rule, monotonic())

    def _patience_left(self, rule: Rule) -> float:
        window = self._pacing.certainty.settle_s if rule.error_class in PASSING else self.window
        return self._met_since(rule) + window - monotonic()

    def failure(self, last_seen: str, cure: str, summary: str = "") -> Failure:
        return self._failure(last_seen, self._blame.behind(last_seen), cure, summary)

    def _refusal(self, error: ApiError, cure: str) -> Failure:
        failure = self.failure(str(error), cure)
        failure.is_refusal = error.status != NO_REPLY
        return failure

    def _stopped(self, cure: str) -> Failure:
        return self._failure(self._last_seen, self._last_seen_in or self._blame.latest, cure)

    def _failure(self, last_seen: str, requests: Sequence[Exchange], cure: str, summary: str = "") -> Failure:
        return Failure(
            f"{self._title}: the {self.deadline.operation} did not succeed.\n"
            f"  wanted:    {self.goal}\n"
            f"  last seen: {last_seen}{request_line(requests)}\n"
            f"  waited:    {format_seconds(self.deadline.spent)}\n"
            f"  what now:  {cure or WRONG_ID}",
            f"{self.goal}: {summary or last_seen}" + (f" [{requests[0]}]" if requests else ""),
            last_seen,
            cure,
        )

    def overdue(self) -> Failure:
        again = "Run the command again: it resumes where this one stopped."
        if self.deadline.operation in ("create", "update", "delete"):
            again += (
                f' To wait longer, set opts custom_timeouts=CustomTimeouts({self.deadline.operation}="30m").'
            )
        return self._stopped(f"{self._cure} {again}".strip())
