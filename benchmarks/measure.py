"""Runs one command of either tool, and measures it from outside."""

import contextlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from benchmarks.workloads import Workload
from entra_sim import PROFILES
from entra_sim.inspector import Inspector
from entra_sim.server import Server, serve
from tools.peers import truth
from tools.peers.tofu import Run, workspace
from tools.trial import Trial

UP = ("up", "--yes")
"""With its preview, as `terraform apply` has its plan."""
NO_PREVIEW = ("--yes", "--skip-preview")
ROUND_TRIP_S = PROFILES["realistic"].round_trip_s


_APIS = ("/v1.0/", "/beta/", "/subscriptions/", "/providers/")
"""Graph and Resource Manager. Sign-in is left out for both tools."""


@dataclass(frozen=True)
class Measured:
    succeeded: bool
    seconds: float
    round_trips: int
    requests: int
    """As a quota counts them: each item of a batch is one."""
    throttled: int = 0
    provider_cpu_s: float = 0
    provider_megabytes: float = 0

    def judged(self, tenant_agrees: bool) -> "Measured":
        return replace(self, succeeded=self.succeeded and tenant_agrees)

    @property
    def time(self) -> str:
        return f"{self.seconds:.1f} s" if self.succeeded else "failed"

    @property
    def traffic(self) -> str:
        return f"{self.round_trips:,} / {self.requests:,}"


class Meter:
    """Counts the time and the requests from now on."""

    def __init__(self, server: Server) -> None:
        self._trips = server.sim.round_trips
        self._logged = len(self._trips)
        self._started = time.monotonic()

    def read(self, succeeded: bool, cpu_s: float = 0, megabytes: float = 0) -> Measured:
        seconds = time.monotonic() - self._started
        trips = [each for each in self._trips[self._logged :] if each.path.startswith(_APIS)]
        statuses = [request.status for each in trips for request in each.items or [each]]
        return Measured(succeeded, seconds, len(trips), len(statuses), statuses.count(429), cpu_s, megabytes)


def set_round_trip(server: Server, seconds: float) -> None:
    server.sim.profile = replace(server.sim.profile, round_trip_s=seconds)


@contextlib.contextmanager
def our_stack(
    program: Path,
    settings: Mapping[str, object],
    profile: str = "instant",
    seed: int = 0,
    faults: tuple[str, ...] = (),
) -> Iterator[Trial]:
    with serve(profile, seed, faults) as server:
        yield Trial(server, program, {f"bench:{key}": str(value) for key, value in settings.items()})


def without_checkpoints(trial: Trial) -> Trial:
    """The file backend rewrites all state after each step, which is quadratic and none of the provider's doing."""
    trial.env |= {"PULUMI_EXPERIMENTAL": "true", "PULUMI_SKIP_CHECKPOINTS": "true"}
    return trial


def pulumi(trial: Trial, *arguments: str, watch_provider: bool = False) -> Measured:
    meter = Meter(trial.server)
    with tempfile.TemporaryFile() as output:
        command = trial.command(*arguments, "--stack", trial.name)
        engine = subprocess.Popen(command, cwd=trial.folder, env=trial.env, stdout=output, stderr=output)
        usage = _watch_provider(engine) if watch_provider else (0, 0)
        run = meter.read(engine.wait() == 0, *usage)
        if not run.succeeded:
            output.seek(0)
            print(output.read().decode()[-2000:])
    return run


def tofu(server: Server, command: Callable[..., Run], *options: str) -> Measured:
    meter = Meter(server)
    run = command(*options)
    if run.errors:
        print(f"The peer failed with {len(run.errors)} errors, such as: {run.errors[0]}", file=sys.stderr)
    return meter.read(run.status == 0)


def pulumi_entra(server: Server, *arguments: str, trial: Trial | None = None) -> Measured:
    """What it prints is left in the files `stdout` and `stderr` of the server's folder."""
    command = [str(Path(sys.executable).with_name("pulumi-entra")), *arguments]
    folder, env = (trial.folder, trial.env) if trial else (None, server.env)
    meter, cpu_s, megabytes = Meter(server), 0.0, 0.0
    with (
        Path(server.folder, "stdout").open("wb") as stdout,
        Path(server.folder, "stderr").open("wb") as stderr,
    ):
        process = psutil.Popen(command, cwd=folder, env=env, stdout=stdout, stderr=stderr)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                cpu_s = sum(process.cpu_times()[:2])
                megabytes = max(megabytes, process.memory_info().rss / 1e6)
            time.sleep(0.05)
    return meter.read(process.returncode == 0, cpu_s, megabytes)


def _watch_provider(engine: subprocess.Popen[bytes]) -> tuple[float, float]:
    cpu_s: dict[int, float] = {}
    megabytes = 0.0
    while engine.poll() is None:
        for child in psutil.Process(engine.pid).children(recursive=True):
            # The provider of the preview stays a zombie while that of the update works.
            with contextlib.suppress(psutil.Error):
                if "pulumi.dynamic" in child.cmdline():
                    cpu_s[child.pid] = sum(child.cpu_times()[:2])
                    megabytes = max(megabytes, child.memory_info().rss / 1e6)
        time.sleep(0.25)
    return sum(cpu_s.values()), megabytes


def ours(
    workload: Workload, *options: str, profile: str = "instant", seed: int = 0, then_destroy: bool = False
) -> list[Measured]:
    """The `up`, and the `destroy` if it is asked for. Each succeeds only if the tenant agrees."""
    with our_stack(workload.program, workload.settings, profile, seed) as trial:
        before = truth.inventory(trial.tenant)
        up = pulumi(trial, *UP, *options)
        runs = [up.judged(up.succeeded and workload.is_done(trial.tenant))]
        if then_destroy:
            destroy = pulumi(trial, "destroy", "--yes", *options)
            runs.append(destroy.judged(truth.inventory(trial.tenant) == before))
    return runs


def theirs(
    workload: Workload, *options: str, profile: str = "instant", seed: int = 0, then_destroy: bool = False
) -> list[Measured]:
    with (
        serve(profile, seed) as server,
        workspace(server, workload.peer, workload.configuration, workload.settings) as folder,
    ):
        tenant = Inspector(server.sim)
        before = truth.inventory(tenant)
        apply = tofu(server, folder.apply, *options)
        runs = [apply.judged(apply.succeeded and workload.is_done(tenant))]
        if then_destroy:
            destroy = tofu(server, folder.destroy, *options)
            runs.append(destroy.judged(truth.inventory(tenant) == before))
    return runs


def median(runs: list[Measured]) -> Measured:
    """The run in the middle, which succeeds only if all did."""
    middle = sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]
    return middle.judged(all(run.succeeded for run in runs))


class Table:
    """Prints Markdown, a row at a time."""

    def __init__(self, title: str, *columns: str) -> None:
        print(f"\n## {title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|", flush=True)

    def row(self, *cells: object) -> None:
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


def verdict(met: bool) -> str:
    return "met" if met else "missed"
