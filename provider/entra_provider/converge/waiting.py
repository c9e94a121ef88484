"""All pausing and retrying, and the error that says what was being waited for."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Container
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from entra_provider.azure.errors import NO_REPLY, Problem, Refusal, code_and_message
from entra_provider.azure.transport import Reply
from entra_provider.converge.part import Part, Seen
from entra_provider.converge.secrecy import texts
from entra_provider.converge.verdicts import WRONG_ID, Row, Verdict, if_readable, judge

T = TypeVar("T")

BEAT_S = 0.03
"""Between reads that agree."""
BACKOFF = 0.35
"""A pause is this share of the time already waited, which bounds how far a wait overshoots."""
SHORTEST_PAUSE_S = 0.3
LONGEST_PAUSE_S = 20.0


def monotonic() -> float:
    return asyncio.get_running_loop().time()


def spoken(seconds: float) -> str:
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

    def __init__(self, part: Part[Any], deadline: Deadline, goal: str = "") -> None:
        self.part = part
        self.run = part.context.run
        self.deadline = deadline
        self.goal = goal or part.label
        self.refused_writes: set[Verdict] = set()
        self._backoff_from = monotonic()
        self._first_met: dict[Row, float] = {}
        self._last_seen = "no answer yet"
        self._cure = ""

    @property
    def may_have_landed(self) -> bool:
        """Whether a create of ours failed in a way that does not rule out its effect."""
        # Even a refusal for lag has been seen to land: terraform-provider-azuread#1896.
        return not self.refused_writes.isdisjoint((Verdict.UNKNOWN, Verdict.NOT_YET, Verdict.MISSING))

    @property
    def window(self) -> float:
        return self.run.certainty.settle_s if self.part.lags else 0

    @property
    def enough(self) -> int:
        """Agreeing reads that confirm what an answer to a write has already told us."""
        wary = self.part.lags and self.run.has_seen_lag
        return self.run.certainty.agreeing_reads * (2 if wary else 1)

    @property
    def beyond_doubt(self) -> int:
        """Agreeing reads that are needed where reads are the only evidence."""
        return self.run.certainty.agreeing_reads * (5 if self.part.lags else 1)

    def note_lag(self) -> None:
        self.run.has_seen_lag |= self.part.lags

    def note_progress(self) -> None:
        self._backoff_from = monotonic()

    async def beat(self) -> None:
        await self._sleep(BEAT_S * self.run.random.uniform(0.5, 1.5))

    async def pause(self, seen: str, cure: str = "", *, at_least: float = 0) -> None:
        """Backs off, and tells the user why."""
        self._tell(seen, cure)
        pause = min(max(BACKOFF * (monotonic() - self._backoff_from), SHORTEST_PAUSE_S), LONGEST_PAUSE_S)
        jitter = pause * self.run.random.uniform(0, 0.5)
        await self._sleep(max(pause * 0.75, at_least) + jitter)

    def _tell(self, seen: str, cure: str) -> None:
        self._last_seen, self._cure = seen, cure
        self.part.context.report.status(f"waiting {spoken(self.deadline.spent)}: {seen}")

    async def _sleep(self, seconds: float) -> None:
        if self.deadline.left <= 0.001:
            raise self.overdue()
        await asyncio.sleep(min(seconds, self.deadline.left))

    async def let_others_speak(self) -> None:
        """Before taking what a resource that has yet to be declared may own."""
        self.part.context.report.status("waiting for the rest of the program to be declared")
        await self.run.claims.lull(within_s=self.deadline.left / 2)

    async def _ask(self, request: Callable[[], Awaitable[T]]) -> T:
        answer = await request()
        if isinstance(answer, Seen):
            # What Azure holds in the place of a secret input is as secret as what we want there.
            context = self.part.context
            context.report.mask.learn(texts([answer.values.get(name) for name in context.origin.secrets]))
        # An outage that has ended does not count against the next one.
        self._first_met = {row: since for row, since in self._first_met.items() if row.status != NO_REPLY}
        return answer

    async def read(self, look: Callable[[], Awaitable[T]]) -> T | None:
        """One answer, or None for a 404."""
        while True:
            try:
                return await self._ask(look)
            except Refusal as refusal:
                if judge(refusal).verdict is Verdict.MISSING:
                    return None
                await self.bear(refusal)

    async def agree(self, look: Callable[[], Awaitable[T]], count: int) -> T | None:
        """Reads until `count` answers in a row are equal."""
        streak: Streak[T] = Streak(self)
        answer = await self.read(look)
        length = streak.add(answer)
        while length < count:
            await self.beat()
            answer = await self.read(look)
            length = streak.add(answer)
            if streak.just_broke:
                await self.pause("Azure's replicas disagree")
        return answer

    async def confirm(self, look: Callable[[], Awaitable[T]]) -> T | None:
        """For an obstacle: one read says that there is none, but it takes many to say that there is."""
        return await self.agree(look, self.beyond_doubt) if await self.read(look) else None

    async def resolve(self, look: Callable[[], Awaitable[T]]) -> T:
        """Reads something that must be there."""
        while True:
            try:
                return await self._ask(look)
            except Refusal as refusal:
                await self.bear(refusal)

    async def send(self, write: Callable[[], Awaitable[T]]) -> T:
        """One attempt."""
        parent = self.part.parent
        async with self.run.locks[f"writes to {parent}"] if parent else contextlib.nullcontext():
            try:
                return await self._ask(write)
            except Refusal as refusal:
                self.refused_writes.add(judge(refusal).verdict)
                raise

    async def insist(self, write: Callable[[], Awaitable[T]], answers: Container[Verdict]) -> T | Refusal:
        """Repeats a repeatable write until it is accepted, or refused in one of the ways that we expect."""
        while True:
            try:
                result = await self.send(write)
            except Refusal as refusal:
                if judge(refusal).verdict in answers:
                    return refusal
                await self.bear(refusal)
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
            polled = await self.read(lambda: self.part.arm.send("GET", url))
            if polled is None:
                return  # the operation has expired; the resource itself will tell
            reply = polled
            status = str(reply.body.get("status", "")).lower() if status_url else ""
            if status in ("failed", "canceled"):
                code, message = code_and_message(reply.body)
                raise Refusal(400, code or f"Operation{status.title()}", message)
            if status == "succeeded" or not (status_url or reply.status == 202):
                return

    async def bear(self, refusal: Refusal) -> None:
        """Pauses if the refusal may pass, and otherwise ends the operation with its cure."""
        row = judge(refusal)
        if row.verdict is Verdict.FORBIDDEN:
            raise self.failure(str(refusal), self._what_to_grant())
        if row.verdict is Verdict.PERMANENT:
            cure = row.cure or "Waiting cannot help: correct what Azure names."
            raise self.failure(str(refusal), cure) from refusal
        if row.verdict is Verdict.THROTTLED and refusal.retry_after:
            # The transport backs off for all resources. More of our own would only wake into its next pause.
            self._tell(str(refusal), row.cure)
            await self._sleep(refusal.retry_after + self.run.random.uniform(0, SHORTEST_PAUSE_S))
            return
        if row.verdict in (Verdict.MISSING, Verdict.NOT_YET):
            self.note_lag()
        cure = row.cure
        if row.verdict is Verdict.POLICY and min(self._patience(row), self.deadline.left) <= LONGEST_PAUSE_S:
            explanation = await self.resolve(lambda: if_readable(self.part.explain(refusal)))
            cure = explanation or "Change the schedule, or declare a policy that allows it."
        if row.briefly and self._patience(row) <= 0:
            raise self.failure(str(refusal), cure)
        await self.pause(str(refusal), cure, at_least=refusal.retry_after)

    def _patience(self, row: Row) -> float:
        since = self._first_met.setdefault(row, monotonic())
        if row.verdict is Verdict.POLICY:
            # The policy that would allow it may be on its way.
            since = max(since, self.run.busy_until.get(self.part.governed_by, since))
        window = self.run.certainty.settle_s if row.verdict is Verdict.BUSY else self.window
        return since + window - monotonic()

    def _what_to_grant(self) -> str:
        kind = "an Azure role that allows" if self.part.on_arm else "the Microsoft Graph permissions"
        return (
            f"Grant the signed-in principal {kind} {', '.join(self.part.context.permissions)}. "
            "`pulumi-entra doctor` shows what it has."
        )

    def failure(self, seen: str, cure: str) -> Problem:
        return Problem(
            f"{self.part.context.origin.name}: the {self.deadline.operation} did not succeed.\n"
            f"  wanted:    {self.goal}\n"
            f"  last seen: {seen}\n"
            f"  waited:    {spoken(self.deadline.spent)}\n"
            f"  what now:  {cure or WRONG_ID}"
        )

    def overdue(self) -> Problem:
        again = "Run the command again: it resumes where this one stopped."
        if self.deadline.operation in ("create", "update", "delete"):
            again += (
                f' To wait longer, set opts custom_timeouts=CustomTimeouts({self.deadline.operation}="30m").'
            )
        return self.failure(self._last_seen, f"{self._cure} {again}".strip())
