"""Azure's time, as its replies tell it. This machine's own clock may be wrong."""

import asyncio
import time
from email.utils import parsedate_to_datetime


class ServerClock:
    RESOLUTION = 1.0
    """A `Date` header has whole seconds, so Azure may be this much further on than `now` says."""

    def __init__(self) -> None:
        self._offset: float | None = None
        self._last_header = ""

    @property
    def is_set(self) -> bool:
        return self._offset is not None

    def note(self, date_header: str) -> None:
        if date_header == self._last_header:
            return
        self._last_header = date_header
        try:
            offset = parsedate_to_datetime(date_header).timestamp() - asyncio.get_running_loop().time()
        except ValueError:
            return
        # Every header is in the past when it arrives, so the latest-looking one is the best.
        self._offset = offset if self._offset is None else max(offset, self._offset)

    def now(self) -> float:
        """Seconds since the epoch. Until Azure has answered once, it is this machine's time."""
        if self._offset is None:
            return time.time()
        return asyncio.get_running_loop().time() + self._offset
