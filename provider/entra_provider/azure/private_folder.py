"""Where the processes of one user leave files for each other. Users' programs import this: standard library only."""

import os
import stat
import tempfile
from pathlib import Path


def private_folder(temporary: str | None = None) -> Path:
    """Raises `OSError` if somebody else could write there, and so keep access from being revoked."""
    user = os.getuid() if hasattr(os, "getuid") else None
    folder = Path(temporary or tempfile.gettempdir(), f"pulumi-entra-{user}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if user is not None and (
        found.st_uid != user or found.st_mode & 0o077 or not stat.S_ISDIR(found.st_mode)
    ):
        raise PermissionError(f"{folder} is not a folder of this user's alone")
    return folder
