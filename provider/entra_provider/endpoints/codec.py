"""Translates between a model's fields and Graph's properties.

A field is sent under its own name in camelCase, unless its annotation holds `Wire(...)` or `LOCAL`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, get_args

from pydantic.alias_generators import to_camel

from entra_provider.azure.transport import Json
from entra_provider.values.compare import Path, at, put
from entra_provider.values.model import Model, Values


@dataclass(frozen=True)
class Wire:
    path: str
    """Dotted, for a property within another."""


LOCAL = Wire("")
"""The resource handles this field itself."""


def to_wire(model: type[Model], values: Values) -> Json:
    body: Json = {}
    for name, path, block in _fields(model):
        if name in values:
            put(body, path, _convert(values[name], block, to_wire))
    return body


def from_wire(model: type[Model], body: Json) -> Values:
    return {name: _convert(at(body, path), block, from_wire) for name, path, block in _fields(model)}


def on_wire(model: Model) -> Values:
    """The declared values that Graph can show."""
    declared = model.declared()
    return {name: declared[name] for name, _, _ in _fields(type(model)) if name in declared}


def properties(*models: type[Model]) -> list[str]:
    """For `$select`, without which Graph leaves most properties out."""
    return sorted({path[0] for model in models for _, path, _ in _fields(model)})


def _convert(value: Any, block: type[Model] | None, convert: Any) -> Any:
    if isinstance(value, list):
        return [_convert(item, block, convert) for item in value]
    if block and value is not None:
        return convert(block, value)
    return None if value == "" else value  # Graph refuses an empty text; null clears a property


@cache
def _fields(model: type[Model]) -> list[tuple[str, Path, type[Model] | None]]:
    found = []
    for name, field in model.model_fields.items():
        wire = next((note for note in field.metadata if isinstance(note, Wire)), Wire(to_camel(name)))
        if wire != LOCAL:
            found.append((name, tuple(wire.path.split(".")), next(_blocks_in(field.annotation), None)))
    return found


def _blocks_in(annotation: Any) -> Iterator[type[Model]]:
    if isinstance(annotation, type) and issubclass(annotation, Model):
        yield annotation
    for inner in get_args(annotation):
        yield from _blocks_in(inner)
