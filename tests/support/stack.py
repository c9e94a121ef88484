"""Calls the lifecycle in the order that Pulumi's engine does, without the engine.

The engine tests hold this model to the real thing: checks before diffs, create before delete unless a
resource must go first, deletes last and in reverse order, and nothing stored for a step that did not end.
"""

import asyncio
from dataclasses import dataclass, field

from entra_provider.azure.errors import Problem
from entra_provider.converge.lifecycle import Lifecycle
from entra_provider.converge.model import UNKNOWN
from entra_provider.converge.part import Marked
from entra_provider.resources import kind_named
from tests.support.program import Declared, refs_in, resolved

START_UP_S = 1.0


@dataclass(eq=False)
class Entry:
    """One resource in the state."""

    name: str
    declared: Declared
    id: str
    props: dict
    outputs: dict
    needs: list
    doomed: bool = False
    """It has been replaced, and waits to be deleted."""


@dataclass
class Result:
    steps: list = field(default_factory=list)
    """(operation, name) for everything that was not left the same."""
    errors: list = field(default_factory=list)
    statuses: list = field(default_factory=list)
    notices: list = field(default_factory=list)
    warnings: list = field(default_factory=list)
    killed: bool = False
    seconds: float = 0

    @property
    def ok(self):
        return not (self.errors or self.killed)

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

    `kill_when(request)` ends the process just after the tenant has served a request for which it is true.
    """

    def __init__(self, world, name="dev"):
        self.world = world
        self.name = name
        self.entries = []

    def __getitem__(self, name):
        """A resource's outputs, with its id."""
        entry = self.entry(name)
        return entry.outputs | {"id": entry.id.split("|")[0]}

    def entry(self, name):
        return next((entry for entry in self.entries if entry.name == name and not entry.doomed), None)

    def value_of(self, ref):
        value = self[ref.name].get(ref.output)
        return value[ref.key] if ref.key else value

    def up(self, program, *, replace=(), refresh=False, **how):
        return self._command(lambda run: run.deploy(program, replace, refresh), **how)

    def preview(self, program, **how):
        copy = Stack(self.world, self.name)
        copy.entries = [Entry(**vars(entry)) for entry in self.entries]
        return copy._command(lambda run: run.deploy(program), dry=True, **how)

    def refresh(self, **how):
        return self._command(lambda run: run.refresh(), **how)

    def destroy(self, **how):
        return self._command(lambda run: run.delete(self.entries), **how)

    def look_up(self, name, /, **inputs):
        lifecycle = Lifecycle(self.world.new_run(), kind_named, lambda _urn: Result())
        return self.world.run(lifecycle.look_up(inputs | {"__entra": {"kind": name, "urn": ""}}))

    def is_quiet(self, program):
        """Whether a refresh and then a preview show no change."""
        return not self.refresh().steps and not self.preview(program).steps

    def _command(self, work, *, dry=False, check=True, kill_when=None):
        world, run = self.world, _Run(self, dry)
        started, watcher = world.loop.time(), world.on_response

        def watch(request, response):
            if kill_when and kill_when(request):
                run.result.killed = True
                for task in asyncio.all_tasks():
                    task.cancel()
                raise asyncio.CancelledError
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


class _Run:
    def __init__(self, stack, dry):
        self.stack = stack
        self.dry = dry
        self.result = Result()
        self.lifecycle = Lifecycle(stack.world.new_run(), kind_named, lambda _urn: self.result)
        self.registered = set()
        self.unknown = {}
        """In a preview, the outputs that are still known of each resource that changes."""

    async def _all(self, items, needs, act):
        """Acts on each item once those that it needs are done. After an error, nothing new is started."""
        done = {item: asyncio.Event() for item in items}

        async def one(item):
            for needed in needs(item):
                await done[needed].wait()
            try:
                if not self.result.errors:
                    await act(item)
            except Problem as problem:
                if problem.__cause__:
                    raise problem.__cause__ from None
                self.result.errors.append(str(problem))
            done[item].set()

        await asyncio.gather(*map(one, done))

    async def deploy(self, program, replace=(), refresh=False):
        if refresh:
            await self.refresh()
        await self._all(
            program,
            lambda name: program[name].dependencies,
            lambda name: self._register(name, program[name], name in replace),
        )
        await self.delete([e for e in self.stack.entries if e.doomed or e.name not in self.registered])

    def _value_of(self, ref):
        if ref.name in self.unknown and ref.output not in self.unknown[ref.name]:
            return UNKNOWN
        return self.stack.value_of(ref)

    def _props(self, name, declared):
        urn = f"urn:pulumi:{self.stack.name}::test::pulumi-python:dynamic/entra:{declared.kind}::{name}"
        origin = {"kind": declared.kind, "urn": urn, "organization": "organization"}
        options = {"timeouts": declared.timeouts, "secrets": list(declared.secrets)}
        origin |= {key: value for key, value in options.items() if value}
        return resolved(declared.inputs | {"__entra": origin}, self._value_of)

    async def _register(self, name, declared, forced):
        props = self._props(name, declared)
        if mistakes := await self.lifecycle.check(props):
            raise Problem("\n".join(mistakes))
        known_as = (self.stack.entry(alias) for alias in (name, *declared.aliases))
        old = next((entry for entry in known_as if entry and entry.declared.kind == declared.kind), None)
        plan = await self.lifecycle.diff(old.outputs, props) if old and not forced else None
        self.registered.add(name)
        if old is None:
            await self._create(name, declared, props, "create")
        elif forced or plan.replaces:
            if issubclass(kind_named(declared.kind), Marked) or (plan and plan.delete_first):
                await self.delete([old, *await self._replaced_with(old)])
            if not self.result.errors:
                await self._create(name, declared, props, "replace", old)
        else:
            await self._keep(old, name, declared, props, plan.changes)

    async def _keep(self, entry, name, declared, props, changes):
        if changes and self.dry:
            stable = kind_named(declared.kind).stable_outputs
            self.unknown[name] = {"id", "object_id", "user_id", *stable}
        elif changes:
            entry.outputs = resolved(await self.lifecycle.update(entry.outputs, props), None)
        if changes:
            self.result.steps.append(("update", name))
        entry.name, entry.declared, entry.props, entry.needs = name, declared, props, self._needs(declared)

    def _needs(self, declared):
        return [self.stack.entry(name) for name in declared.dependencies]

    async def _create(self, name, declared, props, step, old=None):
        resource_id, outputs = ("", {}) if self.dry else await self.lifecycle.create(props)
        if self.dry:
            self.unknown[name] = set()
        for superseded in filter(None, (old, self.stack.entry(name))):
            superseded.doomed = True
        entry = Entry(name, declared, resource_id, props, resolved(outputs, None), self._needs(declared))
        self.stack.entries.append(entry)
        self.result.steps.append((step, name))

    async def _replaced_with(self, old):
        """The dependents that must go before a resource that is deleted first."""
        going = [old]
        for entry in list(self.stack.entries):
            names = {gone.name for gone in going} | {
                gone.props["__entra"]["urn"].split("::")[-1] for gone in going
            }
            tainted = [
                key
                for key, value in entry.declared.inputs.items()
                if any(r.name in names for r in refs_in(value))
            ]
            if tainted and entry not in going:
                plan = await self.lifecycle.diff(entry.outputs, entry.props | dict.fromkeys(tainted, UNKNOWN))
                going += [entry] * bool(plan.replaces)
        return going[1:]

    async def delete(self, entries):
        async def delete(entry):
            if not self.dry:
                await self.lifecycle.delete(entry.outputs)
            if entry in self.stack.entries:
                self.stack.entries.remove(entry)
            self.result.steps.append(("delete", entry.name))

        entries = list(entries)
        await self._all(entries, lambda entry: [other for other in entries if entry in other.needs], delete)

    async def refresh(self):
        async def read(entry):
            outputs = await self.lifecycle.read(entry.outputs)
            if outputs is None:
                self.stack.entries.remove(entry)
                self.result.steps.append(("gone", entry.name))
                return
            entry.outputs = resolved(outputs, None)
            if (await self.lifecycle.diff(entry.outputs, entry.props)).changes:
                self.result.steps.append(("drift", entry.name))

        await self._all(list(self.stack.entries), lambda _entry: [], read)
