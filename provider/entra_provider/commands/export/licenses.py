"""Declares the licences of groups."""

from entra_provider.commands.export import kinds
from entra_provider.commands.export.draft import Draft
from entra_provider.commands.export.leaving_out import why_not_entity
from entra_provider.commands.export.program import Declaration, Ref
from entra_provider.resources.directory.group import Group

_WHY_PROTECTED = "the members lose the product without it, and in time their data in it"


def declare_licenses(draft: Draft) -> None:
    selection = draft.selection
    if selection.roles or selection.has_scopes or not selection.wants(kinds.GROUP_LICENSE):
        return
    for group in draft.directory.entities.get(Group) or ():
        if not selection.has_name(group.name) or why_not_entity(group, draft.directory, selection):
            continue
        for assigned in group.raw.get("assignedLicenses") or ():
            sku, disabled = assigned["skuId"].lower(), sorted(assigned["disabledPlans"] or ())
            given = {"group_object_id": Ref(group.id), "sku_id": sku}
            declaration = Declaration(
                kinds.GROUP_LICENSE,
                f"{draft.names.of(group.id)}.{sku.partition('-')[0]}",
                "licenses",
                f"{group.id}/{sku}",
                given | ({"disabled_plans": disabled} if disabled else {}),
                protected_because=_WHY_PROTECTED,
            )
            draft.program.declarations.append(declaration)
