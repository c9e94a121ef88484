"""A stack on a model of Pulumi's engine, `deployment.py`, which runs the real lifecycle in virtual time."""

import asyncio
import zlib
from dataclasses import dataclass, field

from entra_provider.converge.lifecycle import Lifecycle
from tests.support.deployment import Deployment, Entry

START_UP_S = 1.0


@dataclass
class Result:
    steps: list = field(default_factory=list)
    """(operation, name) for everything that was not left the same."""
    errors: list = field(default_factory=list)
    statuses: list = field(default_factory=list)
    notices: list = field(default_factory=list)
    warnings: list = field(default_factory=list)
    killed: bool = False
    cancelled_at: float | None = None
    """Seconds into the command."""
    seconds: float = 0

    @property
    def ok(self):
        return not (self.errors or self.killed) and self.cancelled_at is None

    @property
    def error(self):
        return "\n".join(self.errors)

    def status(self, text):
        self.statuses.append(text)

    def notice(self, text):
        self.notices.append(text)

    def warning(self, text):
        self.warnings.append(text)


class Stack:
    """Each command fails the test on an error, unless it is given `check=False`.

    `kill_when(request)` ends the process just after the tenant has served a request for which it is true, and
    `cancel_when(request)` presses Ctrl-C once.
    """

    def __init__(self, world, name="dev", providers=1):
        self.world = world
        self.providers = providers
        """Resources that name no provider are spread over this many, all of one tenant."""
        self.name = name
        self.parallel = 2**31
        """How many steps the engine takes at once. The real one's default is four for each core."""
        self.before_retry = None
        """If it is set, a create or an update that fails is tried once more, after this is called."""
        self.entries = []
        self.creating = []
        """The inputs of the creates that have not returned."""

    def __getitem__(self, name):
        """A resource's outputs, with its id."""
        entry = self.entry(name)
        return entry.outputs | {"id": entry.id.split("|")[0]}

    def urn_of(self, name, declared):
        return f"urn:pulumi:{self.name}::test::pulumi-python:dynamic/entra:{declared.kind}::{name}"

    def provider_of(self, name, declared):
        return declared.provider or zlib.crc32(name.encode()) % self.providers

    def entry(self, name):
        return next((entry for entry in self.entries if entry.name == name and entry.is_live), None)

    def value_of(self, ref):
        value = self[ref.name].get(ref.output)
        value = value[ref.key] if ref.key else value
        return ref.prefix + value if ref.prefix and value else value

    def up(self, program, *, replace=(), refresh=False, target=None, **how):
        return self._command(lambda run: run.deploy(program, replace, refresh, target), **how)

    def preview(self, program, **how):
        copy = Stack(self.world, self.name, self.providers)
        copy.entries = [Entry(**vars(entry)) for entry in self.entries]
        return copy._command(lambda run: run.deploy(program), dry=True, **how)

    def refresh(self, **how):
        return self._command(lambda run: run.refresh(), **how)

    def destroy(self, **how):
        return self._command(lambda run: run.delete(self.entries), **how)

    def look_up(self, name, /, **inputs):
        lifecycle = Lifecycle(self.world.new_run(), lambda _urn: Result())
        return self.world.run(lifecycle.look_up(inputs | {"__entra": {"kind": name, "urn": ""}}))[0]

    def is_quiet(self, program):
        """Whether a refresh and then a preview show no change."""
        return not self.refresh().steps and not self.preview(program).steps

    def _command(
        self, work, *, dry=False, check=True, kill_when=None, cancel_when=None, continue_on_error=False
    ):
        world, run = self.world, Deployment(self, Result(), dry=dry, continue_on_error=continue_on_error)
        started, watcher = world.loop.time(), world.on_response

        def watch(request, response):
            if kill_when and kill_when(request):
                run.result.killed = True
                for task in asyncio.all_tasks():
                    task.cancel()
                raise asyncio.CancelledError
            if cancel_when and run.result.cancelled_at is None and cancel_when(request):
                run.result.cancelled_at = world.loop.time() - started
                run.cancel()
            return watcher and watcher(request, response)

        world.wait(START_UP_S)
        world.on_response = watch
        try:
            world.run(work(run))
        except asyncio.CancelledError:
            while pending := asyncio.all_tasks(world.loop):
                world.run(asyncio.wait(pending))
        finally:
            world.on_response = watcher
        run.result.seconds = world.loop.time() - started
        assert not (check and run.result.errors), run.result.error
        return run.result
