"""The check that people run every day: `pulumi preview --refresh` beside `tofu plan`, on a stack without drift."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from benchmarks.measure import NO_PREVIEW, ROUND_TRIP_S, Measured, Table, median, verdict
from benchmarks.pair import Ours, our_side, their_side
from benchmarks.workloads import PROGRAMS, guests

RUNS = {100: 5, 1000: 3}
"""By the number of guests."""
PREVIEW = ("preview", "--expect-no-changes")
CHECK = (*PREVIEW, "--refresh")
NEAR_THE_ENGINE = 1.25


def run() -> bool:
    table = Table(
        "The drift check: guests with memberships",
        *("Guests", "Command", "Round trip", "Peer", "Its requests", "Ours", "Round trips / requests"),
        *("Empty resources", "Ours to those", "Target"),
    )
    return all([_one_size(table, count) for count in RUNS])  # noqa: C419 - every size runs, even after a failure


def _one_size(table: Table, count: int) -> bool:
    workload = guests(count)
    nothing = replace(workload, program=PROGRAMS / "empty", is_done=lambda _: True)
    with their_side(workload) as peer, our_side(workload) as mine, our_side(nothing) as empty:
        # The peer sleeps after each write, so at its default parallelism it would take an hour to get here.
        # It adds a group's members one at a time, so at 500 the last of them time out.
        runs = [peer.apply("-parallelism=100"), *(each.run("up", *NO_PREVIEW) for each in (mine, empty))]
        for title, command, round_trip_s in (
            ("preview", PREVIEW, 0),
            ("drift check", CHECK, 0),
            ("drift check", CHECK, ROUND_TRIP_S),
        ):
            options = [] if command == CHECK else ["-refresh=false"]
            plan = partial(peer.plan, *options, round_trip_s=round_trip_s)
            row = _in_turn(RUNS[count], plan, *(_of(each, command, round_trip_s) for each in (mine, empty)))
            runs += row
            table.row(
                f"{count:,}",
                title,
                f"{round_trip_s:g} s",
                *_cells(*row),
                _target(count, command, round_trip_s, *row),
            )
    return all(each.succeeded for each in runs)


def _of(side: Ours, command: tuple[str, ...], round_trip_s: float) -> Callable[[], Measured]:
    return partial(side.run, *command, round_trip_s=round_trip_s)


def _in_turn(times: int, *commands: Callable[[], Measured]) -> list[Measured]:
    """The median of each. They take turns, so that a busy minute on the machine slows them alike."""
    rounds = [[command() for command in commands] for _ in range(times)]
    return [median(list(runs)) for runs in zip(*rounds, strict=True)]


def _cells(peer: Measured, mine: Measured, empty: Measured) -> list[str]:
    ratio = f"{mine.seconds / empty.seconds:.2f}"
    return [peer.time, f"{peer.requests:,}", mine.time, mine.traffic, empty.time, ratio]


def _target(
    count: int, command: tuple[str, ...], round_trip_s: float, peer: Measured, mine: Measured, empty: Measured
) -> str:
    near = f"{NEAR_THE_ENGINE} times the engine: {verdict(mine.seconds <= NEAR_THE_ENGINE * empty.seconds)}"
    if (count, command, round_trip_s) == (100, CHECK, 0):
        return f"half the peer's round trips: {verdict(2 * mine.round_trips <= peer.round_trips)}; {near}"
    if (count, command, round_trip_s) == (1000, CHECK, ROUND_TRIP_S):
        return f"faster than the peer: {verdict(mine.seconds < peer.seconds)}"
    return near if (count, command) == (1000, PREVIEW) else "none"
