"""Keeps other people's text, such as a display name, from acting on a terminal or a page."""

import html
import re

_MARKUP = re.compile(r"[\\`*_\[\]|~#!$]|:(?=//)|(?<=www)\.", re.IGNORECASE)
_MENTION = re.compile(r"(?<!\w)@")


def visible(character: str) -> str:
    """A control character, or a mark that would reorder the line, becomes Python's escape for it."""
    return character if character.isprintable() else ascii(character)[1:-1]


def printable(text: str) -> str:
    """A terminal would obey an escape sequence, and Pulumi would turn `<{%fg 1%}>` into one."""
    return (text if text.isprintable() else "".join(map(visible, text))).replace("<{%", r"<{\x25")


def in_markdown(line: str) -> str:
    """For the middle of a line. In a pull request, a group named `@security` would otherwise notify that team."""
    return _MENTION.sub("@<!-- -->", _MARKUP.sub(r"\\\g<0>", html.escape(line, quote=False)))
