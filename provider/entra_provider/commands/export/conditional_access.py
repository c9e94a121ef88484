"""What conditional access needs beyond the export of any entity."""

from entra_provider.azure.transport import Json
from entra_provider.commands.export import arguments, kinds
from entra_provider.commands.export.draft import Draft
from entra_provider.commands.export.leaving_out import why_not_entity
from entra_provider.commands.export.program import Declaration, Ref
from entra_provider.endpoints.codec import from_wire
from entra_provider.inventory.entities import Listed
from entra_provider.resources import kind_named
from entra_provider.resources.conditional_access.policy import undeclarable_conditions
from entra_provider.resources.conditional_access.strength import AuthenticationStrengthPolicy

_STRENGTH_INPUT = "authentication_strength_policy_id"


def notes_on(kind: str, entity: Listed) -> list[str]:
    others = undeclarable_conditions(entity.raw) if kind == kinds.SIGN_IN_POLICY else ""
    return [f"In Azure it also has conditions that no argument declares: {others}."] * bool(others)


def declare_configurations(draft: Draft) -> None:
    """The list of strengths has their restrictions on keys and certificates."""
    for strength in draft.directory.entities.get(AuthenticationStrengthPolicy) or []:
        is_chosen = draft.selection.has_name(strength.name)
        if is_chosen and not why_not_entity(strength, draft.directory, draft.selection):
            for raw in strength.raw.get("combinationConfigurations") or ():
                _declare(draft, strength, raw)


def _declare(draft: Draft, strength: Listed, raw: Json) -> None:
    combinations = sorted(raw["appliesToCombinations"])
    label = f"the restriction on {' and '.join(combinations)} of {strength.label}"
    if (kind := kinds.CONFIGURATIONS.get(raw["@odata.type"].rpartition(".")[2])) is None:
        draft.program.skip(label, "No resource stands for that type of restriction.")
    elif draft.selection.wants(kind):
        model = kind_named(kind).Inputs
        values = arguments.without_defaults(model, from_wire(model, raw) | {_STRENGTH_INPUT: strength.id})
        if written := draft.declarable(kind, values, label):
            name = f"{draft.names.of(strength.id)}.{'-'.join(combinations).lower()}"
            family = "authentication_strength_policies"
            written = {_STRENGTH_INPUT: Ref(strength.id)} | written
            draft.program.declarations.append(Declaration(kind, name, family, raw["id"], written))
