"""Text that keeps the user's spelling and compares by meaning, since Azure answers in its own."""

import re
from collections.abc import Hashable
from datetime import UTC, datetime, timedelta

import isodate

LONGEST_TEXT = 2048
"""No id, duration or date is longer, so more is refused unread."""


def within_reason(text: str, what: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise ValueError(f"a text of {len(text):,} characters is too long for {what}")
    return text


class Spelled(str):
    """A string equal to every other string that means the same."""

    __slots__ = ()

    @staticmethod
    def meaning(text: str) -> Hashable:
        return text.encode(errors="replace")

    def _key(self, text: str) -> Hashable:
        try:
            return self.meaning(text)
        except ValueError:
            return text.encode(errors="replace")  # text that means nothing still equals itself

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str) and self._key(self) == self._key(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self._key(self))


class Caseless(Spelled):
    """An id, an address or a name in which letter case carries no meaning."""

    @staticmethod
    def meaning(text: str) -> str:
        return text.lower()


class Region(Spelled):
    """An Azure region: `West Europe` is `westeurope`."""

    @staticmethod
    def meaning(text: str) -> str:
        return text.replace(" ", "").lower()


class Duration(Spelled):
    """An ISO 8601 duration: `PT24H` is `P1D`."""

    @staticmethod
    def meaning(text: str) -> timedelta:
        return parse_duration(text)

    @property
    def length(self) -> timedelta:
        return parse_duration(self)


class Instant(Spelled):
    """A date and time with an offset. Azure adds and drops fractions, so they do not count."""

    @staticmethod
    def meaning(text: str) -> datetime:
        return parse_time(text).replace(microsecond=0)

    @property
    def moment(self) -> datetime:
        return parse_time(self)


_DURATION = re.compile(r"P(?=.)(\d+W)?(\d+D)?(T(?=.)(\d+H)?(\d+M)?(\d+(\.\d+)?S)?)?", re.ASCII)
_CALENDAR_UNITS = re.compile(r"P[\d.]+[YM]")


def parse_duration(text: str) -> timedelta:
    if _CALENDAR_UNITS.match(within_reason(text, "a duration")):
        raise ValueError(
            f"'{text}' counts years or months, which Azure refuses. "
            "Write it in days: P365D for a year, P180D for six months, PT30M for thirty minutes"
        )
    if not _DURATION.fullmatch(text):
        raise ValueError(f"'{text}' is not an ISO 8601 duration such as P30D, PT8H or PT30M")
    try:
        length: timedelta = isodate.parse_duration(text)
    except OverflowError:
        raise ValueError(f"'{text}' is too long a duration") from None
    return length


def format_duration(length: timedelta) -> str:
    """Spells a duration in days and smaller units, which every API accepts."""
    return str(isodate.duration_isoformat(length))


def parse_time(text: str) -> datetime:
    within_reason(text, "a date")
    try:
        moment = datetime.fromisoformat(text)
        if moment.tzinfo is not None:
            return moment.astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"'{text}' is not a date and time with an offset, such as 2030-01-31T09:00:00Z")


def format_time(moment: datetime) -> str:
    return moment.astimezone(UTC).replace(microsecond=0).isoformat().replace("+00:00", "Z")
