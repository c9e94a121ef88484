"""Large stacks under Graph's documented quotas."""

from benchmarks.measure import NO_PREVIEW, Table, our_stack, pulumi, without_checkpoints
from benchmarks.workloads import PROGRAMS, guests
from tools.peers import truth

SIZES = (100, 1000)
PARALLEL = ("--parallel", "64")
COMMANDS = {
    "up": ("up", *NO_PREVIEW),
    "preview": ("preview", "--expect-no-changes"),
    "no-change up": ("up", *NO_PREVIEW, "--expect-no-changes"),
    "refresh": ("refresh", *NO_PREVIEW, "--expect-no-changes"),
    "destroy": ("destroy", *NO_PREVIEW),
}


def run() -> bool:
    table = Table(
        "Scale: guests with memberships",
        *(
            "Guests",
            "Command",
            "Seconds",
            "Round trips / requests",
            "Of which 429",
            "Provider CPU s",
            "Provider MB",
        ),
    )
    return all([_one_size(table, count) for count in SIZES])  # noqa: C419 - every size runs, even after a failure


def _one_size(table: Table, count: int) -> bool:
    workload = guests(count)
    with our_stack(PROGRAMS / "empty", workload.settings) as trial:
        floor = pulumi(without_checkpoints(trial), *COMMANDS["up"], *PARALLEL)
        succeeded = floor.succeeded
        seconds = f"{floor.seconds:.1f}" if succeeded else "failed"
        table.row(count, "up, of as many empty resources", seconds, *[""] * 4)
    with our_stack(workload.program, workload.settings, faults=("graph_quota",)) as trial:
        before = truth.inventory(without_checkpoints(trial).tenant)
        for title, command in COMMANDS.items():
            run = pulumi(trial, *command, *PARALLEL, watch_provider=True)
            is_right = (
                truth.inventory(trial.tenant) == before
                if title == "destroy"
                else workload.is_done(trial.tenant)
            )
            succeeded &= run.succeeded and is_right
            seconds = f"{run.seconds:.1f}" if run.succeeded and is_right else "failed"
            usage = (f"{run.provider_cpu_s:.1f}", f"{run.provider_megabytes:.0f}")
            table.row(count, title, seconds, run.traffic, run.throttled, *usage)
    return succeeded
