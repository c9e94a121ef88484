"""`pulumi-entra doctor`: who is signed in, what each resource would lack, and what a killed run left. It only reads."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from entra_provider.azure import ids
from entra_provider.azure.errors import Problem
from entra_provider.azure.session import connect
from entra_provider.azure.settings import Settings
from entra_provider.commands.doctor import interrupted
from entra_provider.commands.doctor.examination import examine
from entra_provider.commands.doctor.layout import layout_problem
from entra_provider.commands.doctor.report import failed_preview, render
from entra_provider.commands.doctor.stack import COMMANDS, Subject, subjects_in
from entra_provider.commands.sign_ins import NotInStateYet, Part, default_settings, parts_of
from entra_provider.dynamic import cli
from entra_provider.resources import LOOKUPS, RESOURCES


def diagnose(names: Sequence[str], scope: str | None, stack: str | None) -> tuple[str, bool]:
    """The report, and whether anything is lacking or left. Raises `Problem` if there can be no report."""
    kinds = _kinds(names)
    try:
        scope = "" if scope is None else ids.scope(scope)
    except ValueError as error:
        raise Problem(f"--scope: {error}.") from None
    report = _Report(kinds, scope)
    layout = layout_problem(Path.cwd())
    try:
        asyncio.run(report.judge(default_settings(None)) if stack is None else report.judge_stack(stack))
    except Problem as problem:
        raise Problem("\n\n".join(filter(None, [str(problem), layout]))) from None
    return "\n\n".join(filter(None, [*report.paragraphs, layout])), report.needs_attention or bool(layout)


@dataclass
class _Report:
    kinds: list[str]
    scope: str
    paragraphs: list[str] = field(default_factory=list)
    needs_attention: bool = False
    operations: list[interrupted.Interrupted] = field(default_factory=list)

    async def judge(
        self, settings: Settings, subjects: Sequence[Subject] = (), pending: dict[str, Any] | None = None
    ) -> None:
        """For one sign-in. `pending` is the stack's state, with those of its operations that never returned."""
        azure = await connect(settings)
        try:
            findings = await examine(azure, _chosen(subjects, self.kinds), self.scope)
            self.operations += await interrupted.inspect(azure, settings, pending) if pending else []
        finally:
            await azure.close()
        self.paragraphs.append(render(findings))
        self.needs_attention |= any(standing.lacks for standing in findings.standings)

    async def judge_stack(self, stack: str) -> None:
        try:
            deployment = cli.deployment_of(stack)
            with_pending = interrupted.with_secrets_if_pending(stack, deployment) or {}
        except cli.NoSuchStack:
            raise
        except Problem as problem:
            await self.judge(default_settings(stack))
            self.paragraphs.append(
                f"Could not tell what the stack has, or whether a run was interrupted. {problem}"
            )
            return
        preview = cli.preview_of(stack)
        pending = with_pending.get("pending_operations") or []
        parts = parts_of(stack, deployment.get("resources") or [], preview.resources, pending)
        for part in parts:
            subjects = subjects_in({"resources": part.stored}, replace(preview, resources=part.planned))
            own_pending = with_pending | {"pending_operations": part.pending}
            if any(each.urn for each in parts):
                await self._judge_one_of_several(part, subjects, own_pending)
            else:
                await self.judge(part.settings(), subjects, own_pending)
        self.paragraphs += [failed_preview(preview.error)] * bool(preview.error)
        self.paragraphs.append(interrupted.render(stack, self.operations))
        self.needs_attention |= any(each.needs_attention for each in self.operations)

    async def _judge_one_of_several(
        self, part: Part, subjects: list[Subject], pending: dict[str, Any]
    ) -> None:
        """A provider that cannot sign in does not keep the others from being judged."""
        self.paragraphs.append(part.title)
        try:
            await self.judge(part.settings(), subjects, pending)
        except Problem as problem:
            self.paragraphs.append(f"Could not judge it. {problem}")
            self.needs_attention |= not isinstance(problem, NotInStateYet)
            self.operations += interrupted.unread(pending, "its provider could not sign in")


def _chosen(in_stack: Sequence[Subject], kinds: list[str]) -> list[Subject]:
    """A kind that is asked for, and that the stack does not have, is judged in general."""
    if in_stack and not kinds:
        return list(in_stack)
    return [
        subject
        for kind in kinds or (*RESOURCES, *LOOKUPS, *COMMANDS)
        for subject in [each for each in in_stack if each.kind == kind] or [Subject.in_general(kind)]
    ]


def _kinds(names: Sequence[str]) -> list[str]:
    known = {name.lower(): name for name in (*RESOURCES, *LOOKUPS, *COMMANDS)}
    for name in names:
        if name.lower() not in known:
            close = [known[match] for match in get_close_matches(name.lower(), known)]
            hint = f"Did you mean {' or '.join(close)}?" if close else "Give no name to see them all."
            raise Problem(f"'{name}' is not a resource or a look-up. {hint}")
    return list(dict.fromkeys(known[name.lower()] for name in names))
