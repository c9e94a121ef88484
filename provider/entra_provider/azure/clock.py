"""Azure's time, as its replies tell it. This machine's own clock may be wrong."""

import asyncio
import time
from datetime import UTC
from email.utils import parsedate_to_datetime
from functools import lru_cache

CLOCKS_AGREE_WITHIN_S = 5.0
"""How far the clocks of Azure's servers may differ from each other."""


@lru_cache(maxsize=4)
def http_time(header: str) -> float | None:
    """An HTTP date in seconds since the epoch, or None if the header is something else."""
    try:
        moment = parsedate_to_datetime(header)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


class ServerClock:
    RESOLUTION = 1.0
    """A `Date` header has whole seconds, so Azure may be this much further on than `now` says."""

    def __init__(self) -> None:
        self._offset: float | None = None

    @property
    def is_set(self) -> bool:
        return self._offset is not None

    def note(self, date_header: str, asked_at: float) -> None:
        """Takes the `Date` of a reply that has just arrived. `asked_at` is the loop's time of its request."""
        if (stamped := http_time(date_header)) is None:
            return
        least = stamped - asyncio.get_running_loop().time()
        most = stamped + self.RESOLUTION - asked_at + CLOCKS_AGREE_WITHIN_S
        # Every header is in the past when it arrives, so the latest-looking one is the best. But one from
        # a proxy with a fast clock must not set ours for good.
        if self._offset is None or not least <= self._offset <= most:
            self._offset = least

    def now(self) -> float:
        """Seconds since the epoch. Until Azure has answered once, it is this machine's time."""
        if self._offset is None:
            return time.time()
        return asyncio.get_running_loop().time() + self._offset
