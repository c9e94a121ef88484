"""Graph v1.0's types, read from the source of msgraph-sdk, which Microsoft generates from Graph's schema.

The source is read and not imported, because only its comments list the values of a property such as `visibility`.
"""

import ast
import re
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from pydantic.alias_generators import to_snake

MODELS = Path(str(distribution("msgraph-sdk").locate_file("msgraph/generated/models")))


@dataclass(frozen=True)
class Property:
    module: str | None
    """The module of its type or of its items' type. None for a text, a number or a flag."""
    description: str

    def allows(self, value: str) -> bool:
        if self.module and (values := _enum_values(self.module)):
            return value in values
        return re.search(rf"\b{re.escape(value)}\b", self.description, re.IGNORECASE) is not None


def module_of(graph_type: str) -> str:
    return re.sub(r"_(?=\d)", "", to_snake(graph_type.rpartition(".")[2]))


@cache
def _parsed(module: str) -> tuple[list[str], ast.ClassDef, dict[str, str]]:
    """Its lines, its class, and the module of each class that it imports."""
    source = (MODELS / f"{module}.py").read_text(encoding="utf-8")
    imported = {name: origin for origin, name in re.findall(r"from \.(\w+) import (\w+)", source)}
    definition = next(node for node in ast.parse(source).body if isinstance(node, ast.ClassDef))
    return source.split("\n"), definition, imported


def _enum_values(module: str) -> set[str]:
    _, definition, _ = _parsed(module)
    assignments = (node for node in definition.body if isinstance(node, ast.Assign))
    return {text for node in assignments for text in re.findall(r"'(\w+)'", ast.unparse(node.value))}


@cache
def properties_of(module: str) -> dict[str, Property]:
    """By their names on the wire, with those of its base types."""
    lines, definition, imported = _parsed(module)
    found: dict[str, Property] = {}
    for base in map(ast.unparse, definition.bases):
        found |= properties_of(imported[base]) if base in imported else {}
    fields = {ast.unparse(node.target): node for node in definition.body if isinstance(node, ast.AnnAssign)}
    for name, attribute in re.findall(r"\"(\w+)\": lambda n : setattr\(self, '(\w+)'", "\n".join(lines)):
        words = re.findall(r"\w+", ast.unparse(fields[attribute].annotation))
        found[name] = Property(imported.get(words[-1]), lines[fields[attribute].lineno - 2])
    return found
