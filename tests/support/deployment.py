"""Calls the lifecycle in the order that Pulumi's engine does, and writes the manifest as the SDK does.

The engine tests hold this model to the real thing: checks before diffs, create before delete unless a resource
must go first, deletes last and in reverse order, and state from a failed step only if the provider hands it over.
"""

import asyncio
from dataclasses import dataclass, replace

from entra_provider.azure.errors import Problem
from entra_provider.converge.operations.unfinished import Unfinished
from entra_provider.converge.program.manifest import GIVEN, PENDING, given_in
from entra_provider.resources import kind_named
from entra_provider.values.model import STABLE, UNIQUE, UNKNOWN
from tests.support.processes import Processes
from tests.support.program import Declared, Ref, refs_in, resolved

IDS = ("id", "object_id", "user_id")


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
    deleted: bool = False
    """It has been deleted, and waits for its replacement."""

    @property
    def is_live(self):
        return not (self.doomed or self.deleted)


def _stable_outputs(declared):
    return kind_named(declared.kind).Outputs.having(STABLE)


def _memory(entry):
    return entry.outputs.get("__entra", {}).get("memory", {})


class Deployment:
    def __init__(self, stack, result, *, dry, continue_on_error):
        self.stack = stack
        self.result = result
        self.dry = dry
        self.continue_on_error = continue_on_error
        self.processes = Processes(stack, result, dry=dry)
        self.program = {}
        self.answered = {}
        """For each resource that the engine is done with, whether it gave the program outputs."""
        self.seen = set()
        """The entries that the program has declared."""
        self.has_stopped = False
        self.unknown = {}
        """In a preview, the outputs that are still known of each resource that changes."""

    def cancel(self):
        self.has_stopped = True
        self.processes.cancel()

    async def _all(self, items, needs, act):
        """Acts on each item once those that it needs are done. Returns those that failed, or were skipped for that."""
        done, failed = {item: asyncio.Event() for item in items}, set()
        workers = asyncio.Semaphore(self.stack.parallel)

        async def one(item):
            for needed in needs(item):
                await done[needed].wait()
            try:
                async with workers:
                    if not self.has_stopped:
                        await act(item, is_skipped=not failed.isdisjoint(needs(item)))
                        failed.update([item] if failed.intersection(needs(item)) else [])
            except Problem as problem:
                if problem.__cause__:
                    raise problem.__cause__ from None
                self.result.errors.append(str(problem))
                self.has_stopped |= not self.continue_on_error
                failed.add(item)
            done[item].set()

        await asyncio.gather(*map(one, done))
        return failed

    async def deploy(self, program, replace=(), refresh=False, target=None):
        if refresh:
            await self.refresh()
            self.has_stopped |= bool(self.result.errors)
        self.program = program
        self._write_manifest()
        self._announce({"is_present": True, "is_preview": self.dry, "is_complete": True})
        has_providers = self.stack.providers > 1 or any(each.provider for each in program.values())
        self._announce({"has_providers": has_providers})

        async def register(name, is_skipped):
            old = self._old(name)
            self.seen.add(old)
            has_outputs = False
            try:
                if target is not None and name not in target:
                    has_outputs = old is not None and old.name == name and old.is_live
                elif not is_skipped:
                    await self._register(name, program[name], old, name in replace)
                    has_outputs = self.stack.entry(name) is not None  # not if the run has stopped
            finally:
                self.answered[name] = has_outputs
                self._write_manifest()

        await self._all(program, lambda name: program[name].dependencies, register)
        await self._delete_the_rest(target)

    async def _delete_the_rest(self, target):
        """Even what a failed or skipped resource still depends on in state: the provider must refuse that."""
        going = [e for e in self.stack.entries if e.doomed or e not in self.seen]
        if target is not None:
            going = [entry for entry in going if entry.name in target]
            if any(e not in going and set(going) & set(e.needs) for e in self.stack.entries):
                self.result.errors.append(
                    "A resource will be destroyed but was not specified in --target list."
                )
                return
        await self.delete(going)

    def _old(self, name):
        declared = self.program[name]
        for known_as in (name, *declared.aliases):
            for entry in self.stack.entries:
                if (entry.name, entry.declared.kind, entry.doomed) == (known_as, declared.kind, False):
                    return entry
        return None

    def _announce(self, entry):
        self.processes.manifest.read([entry])

    def _process_of(self, entry):
        return self.processes.of(entry.name, entry.declared)

    def _write_manifest(self):
        numbers = {name: number for number, name in enumerate(self.program)}

        def as_known(value):
            if isinstance(value, list):
                return [as_known(item) for item in value]
            if not isinstance(value, Ref):
                return value if value is None or isinstance(value, str | bool) else {PENDING: None}
            if self.answered.get(value.name) and not self.dry:
                return self.stack.value_of(value)
            if self.dry and value.output == "app_role_ids":
                return {PENDING: [numbers[value.name], f"{value.output}.{value.key}"]}
            is_stable = value.output in (*IDS, *_stable_outputs(self.program[value.name]))
            return {
                PENDING: [numbers[value.name], "id" if value.output in IDS else value.output]
                if is_stable and not value.prefix
                else None
            }

        for name, declared in self.program.items():
            naming = kind_named(declared.kind).named_by()
            inputs = {key: as_known(value) for key, value in declared.inputs.items() if key in naming}
            shared = given_in(declared.inputs, kind_named(declared.kind).shared_inputs())
            entry = self.stack.entry(name) if self.answered.get(name) and not self.dry else None
            self._announce(
                {
                    "number": numbers[name],
                    "kind": declared.kind,
                    "name": name,
                    "urn": self.stack.urn_of(name, declared),
                    "inputs": inputs | {GIVEN: shared},
                    "awaits": [key for key in inputs if any(refs_in(declared.inputs[key]))],
                    "answered": name in self.answered and not self.dry,
                    "state": entry
                    and {key: entry.outputs.get(key) for key in naming}
                    | {GIVEN: given_in(entry.outputs, shared)}
                    | {"memory": _memory(entry), "written": entry.outputs["__entra"].get("written", 0)},
                }
            )

    def _value_of(self, ref):
        if ref.name in self.unknown and ref.output not in self.unknown[ref.name]:
            return UNKNOWN
        # In a preview the SDK takes `object_id` from the id. A create that did not finish stored no such output.
        return self.stack.value_of(replace(ref, output="id") if self.dry and ref.output in IDS else ref)

    def props_of(self, name, declared):
        origin = {
            "kind": declared.kind,
            "urn": self.stack.urn_of(name, declared),
            "organization": "organization",
        }
        options = {
            "timeouts": declared.timeouts,
            "secrets": list(declared.secrets),
            "provider": declared.provider,
        }
        options |= {"import_id": declared.import_id, "replace_on_changes": list(declared.replace_on_changes)}
        origin |= {key: value for key, value in options.items() if value}
        return resolved(declared.inputs | {"__entra": origin}, self._value_of)

    async def _planning(self, step):
        """An error here ends the run, even under `--continue-on-error`."""
        try:
            return await step
        except Problem:
            self.has_stopped = True
            raise

    async def _check(self, process, props, old_props):
        if mistakes := await process.check(props, old_props):
            raise Problem("\n".join(mistakes))

    async def _register(self, name, declared, old, forced):
        if not all(self.answered[needed] for needed in declared.dependencies):
            self.has_stopped = True
            raise Problem(f"Resource {name} depends on one that was not specified in --target list.")
        props, process = self.props_of(name, declared), self.processes.of(name, declared)
        is_recreated = old is not None and ("delete", old.name) in self.result.steps and old.deleted
        is_diffed = old and not (forced or is_recreated)
        await self._planning(self._check(process, props, old.props if is_diffed else {}))
        plan = await self._planning(process.diff(old.outputs, props)) if is_diffed else None
        if old is None or is_recreated:
            await self._create(name, declared, props, "create", old)
        elif forced or plan.replaces or old.deleted:
            await self._planning(self._check(process, props, {}))
            if _deletes_first(declared) or (plan and plan.delete_first):
                going = [old, *await self._planning(self._replaced_with(old))]
                if await self.delete(going, for_replacement=True):
                    raise Problem(self.result.errors.pop())
            await self._create(name, declared, props, "replace", old)
        else:
            await self._keep(old, name, declared, props, plan.changes)

    async def _keep(self, entry, name, declared, props, changes):
        if self.has_stopped:
            return
        if changes and self.dry:
            self.unknown[name] = {*IDS, *_stable_outputs(declared)[: entry.id.count("|")]}
        elif changes:
            try:
                entry.outputs = resolved(
                    await self._retried(self.processes.of(name, declared).update, entry.outputs, props), None
                )
            except Unfinished as unfinished:
                # The engine keeps the old inputs.
                entry.outputs = resolved(unfinished.state, None)
                entry.name, entry.declared, entry.needs = name, declared, self._needs(declared)
                raise
        if changes:
            self.result.steps.append(("update", name))
        entry.name, entry.declared, entry.props, entry.needs = name, declared, props, self._needs(declared)

    async def _retried(self, operation, *arguments):
        """As under an `on_error` hook that asks for one more attempt."""
        if self.stack.before_retry:
            try:
                return await operation(*arguments)
            except Problem:
                self.stack.before_retry()
        return await operation(*arguments)

    def _needs(self, declared):
        return [self.stack.entry(name) for name in declared.dependencies]

    async def _create(self, name, declared, props, step, old):
        if self.has_stopped:
            return
        if self.dry:
            # The SDK knows the id of what is to be taken over.
            taken = "" if props.get("existing_id", UNKNOWN) is UNKNOWN else props["existing_id"]
            taken = taken if taken.startswith("/subscriptions/") else taken.rpartition("/")[2]
            self.unknown[name] = set(IDS) if taken else set()
            self._store(name, declared, taken, props, {}, old)
        else:
            self.stack.creating.append(props)
            try:
                resource_id, outputs = await self._retried(self.processes.of(name, declared).create, props)
            except Problem as problem:
                self.stack.creating.remove(props)
                if isinstance(problem, Unfinished):
                    self._store(name, declared, problem.resource_id, props, problem.state, old)
                raise
            self.stack.creating.remove(props)
            self._store(name, declared, resource_id, props, outputs, old)
        self.result.steps.append((step, name))

    def _store(self, name, declared, resource_id, props, outputs, old):
        if old and old.deleted:
            self.stack.entries.remove(old)
        elif old:
            old.doomed = True
        entry = Entry(name, declared, resource_id, props, resolved(outputs, None), self._needs(declared))
        self.stack.entries.append(entry)
        self.seen.add(entry)

    async def _replaced_with(self, old):
        """The dependents that must go before a resource that is deleted first."""
        going = [old]
        for entry in [entry for entry in self.stack.entries if entry not in self.seen or entry.doomed]:
            names = {gone.name for gone in going} | {
                gone.props["__entra"]["urn"].split("::")[-1] for gone in going
            }
            tainted = [
                key
                for key, value in entry.declared.inputs.items()
                if any(r.name in names for r in refs_in(value))
            ]
            if tainted and entry not in going:
                plan = await self._process_of(entry).diff(
                    entry.outputs, entry.props | dict.fromkeys(tainted, UNKNOWN)
                )
                going += [entry] * bool(plan.replaces)
        return going[1:]

    async def delete(self, entries, *, for_replacement=False):
        """Returns those that stay, because their delete failed or was skipped."""

        async def delete(entry, is_skipped):
            if is_skipped:
                return
            was_there = not entry.deleted
            if was_there and not self.dry:
                await self._process_of(entry).delete(entry.outputs)
            if for_replacement and not entry.doomed:
                entry.deleted = True
            elif entry in self.stack.entries:
                self.stack.entries.remove(entry)
            self.result.steps += [("delete", entry.name)] * was_there

        entries = list(entries)
        return await self._all(
            entries, lambda entry: [each for each in entries if entry in each.needs], delete
        )

    async def refresh(self):
        async def read(entry, is_skipped):
            outputs = await self._process_of(entry).read(entry.outputs)
            if outputs is None:
                self.stack.entries.remove(entry)
                self.result.steps.append(("gone", entry.name))
                return
            entry.outputs = resolved(outputs, None)
            if (await self._process_of(entry).diff(entry.outputs, entry.props)).changes:
                self.result.steps.append(("drift", entry.name))

        await self._all([entry for entry in self.stack.entries if not entry.deleted], lambda _entry: [], read)


def _deletes_first(declared):
    """The option that the SDK sets."""
    kind, inputs = kind_named(declared.kind), declared.inputs
    unique = kind.Inputs.having(UNIQUE)
    return (
        bool(unique)
        and all(inputs.get(name) is UNKNOWN or inputs.get(name) for name in unique)
        and "existing_id" not in inputs
    )
