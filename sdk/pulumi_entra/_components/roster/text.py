"""Reads a file as text, in whichever encoding a spreadsheet or an HR system saved it."""

import json
import re
from pathlib import Path

from pulumi_entra._components.base import Mistake

MOST_BYTES = 2_000_000
SAVE_AS = 'Save it as "CSV UTF-8".'

_NOT_TEXT = {
    b"PK\x03\x04": "a workbook (.xlsx) or another zip file",
    b"\xd0\xcf\x11\xe0": "a workbook (.xls, or one with a password)",
    b"\x1f\x8b": "a gzip file",
    b"%PDF": "a PDF",
}


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise Mistake(
            f"cannot read {path.absolute()}: {error.strerror}. Give the path of a CSV file."
        ) from None
    for signature, what in _NOT_TEXT.items():
        if data.startswith(signature):
            raise Mistake(f"{path} is {what}, not a CSV file. {SAVE_AS}")
    if len(data) > MOST_BYTES:
        raise Mistake(f"{path} is larger than 2 MB. Remove columns, or split it among several stacks.")
    encoding = _encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = _last_line(data[: error.start].decode(encoding, "replace"))
        raise Mistake(f"line {line} of {path} is not {encoding} like the rest. {SAVE_AS}") from None
    if "\0" in text:
        line = _last_line(text.partition("\0")[0])
        raise Mistake(f"line {line} of {path} has a NUL byte, which no text has. {SAVE_AS}")
    # Files that were joined have a mark in the middle too.
    return text.replace("\ufeff", "")


def _last_line(text: str) -> int:
    return len(re.findall(r"\r\n?|\n", text)) + 1


def _encoding_of(data: bytes) -> str:
    """Statistical detectors misjudge short files: one reads a UTF-8 "ACME® GmbH™" as Windows-1252."""
    detected = json.detect_encoding(data)
    if detected in ("utf-8-sig", "utf-16", "utf-32"):  # named by a byte order mark
        return detected.removesuffix("-sig")
    # `json` looks at the first character only, and so misses UTF-16 that starts with a title in Japanese.
    if data.count(0) > len(data) / 4:
        return "utf-16-be" if data[::2].count(0) > data[1::2].count(0) else "utf-16-le"
    # Excel's plain "CSV" is Windows-1252. That hardly ever forms a valid UTF-8 sequence, so a file with one
    # is read as UTF-8, and a Windows-1252 line that was pasted into it is reported.
    return "cp1252" if data.decode("utf-8", "ignore").isascii() else "utf-8"
