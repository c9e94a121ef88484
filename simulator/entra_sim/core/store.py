"""Versioned storage: one primary, and replicas that are the same history seen some seconds ago.

Nothing is copied to a replica. Each row keeps its past versions, and a `View` reads the newest one that is
old enough, so a replica applies writes in order and costs nothing until it is read.

Rows are values: never change one that was stored, put a new one.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

Row = TypeVar("Row")

ALWAYS = -math.inf
"""The time of a write that every replica already has."""


@dataclass(frozen=True, eq=False)
class Table(Generic[Row]):
    """Declares a table and its indexes. The rows themselves live in each tenant's `Store`.

    An index gives the values under which a row can be found. They are compared without letter case.
    """

    name: str
    indexes: Mapping[str, Callable[[Row], Iterable[str | None]]] = field(default_factory=dict)


class Change(NamedTuple):
    """One write; `row` is None for a removal."""

    table: Table[Any]
    key: str
    row: Any


class Store:
    def __init__(self) -> None:
        self.write_time = ALWAYS
        self.changes: list[Change] = []
        self.writes = 0
        self.last_write_time = ALWAYS
        self.primary = View(self, math.inf)
        self._versions: dict[Table[Any], dict[str, list[tuple[float, Any]]]] = {}
        # Every key that ever had the value, in a dict for its order: an old replica may still need it.
        self._indexed: dict[tuple[Table[Any], str, str], dict[str, None]] = {}

    def put(self, table: Table[Row], key: str, row: Row) -> None:
        self._append(table, key, row)
        for index, values_of in table.indexes.items():
            for value in values_of(row):
                if value is not None:
                    self._indexed.setdefault((table, index, value.lower()), {})[key] = None

    def delete(self, table: Table[Any], key: str) -> None:
        self._append(table, key, None)

    def _append(self, table: Table[Any], key: str, row: Any) -> None:
        self._versions.setdefault(table, {}).setdefault(key, []).append((self.write_time, row))
        self.changes.append(Change(table, key, row))
        self.writes += 1
        self.last_write_time = max(self.last_write_time, self.write_time)

    def tables(self) -> list[Table[Any]]:
        """Every table that has been written to, in the order of the first writes."""
        return list(self._versions)

    def versions(self, table: Table[Row]) -> Mapping[str, list[tuple[float, Row | None]]]:
        """Each key's history, oldest first, as (time of the write, row or None)."""
        return self._versions.get(table, {})

    def candidates(self, table: Table[Any], index: str, value: str) -> Iterable[str]:
        return self._indexed.get((table, index, value), ())


class View:
    """The store as it was at `as_of`. It remembers whether that made a difference to what was read."""

    __slots__ = ("as_of", "lacked", "outdated", "store")

    def __init__(self, store: Store, as_of: float) -> None:
        self.store = store
        self.as_of = as_of
        self.outdated = False  # some row that was read has a newer version
        self.lacked = False  # some row that was read as absent is on the primary

    def get(self, table: Table[Row], key: str) -> Row | None:
        versions = self.store.versions(table).get(key)
        return self._visible(versions) if versions else None

    def all(self, table: Table[Row]) -> list[Row]:
        rows = map(self._visible, self.store.versions(table).values())
        return [row for row in rows if row is not None]

    def find(self, table: Table[Row], index: str, value: str) -> list[Row]:
        """The rows that have `value` in `index`, in the order in which they first had it."""
        value, values_of = value.lower(), table.indexes[index]
        found = []
        for key in self.store.candidates(table, index, value):
            row = self.get(table, key)
            if row is not None and any(indexed and indexed.lower() == value for indexed in values_of(row)):
                found.append(row)
        return found

    def first(self, table: Table[Row], index: str, value: str) -> Row | None:
        return next(iter(self.find(table, index, value)), None)

    def _visible(self, versions: list[tuple[float, Row | None]]) -> Row | None:
        written, newest = versions[-1]
        if written <= self.as_of:
            return newest
        row = next((row for written, row in reversed(versions) if written <= self.as_of), None)
        self.outdated = True
        self.lacked |= row is None and newest is not None
        return row
