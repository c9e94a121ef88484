"""Much work over a slow network. The four runs are nearly all waiting, so they overlap."""

import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.measure import UP, Measured, Table, verdict
from benchmarks.pair import our_side, their_side
from benchmarks.workloads import Workload, eligibilities, members

CASES = {
    "Taking over 2,000 members": (members(2000, takes_over=True), 0.3),
    "400 eligibilities on one group": (eligibilities(400), 2.0),
}


def run() -> bool:
    with ThreadPoolExecutor(2 * len(CASES)) as pool:
        started = {}
        for title, case in CASES.items():
            started[title] = pool.submit(_theirs, *case), pool.submit(_ours, *case)
            time.sleep(60)
        table = Table(
            "Over a slow network",
            "Work",
            "Round trip",
            "Peer",
            "Its requests",
            "Ours",
            "Round trips / requests",
            "Target",
        )
        for title, futures in started.items():
            peer, mine = (each.result() for each in futures)
            cells = (peer.time, f"{peer.requests:,}", mine.time, mine.traffic)
            table.row(title, f"{CASES[title][1]:g} s", *cells, f"one `up`: {verdict(mine.succeeded)}")
    return all(mine.result().succeeded for _, mine in started.values())


def _theirs(workload: Workload, round_trip_s: float) -> Measured:
    with their_side(workload) as peer:
        return peer.apply(round_trip_s=round_trip_s)


def _ours(workload: Workload, round_trip_s: float) -> Measured:
    with our_side(workload) as mine:
        return mine.run(*UP, round_trip_s=round_trip_s)
