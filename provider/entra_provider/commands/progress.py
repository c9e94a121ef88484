"""Shows how far the reading has got: one line that changes on a terminal, and a few lines in a log."""

import contextlib
import os
import shutil
import sys
from collections.abc import AsyncIterator
from typing import TextIO

from entra_provider.azure.deadline import monotonic
from entra_provider.azure.session import Azure, connect
from entra_provider.azure.settings import Settings
from entra_provider.converge.consistency.pacing import Certainty, Pacing
from entra_provider.values.text import printable

_BETWEEN_UPDATES_S = {True: 0.1, False: 5.0}
"""By whether it is a terminal."""


class ProgressLine:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._is_terminal = stream.isatty()
        self._title = ""
        self._shown_at = 0.0

    def step(self, title: str, done: int, total: int) -> None:
        self._title = title
        self._show(f"Reading {title}" + (f": {done:,} of {total:,}" if total else ""), at_once=not done)

    def status(self, text: str) -> None:
        self._show(f"Reading {self._title}: {text}", at_once=False)

    def notice(self, text: str) -> None:
        self.clear()
        self._write(f"{printable(text)}\n")

    def warning(self, text: str) -> None:
        self.notice(f"warning: {text}")

    def clear(self) -> None:
        if self._is_terminal:
            self._write("\r\x1b[K")

    def _show(self, text: str, *, at_once: bool) -> None:
        if not at_once and monotonic() < self._shown_at + _BETWEEN_UPDATES_S[self._is_terminal]:
            return
        self._shown_at = monotonic()
        if self._is_terminal:
            self._write(f"\r\x1b[K{printable(text)[: shutil.get_terminal_size().columns - 1]}")
        else:
            self.notice(text)

    def _write(self, text: str) -> None:
        print(text, end="", file=self._stream, flush=True)


@contextlib.asynccontextmanager
async def signed_in(settings: Settings) -> AsyncIterator[tuple[Azure, Pacing, ProgressLine]]:
    """For a command that reads a whole tenant."""
    pacing, progress = Pacing(Certainty.from_environment(os.environ)), ProgressLine(sys.stderr)
    azure = await connect(settings)
    try:
        for warning in azure.warnings:
            progress.warning(warning)
        yield azure, pacing, progress
    finally:
        progress.clear()
        await azure.close()
