"""A place in a Graph object that one resource writes: a property, or one entry of an array."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from entra_provider.values.compare import Path, at, put
from entra_provider.values.model import Values


@dataclass(frozen=True)
class Slot:
    path: Path
    entry: str | None = None
    """Which entry of the array at `path`. None for the whole value."""
    id_property: str = ""
    """The property that has an entry's GUID. Empty for an array of texts."""

    @property
    def whole(self) -> "Slot":
        return Slot(self.path)

    def key_on(self, object_id: str) -> str:
        whole = f"{object_id}/{'.'.join(self.path)}"
        return whole if self.entry is None else f"{whole}/{self.entry}"

    def value_in(self, raw: Values) -> Any:
        value = at(raw, self.path)
        return value if self.entry is None else next(filter(self._is_ours, value or ()), None)

    def put(self, raw: Values, value: Any) -> None:
        """For an entry, None removes it. One that exists keeps its place."""
        if self.entry is None:
            put(raw, self.path, value)
            return
        entries = at(raw, self.path) or []
        if self.value_in(raw) is None:
            entries = [*entries, value]
        else:
            entries = [value if self._is_ours(each) else each for each in entries]
        put(raw, self.path, [each for each in entries if each is not None])

    def _is_ours(self, entry: Any) -> bool:
        return bool(
            self.entry == ((entry.get(self.id_property) or "").lower() if self.id_property else entry)
        )


Edits = Mapping[Slot, Any]


def then(earlier: Edits, later: Edits) -> Edits:
    return {slot: value for slot, value in earlier.items() if slot not in later} | dict(later)


def edited(raw: Values, edits: Edits) -> Values:
    """A copy with the edits made, in their order. Those of properties that it lacks are left out."""
    copy = deepcopy(raw)
    for slot, value in edits.items():
        if slot.path[0] in copy:
            slot.put(copy, deepcopy(value))
    return copy
