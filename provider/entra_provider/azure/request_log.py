"""`ENTRA_LOG_FILE`: one line of JSON for each request, appended by every process of a run."""

import asyncio
import contextlib
import errno
import json
import os
import stat
import sys
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from entra_provider.azure.error_table import classify
from entra_provider.azure.errors import Problem
from entra_provider.azure.exchange import Exchange

VARIABLE = "ENTRA_LOG_FILE"

# Without O_NONBLOCK, opening a pipe that nobody reads would hang. Windows has neither flag.
_FLAGS = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOFOLLOW", 0)
_PLAINER = {
    errno.ENOENT: "its folder does not exist",
    errno.ELOOP: "it is a symbolic link",
    errno.ENXIO: "it is not a regular file",
}


def _to_stderr(text: str) -> None:
    sys.stderr.write(f"warning: {text}\n")


@dataclass(frozen=True)
class Requester:
    """On whose behalf requests are made."""

    name: str = ""
    operation: str = ""
    urn: str = ""
    mask: Callable[[str], str] = str
    warn: Callable[[str], None] = _to_stderr


_REQUESTER: ContextVar[Requester | None] = ContextVar("requester", default=None)


@contextlib.contextmanager
def on_behalf_of(requester: Requester) -> Iterator[None]:
    """The outermost counts: a resource also answers for the requests of its links and its side questions."""
    token = _REQUESTER.set(_REQUESTER.get() or requester)
    try:
        yield
    finally:
        _REQUESTER.reset(token)


class RequestLog:
    def __init__(self, path: Path) -> None:
        """Raises `Problem` if the file cannot be written."""
        self._path = path
        self._has_failed = False
        try:
            self._append(b"")
        except OSError as error:
            raise Problem(
                f"{VARIABLE} names {path}, which cannot be written: {_reason(error)}. "
                "Name a file of your own in a folder that exists, or unset it."
            ) from None

    @classmethod
    def from_environment(cls, environ: Mapping[str, str]) -> "RequestLog | None":
        name = environ.get(VARIABLE, "").strip()
        return cls(_project_folder(environ) / os.path.expanduser(name)) if name else None  # noqa: PTH111

    def add(self, exchange: Exchange, seconds: float) -> None:
        """Writes the line when this task next waits. By then it has judged the reply's body too."""
        requester = _REQUESTER.get() or Requester()
        asyncio.get_running_loop().call_soon(self._write, exchange, seconds, requester)

    def _write(self, exchange: Exchange, seconds: float, requester: Requester) -> None:
        if self._has_failed:
            return
        try:
            self._append(json.dumps(_line(exchange, seconds, requester)).encode() + b"\n")
        except OSError as error:
            # The request may have been a write, which state must have. So a full disk fails no resource.
            self._has_failed = True
            requester.warn(
                f"The log {self._path} lacks the rest of this run: {_reason(error)}. The run goes on without it."
            )

    def _append(self, line: bytes) -> None:
        """One `write` in append mode, which the system does not mix with another process's."""
        file = os.open(self._path, _FLAGS, 0o600)
        try:
            _make_private(file)
            if os.write(file, line) < len(line):
                raise OSError("only part of a line was written")
        finally:
            os.close(file)


def _make_private(file: int) -> None:
    found = os.fstat(file)
    if not stat.S_ISREG(found.st_mode):
        raise OSError("it is not a regular file")
    if hasattr(os, "getuid"):
        if found.st_uid != os.getuid():
            raise OSError("it belongs to another user")
        if found.st_mode & 0o077:
            os.fchmod(file, 0o600)


def _reason(error: OSError) -> str:
    return _PLAINER.get(error.errno or 0) or (error.strerror or str(error)).lower()


def _project_folder(environ: Mapping[str, str]) -> Path:
    """Where a relative path starts, since the processes of one run may each be in another folder.

    The engine sets PWD to where it starts a process, which still tells after a program has called `os.chdir`.
    """
    here = Path.cwd()
    starts = (here, Path(environ.get("PWD", here)))
    folders = (folder for start in starts for folder in (start, *start.parents))
    return next((each for each in folders if any(each.glob("Pulumi.y*ml"))), here)


def _line(exchange: Exchange, seconds: float, requester: Requester) -> dict[str, object]:
    error, mask = exchange.error, requester.mask
    return {
        "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "resource": requester.name or None,
        "operation": requester.operation or None,
        "method": exchange.method,
        "url": mask(exchange.url),
        "status": exchange.status,
        "error_code": mask(error.code) or None if error else None,
        "outcome": _outcome(exchange),
        "detail": mask(error.message if error else exchange.waiting_because) or None,
        "request_id": exchange.request_id,
        "client_request_id": exchange.client_request_id,
        "correlation_id": exchange.correlation_id,
        "batch_size": exchange.batch_size,
        "seconds": round(seconds, 3),
        "urn": requester.urn or None,
    }


def _outcome(exchange: Exchange) -> str:
    if exchange.status == 401:
        return "token refused"
    if exchange.error:
        return classify(exchange.error).error_class.value
    if exchange.is_unanswered:
        return "abandoned"
    return "waiting" if exchange.waiting_because else "ok"
