"""Turns between provider processes, as lock files beside the manifest. A destroy has them too."""

from pathlib import Path

from filelock import FileLock, Timeout

from entra_provider.converge.consistency.turns import Turns


class TurnFiles(Turns):
    def __init__(self, manifest: Path) -> None:
        self._manifest = manifest
        self._locks: dict[str, FileLock] = {}

    def take(self, name: str) -> int | None:
        lock = FileLock(f"{self._manifest}-{name}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return None
        self._locks[name] = lock
        with Path(f"{self._manifest}-{name}.turns").open("ab") as tally:
            tally.write(b".")
            return tally.tell()

    def end(self, name: str) -> None:
        self._locks.pop(name).release()
