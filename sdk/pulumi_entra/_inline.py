"""An inline program of the Automation API runs in its caller's process, and lacks the workspace's variables."""

import contextlib
import os
import threading


def is_inline() -> bool:
    """The Automation API calls an inline program from a server's thread."""
    return threading.current_thread() is not threading.main_thread()


def engine_environment(engine_address: str) -> dict[str, str] | None:
    """The variables that the provider will have, if the engine is our own child and has others than we do."""
    if not is_inline():
        return None
    import psutil

    port = int(engine_address.rpartition(":")[2])
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            sockets = child.net_connections("tcp")
            if any(each.status == psutil.CONN_LISTEN and each.laddr.port == port for each in sockets):
                theirs = child.environ()
                return theirs if _telling(theirs) != _telling(dict(os.environ)) else None
    return None


def _telling(environ: dict[str, str]) -> dict[str, str]:
    """The Automation API always adds some variables for the engine itself."""
    return {name: value for name, value in environ.items() if value and not name.startswith("PULUMI_")}
