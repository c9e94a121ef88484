"""`pulumi-entra export`: writes a program for what the tenant has. It only reads the tenant.

1. `survey` reads what the `selection` asks for, through `entra_provider.inventory`.
2. `grants`, `entities` and `policies` turn that into the plain data of `program`.
3. `layout`, `references` and `source` turn that into Python.
4. `folder` writes it, and `report` says what it lacks.
"""

import asyncio
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from entra_provider.azure.errors import Problem
from entra_provider.azure.session import Azure
from entra_provider.azure.settings import Settings
from entra_provider.commands.export import leaving_out, report
from entra_provider.commands.export.certificates import declare_certificates
from entra_provider.commands.export.claims_mapping import declare_claims_assignments
from entra_provider.commands.export.conditional_access import declare_configurations
from entra_provider.commands.export.consents import declare_consents
from entra_provider.commands.export.draft import Draft
from entra_provider.commands.export.entities import declare_entities
from entra_provider.commands.export.folder import Folder, Record, digest_of
from entra_provider.commands.export.grants import declare_grants
from entra_provider.commands.export.licenses import declare_licenses
from entra_provider.commands.export.naming import tell_apart
from entra_provider.commands.export.policies import declare_policies
from entra_provider.commands.export.roles import declare_roles
from entra_provider.commands.export.selection import Selection
from entra_provider.commands.export.source import source_of
from entra_provider.commands.export.survey import Survey, Tenant
from entra_provider.commands.matching import did_you_mean, is_role, matches
from entra_provider.commands.progress import signed_in
from entra_provider.commands.reasons import in_brief
from entra_provider.converge.consistency.pacing import Pacing
from entra_provider.inventory.reader import Progress, Reader
from entra_provider.values.text import printable


@dataclass(frozen=True)
class Outcome:
    summary: str
    is_complete: bool


def export(out: str, selection: Selection, *, force: bool) -> Outcome:
    """Raises `Problem` if nothing was written."""
    if not out.strip():
        raise Problem("--out is empty. Name a folder.")
    folder = Folder(Path(out), force=force)
    folder.check(selection.options)
    return asyncio.run(_signed_in(folder, selection))


async def _signed_in(folder: Folder, selection: Selection) -> Outcome:
    async with signed_in(Settings.load(os.environ)) as (azure, pacing, progress):
        return await export_from(azure, folder, selection, pacing, progress)


async def export_from(
    azure: Azure, folder: Folder, selection: Selection, pacing: Pacing, progress: Progress
) -> Outcome:
    caller = await azure.graph.caller()
    if not (caller.tenant_id and caller.object_id):
        raise Problem(
            "The token does not say who is signed in, so their grants could not be protected. Sign in another way."
        )
    folder.check_tenant(caller.tenant_id)
    progress.notice(f"Exporting the tenant {caller.tenant_id} as {caller.name or caller.object_id}")
    tenant = await Survey(Reader(azure, pacing, progress), selection, caller, azure.subscription_id).run()
    draft = _draft_of(tenant, selection, folder.names)
    _refuse_what_matches_nothing(draft)
    folder.check_gaps(tenant.gaps)
    files = source_of(draft)
    files[report.SKIPPED_FILE] = report.skipped_file(draft.program, tenant.gaps, selection)
    record = Record(
        tenant=caller.tenant_id,
        options=selection.options,
        files={name: digest_of(files[name]) for name in sorted(files)},
        names=dict(sorted(draft.names.used.items())),
        resources=sorted(f"{each.kind} {each.name}" for each in draft.program.declarations),
    )
    folder.write(files, record)
    summary = report.summary(draft.program, tenant.gaps, str(folder.path), folder.dropped_by(record))
    return Outcome(summary, not tenant.gaps)


def _draft_of(tenant: Tenant, selection: Selection, remembered: Mapping[str, str]) -> Draft:
    draft = Draft(tenant, selection, remembered)
    declare_roles(draft)
    declare_grants(draft)
    declare_entities(draft)
    declare_configurations(draft)
    declare_certificates(draft)
    declare_policies(draft)
    declare_consents(draft)
    declare_licenses(draft)
    declare_claims_assignments(draft)
    tell_apart(draft.program.declarations)
    for scope in tenant.scopes:
        if scope.is_disabled:
            draft.program.skip(f"{scope.label} ({scope.id})", leaving_out.DISABLED_SUBSCRIPTION)
    return draft


def _refuse_what_matches_nothing(draft: Draft) -> None:
    """One mistyped value among several would otherwise pass for a role that nobody has."""
    gaps, program = draft.tenant.gaps, draft.program
    if not gaps:
        _refuse_unknown_values(draft)
    if program.declarations:
        return
    if gaps:
        raise Problem(f"Nothing was written, because these could not be read:\n\n{in_brief(gaps)}")
    if program.skipped:
        raise Problem(f"All that matches is left out, so nothing was written:\n\n{in_brief(program.skipped)}")
    raise Problem("Nothing matches all of these options, so nothing was written. Remove one of them.")


def _refuse_unknown_values(draft: Draft) -> None:
    tenant, objects = draft.tenant, draft.directory.objects.values()
    roles = [pair for each in draft.roles.values() for pair in each.names.items()]
    apis = draft.service_principals.values()
    roles += {(guid, name) for each in apis for name, guid in each.outputs["app_role_ids"].items()}
    for pattern in draft.selection.roles:
        if not any(is_role(pattern, guid, name) for guid, name in roles):
            hint = did_you_mean(pattern, (name for _, name in roles))
            raise Problem(printable(f"--role: no role of the selected kinds matches '{pattern}'.{hint}"))
    names = {name for each in objects for name in (each.name, each.sign_in_name)}
    names |= {each.name for each in (*tenant.identities, *tenant.custom_azure_roles)}
    for pattern in draft.selection.names:
        if not any(matches(pattern, name) for name in names):
            hint = did_you_mean(pattern, names) or " A pattern covers the whole name, as in 'sales*'."
            raise Problem(printable(f"--name: nothing of the selected kinds matches '{pattern}'.{hint}"))
