"""Declares the assignments of claims mapping policies. The policies themselves are entities."""

from entra_provider.commands.export import kinds
from entra_provider.commands.export.draft import Draft
from entra_provider.commands.export.leaving_out import why_not_entity
from entra_provider.commands.export.program import Declaration, Ref


def declare_claims_assignments(draft: Draft) -> None:
    for each in draft.tenant.claims_assignments:
        policy, holder = each.policy, draft.directory.objects.get(each.holder)
        if not draft.selection.has_name(policy.name, *([holder.name] if holder else [])):
            continue
        if why := why_not_entity(policy, draft.directory, draft.selection):
            draft.program.skip(f"the assignment of {policy.label} to {draft.label(each.holder)}", why)
            continue
        declaration = Declaration(
            kinds.CLAIMS_ASSIGNMENT,
            f"{draft.names.of(policy.id)}.{draft.names.of(each.holder)}",
            "claims_mapping_assignments",
            f"{each.holder}/{policy.id}",
            {"service_principal_id": Ref(each.holder), "claims_mapping_policy_id": Ref(policy.id)},
        )
        draft.program.declarations.append(declaration)
