"""`pulumi-entra plan`: what `up` or `destroy` would do to the tenant, in names. It only reads."""

import asyncio
import os
import sys
from collections.abc import Hashable
from functools import partial
from typing import cast

from entra_provider.azure.errors import Problem
from entra_provider.azure.session import connect
from entra_provider.commands.counting import counted
from entra_provider.commands.plan import previewing
from entra_provider.commands.plan.access import AccessPlan, Options, access_plan
from entra_provider.commands.plan.entries import Entry
from entra_provider.commands.plan.gate import Gate
from entra_provider.commands.plan.predicting import predict
from entra_provider.commands.plan.steps import Steps
from entra_provider.commands.plan.whole import Plan
from entra_provider.commands.progress import ProgressLine
from entra_provider.converge.consistency.pacing import Certainty
from entra_provider.converge.program.stack import Snapshot, StoredStack
from entra_provider.converge.run import Run
from entra_provider.dynamic import cli
from entra_provider.resources import kind_named


def plan_of(stack: str | None, *, destroy: bool, refresh: bool, options: Options, gate: Gate | None) -> Plan:
    """Raises `Problem` if there can be no plan."""
    certainty = Certainty.from_environment(os.environ)
    stack = stack or cli.selected_stack()
    deployment = cli.deployment_of(stack, with_secrets=True)
    if destroy:
        steps, command = previewing.steps_of_destroy(stack, deployment), "pulumi destroy"
    else:
        steps, command = previewing.steps_of_up(stack, deployment, refresh=refresh), "pulumi up"
    entries, access = asyncio.run(_predict(steps, cli.snapshot_of(deployment), certainty, options))
    reasons = {each.forecast.reason for each in entries}
    if len(entries) > 1 and len(reasons) == 1 and all(each.is_unread for each in entries):
        raise Problem(f"The tenant {reasons.pop()}.")
    notes = _notes(steps, has_interrupted=bool(deployment.get("pending_operations")))
    return Plan(stack, command + " --refresh" * refresh, entries, notes, access, steps.unforeseen, gate)


class _Progress(ProgressLine):
    def status(self, text: str) -> None:
        """Azure's error may quote one of the program's secrets."""


async def _predict(
    steps: Steps, snapshot: Snapshot, certainty: Certainty, options: Options
) -> tuple[list[Entry], list[AccessPlan]]:
    progress = _Progress(sys.stderr)
    runs: dict[Hashable, Run] = {}

    def run_for(provider: Hashable) -> Run:
        if provider not in runs:
            settings = cast("previewing.SignIn", provider)()
            runs[provider] = Run(
                partial(connect, settings),
                kind_named,
                stack=StoredStack(snapshot),
                tenant_id=settings["tenantId"],
                provider=settings.provider,
                certainty=certainty,
                secrets=settings.secrets,
            )
        return runs[provider]

    try:
        entries, intents = await predict(steps, run_for)
        return entries, [await access_plan(each, options, progress) for each in intents]
    finally:
        progress.clear()
        await asyncio.gather(*(run.close() for run in runs.values()))


def _notes(steps: Steps, *, has_interrupted: bool) -> list[str]:
    notes = []
    if steps.others:
        what = counted(steps.others, "resource")
        notes.append(f"The run also changes {what} of other providers. Pulumi's own preview shows those.")
    if has_interrupted:
        notes.append(
            "A run was killed, or is still going on. `pulumi-entra doctor --stack` says what it left."
        )
    return notes
