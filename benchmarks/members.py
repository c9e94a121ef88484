"""One group that lists its members: beside the peer, and ten times as large."""

from benchmarks.measure import NO_PREVIEW, ROUND_TRIP_S, UP, Measured, Table, verdict
from benchmarks.pair import our_side, their_side
from benchmarks.workloads import members

MEMBERS = 1000
MOST_ROUND_TRIPS = {"up": 150, "refresh": 30, "takeover": 200}
REFRESH = ("refresh", *NO_PREVIEW, "--expect-no-changes")
MOST_MEGABYTES = 300


def run() -> bool:
    table = Table(
        f"A group of {MEMBERS:,} members",
        *("Command", "Round trip", "Peer", "Its requests", "Ours", "Round trips / requests", "Target"),
    )
    runs = []
    for round_trip_s in (0, ROUND_TRIP_S):
        rows = zip(MOST_ROUND_TRIPS.items(), _theirs(round_trip_s), _ours(MEMBERS, round_trip_s), strict=True)
        for (title, most), peer, mine in rows:
            runs += [peer, mine]
            target = f"{most} round trips: {verdict(mine.round_trips <= most)}"
            table.row(
                title, f"{round_trip_s:g} s", peer.time, f"{peer.requests:,}", mine.time, mine.traffic, target
            )
    return all(each.succeeded for each in runs)


def _theirs(round_trip_s: float) -> list[Measured]:
    with their_side(members(MEMBERS)) as new, their_side(members(MEMBERS, takes_over=True)) as imported:
        return [command(round_trip_s=round_trip_s) for command in (new.apply, new.plan, imported.apply)]


def _ours(count: int, round_trip_s: float, *, watch: bool = False) -> list[Measured]:
    with our_side(members(count)) as new, our_side(members(count, takes_over=True)) as taken:
        steps = ((new, UP), (new, REFRESH), (taken, UP))
        return [side.run(*command, round_trip_s=round_trip_s, watch=watch) for side, command in steps]


def growth() -> bool:
    table = Table(
        "Growth with the number of members",
        *("Command", "Members", "Time", "Round trips / requests", "Provider CPU s", "Provider MB", "Target"),
    )
    small, large = (_ours(count, 0, watch=True) for count in (MEMBERS, 10 * MEMBERS))
    for title, few, many in zip(MOST_ROUND_TRIPS, small, large, strict=True):
        table.row(title, f"{MEMBERS:,}", *_usage(few), "")
        table.row(title, f"{10 * MEMBERS:,}", *_usage(many), _linear(few, many))
    return all(each.succeeded for each in (*small, *large))


def _usage(run: Measured) -> list[str]:
    return [run.time, run.traffic, f"{run.provider_cpu_s:.1f}", f"{run.provider_megabytes:.0f}"]


def _linear(few: Measured, many: Measured) -> str:
    grown = [
        name
        for name in ("round_trips", "requests", "provider_cpu_s")
        if getattr(many, name) > 10 * getattr(few, name)
    ]
    which = f" ({', '.join(grown)})" if grown else ""
    return (
        f"linear: {verdict(not grown)}{which}; "
        f"under {MOST_MEGABYTES} MB: {verdict(many.provider_megabytes < MOST_MEGABYTES)}"
    )
