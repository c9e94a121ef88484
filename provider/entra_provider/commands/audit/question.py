"""What the options ask. Access must match each option that is given, by any of that option's values."""

import re
from dataclasses import dataclass
from datetime import timedelta

from entra_provider.azure.errors import Problem
from entra_provider.azure.spelling import parse_duration

_SHORT_DURATION = re.compile(r"(\d{1,5})\s*([hdw]?)", re.ASCII | re.IGNORECASE)
_UNITS = {"h": "hours", "d": "days", "w": "weeks", "": "days"}
_LONGEST = timedelta(days=36_500)


@dataclass(frozen=True)
class Question:
    roles: tuple[str, ...] = ()
    principals: tuple[str, ...] = ()
    scopes: tuple[str, ...] = ()
    below: bool = False
    privileged: bool = False
    privileged_roles: tuple[str, ...] = ()
    without_azure: bool = False
    expiring: str | None = None
    excepted: tuple[str, ...] = ()
    """Principals whose own grants need not be in a stack."""

    def __post_init__(self) -> None:
        for option, values in self._lists.items():
            if not all(value.strip() for value in values):
                raise Problem(f"{option} is empty. Give it a value, or remove it.")
        if self.below and not self.scopes:
            raise Problem("--below goes with --scope. Add one, or remove --below.")
        if self.expiring is not None:
            _window_of(self.expiring)

    @property
    def _lists(self) -> dict[str, tuple[str, ...]]:
        return {
            "--role": self.roles,
            "--principal": self.principals,
            "--scope": self.scopes,
            "--privileged-role": self.privileged_roles,
            "--except": self.excepted,
        }

    @property
    def window(self) -> timedelta | None:
        return None if self.expiring is None else _window_of(self.expiring)

    @property
    def options(self) -> list[str]:
        flags = {
            "--below": self.below,
            "--privileged": self.privileged,
            "--without-azure": self.without_azure,
        }
        words = [
            word for option, values in self._lists.items() for value in values for word in (option, value)
        ]
        words += [flag for flag, is_set in flags.items() if is_set]
        return words + (["--expiring", self.expiring] if self.expiring else [])


def _window_of(text: str) -> timedelta:
    short = _SHORT_DURATION.fullmatch(text.strip())
    try:
        window = timedelta(**{_UNITS[short[2].lower()]: int(short[1])}) if short else parse_duration(text)
    except ValueError:
        window = timedelta()
    if not timedelta() < window <= _LONGEST:
        raise Problem(f"--expiring: {text[:40]!r} is not a time such as 30d, 12h or 4w, of up to 100 years.")
    return window
