"""`pulumi-entra audit`: who holds what, or can get it, and by which path. It only reads.

1. `resolving` finds what the `question` names, and `survey` reads as much of the tenant as that needs.
2. `entra_provider.access` follows the paths, and `managed` compares their grants with the stacks.
3. `report` has the answer, which `tables`, `document` and `page` print.
"""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache

from entra_provider.access.grants import Over
from entra_provider.azure.errors import Problem
from entra_provider.azure.session import Azure
from entra_provider.azure.settings import Settings
from entra_provider.commands.audit import document, managed, page, tables
from entra_provider.commands.audit.question import Question
from entra_provider.commands.audit.report import Audit
from entra_provider.commands.audit.survey import Found, Survey
from entra_provider.commands.progress import signed_in
from entra_provider.commands.sign_ins import default_settings, parts_of
from entra_provider.converge.consistency.pacing import Pacing
from entra_provider.converge.run import Run
from entra_provider.converge.state.record import Record
from entra_provider.dynamic import cli
from entra_provider.inventory import credentials
from entra_provider.inventory.credentials import Secret
from entra_provider.inventory.mapping import Mapper
from entra_provider.inventory.reader import Progress, Reader
from entra_provider.resources import kind_named
from entra_provider.resources.directory.service_principal import ServicePrincipal
from entra_provider.values.model import Values

FORMATS: dict[str, Callable[[Audit], str]] = {
    "text": tables.as_text,
    "markdown": tables.as_markdown,
    "csv": tables.as_csv,
    "json": document.as_json,
    "html": page.as_html,
}

States = Mapping[str, list[Values]]
"""By the name of each stack, the state of its resources."""


def audit_of(question: Question, stacks: Sequence[str]) -> Audit:
    """Raises `Problem` if there can be no audit. It signs in as the first stack does."""
    if not all(map(str.strip, stacks)):
        raise Problem("--stack is empty. Name a stack, or remove it.")
    stored = {stack: cli.deployment_of(stack, with_secrets=True).get("resources") or [] for stack in stacks}
    settings = (
        parts_of(stacks[0], stored[stacks[0]], [], [])[0].settings() if stacks else default_settings(None)
    )
    states = {
        stack: [
            each["outputs"] for each in resources if cli.is_ours(each) and not each.get("pendingReplacement")
        ]
        for stack, resources in stored.items()
    }
    return asyncio.run(_signed_in(settings, question, states))


async def _signed_in(settings: Settings, question: Question, states: States) -> Audit:
    async with signed_in(settings) as (azure, pacing, progress):
        return await audit_from(azure, question, states, pacing, progress)


async def audit_from(
    azure: Azure, question: Question, states: States, pacing: Pacing, progress: Progress
) -> Audit:
    caller = await azure.graph.caller()
    _refuse_other_tenants(states, caller.tenant_id)
    mapper = Mapper(reader := Reader(azure, pacing, progress))
    found = await Survey(mapper, question, caller.tenant_id).run()
    now = datetime.fromtimestamp(azure.now, UTC)
    audit = Audit(question, found, caller.tenant_id, caller.name or caller.object_id, now, reader.gaps)
    audit.has_pim = not reader.unlicensed
    if window := question.window:
        secrets = await _secrets_of(mapper, question, found)
        audit.secrets = [each for each in secrets if abs(each.end - now) <= window]
    if states:
        _compare_with_stacks(audit, found, states, azure, pacing)
    return audit


def _compare_with_stacks(audit: Audit, found: Found, states: States, azure: Azure, pacing: Pacing) -> None:
    async def connect() -> Azure:
        return azure

    run = Run(connect, kind_named)
    declared = [each for stack, its in states.items() for each in managed.declared_by(stack, its, run)]
    written = max((Record.of(each).written for its in states.values() for each in its), default=0)
    audit.stacks = tuple(states)
    audit.is_unsettled = azure.now < written + pacing.certainty.settle_s
    audit.provenance_of = cache(managed.provenances(declared, found.paths.access, found.excepted))


def _refuse_other_tenants(states: States, tenant_id: str) -> None:
    """Everything would look made by hand."""
    for stack, its in states.items():
        tenants = {Record.of(each).tenant for each in its} - {""}
        if tenant_id and tenants and tenant_id not in tenants:
            raise Problem(
                f"--stack: '{stack}' manages the tenant {min(tenants)}, and this audit is signed in to {tenant_id}. "
                "Audit one tenant at a time."
            )


async def _secrets_of(mapper: Mapper, question: Question, found: Found) -> list[Secret]:
    """If the question is narrowed, those of the applications that it is about."""
    secrets = await credentials.of_tenant(mapper.reader)
    if not (question.principals or question.roles or question.scopes or question.privileged):
        return secrets
    holders = {each for target in found.targets for each in found.paths.to(target)}
    if found.principals:
        is_narrowed_further = question.roles or question.scopes or question.privileged
        holders = found.principals & holders if is_narrowed_further else found.principals
    holders |= {each.scope for each in found.targets if each.over is Over.APPLICATION and question.scopes}
    principals = await mapper.directory.all_of(ServicePrincipal)
    client_ids = {each.values["client_id"] for each in principals if each.id in holders}
    return [each for each in secrets if each.client_id in client_ids]
