"""Epoch seconds to and from the spellings used on the wire."""

import time
from datetime import UTC, datetime
from email.utils import formatdate
from functools import lru_cache


def iso(seconds: float) -> str:
    """`2026-01-31T09:00:00Z`: whole seconds, as the directory gives them."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def parse_iso(text: str) -> float:
    """Raises ValueError. A time without a zone is UTC."""
    moment = datetime.fromisoformat(text)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


@lru_cache(maxsize=4)
def http_date(seconds: int) -> str:
    return formatdate(seconds, usegmt=True)
