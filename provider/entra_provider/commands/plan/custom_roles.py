"""Lets a plan follow a custom role that the program defines, wherever a new grant or policy gives it by name."""

from collections.abc import Sequence

from entra_provider.azure import ids
from entra_provider.commands.plan.steps import Coming
from entra_provider.converge.program.manifest import PENDING
from entra_provider.converge.program.stack import kind_of
from entra_provider.resources import kind_named
from entra_provider.resources.roles import AZURE_ROLE, ENTRA_ROLE, RoleCatalog


def refer_to_roles(steps: Sequence[Coming]) -> None:
    """Puts the role's `id` output in the place of its name, which Azure may not know yet."""
    defining: dict[tuple[RoleCatalog, ids.Role], str] = {
        (catalog, ids.Role(given)): step.urn
        for catalog in (ENTRA_ROLE, AZURE_ROLE)
        for step in steps
        if kind_of(step.urn) == catalog.custom_kind and step.operation != "same"
        for given in map(step.props.get, catalog.custom_inputs)
        if isinstance(given, str)
    }
    for step in steps if defining else ():
        if step.operation in ("create", "replace"):
            for name, catalog in kind_named(kind_of(step.urn)).Inputs.annotated(RoleCatalog).items():
                given = step.props.get(name)
                if isinstance(given, str) and (urn := defining.get((catalog, ids.Role(given)))):
                    step.props[name] = {PENDING: [urn, "id"]}
