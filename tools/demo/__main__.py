"""Runs five reported failures and a run that fails half-way on the simulator, with the real Pulumi engine."""

import argparse
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from rich import box
from rich.console import Console
from rich.table import Table

from entra_sim import PROFILES
from tools.demo import Outcome, run_example
from tools.demo.examples import EXAMPLES

AT_ONCE = 3
"""An example mostly waits, but starting the engine takes a whole core."""


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.demo", description=__doc__)
    parser.add_argument("--profile", choices=PROFILES, default="laggy")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    console = Console(highlight=False, width=None if sys.stdout.isatty() else 120)
    started = time.monotonic()

    def run(name: str) -> Outcome:
        def progress(step: str) -> None:
            console.print(f"[dim]{time.monotonic() - started:4.0f} s[/]  {name:<24}{step}")

        outcome = run_example(name, profile=options.profile, seed=options.seed, progress=progress)
        progress("[green]done[/]" if outcome.passed else "[red]missed[/]")
        return outcome

    console.print(
        f"Each example gets a fresh `{options.profile}` simulator, and is judged by its true state.\n"
    )
    with ThreadPoolExecutor(AT_ONCE) as pool:
        outcomes = list(pool.map(run, EXAMPLES))
    console.print(_table(outcomes))
    for outcome in outcomes:
        for problem in outcome.problems:
            console.print(f"{outcome.name}: {problem}", markup=False)
    console.print(
        f"{time.monotonic() - started:.0f} s in all, on the simulator. No real tenant was involved."
    )
    return 0 if all(outcome.passed for outcome in outcomes) else 1


def _table(outcomes: list[Outcome]) -> Table:
    table = Table(box=box.SIMPLE_HEAD)
    table.add_column("example", no_wrap=True)
    for title in ("converged\nin one up", "refresh and\npreview empty", "destroyed\nclean", "faults met"):
        table.add_column(title, overflow="fold")
    table.add_column("seconds\nfor the up", justify="right")
    for outcome in outcomes:
        verdicts = (
            "[green]yes[/]" if met else "[red]NO[/]"
            for met in (outcome.converged, outcome.quiet, outcome.destroyed)
        )
        table.add_row(outcome.name, *verdicts, ", ".join(outcome.faults) or "none", f"{outcome.seconds:.0f}")
    return table


sys.exit(main())
