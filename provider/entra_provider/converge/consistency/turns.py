"""Lets one of a run's provider processes at a time write to an object."""

from collections import Counter


class Turns:
    """Within one process. Under the engine, a subclass uses lock files."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._counts: Counter[str] = Counter()

    def take(self, name: str) -> int | None:
        """The number of this turn, counted from 1, or None while somebody has one."""
        if name in self._taken:
            return None
        self._taken.add(name)
        self._counts[name] += 1
        return self._counts[name]

    def end(self, name: str) -> None:
        self._taken.remove(name)
