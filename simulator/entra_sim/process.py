"""Runs a command as a shell would: its signals are passed on, and its status becomes ours."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

_STOPPING = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def run(command: Sequence[str], env: Mapping[str, str]) -> int:
    """Waits for the command even after Ctrl-C, since `pulumi up` needs the tenant while it cancels."""
    child: subprocess.Popen[bytes] | None = None
    early: list[int] = []

    def forward(number: int, _frame: FrameType | None) -> None:
        if child is None:
            early.append(number)
        # The terminal sends Ctrl-C to the command as well, and Pulumi takes a second one as "abort now".
        elif not (number == signal.SIGINT and _in_foreground()):
            child.send_signal(number)

    with _handling(forward):
        try:
            child = subprocess.Popen(command, env=env)
        except OSError as error:
            print(f"entra-sim: cannot run {command[0]}: {error.strerror}", file=sys.stderr)
            return 127 if isinstance(error, FileNotFoundError) else 126
        for number in early:
            child.send_signal(number)
        status = child.wait()
    return status if status >= 0 else 128 - status


@contextmanager
def until_stopped() -> Iterator[None]:
    """Runs the block, and then waits for a signal to stop."""
    reader, writer = os.pipe()
    with _handling(lambda _number, _frame: os.write(writer, b"!")):
        yield
        os.read(reader, 1)
    os.close(reader)
    os.close(writer)


@contextmanager
def _handling(handler: Callable[[int, FrameType | None], object]) -> Iterator[None]:
    previous = {number: signal.signal(number, handler) for number in _STOPPING}
    try:
        yield
    finally:
        for number, former in previous.items():
            signal.signal(number, former)


def _in_foreground() -> bool:
    try:
        with Path(os.ctermid()).open("rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
