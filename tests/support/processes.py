"""The provider processes of one command in the engine's model. They share only manifest, state and turns."""

from entra_provider.converge.consistency.turns import Turns
from entra_provider.converge.lifecycle import Lifecycle
from entra_provider.converge.program.manifest import Manifest
from entra_provider.converge.program.stack import PendingCreate, Snapshot, StackView, Stored


class Processes:
    def __init__(self, stack, report, *, dry=False):
        self.stack = stack
        self.report = report
        self.manifest = Manifest()
        self.turns = Turns()
        self._unchanged = snapshot_of(stack) if dry else None
        self._by_provider = {}
        self._is_cancelled = False

    def of(self, name, declared):
        """The lifecycle that serves this resource."""
        provider = self.stack.provider_of(name, declared)
        if provider not in self._by_provider:
            run = self.stack.world.new_run(_View(self))
            self._by_provider[provider] = Lifecycle(run, lambda _urn: self.report), run
            if self._is_cancelled:
                run.cancel()
        return self._by_provider[provider][0]

    def snapshot(self):
        """A preview writes no state, although the model's preview adds to its copy of the entries."""
        return self._unchanged or snapshot_of(self.stack)

    def cancel(self):
        self._is_cancelled = True
        for _, run in self._by_provider.values():
            run.cancel()


class _View(StackView):
    def __init__(self, processes):
        super().__init__()
        self._processes = processes
        self._manifest, self.turns = processes.manifest, processes.turns

    async def read_state(self, urn):
        return self._processes.snapshot()


def snapshot_of(stack):
    urn_of, dependents = stack.urn_of, {}
    for entry in stack.entries:
        for needed in filter(None, entry.needs):
            urn = urn_of(needed.name, needed.declared)
            dependents.setdefault(urn, []).append(urn_of(entry.name, entry.declared))
    stored = [
        Stored(urn_of(e.name, e.declared), e.id.split("|")[0], e.outputs, is_replaced=e.doomed)
        for e in stack.entries
        if not e.deleted
    ]
    pending = [PendingCreate(props["__entra"]["urn"], props) for props in stack.creating]
    return Snapshot(stored, pending, dependents)
