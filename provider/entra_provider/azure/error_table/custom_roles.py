"""The rules for errors of custom roles, in Entra and in Azure."""

from entra_provider.azure.error_table.rule import Rule, V

ROLE_IN_USE = "RoleInUse"
"""Ours, for a custom Entra role."""
OLDER_VERSION = "RoleVersionNotShown"
"""Ours, for a custom Azure role."""

_REVOKE_FIRST = (
    "Remove its assignments and eligibilities first. If this program has them, pass them the role's `id` output "
    "and not its name, so that they go before the role."
)

RULES = (
    Rule(
        V.EXISTS,
        code="RoleDefinitionWithSameNameExists",  # Azure/ALZ-Bicep#362
        briefly=True,
        cure="Another role in the tenant has that name, perhaps where you cannot see it. Choose another.",
    ),
    Rule(V.BUSY, code=OLDER_VERSION, cure="Azure's replicas are behind."),
    # Not briefly: PIM removes no schedule in its first five minutes, and Azure may go on saying it after that.
    Rule(V.BUSY, code="RoleDefinitionHasAssignments", cure=_REVOKE_FIRST),
    Rule(V.BUSY, code=ROLE_IN_USE, cure=_REVOKE_FIRST),
    Rule(
        V.BUSY,
        code="RoleScopeBeingRemovedContainsAssignments",  # Azure/bicep#17145
        briefly=True,
        cure="Remove the assignments under that scope first. If this program has them, that takes an `up` of its "
        "own, since Pulumi updates before it deletes.",
    ),
    Rule(
        V.PERMANENT,
        text="is not supported for Custom Role creation",
        cure="Entra allows only some of its actions in a custom role. Take that one out, or check its spelling.",
    ),
    Rule(
        V.PERMANENT,
        code="InvalidActionOrNotAction",
        cure="Check its spelling with `az provider operation show --namespace NAME`. An action on data belongs in "
        "data_actions.",
    ),
)
