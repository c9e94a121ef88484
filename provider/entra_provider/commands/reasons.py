"""Lists things under the reason that they share, so that a thousand refusals for one cause are one paragraph."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable
from typing import Protocol

from entra_provider.values.compare import first_few
from entra_provider.values.text import printable

_WIDTH = 110
_FEW = 3


class Explained(Protocol):
    @property
    def what(self) -> str: ...
    @property
    def why(self) -> str: ...


def _grouped(entries: Iterable[Explained]) -> list[tuple[str, list[str]]]:
    things = defaultdict(list)
    for each in entries:
        things[each.why].append(each.what)
    return sorted(things.items())


def in_lines(entries: Iterable[Explained]) -> list[str]:
    """One for each reason. They are not escaped."""
    return [f"{first_few(sorted(things), '; ', _FEW)}. {why}" for why, things in _grouped(entries)]


def in_brief(entries: Iterable[Explained]) -> str:
    return "\n\n".join(by_reason(entries, _FEW))


def by_reason(entries: Iterable[Explained], most: int | None = None) -> list[str]:
    paragraphs = []
    for why, things in _grouped(entries):
        shown = sorted(f"  - {printable(each)}" for each in things)[:most]
        more = [f"  - and {len(things) - len(shown):,} more"] * (len(things) > len(shown))
        paragraphs.append("\n".join([wrapped(why), *shown, *more]))
    return paragraphs


def wrapped(text: str, first: str = "") -> str:
    wrapper = textwrap.TextWrapper(
        _WIDTH, first, " " * len(first), break_long_words=False, break_on_hyphens=False
    )
    return wrapper.fill(printable(text))
