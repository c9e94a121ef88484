"""Both tools on the laggy tenant: how often the first apply succeeds, and how near we are to the floor."""

import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from benchmarks.measure import UP, Measured, Table, median, our_stack, ours, pulumi, theirs, verdict
from benchmarks.workloads import PROGRAMS, guests
from entra_sim import PROFILES

SEEDS = range(20)
GUESTS = 3
WRITES_IN_A_ROW = 2
"""The critical path: a guest or the group, and then a membership."""


def run() -> bool:
    workload = guests(GUESTS)
    peer = _overlapped(
        lambda seed: theirs(workload, profile="laggy", seed=seed)[0], at_once=len(SEEDS), gap_s=1
    )
    # One of ours starts up while the other waits. That can only make our times worse.
    mine = _overlapped(lambda seed: ours(workload, profile="laggy", seed=seed)[0], at_once=2, gap_s=6)
    empty = median([_empty() for _ in range(3)])
    engine_s = empty.seconds
    lag_s = WRITES_IN_A_ROW * max(PROFILES["laggy"].replica_lags)
    table = Table(
        f"With lag: a group, {GUESTS} guests and their memberships",
        "Tool",
        "First apply succeeds",
        "Median",
        "Slowest",
    )
    for name, runs in ((str(workload.peer), peer), ("pulumi-entra", mine)):
        seconds = [run.seconds for run in runs]
        succeeded = f"{sum(run.succeeded for run in runs)} of {len(runs)}"
        table.row(name, succeeded, f"{statistics.median(seconds):.1f} s", f"{max(seconds):.1f} s")
    ratio = statistics.median(run.seconds for run in mine) / (engine_s + lag_s)
    print(
        f"\nThe floor is {engine_s + lag_s:.1f} s: {engine_s:.1f} s for as many empty resources, and {lag_s:.0f} s of "
        f"lag. Our median is {ratio:.2f} times that (target 1.5: {verdict(ratio <= 1.5)})."
    )
    return all(run.succeeded for run in (*mine, empty))


def _overlapped(one: Callable[[int], Measured], *, at_once: int, gap_s: float) -> list[Measured]:
    with ThreadPoolExecutor(at_once) as pool:
        started = []
        for seed in SEEDS:
            started.append(pool.submit(one, seed))
            time.sleep(gap_s)
        return [future.result() for future in started]


def _empty() -> Measured:
    with our_stack(PROGRAMS / "empty", {"guests": GUESTS}) as trial:
        return pulumi(trial, *UP)


def overlap() -> bool:
    few, many = (
        median([ours(guests(count), "--parallel", "64", profile="laggy", seed=seed)[0] for seed in range(3)])
        for count in (4, 40)
    )
    peer = theirs(guests(40), "-parallelism=64", profile="laggy")[0]
    table = Table(
        "Waits overlap: `--parallel 64` with lag", "Work", "Time", "Round trips / requests", "Target"
    )
    ratio, each = many.seconds / few.seconds, many.round_trips / (2 * 40 + 1)
    targets = f"{ratio:.2f} times as long, at most 2: {verdict(ratio <= 2)}; "
    targets += f"{each:.1f} round trips a resource, at most 8: {verdict(each <= 8)}"
    table.row("4 guests", few.time, few.traffic, "")
    table.row("40 guests", many.time, many.traffic, targets)
    table.row("40 guests, the peer", peer.time, peer.traffic, "")
    return few.succeeded and many.succeeded
