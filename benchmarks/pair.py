"""Each tool with a tenant of its own, on which it can run one command after another."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks.measure import Measured, our_stack, pulumi, set_round_trip, tofu, without_checkpoints
from benchmarks.workloads import Workload
from entra_sim.inspector import Inspector
from entra_sim.server import Server, serve
from tools.peers.tofu import Workspace, workspace
from tools.trial import Trial


@dataclass(frozen=True)
class Ours:
    """A run succeeds only if the tenant then has what the workload declares."""

    trial: Trial
    workload: Workload

    def run(self, *arguments: str, round_trip_s: float = 0, watch: bool = False) -> Measured:
        set_round_trip(self.trial.server, round_trip_s)
        run = pulumi(self.trial, *arguments, watch_provider=watch)
        return run.judged(run.succeeded and self.workload.is_done(self.trial.tenant))


@dataclass(frozen=True)
class Theirs:
    server: Server
    folder: Workspace
    workload: Workload

    def apply(self, *options: str, round_trip_s: float = 0) -> Measured:
        set_round_trip(self.server, round_trip_s)
        run = tofu(self.server, self.folder.apply, *options)
        return run.judged(run.succeeded and self.workload.is_done(Inspector(self.server.sim)))

    def plan(self, *options: str, round_trip_s: float = 0) -> Measured:
        """It succeeds only if it is empty."""
        set_round_trip(self.server, round_trip_s)
        return tofu(self.server, self.folder.plan, *options)


@contextlib.contextmanager
def our_side(workload: Workload, faults: tuple[str, ...] = ()) -> Iterator[Ours]:
    with our_stack(workload.program, workload.settings, faults=faults) as trial:
        if workload.arrange:
            workload.arrange(trial.server.sim)
        yield Ours(without_checkpoints(trial), workload)


@contextlib.contextmanager
def their_side(workload: Workload) -> Iterator[Theirs]:
    with (
        serve("instant") as server,
        workspace(server, workload.peer, workload.configuration, workload.settings) as folder,
    ):
        if workload.arrange:
            workload.arrange(server.sim)
        yield Theirs(server, folder, workload)
