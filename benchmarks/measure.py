"""Runs one command of either tool, and measures it from outside."""

import contextlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.workloads import Workload
from entra_sim.inspector import Inspector
from entra_sim.server import Server, serve
from tools.peers import truth
from tools.peers.tofu import workspace
from tools.trial import Trial

UP = ("up", "--yes")
"""With its preview, as `terraform apply` has its plan."""
NO_PREVIEW = ("--yes", "--skip-preview")


@dataclass(frozen=True)
class Measured:
    succeeded: bool
    seconds: float
    requests: int
    """To Graph and Resource Manager. Sign-in is left out for both tools."""
    throttled: int = 0
    provider_cpu_s: float = 0
    provider_megabytes: float = 0


def api_statuses(server: Server, since: int) -> list[int]:
    apis = ("/v1.0/", "/beta/", "/subscriptions/", "/providers/")
    return [request.status for request in server.sim.requests[since:] if request.path.startswith(apis)]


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


def pulumi(trial: Trial, *arguments: str, watch_provider: bool = False) -> Measured:
    logged, started = len(trial.server.sim.requests), time.monotonic()
    with tempfile.TemporaryFile() as output:
        command = trial.command(*arguments, "--stack", trial.name)
        engine = subprocess.Popen(command, cwd=trial.folder, env=trial.env, stdout=output, stderr=output)
        cpu_s, megabytes = _watch_provider(engine) if watch_provider else (0, 0)
        succeeded = engine.wait() == 0
        seconds = time.monotonic() - started
        if not succeeded:
            output.seek(0)
            print(output.read().decode()[-2000:])
    statuses = api_statuses(trial.server, logged)
    return Measured(succeeded, seconds, len(statuses), statuses.count(429), cpu_s, megabytes)


def pulumi_entra(server: Server, *arguments: str, trial: Trial | None = None) -> Measured:
    """What it prints is left in the files `stdout` and `stderr` of the server's folder."""
    command = [str(Path(sys.executable).with_name("pulumi-entra")), *arguments]
    folder, env = (trial.folder, trial.env) if trial else (None, server.env)
    logged, started, cpu_s, megabytes = len(server.sim.requests), time.monotonic(), 0.0, 0.0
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
    seconds, statuses = time.monotonic() - started, api_statuses(server, logged)
    return Measured(process.returncode == 0, seconds, len(statuses), statuses.count(429), cpu_s, megabytes)


def _watch_provider(engine: subprocess.Popen[bytes]) -> tuple[float, float]:
    cpu_s: dict[int, float] = {}
    megabytes = 0.0
    while engine.poll() is None:
        with contextlib.suppress(psutil.Error):
            for child in psutil.Process(engine.pid).children(recursive=True):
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
        runs = [_judged(up, up.succeeded and workload.is_done(trial.tenant))]
        if then_destroy:
            destroy = pulumi(trial, "destroy", "--yes", *options)
            runs.append(_judged(destroy, truth.inventory(trial.tenant) == before))
    return runs


def theirs(
    workload: Workload, *options: str, profile: str = "instant", seed: int = 0, then_destroy: bool = False
) -> list[Measured]:
    with (
        serve(profile, seed) as server,
        workspace(server, workload.peer, workload.configuration, workload.settings) as tofu,
    ):
        tenant = Inspector(server.sim)
        before = truth.inventory(tenant)
        apply = tofu.apply(*options)
        succeeded = apply.status == 0 and workload.is_done(tenant)
        runs = [Measured(succeeded, apply.seconds, len(api_statuses(server, 0)))]
        if then_destroy:
            logged = len(server.sim.requests)
            destroy = tofu.destroy(*options)
            succeeded = destroy.status == 0 and truth.inventory(tenant) == before
            runs.append(Measured(succeeded, destroy.seconds, len(api_statuses(server, logged))))
    return runs


def _judged(run: Measured, tenant_agrees: bool) -> Measured:
    return Measured(run.succeeded and tenant_agrees, run.seconds, run.requests)


def median(runs: list[Measured]) -> Measured:
    """The run in the middle, which succeeds only if all did."""
    middle = sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]
    return _judged(middle, all(run.succeeded for run in runs))


class Table:
    """Prints Markdown, a row at a time."""

    def __init__(self, title: str, *columns: str) -> None:
        print(f"\n## {title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|", flush=True)

    def row(self, *cells: object) -> None:
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


def verdict(met: bool) -> str:
    return "met" if met else "missed"
