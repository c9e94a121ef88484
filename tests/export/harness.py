"""Exports a tenant in virtual time, and runs the source that was written as a program for the engine's model."""

import io
import os
import runpy
import subprocess
import sys
import uuid
from dataclasses import dataclass, replace
from pathlib import Path
from unittest import mock

import inflection
from ruff import find_ruff_bin

from entra_provider.commands.export import export_from
from entra_provider.commands.export.folder import Folder
from entra_provider.commands.export.selection import Selection
from entra_provider.commands.progress import ProgressLine
from entra_sim.tenant_file.api import Api
from entra_sim.tenant_file.arrange import arrange
from entra_sim.tenant_file.schema import parse
from tests.components import mocks
from tests.support.program import Ref
from tests.support.stack import Stack
from tests.support.truth import census
from tools.trial import ROOT

UNIT_SCOPE = "/administrativeUnits/"
STRICT_RULES = "A,B,C4,E,F,I,N,PIE,PLE,RET,RUF,SIM,UP,W"
LOOK_ALIKES = "RUF001,RUF003"
"""These object to Greek letters and the like, which a name may have."""
_ID_MAPS = {"app_role_ids": "appRoles", "oauth2_permission_scope_ids": "oauth2PermissionScopes"}


def describe(world, **sections):
    """Adds what a tenant file with these sections would."""
    api = Api(world.sim)
    with world.sim.arranging() as state:
        arrange(state, api, parse(sections))


@dataclass
class Export:
    world: object
    folder: Path
    summary: str
    is_complete: bool
    progress: str

    @property
    def files(self):
        found = (
            path for path in self.folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts
        )
        return {path.relative_to(self.folder).as_posix(): path.read_text(encoding="utf-8") for path in found}

    @property
    def source(self):
        return "\n".join(text for name, text in sorted(self.files.items()) if name.endswith(".py"))

    def reason_for(self, part):
        """The paragraph of skipped.txt that lists something, on one line."""
        paragraphs = self.files["skipped.txt"].split("\n\n")
        [found] = [each for each in paragraphs if part in each.partition("  - ")[2]]
        return " ".join(found.split())

    def run(self):
        """What the program registers."""
        with mock.patch.object(mocks, "Recording", lambda *args: _Recording(self.world, *args)):
            return mocks.record(lambda: _run_main(self.folder))

    def apply(self):
        """Fails if Azure accepts a write, or if the stack is not quiet afterwards."""
        world, stack, recording = self.world, Stack(self.world), self.run()
        before, since = census(world.tenant), len(world.sim.requests)
        stack.up(recording.program)
        assert [write for write in world.writes(since) if 200 <= write.status < 300] == []
        assert census(world.tenant) == before
        assert stack.is_quiet(recording.program)
        return stack, recording


def export(world, folder, *, force=False, **options):
    selection, progress, since = Selection.parse(**options), io.StringIO(), len(world.sim.requests)
    target, run = Folder(folder, force=force), world.new_run()
    target.check(selection.options)

    async def work():
        return await export_from(await run.connect(), target, selection, run, ProgressLine(progress))

    outcome = world.run(work())
    assert world.writes(since) == []
    return Export(world, folder, outcome.summary, outcome.is_complete, progress.getvalue())


def protected_in(recording):
    return {each.key for each in recording.by_urn.values() if each.request.protect}


def assert_passes_ruff(folder):
    strictly = [
        "--select",
        STRICT_RULES,
        "--ignore",
        LOOK_ALIKES,
        "--config",
        "lint.pycodestyle.max-line-length=120",
    ]
    for arguments in (["check"], ["check", *strictly], ["format", "--diff"]):
        done = subprocess.run(
            [find_ruff_bin(), *arguments, "--isolated", "--no-cache"],
            cwd=folder,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr


def assert_passes_mypy(folder):
    packages = {"MYPYPATH": os.pathsep.join(str(ROOT / each) for each in ("sdk", "provider"))}
    options = ["--strict", "--follow-imports=silent", f"--cache-dir={os.devnull}"]
    command = [sys.executable, "-m", "mypy", *options, "__main__.py", "tenant"]
    done = subprocess.run(command, cwd=folder, env=os.environ | packages, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def _run_main(folder):
    with mock.patch.object(sys, "dont_write_bytecode", True):
        try:
            runpy.run_path(str(folder), run_name="__main__")
        finally:
            for name in [name for name in sys.modules if name.partition(".")[0] == "tenant"]:
                del sys.modules[name]
            sys.path_importer_cache.pop(str(folder), None)
            sys.path_importer_cache.pop(str(folder / "tenant"), None)


class _Recording(mocks.Recording):
    """Look-ups are the real ones. An entry of `app_role_ids`, or an id within a scope, is a reference too."""

    def __init__(self, world, *args):
        super().__init__(*args)
        self._world = world

    def call(self, args):
        return Stack(self._world).look_up(inflection.underscore(args.token.rpartition(":")[2]), **args.args)

    def new_resource(self, args):
        resource_id, outputs = super().new_resource(args)
        if args.typ.endswith(":ServicePrincipal"):
            live = self._world.tenant.get(f"/v1.0/servicePrincipals/{args.inputs['existing_id']}")
            for output, entries in _ID_MAPS.items():
                outputs[output] = {
                    each["value"]: self._entry(args.name, output, each["value"])
                    for each in live[entries]
                    if each["value"]
                }
        return resource_id, outputs

    def _entry(self, name, output, key):
        guid = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{name} {output} {key}"))
        self._refs[guid] = Ref(f"ServicePrincipal {name}", output, key)
        return guid

    def _with_refs(self, value):
        parent, slash, within = value.rpartition("/") if isinstance(value, str) else ("", "", "")
        if slash and within in self._refs:
            return replace(self._refs[within], prefix=parent + slash)
        return super()._with_refs(value)
