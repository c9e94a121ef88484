"""Converts between seconds and the ISO 8601 texts that Azure uses."""

import re
from datetime import UTC, datetime

DAY = 86_400


def iso(seconds):
    return datetime.fromtimestamp(int(seconds), UTC).isoformat().replace("+00:00", "Z")


def epoch(text):
    return text and datetime.fromisoformat(text).timestamp()


def duration_s(text):
    """None if the text is no duration."""
    match = re.fullmatch(r"P(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?)?", text)
    return match and sum(
        int(n or 0) * unit for n, unit in zip(match.groups(), (DAY, 3600, 60, 1), strict=True)
    )
