"""When a schedule starts and ends, in the two shapes that pulumi-azuread and pulumi-azure give it."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated, ClassVar

from pydantic import Field

from entra_provider.azure.spelling import format_duration, format_time, parse_duration
from entra_provider.azure.transport import Json
from entra_provider.endpoints.pim.plane import time_or_none
from entra_provider.resources.fields import Duration, Instant, ObjectId, at_most_one
from entra_provider.values.model import FIXED, Model

SHORTEST = timedelta(minutes=5)


@dataclass(frozen=True)
class Term:
    """With neither an end nor a length, it is permanent."""

    start: datetime | None
    end: datetime | None
    length: timedelta | None

    def as_schedule_info(self, now: datetime) -> Json:
        expiration = {"type": "noExpiration"}
        if self.end:
            expiration = {"type": "afterDateTime", "endDateTime": format_time(self.end)}
        elif self.length:
            expiration = {"type": "afterDuration", "duration": format_duration(self.length)}
        return {"startDateTime": format_time(max(self.start or now, now)), "expiration": expiration}


class ScheduleInputs(Model):
    principal_id: Annotated[ObjectId, FIXED]
    """The user or group that gets the access."""
    justification: str | None = None
    """The reason, for PIM's audit log. The default policies demand one for an active assignment."""

    ticket_arguments: ClassVar[str]
    """For a message."""

    @property
    def renewal(self) -> str | None:
        """How long before its end it is renewed."""
        return None

    @abstractmethod
    def term(self) -> Term: ...

    @abstractmethod
    def ticket_info(self) -> tuple[str | None, str | None]: ...

    def request_details(self) -> Json:
        ticket = _given(dict(zip(("ticketNumber", "ticketSystem"), self.ticket_info(), strict=True)))
        return _given({"justification": self.justification, "ticketInfo": ticket})


class TermInputs(ScheduleInputs):
    """Of a schedule that can have an end."""

    renew_within: Duration | None = None
    """Grant the same duration again when a refresh finds it expired or ending within this time, such as `P30D`."""

    @property
    def renewal(self) -> str | None:
        return self.renew_within

    def conflicts(self) -> Iterator[str]:
        term = self.term()
        length = term.end - term.start if term.start and term.end else term.length
        if length is not None and length < SHORTEST:
            yield "a schedule must end at least five minutes after it starts"
        if self.renew_within and not (term.length and parse_duration(self.renew_within) < term.length):
            yield "renew_within needs a duration, and must be shorter than that"


def _given(values: Json) -> Json:
    return {name: value for name, value in values.items() if value}


class ScheduleOutputs(Model):
    status: str
    """Such as `Provisioned`; `Expired` once a refresh has found that its time ran out."""
    starts_at: str | None
    """When Azure says that it starts."""
    ends_at: str | None
    """When Azure says that it ends. A permanent schedule has no end."""


class GraphScheduleInputs(TermInputs):
    start_date: Instant | None = None
    """When it starts; by default at once. A time in the past means at once."""
    duration: Duration | None = None
    """How long it lasts, such as `P90D`. Set this, `expiration_date` or `permanent_assignment`."""
    expiration_date: Instant | None = None
    """When it ends."""
    permanent_assignment: bool | None = None
    """It never ends. The policy must allow that."""
    ticket_number: str | None = None
    """The ticket that asked for it."""
    ticket_system: str | None = None
    """The system that holds the ticket."""

    ticket_arguments = "ticket_number and ticket_system"

    def term(self) -> Term:
        length = parse_duration(self.duration) if self.duration else None
        return Term(time_or_none(self.start_date), time_or_none(self.expiration_date), length)

    def ticket_info(self) -> tuple[str | None, str | None]:
        return self.ticket_number, self.ticket_system

    def conflicts(self) -> Iterator[str]:
        if (self.duration is not None) + (self.expiration_date is not None) + bool(
            self.permanent_assignment
        ) != 1:
            yield "set exactly one of duration, expiration_date and permanent_assignment=True"
        yield from super().conflicts()


class Expiration(Model):
    duration_days: Annotated[int, Field(gt=0, le=36_500)] | None = None
    """How many days it lasts."""
    duration_hours: Annotated[int, Field(gt=0, le=876_000)] | None = None
    """How many hours it lasts."""
    end_date_time: Instant | None = None
    """When it ends."""

    def conflicts(self) -> Iterator[str]:
        return at_most_one(self, "duration_days", "duration_hours", "end_date_time")


class Schedule(Model):
    start_date_time: Instant | None = None
    """When it starts; by default at once. A time in the past means at once."""
    expiration: Expiration | None = None
    """When it ends. Without this it is permanent, which the policy must allow."""


class Ticket(Model):
    number: str | None = None
    """The ticket that asked for it."""
    system: str | None = None
    """The system that holds the ticket."""


class AzureScheduleInputs(TermInputs):
    schedule: Schedule | None = None
    """When it starts and ends. Without this it is permanent, which the policy must allow."""
    ticket: Ticket | None = None
    """The ticket that asked for it."""

    ticket_arguments = "ticket"

    def term(self) -> Term:
        schedule = self.schedule or Schedule()
        expiration = schedule.expiration or Expiration()
        length = timedelta(days=expiration.duration_days or 0, hours=expiration.duration_hours or 0)
        return Term(
            time_or_none(schedule.start_date_time), time_or_none(expiration.end_date_time), length or None
        )

    def ticket_info(self) -> tuple[str | None, str | None]:
        return (self.ticket.number, self.ticket.system) if self.ticket else (None, None)
