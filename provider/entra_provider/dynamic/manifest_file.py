"""The file through which a program tells its provider processes what it declares: a line of JSON for each entry.

It is named after the engine's address, which both sides know and which differs from run to run. It has ids
and names, and no secret. Users' programs import this module, so it uses only the standard library.
"""

import contextlib
import hashlib
import json
import time
from typing import Any

from entra_provider.azure.private_folder import private_folder
from entra_provider.dynamic.liveness import is_listening

KEPT_FOR_S = 2 * 86_400
"""The engine kills its providers when it is done, so a later program clears up."""


class ManifestFile:
    def __init__(self, engine_address: str, temporary: str | None = None) -> None:
        """`temporary` is the provider's folder for temporary files, if that is not this process's."""
        self.path = private_folder(temporary) / hashlib.sha256(engine_address.encode()).hexdigest()[:16]
        self._offset = 0

    def begin(self, monitor_address: str) -> None:
        """For the program. The monitor lives as long as the run, so its address tells a reader that this is current."""
        for old in self.path.parent.iterdir():
            with contextlib.suppress(OSError):
                if old.stat().st_mtime < time.time() - KEPT_FOR_S:
                    old.unlink()
        self.path.write_text(json.dumps(monitor_address) + "\n", encoding="utf-8")

    def append(self, entry: dict[str, Any]) -> None:
        with self.path.open("ab", buffering=0) as file:
            file.write(json.dumps(entry).encode() + b"\n")

    def new_entries(self) -> list[dict[str, Any]]:
        """Nothing from a file that an earlier engine with the same address has left."""
        try:
            if self._offset and self.path.stat().st_size == self._offset:
                return []
            with self.path.open("rb") as file:
                file.seek(self._offset)
                lines = file.read().split(b"\n")[:-1]
        except FileNotFoundError:
            return []
        is_first_read = self._offset == 0
        if is_first_read and not (lines and is_listening(json.loads(lines[0]))):
            return []
        self._offset += sum(len(line) + 1 for line in lines)
        return [json.loads(line) for line in lines[is_first_read:]]
