"""Runs many histories and prints the totals, or replays one and prints its steps."""

import argparse
import contextlib
import gc
import os
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from entra_provider.converge.consistency.pacing import Certainty
from entra_sim import PROFILES
from tests.histories.history import Conditions, run_history
from tests.histories.replay import replay_history

TOTALS = (
    "histories",
    "commands",
    "kills",
    "cancels",
    "unfinished",
    "half deletes",
    "surpluses",
    "requests",
    "faults",
    "compared",
    "abandoned",
    "plans",
    "with_access",
    "forecasts",
    "unknown",
    "violations",
)
OPTIONAL = ("compared", "abandoned", "plans", "with_access", "forecasts", "unknown")


def parse(arguments):
    parser = argparse.ArgumentParser(
        prog="python -m tests.histories",
        description=__doc__,
        epilog="ENTRA_SETTLE_SECONDS and ENTRA_AGREEING_READS apply as they do to the provider.",
    )
    parser.add_argument("--profile", choices=PROFILES, default="hostile")
    parser.add_argument("--histories", type=int, default=100, help="how many to run")
    parser.add_argument("--start", type=int, default=0, help="the seed of the first")
    parser.add_argument("--seed", type=int, help="replay this one history")
    parser.add_argument("--requests", action="store_true", help="show each request of a replay")
    parser.add_argument("--jobs", type=int, default=1, help="processes to use")
    parser.add_argument("--lag-scale", type=float, default=1, help="multiplies the lag of every replica")
    parser.add_argument("--providers", type=int, default=1, help="spreads the resources over this many")
    parser.add_argument(
        "--plan",
        type=float,
        metavar="SECONDS",
        help="wait so long before each command that must succeed, plan it, and compare the plan with what it does",
    )
    parser.add_argument(
        "--groups", action="store_true", help="draw only groups and what gives access to them"
    )
    parser.add_argument("--applications", action="store_true", help="draw only applications and their parts")
    parser.add_argument(
        "--engine",
        action="store_true",
        help="use the real engine too, without lag, and compare the model with it",
    )
    options = parser.parse_args(arguments)
    if min(options.histories, options.jobs, options.providers) < 1 or options.lag_scale < 0:
        parser.error("--histories, --jobs and --providers must be at least 1, and --lag-scale at least 0")
    return options


def main(arguments=None):
    options = parse(arguments)
    conditions = Conditions(
        options.profile,
        options.lag_scale,
        Certainty.from_environment(os.environ),
        options.providers,
        options.plan,
        options.groups,
        options.applications,
    )
    is_replay = options.seed is not None
    seeds = [options.seed] if is_replay else range(options.start, options.start + options.histories)
    run = partial(run_history, conditions, with_requests=is_replay and options.requests)
    run, title = (
        (partial(replay_history, plans_after_s=options.plan), "engine")
        if options.engine
        else (run, options.profile)
    )
    totals, broken, kinds = Counter(), Counter(), set()
    with ProcessPoolExecutor(options.jobs) if options.jobs > 1 else contextlib.nullcontext() as pool:
        for outcome in (
            pool.map(run, seeds, chunksize=1 if options.engine else 10) if pool else map(run, seeds)
        ):
            totals += outcome.totals
            kinds |= outcome.kinds
            if is_replay or (options.engine and outcome.violations):  # a race there may not come again
                print(*outcome.story, sep="\n")
            if outcome.violations:
                first = outcome.violations[0]
                totals["violations"] += 1
                broken[first.promise] += 1
                print(f"--seed {outcome.seed}: {first.promise}: {first.detail}", flush=True)
    shown = [name for name in TOTALS if totals[name] or name not in OPTIONAL]
    print(f"{title}: " + ", ".join(f"{totals[name]:,} {name.replace('_', ' ')}" for name in shown))
    print(
        f"{len(kinds)} kinds of resource" + "".join(f"; {n} {promise}" for promise, n in broken.most_common())
    )
    return bool(broken)


if __name__ == "__main__":
    gc.set_threshold(100_000)  # a history frees next to nothing until it ends
    sys.exit(main())
