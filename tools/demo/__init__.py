"""Runs an example through its whole life on a fresh simulator, and judges it by the tenant."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from subprocess import CompletedProcess

from entra_sim.server import serve
from entra_sim.simulator import Faults
from tools.demo.examples import BEYOND_THE_DEMO, EXAMPLES, TYPO, FailedRun, Findings, misses
from tools.trial import ROOT, Trial


@dataclass
class Outcome:
    name: str
    converged: bool = False
    quiet: bool = False
    destroyed: bool = False
    faults: list[str] = field(default_factory=list)
    seconds: float = 0
    """Of the `pulumi up` that must converge, with its preview."""
    problems: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return self.converged and self.quiet and self.destroyed and not self.problems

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
    example, outcome = (EXAMPLES | BEYOND_THE_DEMO)[name], Outcome(name)
    with serve(profile, seed, faults) as server:
        trial = Trial(server, ROOT / "examples" / name, example.config)
        options = _go_wrong(trial, example.failed_run, outcome, progress) if example.failed_run else []
        progress("pulumi up, after the revert" if example.failed_run else "pulumi up")
        started = time.monotonic()
        up = trial.pulumi("up", "--yes", "--stack", trial.name, *options, check=False)
        outcome.seconds = time.monotonic() - started
        outcome.converged = outcome.judge(up, example.after_up(trial.tenant))
        progress("pulumi refresh, pulumi preview")
        outcome.quiet = trial.is_quiet()
        progress("pulumi destroy")
        if example.is_protected:
            trial.pulumi("state", "unprotect", "--all", "--yes")
        outcome.destroyed = outcome.judge(
            trial.apply("destroy", check=False), example.after_destroy(trial.tenant)
        )
        outcome.faults = sorted(trial.tenant.faults_met())
    return outcome


def _go_wrong(
    trial: Trial, failed_run: FailedRun, outcome: Outcome, progress: Callable[[str], None]
) -> list[str]:
    """Returns the options that revert the edit."""
    progress("pulumi up")
    outcome.judge(trial.apply("up", check=False), iter(()))
    progress("pulumi up, with a new member and a mistyped id")
    # A wrong id is told from a new one when the settle window has passed, by default after two minutes.
    trial.env["ENTRA_SETTLE_SECONDS"] = "10"
    failed = trial.apply("up", "--config", failed_run.edit, check=False)
    del trial.env["ENTRA_SETTLE_SECONDS"]
    if not (failed.returncode and f"no object {TYPO}" in failed.stdout):
        outcome.problems.append(f"The run did not fail on the mistyped id:\n{failed.stdout}")
    outcome.problems += misses(failed_run.after_failure(trial.tenant))
    progress("it failed half-way: Bob is Global Administrator")
    return ["--config", failed_run.revert]
