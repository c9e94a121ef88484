"""Keeps secret inputs out of messages, and out of outputs that would not be encrypted."""

import json
import re
from collections.abc import Iterable, Iterator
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


def texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield str(value)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts(item)


class Mask:
    def __init__(self, secrets: Iterable[str]) -> None:
        self._spellings: set[str] = set()
        self._pattern: re.Pattern[str] | None = None
        self.learn(secrets)

    def learn(self, secrets: Iterable[str]) -> None:
        new = {
            spelling
            for secret in secrets
            for spelling in (
                secret,
                secret.strip(),
                quote(secret),
                json.dumps(secret, ensure_ascii=False)[1:-1],
            )
            if len(spelling) >= SHORTEST_SECRET
        } - self._spellings
        if new:
            self._spellings |= new
            longest_first = sorted(self._spellings, key=len, reverse=True)
            self._pattern = re.compile("|".join(map(re.escape, longest_first)), re.I)

    def __call__(self, text: str) -> str:
        return self._pattern.sub("[secret]", text) if self._pattern else text

    def covers(self, value: Any) -> bool:
        return any(self(text) != text for text in texts(value))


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
