"""Both tools on a tenant without lag, where all waiting is the tool's own."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from benchmarks.measure import Measured, Table, median, ours, theirs, verdict
from benchmarks.workloads import ELIGIBILITY, POLICY, Workload, guests

RUNS = 3


@dataclass(frozen=True)
class Case:
    title: str
    workload: Workload
    times_faster: float | None
    parallel: int | None = None
    no_more_requests: bool = False
    destroy_times_faster: float | None = None


CASES = (
    Case("One Azure eligibility (azurerm)", ELIGIBILITY, None),
    Case("Group, guest, membership", guests(1), 4, no_more_requests=True),
    Case("Group and its policy", POLICY, 10),
    Case("20 guests, both at 25", guests(20), 3, parallel=25),
    Case("20 guests, default parallelism", guests(20), 8, no_more_requests=True, destroy_times_faster=50),
)


def run() -> bool:
    # The peer's runs are nearly all sleep, so they overlap. Each gets the machine to itself to start up.
    with ThreadPoolExecutor(len(CASES)) as pool:
        peers: list[Future[list[Measured]]] = []
        for case in CASES:
            options = [f"-parallelism={case.parallel}"] if case.parallel else []
            destroys = case.destroy_times_faster is not None
            peers.append(pool.submit(theirs, case.workload, *options, then_destroy=destroys))
            time.sleep(4)
        our_runs = [(_ours(case), _ours(case, "--skip-preview")) for case in CASES]
        table = Table(
            "Without lag",
            "Work",
            "Peer",
            "Ours, with round trips / requests",
            "Times faster",
            "With `--skip-preview`",
            "Target",
        )
        succeeded = True
        for case, peer, (full, quick) in zip(CASES, peers, our_runs, strict=True):
            for step, runs in enumerate(zip(peer.result(), full, quick, strict=True)):
                succeeded &= all(each.succeeded for each in runs)
                title = "Destroying them" if step else case.title
                table.row(title, *_cells(*runs), _target(case, step, *runs))
    return succeeded


def _ours(case: Case, *options: str) -> list[Measured]:
    parallel = ["--parallel", str(case.parallel)] if case.parallel else []
    destroys = case.destroy_times_faster is not None
    runs = [ours(case.workload, *options, *parallel, then_destroy=destroys) for _ in range(RUNS)]
    return [median(list(step)) for step in zip(*runs, strict=True)]


def _cells(peer: Measured, full: Measured, quick: Measured) -> list[str]:
    return [
        f"{peer.time}, {peer.requests} requests",
        f"{full.time}, {full.traffic}",
        f"{peer.seconds / full.seconds:.1f}",
        f"{quick.seconds:.1f} s, {peer.seconds / quick.seconds:.1f} times" if quick.succeeded else "failed",
    ]


def _target(case: Case, step: int, peer: Measured, full: Measured, quick: Measured) -> str:
    times = case.destroy_times_faster if step else case.times_faster
    if times is None:
        return "none"
    met, met_without = (peer.seconds / run.seconds >= times for run in (full, quick))
    text = f"{times} times: {'met only without the preview' if met_without and not met else verdict(met)}"
    if case.no_more_requests and not step:
        text += f"; no more requests: {verdict(full.requests <= peer.requests)}"
    return text
