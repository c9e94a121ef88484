"""Matches what a person typed after an option against the names in a tenant."""

from collections.abc import Iterable
from difflib import get_close_matches
from fnmatch import fnmatchcase

from entra_provider.azure import ids


def matches(pattern: str, name: str) -> bool:
    """A name such as `[Old] Sales` also matches itself."""
    pattern, name = pattern.casefold(), name.casefold()
    return pattern == name or fnmatchcase(name, pattern)


def is_role(pattern: str, guid: str, name: str) -> bool:
    return ids.Role.meaning(pattern) == guid or matches(pattern, name)


def did_you_mean(given: str, known: Iterable[str]) -> str:
    spellings = {each.casefold(): each for each in sorted(known)}
    close = get_close_matches(given.casefold(), spellings, n=1)
    return f" Did you mean '{spellings[close[0]]}'?" if close else ""


def is_directory_scope(text: str) -> bool:
    parent, _, name = text.lower().rpartition("/")
    return text == "/" or (
        text.startswith("/") and parent in ("", "/administrativeunits") and ids.is_guid(name)
    )
