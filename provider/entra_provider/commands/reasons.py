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


def in_lines(entries: Iterable[Explained]) -> list[str]:
    """One for each reason. They are not escaped."""
    things = defaultdict(list)
    for each in entries:
        things[each.why].append(each.what)
    return [f"{first_few(sorted(things[why]), '; ', _FEW)}. {why}" for why in sorted(things)]


def in_brief(entries: Iterable[Explained]) -> str:
    return "\n\n".join(by_reason(entries, _FEW))


def by_reason(entries: Iterable[Explained], most: int | None = None) -> list[str]:
    things = defaultdict(list)
    for each in entries:
        things[each.why].append(f"  - {printable(each.what)}")
    paragraphs = []
    for why, lines in sorted(things.items()):
        shown = sorted(lines)[:most]
        more = [f"  - and {len(lines) - len(shown):,} more"] * (len(lines) > len(shown))
        paragraphs.append("\n".join([wrapped(why), *shown, *more]))
    return paragraphs


def wrapped(text: str, first: str = "") -> str:
    wrapper = textwrap.TextWrapper(
        _WIDTH, first, " " * len(first), break_long_words=False, break_on_hyphens=False
    )
    return wrapper.fill(printable(text))
