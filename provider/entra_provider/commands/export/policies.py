"""Declares PIM policies, each with only the settings that differ from Azure's defaults."""

from entra_provider.access.grants import Over
from entra_provider.azure.spelling import Duration
from entra_provider.commands.export import kinds
from entra_provider.commands.export.draft import FAMILIES, Draft
from entra_provider.commands.export.program import AzureScope, Declaration, Ref, literal
from entra_provider.endpoints.pim.rules import APPROVERS, DEFAULT_LIMITS, has_limit
from entra_provider.inventory.policies import EditedPolicy, default_settings
from entra_provider.values.compare import at, leaves, put, satisfies
from entra_provider.values.model import Values


def declare_policies(draft: Draft) -> None:
    for policy in draft.tenant.policies:
        target = policy.over, policy.scope, policy.role
        edits = _edits(draft, policy)
        if not (edits and draft.selection.has_role(policy.role, draft.role_name(*target))):
            continue
        kind, where = kinds.POLICIES[policy.over], _where(draft, policy)
        written = draft.declarable(
            kind, literal(where) | edits, f"the PIM policy for {draft.target(*target)}"
        )
        if settings := {name: value for name, value in (written or {}).items() if name not in where}:
            name, key = draft.name_of_target(*target), f"{policy.scope}/{policy.role}"
            draft.program.declarations.append(
                Declaration(kind, name, FAMILIES[policy.over], key, where | settings)
            )


def _where(draft: Draft, policy: EditedPolicy) -> Values:
    if policy.over is Over.GROUP:
        return {"group_id": Ref(policy.scope), "role_id": policy.role}
    role = draft.roles[policy.over].argument(policy.role)
    if policy.over is Over.ENTRA:
        return {"role_id": role}
    return {"scope": AzureScope(policy.scope), "role_definition_id": role}


def _edits(draft: Draft, policy: EditedPolicy) -> Values:
    defaults, edits = default_settings(policy.over), Values()
    for path, value in leaves(policy.settings):
        default = at(defaults, path)
        is_length = path[-1] in ("expire_after", "maximum_duration")
        if value is not None and not satisfies(Duration(default) if is_length else default, value):
            put(edits, path, _approvers(draft, value) if path == APPROVERS else value)
    for block in DEFAULT_LIMITS:
        # A policy that allows permanent assignments may have a limit of zero, which means nothing.
        if not (at(policy.settings, (block, "expiration_required")) or has_limit(policy.settings, block)):
            edits.get(block, {}).pop("expire_after", None)
    return {block: settings for block, settings in edits.items() if settings}


def _approvers(draft: Draft, approvers: list[Values]) -> list[Values]:
    """One who was deleted stays, since the policy still has them. Their type could not be looked up."""
    return [
        {"object_id": each["object_id"]} if each["object_id"] in draft.directory.objects else each
        for each in approvers
    ]
