"""Inputs as a preview has them, made whole enough to read the tenant with."""

from typing import Any

from entra_provider.converge.inputs import Listed
from entra_provider.converge.inspection.changes import NAMES, NOT_KNOWN_YET, Change, as_change
from entra_provider.converge.inspection.forecast import Forecast
from entra_provider.converge.inspection.names import NOT_KNOWN_ID
from entra_provider.converge.interfaces import is_input
from entra_provider.converge.resource import Kind, Resource
from entra_provider.values.compare import Difference, Path, at, leaves
from entra_provider.values.model import FIXED, UNKNOWN, Model, Values, has_unknown


class PartlyKnown:
    """An unknown value that a label or a key needs becomes `NOT_KNOWN_ID`. Any other is left out."""

    def __init__(self, kind: Kind, inputs: Values) -> None:
        self._kind, self._inputs = kind, inputs
        self._lists = kind.Inputs.annotated(Listed).keys()
        self.paths: list[Path] = [
            path for path, value in leaves(inputs) if has_unknown(value) and path[0] not in self._lists
        ]

    @property
    def naming(self) -> list[str]:
        """The unknown inputs without which nobody can tell which thing in Azure it is."""
        existing_id = self._inputs.get("existing_id")
        if existing_id is not None:
            return ["existing_id"] * (existing_id is UNKNOWN)
        return [name for name in self._kind.named_by() if (name,) in self.paths]

    def model(self) -> Model:
        known, fields = _without_unknowns(self._inputs), self._kind.Inputs.model_fields
        for name, value in self._inputs.items():
            if name in self._lists and has_unknown(value):
                items = [value] if value is UNKNOWN else value
                known[name] = [NOT_KNOWN_ID if item is UNKNOWN else item for item in items]
            elif value is UNKNOWN and (name in (*self.naming, *NAMES) or fields[name].is_required()):
                known[name] = NOT_KNOWN_ID
        return self._kind.Inputs.stored(known)

    def mark(self, resource: Resource, forecast: Forecast) -> None:
        """Adds a change for each unknown value, and drops those that were worked out without it."""
        if not self.paths:
            return
        live = forecast.observed.values if forecast.observed else {}
        # A fixed value is never changed: it turns out to be Azure's, or the run stops.
        unsaid = resource.Inputs.having(FIXED) if live else self.naming
        paths = [path for path in self.paths if path[0] not in unsaid]
        unknown = [as_change(resource, Difference(path, NOT_KNOWN_YET, at(live, path)), {}) for path in paths]
        forecast.changes = [
            each for each in forecast.changes if not self._bears_on(each) and _is_input(resource, each)
        ] + unknown

    def _bears_on(self, change: Change) -> bool:
        """A policy that is declared whole would seem to lose a block that is not known yet."""
        changed = tuple(change.name.split("."))
        return any(path[: len(changed)] == changed[: len(path)] for path in self.paths)


def _is_input(resource: Resource, change: Change) -> bool:
    return is_input(resource, tuple(change.name.split(".")))


def _without_unknowns(values: Values) -> Values:
    known: dict[str, Any] = {}
    for name, value in values.items():
        if not has_unknown(value):
            known[name] = value
        elif isinstance(value, dict) and (inner := _without_unknowns(value)):
            known[name] = inner
    return known
