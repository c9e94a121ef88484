"""The arguments and outputs that the secrets of applications and of service principals share."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Annotated

import durationpy
from pydantic import AfterValidator

from entra_provider.azure.spelling import Duration, parse_duration, parse_time, within_reason
from entra_provider.resources.fields import Instant, at_most, at_most_one, independently
from entra_provider.values.model import FIXED, SECRET, Model

DEFAULT_LIFE = timedelta(days=730)


def _lifetime(text: str) -> timedelta:
    """pulumi-azuread writes Go's durations, such as `240h`. ISO 8601 is understood too."""
    if text.startswith("P"):
        return parse_duration(text)
    try:
        length: timedelta = durationpy.from_str(str(within_reason(text, "a duration")))
    except (ValueError, OverflowError):
        raise ValueError(f"'{text}' is not a duration such as P90D or 2160h") from None
    return length


class Lifetime(Duration):
    @staticmethod
    def meaning(text: str) -> timedelta:
        return _lifetime(text)


def _checked(text: str) -> Lifetime:
    if not timedelta(0) < _lifetime(text) <= timedelta(days=36_500):
        raise ValueError(f"'{text}' is not between a second and a hundred years")
    return Lifetime(text)


LifetimeText = Annotated[str, AfterValidator(_checked)]


class ClientSecretInputs(Model):
    display_name: Annotated[Annotated[str, at_most(100)] | None, FIXED] = None
    """Its name in the portal. A short marker is added in brackets."""
    start_date: Annotated[Instant | None, FIXED] = None
    """When it becomes valid; by default at once."""
    end_date: Annotated[Instant | None, FIXED] = None
    """When it expires; by default after two years."""
    end_date_relative: Annotated[LifetimeText | None, FIXED] = None
    """How long it is valid, such as `P90D` or `2160h`."""
    rotate_when_changed: Annotated[dict[str, str] | None, FIXED] = None
    """Any values. When they change, a new secret is made and then the old one removed."""
    renew_within: LifetimeText | None = None
    """Make a new secret when a refresh finds this one expired or ending within this time, such as `P30D`."""

    def conflicts(self) -> Iterator[str]:
        return independently(self._date_conflicts(), self._renewal_conflicts())

    def _date_conflicts(self) -> Iterator[str]:
        yield from at_most_one(self, "end_date", "end_date_relative")
        if (
            self.start_date
            and self.end_date
            and parse_time(f"{self.end_date}") <= parse_time(f"{self.start_date}")
        ):
            yield "end_date must be after start_date"

    def _renewal_conflicts(self) -> Iterator[str]:
        if self.renew_within is None:
            return
        if self.start_date is not None or self.end_date is not None:
            yield "renew_within takes end_date_relative, and no start_date or end_date"
        life = Lifetime.meaning(self.end_date_relative) if self.end_date_relative else DEFAULT_LIFE
        if 2 * Lifetime.meaning(self.renew_within) > life:
            yield (
                "renew_within can be at most half of end_date_relative, which is two years by default, "
                "so that no more than two secrets are valid at once"
            )


class ClientSecretOutputs(Model):
    value: Annotated[str, SECRET]
    """The client secret."""
    key_id: str
    """Its id among the credentials."""
    start_date: str
    end_date: str
    previous_end_date: str | None
    """After a renewal, until when the secret before this one works."""
