"""Reads the provider's models into the plain description that both generators work from."""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from entra_provider.converge.resource import Kind, Resource
from entra_provider.resources import LOOKUPS, kind_named
from entra_provider.values.model import AT_CREATE, FIXED, SECRET, Model, Trait


@dataclass(frozen=True)
class Shape:
    """A type, without its validators."""

    name: str
    """`str`, `int`, `bool`, `Any`, `list`, `dict` or `block`."""
    item: "Shape | None" = None
    block: type[Model] | None = None
    choices: tuple[Any, ...] = ()

    @property
    def innermost(self) -> "Shape":
        return self.item.innermost if self.item else self


@dataclass(frozen=True)
class Field:
    name: str
    shape: Shape
    required: bool
    nullable: bool
    default: Any
    traits: frozenset[Trait]
    """Those that users are told of."""
    doc: str


def fields_of(model: type[Model]) -> list[Field]:
    """Required fields first, then in the order of their declaration, a subclass's before its bases'."""
    order = [name for cls in model.__mro__ for name in vars(cls).get("__annotations__", {})]
    fields = [
        Field(
            name=name,
            shape=_shape(field.annotation),
            required=field.is_required(),
            nullable=NoneType in get_args(field.annotation),
            default=None if field.is_required() else field.default,
            traits=frozenset(trait for trait in (FIXED, AT_CREATE, SECRET) if trait in field.metadata),
            doc=next((docs[name] for docs in map(_docs, _lineage(model)) if name in docs), ""),
        )
        for name, field in model.model_fields.items()
    ]
    return sorted(fields, key=lambda field: (not field.required, order.index(field.name)))


def resource_named(name: str) -> Kind:
    kind = kind_named(name)
    assert issubclass(kind, Resource)
    return kind


def computed_outputs(kind: Kind) -> list[Field]:
    return [field for field in fields_of(kind.Outputs) if field.name not in kind.Inputs.model_fields]


def blocks_in(model: type[Model], prefix: str = "") -> Iterator[tuple[str, type[Model]]]:
    """Each nested block, with the name that Pulumi's own SDKs would give it at that place."""
    for field in fields_of(model):
        if block := field.shape.innermost.block:
            name = field.name.title().replace("_", "")
            if field.shape.item:
                name = name.removesuffix("es") if name.endswith("sses") else name.removesuffix("s")
            yield prefix + name, block
            yield from blocks_in(block, prefix + name)


def result_blocks() -> list[type[Model]]:
    """The blocks within the results of look-ups."""
    results = [kind_named(name).Outputs for name in LOOKUPS]
    blocks = dict.fromkeys(block for result in results for _, block in blocks_in(result))
    return [block for block in blocks if block not in results]


def _lineage(model: type[Model]) -> list[type[Model]]:
    return [cls for cls in model.__mro__ if issubclass(cls, Model)]


@cache
def _docs(model: type[Model]) -> dict[str, str]:
    """The docstring under each field. Reading source is slow, so the provider does not have pydantic do it."""
    definition = ast.parse(textwrap.dedent(inspect.getsource(model))).body[0]
    assert isinstance(definition, ast.ClassDef)
    return {
        ast.unparse(field.target): " ".join(str(below.value.value).split())
        for field, below in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign)
        and isinstance(below, ast.Expr)
        and isinstance(below.value, ast.Constant)
    }


def _shape(annotation: Any) -> Shape:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Annotated, Union, UnionType):
        return _shape(arguments[0])
    if origin is Literal:
        return Shape(type(arguments[0]).__name__, choices=arguments)
    if origin in (list, dict):
        return Shape(origin.__name__, item=_shape(arguments[-1]))
    if issubclass(annotation, Model):
        return Shape("block", block=annotation)
    return Shape(annotation.__name__)
