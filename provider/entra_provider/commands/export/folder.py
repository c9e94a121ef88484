"""Writes the program into a folder, without losing a person's edits or quietly dropping what it declared."""

import hashlib
import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, StringConstraints, ValidationError

from entra_provider.azure.errors import Problem
from entra_provider.commands.export.naming import SLUG
from entra_provider.commands.export.report import SKIPPED_FILE
from entra_provider.commands.export.source import PACKAGE
from entra_provider.commands.reasons import in_brief
from entra_provider.inventory.reader import Gap
from entra_provider.values.compare import first_few

RECORD_FILE = ".export.json"
_PROJECT_FILES = ("Pulumi.yaml", "Pulumi.yml", "Pulumi.json")
_PROJECT = "name: tenant\ndescription: Access in a Microsoft Entra tenant\nruntime: python\n"
_OUR_PATHS = rf"^(__main__\.py|{re.escape(SKIPPED_FILE)}|{PACKAGE}/\w+\.py)$"
_WOULD_REVOKE = "If its stack is up, the next `pulumi up` would revoke whatever the new program lacks."
_OTHERWISE = "choose another --out, or pass --force."


class Record(BaseModel):
    """What an export leaves for the next one. It is checked, since its paths are deleted and its names become code."""

    tenant: str
    options: list[str]
    files: dict[Annotated[str, StringConstraints(pattern=_OUR_PATHS)], str]
    """The digest of each, as it was written."""
    names: dict[str, Annotated[str, StringConstraints(pattern=f"^{SLUG.pattern}$", max_length=64)]]
    resources: list[str]


class Folder:
    def __init__(self, path: Path, *, force: bool) -> None:
        self.path = path
        self._force = force
        if not next(each for each in (path, *path.absolute().parents) if each.exists()).is_dir():
            raise Problem(f"--out: {path} is a file, or is inside one. Name a folder.")
        self._last = self._read_record()

    @property
    def names(self) -> Mapping[str, str]:
        return self._last.names if self._last else {}

    def dropped_by(self, record: Record) -> list[str]:
        """The resources of the last export that a new one lacks."""
        return sorted(set(self._last.resources) - set(record.resources)) if self._last else []

    def check(self, options: list[str]) -> None:
        """As much as can be told before the tenant is read."""
        self._refuse_to_overwrite(dict.fromkeys(("__main__.py", SKIPPED_FILE, f"{PACKAGE}/__init__.py")))
        if self._last and self._last.options != options and not self._force:
            before = shlex.join(self._last.options) or "none"
            raise Problem(
                f"{self.path} was exported with other options ({before}). {_WOULD_REVOKE} "
                f"Give the same options, {_OTHERWISE}"
            )

    def check_tenant(self, tenant_id: str) -> None:
        if self._last and self._last.tenant != tenant_id and not self._force:
            raise Problem(
                f"{self.path} has the export of the tenant {self._last.tenant}, and you are signed in to "
                f"{tenant_id}. Sign in to the first, {_OTHERWISE}"
            )

    def check_gaps(self, gaps: set[Gap]) -> None:
        if gaps and self._last and not self._force:
            raise Problem(
                f"{self.path} has an earlier export, and this one is incomplete. {_WOULD_REVOKE} "
                f"Close the gaps, {_OTHERWISE}\n\n{in_brief(gaps)}"
            )

    def write(self, files: Mapping[str, str], record: Record) -> None:
        self._refuse_to_overwrite(files)
        stale = self._last.files.keys() - files.keys() if self._last else set()
        has_project = any((self.path / name).exists() for name in _PROJECT_FILES)
        project = {} if has_project else {_PROJECT_FILES[0]: _PROJECT}
        try:
            _replace_all(
                self.path, {**files, **project, RECORD_FILE: record.model_dump_json(indent=1) + "\n"}
            )
            for name in stale:
                (self.path / name).unlink(missing_ok=True)
        except OSError as error:
            raise Problem(f"--out: could not write {error.filename}: {error.strerror}.") from None

    def _refuse_to_overwrite(self, files: Mapping[str, str | None]) -> None:
        written = self._last.files if self._last else {}
        theirs = [
            name
            for name in sorted({*files, *written})
            if (found := self._digest_of(name)) not in (None, written.get(name))
            if found != digest_of(files.get(name) or "")
        ]
        if theirs and not self._force:
            raise Problem(
                f"{self.path} has files that were edited, or that no export wrote: {first_few(theirs)}. "
                "Choose another --out and compare the two, or pass --force to overwrite them."
            )

    def _digest_of(self, name: str) -> str | None:
        """Reading it as text ignores the line endings that git may have changed."""
        try:
            return digest_of((self.path / name).read_text(encoding="utf-8", errors="replace"))
        except FileNotFoundError:
            return None
        except OSError as error:
            raise Problem(f"--out: could not read {error.filename}: {error.strerror}.") from None

    def _read_record(self) -> Record | None:
        try:
            return Record.model_validate_json((self.path / RECORD_FILE).read_bytes())
        except FileNotFoundError:
            return None
        except (OSError, ValidationError):
            if self._force:
                return None
            raise Problem(
                f"{self.path / RECORD_FILE} is damaged, so there is no telling which files were edited. "
                f"Restore it, {_OTHERWISE}"
            ) from None


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _replace_all(folder: Path, files: Mapping[str, str]) -> None:
    """All are written before any is moved into place, so that a full disk does not leave half a program."""
    drafts = {folder / name: (folder / name).with_suffix(".exporting") for name in files}
    try:
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            drafts[folder / name].write_text(text, encoding="utf-8", newline="\n")
        for path, draft in drafts.items():
            draft.replace(path)
    finally:
        _remove(drafts.values())


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.is_file():
            path.unlink()
