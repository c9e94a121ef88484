"""The one model of a PIM schedule: an eligibility, or an active assignment.

Every change is a new request, and requests age out while their schedule lives on. So a schedule is found
by what it grants and to whom, and never by an id.
"""

import contextlib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import ClassVar, TypeVar

from entra_provider.azure.errors import Problem, Refusal
from entra_provider.azure.spelling import Duration, Instant, format_duration, format_time
from entra_provider.azure.transport import Json
from entra_provider.converge.compare import Path
from entra_provider.converge.model import Values
from entra_provider.converge.part import Grant, Seen
from entra_provider.converge.verdicts import Verdict, if_readable, judge
from entra_provider.resources.pim.plane import Level, Plane, Schedule
from entra_provider.resources.pim.refusals import cure_for
from entra_provider.resources.pim.schedule_inputs import SHORTEST, ScheduleInputs, Term
from entra_provider.resources.server_time import learn_the_time

S = TypeVar("S", bound=ScheduleInputs)

TOLERANCE = timedelta(minutes=1)
"""Azure moves a schedule's times while it processes the request."""


class RoleSchedule(Grant[S]):
    level: ClassVar[Level]
    needs_licence = True
    drops_writes = False
    on_destroy = (
        Grant.on_destroy + " PIM refuses a removal in the first five minutes; destroy waits for that."
    )

    _is_disowned = False
    """PIM has answered that there is nothing to remove."""

    @property
    def plane(self) -> Plane:
        raise NotImplementedError

    @property
    def principal(self) -> str:
        return self.want.principal_id

    @property
    def key(self) -> str:
        return self.plane.key(self.level, self.principal)

    @property
    def label(self) -> str:
        what = "eligibility" if self.level == "eligibility" else "active assignment"
        return f"the {what} of {self.principal} for {self.plane.label}"

    @property
    def parent(self) -> str | None:
        return self.plane.parent

    @property
    def governed_by(self) -> str:
        return self.plane.policy_key

    def wanted(self) -> Values:
        term = self.want.term()
        wanted: Values = {"start": Instant(format_time(term.start)) if term.start else "now"}
        if term.length:
            wanted["length"] = Duration(format_duration(term.length))
        else:
            wanted["end"] = Instant(format_time(term.end)) if term.end else "never"
        if self.want.renew_within:
            wanted["due_for_renewal"] = False
        return wanted | {"request": self.want.request_details()}

    def shows_in_inputs(self, path: Path) -> bool:
        return False

    async def _find(self) -> Schedule | None:
        schedules = await self.plane.schedules(self.level, self.principal)
        return next((schedule for schedule in schedules if not schedule.is_activation), None)

    async def observe(self) -> Seen | None:
        if (schedule := await self._find()) is None:
            return None
        # PIM can list a deleted principal's schedule for a week, and refuses to remove it meanwhile.
        if self._is_disowned and await self._principal_is_deleted():
            return None
        end = schedule.end and format_time(schedule.end)
        values = {
            "start": self._start_of(schedule),
            "end": end or "never",
            "length": self._length_of(schedule),
            "due_for_renewal": self._is_due(schedule.end),
            # A schedule does not show the justification and the ticket of its request.
            "request": self.want.request_details(),
        }
        start = schedule.start and format_time(schedule.start)
        return Seen(values, {"status": schedule.status, "starts_at": start, "ends_at": end}, schedule.raw)

    async def _principal_is_deleted(self) -> bool:
        try:
            await self.graph.get(f"/v1.0/directoryObjects/{self.principal}", select="id")
        except Refusal as refusal:
            return judge(refusal).verdict is Verdict.MISSING
        return False

    def _start_of(self, schedule: Schedule) -> str:
        """Azure replaces a start in the past with the time of the request, so all past starts are one."""
        wanted = self.want.term().start
        if schedule.start and not schedule.has_started(self.now):
            return format_time(schedule.start)
        return format_time(wanted) if wanted and wanted.timestamp() <= self.now + 5 else "now"

    def _length_of(self, schedule: Schedule) -> str:
        wanted = self.want.term().length
        if not (schedule.start and schedule.end):
            return "permanent"
        length = schedule.end - schedule.start
        # An update moves the start, so a schedule that ends when it did is as long as it was.
        same_end = self._end_so_far and abs(schedule.end - self._end_so_far) <= TOLERANCE
        if wanted and (same_end or abs(length - wanted) <= TOLERANCE):
            length = wanted
        return format_duration(timedelta(seconds=round(length.total_seconds())))

    @property
    def _end_so_far(self) -> datetime | None:
        """The end that we last confirmed, unless the program has since asked for another term."""
        unchanged = self.before is None or self.before.term() == self.want.term()
        return datetime.fromtimestamp(self.memory["end"], UTC) if unchanged and "end" in self.memory else None

    def _is_due(self, end: datetime | None) -> bool:
        within = self.want.renew_within
        return bool(end and within and (end - Duration(within).length).timestamp() <= self.now)

    def remember(self, seen: Seen) -> None:
        if seen.outputs["status"] == "Expired":
            self.context.report.warning(
                f"Expired at {seen.outputs['ends_at']}: {self.label}. It is not granted again unless you "
                "change its term, set renew_within, or replace the resource."
            )
        elif end := seen.outputs["ends_at"]:
            self.memory["end"] = Instant(end).moment.timestamp()
        else:
            self.memory.pop("end", None)

    def lapsed(self) -> Seen | None:
        end = self._end_so_far
        is_renewing = self.before is not None and self.want.renew_within
        if end is None or end.timestamp() > self.now + 1 or is_renewing:
            return None
        return Seen(
            self.wanted() | {"due_for_renewal": True}, {"status": "Expired", "ends_at": format_time(end)}
        )

    async def create(self) -> None:
        await learn_the_time(self, self._find)
        details = self._details({})
        if self.memory.get("end", self.now + 2) <= self.now + 1:
            # PIM keeps an expired schedule for a month, and may insist that it is renewed.
            with _unless_gone():
                await self.plane.request(self.level, "adminRenew", self.principal, details)
                return
        await self.plane.request(self.level, "adminAssign", self.principal, details)

    async def update(self, seen: Seen, changes: Values) -> None:
        await self.plane.request(self.level, "adminUpdate", self.principal, self._details(seen.raw))

    def further_properties(self, live: Json) -> Json:
        """What only one plane's requests carry."""
        return {}

    def _details(self, live: Json) -> Json:
        term, end = self.want.term(), self._end_so_far
        now = datetime.fromtimestamp(self.now, UTC)
        if term.length and end and not self._is_due(end):
            term = Term(term.start, end, None)  # an edit or a repair does not restart the clock
        if term.end and term.end < now + SHORTEST:
            raise Problem(
                f"{self.context.origin.name}: its end, {format_time(term.end)}, has passed or is less than five "
                "minutes away. To grant the access, declare another term. To revoke it, remove the resource."
            )
        schedule_info = {"scheduleInfo": term.as_schedule_info(now)}
        return self.want.request_details() | self.further_properties(live) | schedule_info

    async def remove(self) -> None:
        schedule = await self._find()
        if schedule and schedule.request_id and not schedule.has_started(self.now):
            # One that is still to come is undone through its request, while that exists.
            with _unless_gone():
                await self.plane.cancel(self.level, schedule.request_id)
                return
        justification = {"justification": "Removed from the Pulumi program"}
        try:
            await self.plane.request(self.level, "adminRemove", self.principal, justification)
        except Refusal as refusal:
            self._is_disowned = judge(refusal).verdict is Verdict.GONE
            raise

    async def held_by_pim(self) -> str | None:
        schedules = (
            await self.plane.schedules(self.level, self.principal) if self.level == "assignment" else []
        )
        if schedules and all(schedule.is_activation for schedule in schedules):
            return "the principal has activated this access itself"
        return None

    async def explain(self, refusal: Refusal) -> str:
        # Reading the policy takes a permission of its own. Without that, only the limit goes unnamed.
        return cure_for(refusal.message, self.level, await if_readable(self.plane.policy()))


@contextlib.contextmanager
def _unless_gone() -> Iterator[None]:
    """Lets the caller go on to another way if there is nothing to act on."""
    try:
        yield
    except Refusal as refusal:
        if judge(refusal).verdict not in (Verdict.GONE, Verdict.MISSING):
            raise
