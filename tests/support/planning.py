"""`pulumi-entra plan` on the model of the engine. The steps come from a dry run, and the rest is the real command's."""

import copy
from functools import cache

from entra_provider.commands.plan.access import Options, access_plan
from entra_provider.commands.plan.entries import Entry
from entra_provider.commands.plan.predicting import predict
from entra_provider.commands.plan.steps import Coming, Going, Steps
from entra_provider.commands.plan.whole import Plan
from entra_provider.converge.inspection.changes import Change
from entra_provider.converge.inspection.forecast import Action, Forecast
from entra_provider.converge.program.sources import with_sources
from entra_provider.converge.program.stack import StoredStack
from entra_provider.inventory.reader import NoProgress
from tests.support.deployment import Deployment
from tests.support.processes import snapshot_of
from tests.support.stack import Result


class _Noting(Deployment):
    def __init__(self, stack):
        super().__init__(stack, Result(), dry=True, continue_on_error=False)
        self.processes.manifest.skips_takeovers = True
        self.steps = Steps()
        self._successors, self._going = {}, {}

    def _note(self, operation, name, declared, props, old):
        props = with_sources(props, self.processes.manifest)
        coming = Coming(
            operation, props["__entra"]["urn"], self.stack.provider_of(name, declared), props, old
        )
        self.steps.coming.append(coming)
        return coming

    async def _keep(self, entry, name, declared, props, changes):
        self._note("update" if changes else "same", name, declared, props, entry.outputs)
        await super()._keep(entry, name, declared, props, changes)

    async def _create(self, name, declared, props, step, old):
        self._successors[old] = self._note(
            "replace" if old else "create", name, declared, props, old and old.outputs
        )
        if old in self._going:
            self._going[old].successor = self._successors[old]
        await super()._create(name, declared, props, step, old)

    async def delete(self, entries, *, for_replacement=False):
        for entry in (entry for entry in entries if not entry.deleted):
            urn, provider = self.stack.urn_of(entry.name, entry.declared), self._provider_of(entry)
            going = Going(
                urn, provider, entry.outputs, self._successors.get(entry), goes_first=for_replacement
            )
            self.steps.going.append(self._going.setdefault(entry, going))
        return await super().delete(entries, for_replacement=for_replacement)

    def _provider_of(self, entry):
        return self.stack.provider_of(entry.name, entry.declared)


def plan(stack, program=None, *, refresh=False, replace=(), access=None, gate=None):
    """Without a program, it is the plan of a destroy. It has the access changes only if `access` or `gate` is given."""
    world, dry = stack.world, copy.copy(stack)
    dry.entries = [copy.copy(entry) for entry in stack.entries]
    twins = dict(zip(stack.entries, dry.entries, strict=True))
    for entry in dry.entries:
        entry.needs = [twins.get(needed) for needed in entry.needs]
    run = _Noting(dry)
    world.run(run.delete(dry.entries) if program is None else run.deploy(program, replace, refresh))
    assert not run.result.errors, run.result.error
    run_for = cache(lambda _provider: world.new_run(StoredStack(snapshot_of(stack))))
    command = "pulumi destroy" if program is None else "pulumi up"
    entries, intents = world.run(predict(run.steps, run_for))
    changes = [
        world.run(access_plan(each, access or Options(), NoProgress())) for each in intents if access or gate
    ]
    return Plan(stack.name, command, entries, access=changes, gate=gate)


def plan_in(document):
    """What `--format json` printed."""

    def forecast(shown):
        changes = [Change(each["name"], each["from"], each["to"]) for each in shown.get("changes", ())]
        links = list(map(forecast, shown.get("links", ())))
        return Forecast(
            Action(shown["action"]), shown["what"], shown["reason"], changes, links, shown["warnings"]
        )

    entries = [
        Entry(each["urn"], forecast(each), each["is_in_program"], is_unread=not document["is_complete"])
        for each in document["resources"]
    ]
    # The access changes are not read back.
    return Plan(document["stack"], document["command"], entries, unforeseen=["not read back"])


def only(planned, name="it"):
    """The forecast for a resource that is not replaced."""
    (found,) = (each.forecast for each in planned.entries if each.urn.endswith(f"::{name}"))
    return found
