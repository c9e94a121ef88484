"""`pulumi-entra doctor`: who is signed in, what each resource would lack, and what a killed run left. It only reads."""

import asyncio
import os
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from entra_provider.azure import ids
from entra_provider.azure.errors import Problem
from entra_provider.azure.session import connect
from entra_provider.azure.settings import Settings, reads_config
from entra_provider.commands.doctor import interrupted
from entra_provider.commands.doctor.examination import Findings, examine
from entra_provider.commands.doctor.report import render
from entra_provider.resources import LOOKUPS, RESOURCES

__all__ = ["Problem", "diagnose"]


def diagnose(names: Sequence[str], scope: str | None, stack: str | None) -> tuple[str, bool]:
    """The report, and whether anything is lacking or left. Raises `Problem` if there can be no report."""
    chosen = _resources(names)
    try:
        scope = "" if scope is None else ids.scope(scope)
    except ValueError as error:
        raise Problem(f"--scope: {error}.") from None
    deployment, unread = _deployment(stack)
    findings, operations = asyncio.run(_sign_in_and_examine(_settings(stack), chosen, scope, deployment))
    report, lacking = render(findings), any(standing.lacks for standing in findings.standings)
    if stack is None:
        return report, lacking
    is_left = any(each.needs_attention for each in operations)
    return f"{report}\n\n{unread or interrupted.render(stack, operations)}", lacking or is_left


def _deployment(stack: str | None) -> tuple[dict[str, Any] | None, str]:
    """The stack's state if it has interrupted operations, or why it could not be read."""
    try:
        return interrupted.deployment_with_pending(stack) if stack else None, ""
    except Problem as problem:
        return None, f"Could not tell whether a run was interrupted. {problem}"


def _resources(names: Sequence[str]) -> list[str]:
    known = {name.lower(): name for name in (*RESOURCES, *LOOKUPS)}
    for name in names:
        if name.lower() not in known:
            close = [known[match] for match in get_close_matches(name.lower(), known)]
            hint = f"Did you mean {' or '.join(close)}?" if close else "Give no name to see them all."
            raise Problem(f"'{name}' is not a resource or a look-up. {hint}")
    return list(dict.fromkeys(known[name.lower()] for name in names or known))


def _settings(stack: str | None) -> Settings:
    if stack is None or not reads_config(os.environ):
        return Settings.load(os.environ)
    from entra_provider.dynamic.config import keys_of_stack  # loads Pulumi, which is slow

    return Settings.load(os.environ, keys_of_stack(stack))


async def _sign_in_and_examine(
    settings: Settings, names: list[str], scope: str, deployment: dict[str, Any] | None
) -> tuple[Findings, list[interrupted.Interrupted]]:
    azure = await connect(settings)
    try:
        findings = await examine(azure, names, scope)
        return findings, await interrupted.inspect(azure, settings, deployment) if deployment else []
    finally:
        await azure.close()
