"""The check that people run every day: `pulumi preview --refresh` beside `tofu plan`, on a stack without drift."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from benchmarks.measure import NO_PREVIEW, ROUND_TRIP_S, Measured, Table, median, verdict
from benchmarks.pair import Ours, our_side, their_side
from benchmarks.workloads import PROGRAMS, Workload, guests
from entra_provider.dynamic.cli import in_plain

RUNS = {100: 5, 1000: 3}
"""By the number of guests."""
PREVIEW = ("preview", "--expect-no-changes")
CHECK = (*PREVIEW, "--refresh")
NEAR_THE_ENGINE = 1.25


def run() -> bool:
    table = Table(
        "The drift check: guests with memberships",
        *("Guests", "Command", "Round trip", "Peer", "Its requests", "Ours", "Round trips / requests"),
        *("Empty resources", "Ours to those", "Copies", "Ours to those", "Target"),
    )
    return all([_one_size(table, count) for count in RUNS])  # noqa: C419 - every size runs, even after a failure


def _one_size(table: Table, count: int) -> bool:
    workload = guests(count)
    with (
        their_side(workload) as peer,
        our_side(workload) as mine,
        our_side(_doing_nothing(workload, "empty")) as empty,
        our_side(_doing_nothing(workload, "copies")) as copies,
    ):
        # The peer sleeps after each write, so at its default parallelism it would take an hour to get here.
        # It adds a group's members one at a time, so at 500 the last of them time out.
        runs = [peer.apply("-parallelism=100"), *(each.run("up", *NO_PREVIEW) for each in (mine, empty))]
        runs.append(_copy(mine, copies))
        for title, command, round_trip_s in (
            ("preview", PREVIEW, 0),
            ("drift check", CHECK, 0),
            ("drift check", CHECK, ROUND_TRIP_S),
        ):
            options = [] if command == CHECK else ["-refresh=false"]
            plan = partial(peer.plan, *options, round_trip_s=round_trip_s)
            stacks = (_of(each, command, round_trip_s) for each in (mine, empty, copies))
            row = _in_turn(RUNS[count], plan, *stacks)
            runs += row
            table.row(
                f"{count:,}",
                title,
                f"{round_trip_s:g} s",
                *_cells(*row),
                _target(count, command, round_trip_s, *row[:3]),
            )
    return all(each.succeeded for each in runs)


def _doing_nothing(workload: Workload, program: str) -> Workload:
    return replace(workload, program=PROGRAMS / program, is_done=lambda _: True)


def _copy(original: Ours, copies: Ours) -> Measured:
    state = in_plain(json.loads(original.trial.pulumi("stack", "export", "--show-secrets").stdout))
    (copies.trial.folder / "state.json").write_text(json.dumps(state), encoding="utf-8")
    return copies.run("up", *NO_PREVIEW)


def _of(side: Ours, command: tuple[str, ...], round_trip_s: float) -> Callable[[], Measured]:
    return partial(side.run, *command, round_trip_s=round_trip_s)


def _in_turn(times: int, *commands: Callable[[], Measured]) -> list[Measured]:
    """The median of each. They take turns, so that a busy minute on the machine slows them alike."""
    rounds = [[command() for command in commands] for _ in range(times)]
    return [median(list(runs)) for runs in zip(*rounds, strict=True)]


def _cells(peer: Measured, mine: Measured, *floors: Measured) -> list[str]:
    beside = [cell for floor in floors for cell in (floor.time, f"{mine.seconds / floor.seconds:.2f}")]
    return [peer.time, f"{peer.requests:,}", mine.time, mine.traffic, *beside]


def _target(
    count: int, command: tuple[str, ...], round_trip_s: float, peer: Measured, mine: Measured, empty: Measured
) -> str:
    near = f"{NEAR_THE_ENGINE} times the engine: {verdict(mine.seconds <= NEAR_THE_ENGINE * empty.seconds)}"
    if (count, command, round_trip_s) == (100, CHECK, 0):
        return f"half the peer's round trips: {verdict(2 * mine.round_trips <= peer.round_trips)}; {near}"
    if (count, command, round_trip_s) == (1000, CHECK, ROUND_TRIP_S):
        return f"faster than the peer: {verdict(mine.seconds < peer.seconds)}"
    return near if (count, command) == (1000, PREVIEW) else "none"
