"""Keeps secret inputs out of messages, and out of outputs that would not be encrypted."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote

from entra_provider.converge.part import Report

SHORTEST_SECRET = 3
"""Masking anything shorter would mangle a message and hide nothing."""


def texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield str(value)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts(item)


class Mask:
    def __init__(self, secrets: Iterable[str]) -> None:
        spellings = {
            spelling
            for secret in secrets
            for spelling in (
                secret,
                secret.strip(),
                quote(secret),
                json.dumps(secret, ensure_ascii=False)[1:-1],
            )
            if len(spelling) >= SHORTEST_SECRET
        }
        longest_first = sorted(spellings, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first)), re.I) if spellings else None

    def __call__(self, text: str) -> str:
        return self._pattern.sub("[secret]", text) if self._pattern else text

    def covers(self, value: Any) -> bool:
        return any(self(text) != text for text in texts(value))


class MaskedReport:
    def __init__(self, report: Report, mask: Mask) -> None:
        self._report = report
        self._mask = mask

    def status(self, text: str) -> None:
        self._report.status(self._mask(text))

    def notice(self, text: str) -> None:
        self._report.notice(self._mask(text))

    def warning(self, text: str) -> None:
        self._report.warning(self._mask(text))
