"""The stack as a provider process sees it: the program's manifest in a file, and state through the CLI."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from entra_provider.azure.errors import Problem
from entra_provider.converge.program.manifest import Manifest
from entra_provider.converge.program.stack import Snapshot, StackView
from entra_provider.converge.secrecy import Report
from entra_provider.converge.state.record import Origin
from entra_provider.dynamic import cli
from entra_provider.dynamic.manifest_file import ManifestFile
from entra_provider.dynamic.turn_files import TurnFiles


class RunningStack(StackView):
    def __init__(self, engine_address: str, origin: Origin, report_on: Callable[[str], Report]) -> None:
        super().__init__()
        self._origin = origin
        self._report_on = report_on
        self._file: ManifestFile | None = None
        self._decrypted: asyncio.Future[Snapshot | None] | None = None
        with contextlib.suppress(OSError):  # the program meets the same error, and warns of it
            self._file = ManifestFile(engine_address)
            self.turns = TurnFiles(self._file.path)

    def manifest(self) -> Manifest:
        if self._file:
            self._manifest.read(self._file.new_entries())
        return self._manifest

    def announce(self, entry: dict[str, Any]) -> None:
        if self._file and self.manifest().is_present:
            self._file.append(entry)
        super().announce(entry)

    async def read_state(self, urn: str) -> Snapshot | None:
        return await asyncio.to_thread(self._read, urn)

    async def decrypted_snapshot(self, urn: str) -> Snapshot | None:
        if self._decrypted is None:
            self._decrypted = asyncio.ensure_future(asyncio.to_thread(self._read, urn, with_secrets=True))
        return await asyncio.shield(self._decrypted)

    def _read(self, urn: str, *, with_secrets: bool = False) -> Snapshot | None:
        stack = cli.stack_of(replace(self._origin, urn=urn))
        try:
            return cli.snapshot_of(cli.deployment_of(stack, with_secrets=with_secrets))
        except Problem as problem:
            self._report_on(urn).warning(
                f"{problem}. Without the state, `--replace` keeps an object as it is, and a client secret or a "
                "role that a killed run left is not removed. Put `pulumi` on PATH."
            )
            return None
