"""Keeps secret inputs out of messages, and out of outputs that would not be encrypted."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, Protocol
from urllib.parse import quote

SHORTEST_SECRET = 3
"""Masking anything shorter would mangle a message and hide nothing."""


class Report(Protocol):
    """Speaks to the user about one resource."""

    def status(self, text: str) -> None: ...
    def notice(self, text: str) -> None: ...
    def warning(self, text: str) -> None: ...


class Silent:
    """For a look-up or a command, which has no row of its own in which to show a status."""

    def status(self, text: str) -> None: ...
    def notice(self, text: str) -> None: ...
    def warning(self, text: str) -> None: ...


class Collecting(Silent):
    """Keeps the warnings for its caller."""

    def __init__(self, warnings: list[str]) -> None:
        self._warnings = warnings

    def warning(self, text: str) -> None:
        self._warnings.append(text)


def texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield str(value)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts(item)


@cache
def _spelt(character: str) -> str:
    """A pattern for it as it is, in JSON and in a URL. Each part of a URL encodes other characters."""
    if character.isascii() and character.isalnum():
        return character
    cases = {character, character.lower(), character.upper()}
    spellings = {character, json.dumps(character, ensure_ascii=False)[1:-1]}
    spellings |= {quote(each, safe="", errors="replace") for each in cases}
    if character == "'":
        spellings |= {"''", "%27%27", "\\'"}  # in an OData literal, and in a `repr`
    return f"(?:{'|'.join(map(re.escape, sorted(spellings, key=len, reverse=True)))})"


class Mask:
    def __init__(self, secrets: Iterable[str], shared_with: "Mask | None" = None) -> None:
        """`shared_with` learns all that this one does."""
        self._secrets: set[str] = set()
        self._pattern: re.Pattern[str] | None = None
        self._shortest = math.inf
        self._shared_with = shared_with
        self.learn(secrets)

    def learn(self, secrets: Iterable[str]) -> None:
        spellings = (each for secret in secrets for each in (secret, secret.strip()))
        if new := {each for each in spellings if len(each) >= SHORTEST_SECRET} - self._secrets:
            self._secrets |= new
            self._pattern, self._shortest = None, min(self._shortest, *map(len, new))
            if self._shared_with:
                self._shared_with.learn(new)

    def __call__(self, text: str) -> str:
        # Compiling takes milliseconds, and each guest has a secret of their own: the link that accepts the invitation.
        if len(text) < self._shortest:
            return text
        if self._pattern is None:
            longest_first = sorted(self._secrets, key=len, reverse=True)
            self._pattern = re.compile("|".join("".join(map(_spelt, each)) for each in longest_first), re.I)
        return self._pattern.sub("[secret]", text)

    def covers(self, value: Any) -> bool:
        return any(text in self._secrets or self(text) != text for text in texts(value))


class MaskedReport:
    def __init__(self, report: Report, mask: Mask) -> None:
        self._report = report
        self.mask = mask

    def status(self, text: str) -> None:
        self._report.status(self.mask(text))

    def notice(self, text: str) -> None:
        self._report.notice(self.mask(text))

    def warning(self, text: str) -> None:
        self._report.warning(self.mask(text))
