"""Declares custom Azure roles, and notes every custom role that the program has, for its grants to refer to."""

from entra_provider.access.grants import Over
from entra_provider.azure import ids
from entra_provider.commands.export import arguments, kinds
from entra_provider.commands.export.draft import Draft
from entra_provider.commands.export.entities import declare_entra_roles
from entra_provider.commands.export.leaving_out import why_not_entity
from entra_provider.commands.export.program import AzureScope, Declaration
from entra_provider.inventory.entities import Listed
from entra_provider.resources import kind_named

DEFINED_ELSEWHERE = "It can also be assigned at a scope that was not exported. Its grants are exported."


def declare_roles(draft: Draft) -> None:
    declare_entra_roles(draft)
    for role in draft.tenant.custom_azure_roles:
        if draft.selection.has_name(role.name):
            _declare_azure_role(draft, role)
    for each in draft.program.declarations:
        draft.roles[Over.AZURE if each.kind == kinds.AZURE_ROLE else Over.ENTRA].declared.add(each.key)


def _declare_azure_role(draft: Draft, role: Listed) -> None:
    label, assignable = f"{role.label} ({role.id})", role.values["assignable_scopes"]
    exported = [each for each in draft.tenant.scopes if not each.is_disabled]
    within = [scope for scope in assignable if any(each.contains(scope) for each in exported)]
    if not within and draft.selection.has_scopes:
        return
    why = why_not_entity(role, draft.directory, draft.selection)
    if why or not within or len(within) < len(assignable):
        draft.program.skip(label, why or DEFINED_ELSEWHERE)
        return
    widest = min(assignable, key=lambda scope: (not ids.is_management_group(scope), scope.count("/"), scope))
    values = role.values | {"scope": widest, "role_definition_id": None, "existing_id": role.id}
    values = arguments.without_defaults(kind_named(kinds.AZURE_ROLE).Inputs, values)
    if (written := draft.declarable(kinds.AZURE_ROLE, values, label)) is None:
        return
    written["scope"] = AzureScope(widest)
    if "assignable_scopes" in written:
        written["assignable_scopes"] = list(map(AzureScope, written["assignable_scopes"]))
    name, provides = draft.names.of(role.id), {role.id: "role_definition_id"}
    draft.program.declarations.append(
        Declaration(kinds.AZURE_ROLE, name, "role_definitions", role.id, written, provides)
    )
