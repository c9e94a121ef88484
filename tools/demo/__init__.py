"""Runs a reported example through its whole life on a fresh simulator, and judges it by the tenant."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from subprocess import CompletedProcess

from entra_sim.server import serve
from entra_sim.simulator import Faults
from tools.demo.examples import EXAMPLES, Findings, misses
from tools.trial import ROOT, Trial


@dataclass
class Outcome:
    name: str
    converged: bool = False
    quiet: bool = False
    destroyed: bool = False
    faults: list[str] = field(default_factory=list)
    seconds: float = 0
    """Of the one `pulumi up`, with its preview."""
    problems: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return self.converged and self.quiet and self.destroyed

    def judge(self, command: CompletedProcess[str], findings: Findings) -> bool:
        found = [command.stdout] if command.returncode else misses(findings)
        self.problems += found
        return not found


def run_example(
    name: str,
    *,
    profile: str = "laggy",
    seed: int = 0,
    faults: Faults | None = None,
    progress: Callable[[str], None] = lambda _step: None,
) -> Outcome:
    example, outcome = EXAMPLES[name], Outcome(name)
    with serve(profile, seed, faults) as server:
        trial = Trial(server, ROOT / "examples" / name)
        progress("pulumi up")
        started = time.monotonic()
        up = trial.pulumi("up", "--yes", "--stack", trial.name, check=False)
        outcome.seconds = time.monotonic() - started
        outcome.converged = outcome.judge(up, example.after_up(trial.tenant))
        progress("pulumi refresh, pulumi preview")
        outcome.quiet = trial.is_quiet()
        progress("pulumi destroy")
        outcome.destroyed = outcome.judge(
            trial.apply("destroy", check=False), example.after_destroy(trial.tenant)
        )
        outcome.faults = sorted(trial.tenant.faults_met())
    return outcome
