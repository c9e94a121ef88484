"""When a schedule starts and ends, read from a request's `scheduleInfo`."""

import math
import re
from dataclasses import dataclass

from entra_sim.arm import wire
from entra_sim.core.errors import ApiError
from entra_sim.core.http import Json
from entra_sim.core.times import parse_iso

DAY = 86_400

# Only units of a fixed length: PIM refuses years and months, and Graph's duration type has no weeks.
_DURATION = re.compile(r"P(?:(\d{1,6})D)?(?:T(?=\d)(?:(\d{1,6})H)?(?:(\d{1,7})M)?(?:(\d{1,9}(?:\.\d+)?)S)?)?")
_TYPES = ("notSpecified", "noExpiration", "afterDateTime", "afterDuration")
_SHORTEST = 300
_LATEST = parse_iso("9999-12-30")


@dataclass(frozen=True)
class Period:
    start: float
    end: float = math.inf
    duration: str | None = None
    """As it was sent, if the end was given that way."""

    @property
    def permanent(self) -> bool:
        return self.end == math.inf

    @property
    def type(self) -> str:
        return "noExpiration" if self.permanent else "afterDuration" if self.duration else "afterDateTime"

    @property
    def end_stamp(self) -> str | None:
        return None if self.permanent else wire.stamp(self.end)


def seconds_in(duration: object) -> float | None:
    match = _DURATION.fullmatch(duration) if isinstance(duration, str) else None
    if match is None or not any(match.groups()):
        return None
    return sum(
        float(count or 0) * unit for count, unit in zip(match.groups(), (DAY, 3600, 60, 1), strict=True)
    )


def read(info: Json, now: float, *, duration_optional: bool = False) -> Period:
    """A start in the past becomes now. With `duration_optional`, a missing duration means for ever."""
    wire.only(info, ("startDateTime", "expiration", "recurrence"))
    expiration = wire.only(wire.optional(info, "expiration", dict) or {}, ("type", "endDateTime", "duration"))
    expiration_type = wire.choice(expiration.get("type") or "notSpecified", _TYPES)
    if expiration_type is None or info.get("recurrence"):
        raise invalid_request()
    start = math.floor(now * 1000) / 1000
    if info.get("startDateTime") is not None:
        start = max(start, _time(info["startDateTime"]))
    duration = expiration.get("duration")
    if expiration_type == "afterDateTime":
        return _checked(Period(start, _time(expiration.get("endDateTime"))))
    if expiration_type == "afterDuration" and not (duration is None and duration_optional):
        return _checked(Period(start, start + (seconds_in(duration) or 0), duration))
    return Period(start)


def _checked(period: Period) -> Period:
    if not period.start < period.end < _LATEST:
        raise invalid_request()
    if round(period.end - period.start, 3) < _SHORTEST:
        raise too_short()
    return period


def _time(text: object) -> float:
    try:
        if isinstance(text, str) and "T" in text and (seconds := parse_iso(text)) < _LATEST:
            return seconds
    except ValueError:
        pass
    raise invalid_request()


def invalid_request(detail: str = "") -> ApiError:
    return ApiError(
        400, "InvalidRoleAssignmentRequest", f"The role assignment request is invalid. {detail}".strip()
    )


def too_short() -> ApiError:
    message = "The Active duration is too short. Miniumum Required is 5 minutes."  # as Azure spells it
    return ApiError(400, "ActiveDurationTooShort", message)
