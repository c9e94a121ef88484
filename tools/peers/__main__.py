"""`python -m tools.peers`: runs every check, and prints what each tool did beside what we do."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from rich.console import Console
from rich.table import Table
from rich.text import Text

from tools.demo import run_example
from tools.peers.checks import CHECKS, SEED, Check, Miss
from tools.peers.install import install_opentofu, install_provider

_ENGINES_AT_ONCE = 2  # Pulumi computes, whereas the Terraform providers mostly sleep
_LONGEST_MISS = 600


@dataclass(frozen=True)
class Verdict:
    as_expected: bool
    words: str

    def text(self) -> Text:
        return Text(self.words) if self.as_expected else Text(f"MISS: {self.words}", style="bold red")


def theirs(check: Check) -> Verdict:
    try:
        return Verdict(True, check.run())
    except (Miss, subprocess.SubprocessError) as miss:
        return Verdict(False, str(miss)[:_LONGEST_MISS])


def ours(example: str, profile: str, faults: tuple[str, ...]) -> Verdict:
    result = run_example(example, profile=profile, seed=SEED, faults=faults)
    steps = {"converge in one up": result.converged, "stay quiet": result.quiet, "destroy": result.destroyed}
    if failed := [step for step, done in steps.items() if not done]:
        return Verdict(False, f"did not {', '.join(failed)}. {' '.join(result.problems)}"[:_LONGEST_MISS])
    met = f"; met {', '.join(sorted(result.faults))}" if result.faults else ""
    return Verdict(True, f"one up, then quiet, destroys{met}")


def _our_setting(check: Check) -> tuple[str, str, tuple[str, ...]]:
    return check.example, check.profile, check.faults


def main() -> int:
    console = Console(width=None if sys.stdout.isatty() else 160)
    console.print("Installing OpenTofu and the providers into .peers/ ...")
    install_opentofu()
    for peer in dict.fromkeys(check.peer for check in CHECKS):
        install_provider(peer)

    console.print(f"Running {len(CHECKS)} checks at once. The providers' own waits take about two minutes.")
    with ThreadPoolExecutor(len(CHECKS)) as sleepers, ThreadPoolExecutor(_ENGINES_AT_ONCE) as engines:
        their_runs = [sleepers.submit(theirs, check) for check in CHECKS]
        settings = dict.fromkeys(map(_our_setting, CHECKS))
        our_runs = {setting: engines.submit(ours, *setting) for setting in settings}

    table = Table(
        "Report", "Profile", "Tool", "What the tool does", "What pulumi-entra does", show_lines=True
    )
    table.caption = "On the simulator. Nothing here ran against Azure."
    verdicts: list[Verdict] = []
    for check, run in zip(CHECKS, their_runs, strict=True):
        pair = run.result(), our_runs[_our_setting(check)].result()
        profile = " + ".join((check.profile, *check.faults))
        table.add_row(check.example, profile, str(check.peer), *(verdict.text() for verdict in pair))
        verdicts += pair
    console.print(table)
    return 0 if all(verdict.as_expected for verdict in verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
