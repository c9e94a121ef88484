"""Lets a refresh answer many resources from a few listings, although the engine asks about only eight at a time.

A list is read once for each read that must agree, in round trips of its own. A resource's first read is answered
from the first listing, its second from the second, and any further one by Azure. So it weighs the same evidence as
if the engine had asked about it when the listings were made. The run's first write ends all this.
"""

import contextlib
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from contextvars import ContextVar
from typing import Protocol

from entra_provider.azure.deadline import Slots
from entra_provider.azure.error_table import PASSING, classify
from entra_provider.azure.errors import ApiError
from entra_provider.azure.transport import Api, Json

MISSES_PER_PAGE = 20
"""So many resources make their own requests before a further page is read. That bounds the waste in a huge tenant."""
MOST_ROWS = 20_000
"""Of one listing. It bounds the memory."""

Rows = list[Json]


class Listable(Hashable, Protocol):
    @property
    def path(self) -> str: ...
    @property
    def key(self) -> str: ...
    @property
    def query(self) -> Mapping[str, str]: ...


class _Listing:
    """One pass through a list, as far as it has come."""

    def __init__(self, listed: Listable) -> None:
        self._key = listed.key
        self._next: tuple[str, Mapping[str, str]] | None = listed.path, listed.query
        self._rows: defaultdict[str, Rows] = defaultdict(list)

    @property
    def may_grow(self) -> bool:
        return self._next is not None and len(self._rows) < MOST_ROWS

    async def read_page(self, graph: Api) -> None:
        if self._next and self.may_grow:
            page = await graph.page(self._next[0], **self._next[1])
            for row in page.rows:
                self._rows[row[self._key].lower()].append(row)
            self._next = (page.next_link, {}) if page.next_link else None

    def rows_with(self, value: str) -> Rows | None:
        """None if a later page may have some. One principal can have several schedules, but an id has one row."""
        if self._next is None:
            return self._rows.get(value, [])
        return self._rows.get(value) if self._key == "id" else None


class _Listings:
    """Of one list."""

    def __init__(self, listed: Listable, count: int) -> None:
        self.count = count
        self._listings = [_Listing(listed) for _ in range(count)]
        self._reading = Slots()
        self._pages = self._misses = 0

    async def answers(self, graph: Api, value: str) -> list[Rows]:
        """One from each listing, or none."""
        if found := self._found(value):
            return found
        self._misses += 1
        if self._pages == 0 and self._misses > graph.gatherer.few:
            async with self._reading:  # most lists have one page, so that is worth waiting for
                if self._pages == 0:
                    await self._read_page(graph)
        elif self._pages and self._misses >= MISSES_PER_PAGE and not self._reading.is_full:
            async with self._reading:
                await self._read_page(graph)
        return self._found(value)

    def _found(self, value: str) -> list[Rows]:
        answers = [rows for each in self._listings if (rows := each.rows_with(value)) is not None]
        return answers if len(answers) == len(self._listings) else []

    async def _read_page(self, graph: Api) -> None:
        try:
            for listing in self._listings:
                await listing.read_page(graph)
        except ApiError as error:
            # A principal may read a user and not list them all. Each resource's own request tells what is wrong.
            if classify(error).error_class not in PASSING:
                self._listings = []
        self._pages, self._misses = self._pages + 1, 0


class ReadAhead:
    """The listings of one run."""

    def __init__(self) -> None:
        self._lists: dict[Listable, _Listings] = {}
        self._has_ended = False

    def end(self) -> None:
        self._lists, self._has_ended = {}, True

    @contextlib.contextmanager
    def serving(self, reads: int) -> Iterator[None]:
        """Within this, one resource's first `reads` reads of a row may come from listings."""
        token = _READER.set(_Reader(self, reads))
        try:
            yield
        finally:
            _READER.reset(token)

    async def answers(self, graph: Api, listed: Listable, value: str, reads: int) -> list[Rows]:
        if self._has_ended:
            return []
        # Once lag has been seen, more reads must agree.
        if listed not in self._lists or self._lists[listed].count < reads:
            self._lists[listed] = _Listings(listed, reads)
        return await self._lists[listed].answers(graph, value)


class _Reader:
    def __init__(self, source: ReadAhead, reads: int) -> None:
        self.source = source
        self.reads = reads
        self.left: dict[tuple[Listable, str], list[Rows]] = {}
        """Settled at the first read. A request of its own might share a batch with a page that it is given later."""


_READER: ContextVar[_Reader | None] = ContextVar("reader", default=None)


async def next_answer(graph: Api, listed: Listable, value: str) -> Rows | None:
    """The rows that have this value, or None if the caller has to ask Azure."""
    if (reader := _READER.get()) is None:
        return None
    if (listed, value) not in reader.left:
        reader.left[listed, value] = await reader.source.answers(graph, listed, value, reader.reads)
    left = reader.left[listed, value]
    return left.pop(0) if left else None


def has_next_answer() -> bool:
    reader = _READER.get()
    return reader is not None and any(reader.left.values())
