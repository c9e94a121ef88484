"""Finds rows in a list that may be very long, such as a group's members. The number of askers decides how."""

import contextlib
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from entra_provider.azure.batching import MOST_ITEMS
from entra_provider.azure.gathering import Asker
from entra_provider.azure.transport import Api
from entra_provider.endpoints.read_ahead import Rows, next_answer

ASKERS_PER_PAGE = MOST_ITEMS
"""A page takes a round trip, and so does a batch of the askers' own questions."""


@dataclass(frozen=True)
class LongList:
    path: str
    key: str
    """The property that an asker knows."""
    filter: str = ""
    select: str = ""
    top: str = ""

    @property
    def query(self) -> Mapping[str, str]:
        """The one that gives all the rows."""
        return {name: value for name in ("select", "filter", "top") if (value := getattr(self, name))}

    async def rows_with(self, graph: Api, value: str, **narrowed: str) -> Rows:
        """`narrowed` is the query that asks for just these."""
        rows = await next_answer(graph, self, value.lower())
        if rows is None:
            rows = await graph.gatherer.ask(self, value.lower(), partial(self._serve, graph), in_turn=True)
        return await graph.list(self.path, **narrowed) if rows is None else rows

    async def _serve(self, graph: Api, askers: list[Asker[str, Rows]]) -> None:
        count = len({each.question for each in askers})
        most_pages = math.ceil(count / ASKERS_PER_PAGE)
        if count <= graph.gatherer.few or graph.gatherer.least_pages[self] > most_pages:
            return
        if (found := await self._read(graph, most_pages)) is not None:
            for each in askers:
                each.give(found.get(each.question, []))

    async def _read(self, graph: Api, most_pages: int) -> dict[str, Rows] | None:
        """None if the list is longer than that. An absence from half of it would mean nothing."""
        found: defaultdict[str, Rows] = defaultdict(list)
        read = 0
        async with contextlib.aclosing(graph.pages(self.path, **self.query)) as pages:
            async for page in pages:
                read += bool(page.rows)
                graph.gatherer.least_pages[self] = least = read + bool(page.next_link)
                if least > most_pages:
                    return None
                for row in page.rows:
                    found[row[self.key].lower()].append(row)
        return found
