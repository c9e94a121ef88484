"""What an object's arrays have once all of this run's edits have landed, worked out from reads of any age."""

import json
import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from entra_provider.azure.deadline import monotonic
from entra_provider.azure.transport import Json
from entra_provider.values.slots import Edits, Slot, edited, then

FRESH_S = 2.0
"""For so long an agreed read serves everybody. A hundred roles that start together need no hundred reads."""


@dataclass
class _Reading:
    value: Any
    at: float
    agreeing: int


class Overlay:
    def __init__(self, reads_needed: int, *, is_new: bool) -> None:
        self._reads_needed = reads_needed
        self._is_new = is_new
        """This run made the object. Then it has nothing but what this run wrote, and one read is enough."""
        self._edits: Edits = {}
        self._readings: dict[str, _Reading] = {}
        self._expected_until: dict[Slot, float] = {}

    def accept(self, edits: Edits) -> None:
        self._edits = then(self._edits, edits)

    def expect(self, slot: Slot, within_s: float) -> None:
        """For an entry that an action has added. Only a read tells how a PATCH must repeat it."""
        self._expected_until[slot] = monotonic() + within_s

    def note_action(self) -> None:
        for reading in self._readings.values():
            reading.at = -math.inf

    def is_agreed(self, names: Collection[str]) -> bool:
        readings = map(self._readings.get, names)
        return all(
            each and each.agreeing >= self._reads_needed and monotonic() - each.at < FRESH_S
            for each in readings
        )

    def view(self, names: Collection[str]) -> Json:
        return edited({name: self._readings[name].value for name in names}, self._edits)

    def note_read(self, shown: Json, pending: Edits) -> str | None:
        """Says why to wait before the next, if there is a reason. It may or may not show the `pending` edits."""
        edits = then(self._edits, pending)
        for slot, until in self._expected_until.items():
            is_due = slot.path[0] in shown and slot not in edits and monotonic() < until
            if is_due and slot.value_in(shown) is None:
                return f"a replica lacks one of the {slot.path[0]} that this run has added"
        differing = [name for name, value in shown.items() if not self._agrees(name, value, edits)]
        return f"Azure's replicas disagree about {' and '.join(differing)}" if differing else None

    def _agrees(self, name: str, value: Any, edits: Edits) -> bool:
        last = self._readings.get(name) or _Reading(value, 0, self._reads_needed * self._is_new)
        agrees: bool = _content(edited({name: last.value}, edits)) == _content(edited({name: value}, edits))
        self._readings[name] = _Reading(value, monotonic(), last.agreeing + 1 if agrees else 1)
        return agrees


def _content(value: Any) -> Any:
    """Without order and without empty values, in which Azure's copy of an edit may differ from ours."""
    if isinstance(value, dict) and "keyId" in value:
        return value["keyId"]  # Azure adds to a credential and hides its key, but never changes it
    if isinstance(value, dict):
        return {name: inner for name, item in value.items() if (inner := _content(item))} or None
    if isinstance(value, list):
        return sorted(json.dumps(_content(item), sort_keys=True) for item in value) or None
    return value or None
