"""The one model of a PIM schedule: an eligibility, or an active assignment.

Every change is a new request, and requests age out while their schedule lives on. So a schedule is found
by what it grants and to whom, and never by an id.
"""

import contextlib
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from entra_provider.access.grants import TOLERANCE, Access, Tenure
from entra_provider.azure.error_table import ErrorClass, classify, if_readable, not_there
from entra_provider.azure.errors import ApiError, Problem
from entra_provider.azure.spelling import Duration, Instant, format_duration, format_time
from entra_provider.azure.transport import Json
from entra_provider.converge.interfaces import GivesAccess, Repairable, Scheduled
from entra_provider.converge.ownership.adopted import REVOKED, Adopted, Grant
from entra_provider.converge.resource import Backend, Observation
from entra_provider.converge.state.memory import Memory
from entra_provider.endpoints.pim.plane import Level, LiveSchedule, Plane
from entra_provider.resources.pim.policy_cures import cure_for
from entra_provider.resources.pim.schedule_inputs import SHORTEST, ScheduleInputs, Term
from entra_provider.resources.server_time import learn_the_time
from entra_provider.values.compare import Difference
from entra_provider.values.model import Values

NEGLIGIBLE_SHARE = 0.02
"""A repair may start a term afresh if no more than this share of it had passed."""


@dataclass
class ScheduleMemory(Memory):
    end: float | None = None
    """The end that we last confirmed. An edit or a repair keeps it, so that the term does not start again."""


class RoleSchedule(Grant, Scheduled, Repairable, GivesAccess):
    inputs: ScheduleInputs
    previous: ScheduleInputs | None
    memory: ScheduleMemory
    level: Level
    ownership = Adopted(
        is_role=True,
        on_destroy=f"{REVOKED} PIM refuses a removal in the first five minutes; destroy waits for that.",
    )
    backend = Backend(drops_writes=False)
    write_only = ("request",)
    removes_unseen = True
    """Whether a removal is sent although no read shows the schedule, which may only be too new for the replica."""
    why_removed = "Removed from the Pulumi program"
    """For PIM's audit log."""

    _was_told_gone = False
    """PIM has answered that there is nothing to remove."""
    _live: LiveSchedule | None = None
    """What the last read showed under our key."""

    @property
    @abstractmethod
    def plane(self) -> Plane: ...

    @property
    def principal(self) -> str:
        return self.inputs.principal_id

    @property
    def key(self) -> str:
        return self.plane.key(self.level, self.principal)

    @property
    def label(self) -> str:
        what = "eligibility" if self.level == "eligibility" else "active assignment"
        return f"the {what} of {self.principal} for {self.plane.label}"

    @property
    def write_lock_key(self) -> str | None:
        return self.plane.write_lock_key

    @property
    def policy_key(self) -> str:
        return self.plane.policy_key

    @property
    def ends_at(self) -> float | None:
        end = self.inputs.term().end
        return end.timestamp() if end else None

    def access(self, observed: Observation | None = None) -> Access:
        tenure = Tenure.ELIGIBLE if self.level == "eligibility" else Tenure.SCHEDULED
        condition = self.further_properties(observed.raw if observed else {}).get("condition")
        return Access(*self.plane.held, self.principal, tenure, condition=condition)

    def desired(self) -> Values:
        term = self.inputs.term()
        desired: Values = {"start": Instant(format_time(term.start)) if term.start else "now"}
        if term.length:
            desired["length"] = Duration(format_duration(term.length))
        else:
            desired["end"] = Instant(format_time(term.end)) if term.end else "never"
        if self.inputs.renewal:
            desired["due_for_renewal"] = False
        return desired | {"request": self.inputs.request_details()}

    def describe(self, change: Difference) -> str:
        if change.name != "due_for_renewal":
            return super().describe(change)
        end = self._live.end if self._live else self._end_so_far
        has_ended = end and end.timestamp() <= self.now
        return (
            f"it {'ended' if has_ended else 'ends'} at {end and format_time(end)}, and renew_within is "
            f"{self.inputs.renewal}, so `up` renews it for {self.desired()['length']}"
        )

    def changes_between(self, first: Observation, last: Observation) -> list[str]:
        names = {"starts_at": "its start", "ends_at": "its end", "condition": "its condition"}
        # An update restarts a running schedule, which changes nothing for the principal.
        moved = [
            name for name in names if name != "starts_at" or first.values["start"] != last.values["start"]
        ]
        return [
            f"{names[name]} from {first.outputs.get(name) or 'none'} to {last.outputs.get(name) or 'none'}"
            for name in moved
            if first.outputs.get(name) != last.outputs.get(name)
        ]

    async def _find(self) -> LiveSchedule | None:
        schedules = await self.plane.schedules(self.level, self.principal)
        return next((schedule for schedule in schedules if not schedule.is_activation), None)

    async def observe(self) -> Observation | None:
        schedule = self._live = await self._find()
        if schedule is None or self._is_somebody_elses(schedule):
            return None
        # PIM can list a deleted principal's schedule for a week, and refuses to remove it meanwhile.
        if self._was_told_gone and await self._principal_is_deleted():
            return None
        end = schedule.end and format_time(schedule.end)
        values = {
            "start": self._start_of(schedule),
            "end": end or "never",
            "length": self._length_of(schedule),
            "due_for_renewal": self._is_due(schedule.end),
            # A schedule does not show the justification and the ticket of its request.
            "request": self.inputs.request_details(),
        }
        start = schedule.start and format_time(schedule.start)
        return Observation(
            values, {"status": schedule.status, "starts_at": start, "ends_at": end}, schedule.raw
        )

    def _is_somebody_elses(self, schedule: LiveSchedule) -> bool:
        """Our term has run out, so an administrator has granted or extended this one."""
        end, length = self._end_so_far, self.inputs.term().length
        if end is None or end.timestamp() > self.now or self.context.record.unfinished:
            return False
        is_our_renewal = self.inputs.renewal and length and _lasts(schedule, length)
        return not is_our_renewal

    @property
    def _theirs(self) -> str | None:
        if not (self._live and self._is_somebody_elses(self._live)):
            return None
        until = f"until {format_time(self._live.end)}" if self._live.end else "for good"
        return f"somebody else has granted this access {until}, which is not the stack's"

    async def _principal_is_deleted(self) -> bool:
        try:
            await self.graph.get(f"/v1.0/directoryObjects/{self.principal}", select="id")
        except ApiError as error:
            return classify(error).error_class is ErrorClass.MISSING
        return False

    def _start_of(self, schedule: LiveSchedule) -> str:
        """Azure replaces a start in the past with the time of the request, so all past starts are one."""
        desired = self.inputs.term().start
        if schedule.start and not schedule.has_started(self.now):
            return format_time(schedule.start)
        return format_time(desired) if desired and desired.timestamp() <= self.now + 5 else "now"

    def _length_of(self, schedule: LiveSchedule) -> str:
        desired = self.inputs.term().length
        if not (schedule.start and schedule.end):
            return "permanent"
        length = schedule.end - schedule.start
        # An update moves the start, so a schedule that ends when it did is as long as it was.
        same_end = self._end_so_far and abs(schedule.end - self._end_so_far) <= TOLERANCE
        # Adopting a 90-day schedule with 10 days left under a 30-day term must not extend it.
        is_shortened = (
            desired and self.memory.end is None and length > desired and self._is_within(schedule.end)
        )
        if desired and (same_end or is_shortened or _lasts(schedule, desired)):
            length = desired
        return format_duration(timedelta(seconds=round(length.total_seconds())))

    @property
    def _end_so_far(self) -> datetime | None:
        """The end that we last confirmed, unless the program has since asked for another."""
        if self.memory.end is None:
            return None
        end = datetime.fromtimestamp(self.memory.end, UTC)
        unchanged = self.previous is None or self.previous.term() == self.inputs.term()
        return end if unchanged or (self._is_shortened and self._is_within(end)) else None

    @property
    def _is_shortened(self) -> bool:
        length, before = self.inputs.term().length, self.previous.term().length if self.previous else None
        return bool(length and before and length < before)

    def _is_within(self, end: datetime) -> bool:
        """Whether the declared length, counted from now, would end later than this."""
        term = self.inputs.term()
        start = max(self.now, term.start.timestamp() if term.start else 0)
        return term.length is not None and end.timestamp() < start + term.length.total_seconds()

    def _is_due(self, end: datetime | None) -> bool:
        within = self.inputs.renewal
        return bool(end and within and (end - Duration(within).length).timestamp() <= self.now)

    def remember(self, observed: Observation) -> None:
        if observed.outputs["status"] == "Expired":
            sequel = (
                f"Since then, {self._theirs}. That is left alone."
                if self._theirs
                else "It is not granted again unless you lengthen its term, set renew_within, or replace the resource."
            )
            self.context.report.warning(f"Expired at {observed.outputs['ends_at']}: {self.label}. {sequel}")
        elif end := observed.outputs["ends_at"]:
            self.memory.end = Instant(end).moment.timestamp()
        else:
            self.memory.end = None

    def lapsed(self) -> Observation | None:
        end = self._end_so_far
        is_renewing = self.previous is not None and self.inputs.renewal and not self._theirs
        if end is None or end.timestamp() > self.now + 1 or is_renewing:
            return None
        outputs = {"status": "Expired", "ends_at": format_time(end)}
        return Observation(self.desired() | {"due_for_renewal": not self._theirs}, outputs)

    async def kept_for_repair(self) -> str | None:
        end, length = self._end_so_far, self.inputs.term().length
        if not (end and length) or self._is_due(end):
            return None
        passed = self.now - (end - length).timestamp()
        is_material = passed > NEGLIGIBLE_SHARE * length.total_seconds()
        return f"it still ends at {format_time(end)}" if is_material else None

    async def create(self) -> None:
        await learn_the_time(self, self._find)
        details = self._details({})
        if self.memory.end is not None and self.memory.end <= self.now + 1:
            # PIM keeps an expired schedule for a month, and may insist that it is renewed.
            with _unless_gone():
                await self._request("adminRenew", details)
                return
        await self._request("adminAssign", details)

    async def update(self, observed: Observation, changes: Values) -> None:
        await self._request("adminUpdate", self._details(observed.raw))
        if self._is_shortened and (end := self._end_so_far) and not self._is_due(end):
            self.context.report.notice(
                f"It still ends at {format_time(end)}: counted from now, the shorter term would have ended later."
            )

    async def _request(self, action: str, details: Json) -> None:
        await self.plane.request(self.level, action, self.principal, details)

    def further_properties(self, live: Json) -> Json:
        """What only one plane's requests carry."""
        return {}

    @property
    def _term_to_send(self) -> Term:
        term, end = self.inputs.term(), self._end_so_far
        # An edit or a repair does not restart the clock.
        return Term(term.start, end, None) if term.length and end and not self._is_due(end) else term

    def end_once_written(self) -> Instant | None:
        term, now = self._term_to_send, datetime.fromtimestamp(self.now, UTC)
        end = max(term.start or now, now) + term.length if term.length else term.end
        return Instant(format_time(end.replace(microsecond=0))) if end else None

    def _details(self, live: Json) -> Json:
        term, now = self._term_to_send, datetime.fromtimestamp(self.now, UTC)
        if term.end and term.end < now + SHORTEST:
            raise Problem(
                f"{self.context.origin.name}: its end, {format_time(term.end)}, has passed or is less than five "
                "minutes away. To grant the access, declare another term. To revoke it, remove the resource."
            )
        schedule_info = {"scheduleInfo": term.as_schedule_info(now)}
        return self.inputs.request_details() | self.further_properties(live) | schedule_info

    async def remove(self) -> None:
        schedule = self._live = await self._find()
        if not (schedule or self.removes_unseen):
            raise not_there(self.label)
        if schedule and schedule.request_id and not schedule.has_started(self.now):
            # One that is still to come is undone through its request, while that exists.
            with _unless_gone():
                await self.plane.cancel(self.level, schedule.request_id)
                return
        justification = {"justification": self.why_removed}
        try:
            await self._request("adminRemove", justification)
        except ApiError as error:
            self._was_told_gone = classify(error).error_class is ErrorClass.GONE
            raise

    async def why_not_ours(self) -> str | None:
        if self.level == "eligibility" and self.memory.end is None:
            return None
        schedules = await self.plane.schedules(self.level, self.principal)
        self._live = next((schedule for schedule in schedules if not schedule.is_activation), None)
        if schedules and not self._live:
            return "the principal has activated this access itself"
        return self._theirs

    async def outlasting(self) -> str | None:
        active = (
            await self.plane.schedules("assignment", self.principal) if self.level == "eligibility" else []
        )
        if ends := [schedule.end for schedule in active if schedule.is_activation and schedule.end]:
            return f"the principal has activated it, and stays active until {format_time(max(ends))}"
        return None

    async def explain(self, error: ApiError) -> str:
        # Reading the policy takes a permission of its own. Without that, only the limit goes unnamed.
        return cure_for(error.message, self.level, self.inputs, await if_readable(self.plane.policy()))


def _lasts(schedule: LiveSchedule, length: timedelta) -> bool:
    return bool(schedule.start and schedule.end and abs(schedule.end - schedule.start - length) <= TOLERANCE)


@contextlib.contextmanager
def _unless_gone() -> Iterator[None]:
    """Lets the caller go on to another way if there is nothing to act on."""
    try:
        yield
    except ApiError as error:
        if classify(error).error_class not in (ErrorClass.GONE, ErrorClass.MISSING):
            raise
