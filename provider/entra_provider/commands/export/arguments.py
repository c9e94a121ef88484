"""Turns the values that Azure shows into the arguments that a person would write, by a kind's model alone."""

import copy
import json
from collections.abc import Iterator
from typing import Any, NamedTuple, get_args

from pydantic import AfterValidator, ValidationError
from pydantic.fields import FieldInfo

from entra_provider.azure import ids
from entra_provider.commands.export.program import Ref
from entra_provider.endpoints.codec import AzureDefault
from entra_provider.resources.conditional_access.fields import HoldsIds
from entra_provider.values.compare import Path, at, differences, leaves
from entra_provider.values.model import SECRET, Model, Ordered, Values

_MEANS_MORE_TO_PULUMI = (
    "04da6b54-80e4-46f7-96ec-b56ff0331ba9",
    "__str__ on an Output",
    "pulumi.output.Output",
)
"""Its word for a value that is not known yet, and what is left of an Output that was turned into text."""


class Refusal(NamedTuple):
    path: Path
    """The argument or block. It never leads into a list, since a list without one entry would remove that entry."""
    why: str


def without_defaults(model: type[Model], values: Values) -> Values:
    """An argument that is not given leaves Azure's value alone, so dropping one never changes anything."""
    kept = {}
    for name, field in model.model_fields.items():
        value = values.get(name)
        if block := _block_in(field):
            value = _each_block(value, block)
        if value is not None and SECRET not in field.metadata and not _is_default(field, value):
            kept[name] = value
    return kept


def _each_block(value: Any, block: type[Model]) -> Any:
    if isinstance(value, list):
        return [_each_block(item, block) for item in value]
    return without_defaults(block, value) if isinstance(value, dict) else value


def _is_default(field: FieldInfo, value: Any) -> bool:
    if field.is_required():
        return False
    if field.default is not None:
        return bool(value == field.default)
    note = next((each for each in field.metadata if isinstance(each, AzureDefault)), None)
    return bool(value == note.value) if note else value is False or value in ("", [], {})


def refusal_of(model: type[Model], values: Values) -> Refusal | None:
    """The first reason why a program could not declare these values, or would change them by declaring them."""
    for path, value in leaves(values):
        if not _can_be_sent(value):
            return Refusal(path, "Pulumi cannot carry this text")
    try:
        declared = model.model_validate(values).declared()
    except ValidationError as error:
        first = error.errors()[0]
        return Refusal(_up_to_a_list(values, first["loc"]), first["msg"].removeprefix("Value error, "))
    changed = [each.path for each in differences(declared, values) if at(values, each.path) is not None]
    return Refusal(changed[0], "the provider would spell it otherwise, and so change it") if changed else None


def _can_be_sent(value: Any) -> bool:
    text = json.dumps(value, ensure_ascii=False)
    has_half_a_character = any("\ud800" <= each <= "\udfff" for each in text)
    return not (has_half_a_character or any(each in text for each in _MEANS_MORE_TO_PULUMI))


def _up_to_a_list(values: Any, location: tuple[int | str, ...]) -> Path:
    """The part of an error's location that the values have."""
    if not (location and isinstance(values, dict) and location[0] in values):
        return ()
    return (str(location[0]), *_up_to_a_list(values[location[0]], location[1:]))


def trimmed(model: type[Model], values: Values) -> tuple[Values | None, list[Refusal]]:
    """The values without those that are refused. None if what is left would not be valid either."""
    refusals: list[Refusal] = []
    while refusal := refusal_of(model, values):
        path = _culprit(model, values, refusal)
        refusals.append(refusal._replace(path=path))
        if not path:
            return None, refusals
        values = _without(values, path)
    return values, refusals


def _culprit(model: type[Model], values: Values, refusal: Refusal) -> Path:
    """If a block's values conflict, the last of them that ends the conflict by its absence."""
    block = at(values, refusal.path)
    for name in reversed(block) if isinstance(block, dict) else ():
        rest = refusal_of(model, _without(values, (*refusal.path, name)))
        if name != "existing_id" and (rest is None or rest.path[: len(refusal.path) or None] != refusal.path):
            return (*refusal.path, name)
    return refusal.path


def _without(values: Values, path: Path) -> Values:
    """A block that becomes empty goes too."""
    rest = copy.copy(values)
    if len(path) > 1:
        rest[path[0]] = _without(values[path[0]], path[1:])
    if len(path) == 1 or not rest[path[0]]:
        del rest[path[0]]
    return rest


def as_written(model: type[Model], values: Values) -> Values:
    """In the model's order, with each set sorted, and a `Ref` for each id. The values must be valid."""
    return _written(model.model_validate(values))


def _written(block: Model) -> Values:
    fields = type(block).model_fields.items()
    return {
        name: _written_value(getattr(block, name), is_id=name != "existing_id" and _is_id(field))
        for name, field in fields
        if name in block.model_fields_set
    }


def _written_value(value: Any, *, is_id: bool) -> Any:
    if isinstance(value, Model):
        return _written(value)
    if isinstance(value, list):
        items = [_written_value(item, is_id=is_id) for item in value]
        return items if isinstance(value, Ordered) else sorted(items, key=repr)
    if isinstance(value, dict):
        return dict(sorted(value.items()))
    if isinstance(value, str):
        return Ref(str(value)) if is_id and ids.is_guid(value) else str(value)
    return value


def refers_to_others(model: type[Model]) -> bool:
    fields = (field for name, field in model.model_fields.items() if name != "existing_id")
    return any(refers_to_others(block) if (block := _block_in(field)) else _is_id(field) for field in fields)


def _is_id(field: FieldInfo) -> bool:
    parts = (*field.metadata, *_parts_of(field.annotation))
    return any(
        isinstance(part, HoldsIds) or (isinstance(part, AfterValidator) and part.func is ids.object_id)
        for part in parts
    )


def _block_in(field: FieldInfo) -> type[Model] | None:
    parts = _parts_of(field.annotation)
    return next((part for part in parts if isinstance(part, type) and issubclass(part, Model)), None)


def _parts_of(annotation: Any) -> Iterator[Any]:
    yield annotation
    for inner in get_args(annotation):
        yield from _parts_of(inner)
