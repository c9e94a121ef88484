"""The base of every resource's inputs. One model drives validation, diff, the SDK class and the reference."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import Any, NoReturn, Self, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator, model_validator
from pydantic import ValidatorFunctionWrapHandler as Handler
from pydantic_core import ErrorDetails

from entra_provider.azure.errors import Problem

Values = dict[str, Any]
N = TypeVar("N")

MAX_NESTING = 16
MOST_MISTAKES_SHOWN = 10


class Trait(Enum):
    """Goes into a field's `Annotated[...]`, and tells the lifecycle how to treat the field."""

    FIXED = auto()
    """Changing it replaces the resource."""
    AT_CREATE = auto()
    """Azure takes it when the resource is created, and never again."""
    SECRET = auto()
    """It is never in plain state."""
    IN_KEY = auto()
    """It can change in place, and is part of a natural key, like a user's sign-in name."""
    UNIQUE = auto()
    """Azure refuses a second object with the values of all these fields, so a replacement deletes first."""
    ADDITIVE = auto()
    """Others add to it too, as they do to tags. Only entries that the program once declared are removed."""
    CARRIED = auto()
    """Its last value stays in state after the program drops it, so that a repair does not widen the access."""
    STABLE = auto()
    """An output that no update changes. The resource's id carries it, so that a preview knows it."""


FIXED, AT_CREATE, SECRET = Trait.FIXED, Trait.AT_CREATE, Trait.SECRET
IN_KEY, UNIQUE, ADDITIVE = Trait.IN_KEY, Trait.UNIQUE, Trait.ADDITIVE
CARRIED, STABLE = Trait.CARRIED, Trait.STABLE


@dataclass(frozen=True)
class MadeFrom:
    """On an output that repeats part of an input. It is secret whenever that input is."""

    source: str


class Ordered(list[Any]):
    """A list whose order matters, such as approval stages. Any other list is compared as a set.

    Declare one with `Annotated[list[...], AfterValidator(Ordered)]`.
    """


class NotKnownYet(Exception):
    """Code looked into a value that only the apply will know."""


class _Unknown:
    """Stands for such a value in a preview. Any use of it but `is` raises `NotKnownYet`."""

    def _refuse(self, *_: object) -> NoReturn:
        raise NotKnownYet

    __bool__ = __eq__ = __lt__ = __gt__ = __iter__ = __len__ = __contains__ = _refuse
    __hash__ = __format__ = __str__ = __getattr__ = _refuse


UNKNOWN = _Unknown()


def has_unknown(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(has_unknown, value.values()))
    if isinstance(value, list):
        return any(map(has_unknown, value))
    return value is UNKNOWN


class Model(BaseModel):
    """A resource's inputs or outputs, or a block within them. `None` means "not declared"."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @classmethod
    def parse(cls, values: Values) -> Self:
        """Validates what a program declares, as far as it is known."""
        _refuse_outputs_as_text(values, "", 0)
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise Problem(_mistakes(error.errors())) from None

    @classmethod
    def stored(cls, values: Values) -> Self:
        """Reads state, which may have what somebody set by hand and no program could declare."""
        fields = cls.model_fields
        known = {name: value for name, value in values.items() if name in fields}
        return cls.model_validate(dict.fromkeys(_required(cls)) | known, context="stored")

    @classmethod
    def having(cls, trait: Trait) -> list[str]:
        return list(_having(cls, trait))

    @classmethod
    def annotated(cls, note_type: Callable[..., N]) -> Mapping[str, N]:
        """By field, its annotation of this class. `note_type` is a `Callable` so that it may be abstract."""
        return _annotated(cls, note_type)

    @classmethod
    def lists_of_blocks(cls) -> dict[str, type["Model"]]:
        """By field, the model of its items."""
        items = {name: get_args(field.annotation) for name, field in cls.model_fields.items()}
        return {name: item for name, args in items.items() for item in args if _is_model(item)}

    @classmethod
    def block_in(cls, name: str) -> type["Model"] | None:
        """The model of that field's block, or of the blocks in its list."""
        field = cls.model_fields.get(name)
        return next(_models_in(field.annotation), None) if field else None

    def conflicts(self) -> Iterator[str]:
        """What is wrong with the fields taken together."""
        return iter(())

    def cautions(self) -> Iterator[str]:
        """What may go wrong although the fields are valid. The preview warns of it."""
        return iter(())

    def declared(self) -> Values:
        return {name: _plain(value) for name, value in self if value is not None}

    @field_validator("*", mode="wrap")
    @classmethod
    def _validate_what_is_known(cls, value: Any, handler: Handler, info: ValidationInfo) -> Any:
        value = _known_part(value) if isinstance(value, list) else value
        if value is UNKNOWN:
            return value
        try:
            return handler(value)
        except NotKnownYet:
            return UNKNOWN
        except ValidationError as error:
            if info.context == "stored":
                return value
            if all(details["input"] is UNKNOWN for details in error.errors()):
                return UNKNOWN
            raise

    @model_validator(mode="after")
    def _refuse_conflicts(self, info: ValidationInfo) -> Self:
        try:
            conflict = None if info.context == "stored" else next(self.conflicts(), None)
        except NotKnownYet:
            return self
        if conflict:
            raise ValueError(conflict)
        return self


@cache
def _required(model: type[Model]) -> tuple[str, ...]:
    return tuple(name for name, field in model.model_fields.items() if field.is_required())


@cache
def _having(model: type[Model], trait: Trait) -> tuple[str, ...]:
    return tuple(name for name, field in model.model_fields.items() if trait in field.metadata)


@cache
def _annotated(model: type[Model], note_type: Any) -> Mapping[str, Any]:
    fields = model.model_fields.items()
    return {name: note for name, field in fields for note in field.metadata if isinstance(note, note_type)}


def _is_model(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Model)


def _models_in(annotation: Any) -> Iterator[type[Model]]:
    if _is_model(annotation):
        yield annotation
    for inner in get_args(annotation):
        yield from _models_in(inner)


def _known_part(items: list[Any]) -> Any:
    known = [item for item in items if item is not UNKNOWN]
    return known if known or not items else UNKNOWN


def _plain(value: Any) -> Any:
    if isinstance(value, Model):
        return value.declared()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return type(value)(map(_plain, value)) if isinstance(value, list) else value


def _refuse_outputs_as_text(value: object, path: str, depth: int) -> None:
    if depth > MAX_NESTING:
        raise Problem(f"{path}: is nested more than {MAX_NESTING} levels deep")
    if isinstance(value, dict):
        for key, item in value.items():
            _refuse_outputs_as_text(item, f"{path}.{key}".lstrip("."), depth + 1)
    elif isinstance(value, list):
        for at, item in enumerate(value):
            _refuse_outputs_as_text(item, f"{path}[{at}]", depth + 1)
    elif isinstance(value, str) and ("__str__ on an Output" in value or "pulumi.output.Output" in value):
        why = (
            "contains an Output that was turned into text, by str() or an f-string. Pass the Output itself, "
            "such as `identity.id`, or build the text with pulumi.Output.format. An id looks like "
            "/subscriptions/{guid}/resourceGroups/{group}/providers/{namespace}/{type}/{name}, or is a GUID"
        )
        raise Problem(f"{path}: {why}")


def _mistakes(errors: list[ErrorDetails]) -> str:
    unshown = len(errors) - MOST_MISTAKES_SHOWN
    rest = [f"and {unshown:,} more mistakes"] if unshown > 0 else []
    return "\n".join([*map(_mistake, errors[:MOST_MISTAKES_SHOWN]), *rest])


def _mistake(details: ErrorDetails) -> str:
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in details["loc"])
    reasons = {
        "missing": "is required",
        "extra_forbidden": "is not an argument; check its spelling (keys are in snake_case)",
    }
    why = reasons.get(details["type"], details["msg"].removeprefix("Value error, "))
    return f"{path.lstrip('.')}: {why}" if path else why
