"""The Python examples in the peer's docstrings, and the names in them that a package lacks."""

import ast
import re
import textwrap
from dataclasses import dataclass

from tools.peer_names.package import Package, Symbol
from tools.peer_names.signatures import members_of

_FENCED = re.compile(r"^ *```python\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
_OF_EVERY_CALL = ("opts", "resource_name")


@dataclass(frozen=True)
class Example:
    owner: str
    """The class or function that it documents."""
    number: int
    source: str

    def __str__(self) -> str:
        return f"{self.owner}, example {self.number}"


@dataclass(frozen=True)
class _Value:
    """What an expression of the example is known to be."""

    path: str
    classes: list[Symbol]


def examples_of(symbol: Symbol) -> list[Example]:
    sources = (textwrap.dedent(found) for text in symbol.docstrings for found in _FENCED.findall(text))
    return [Example(symbol.name, number, source) for number, source in enumerate(dict.fromkeys(sources), 1)]


def resources_used(example: Example, peer: Package) -> set[str]:
    return {
        name
        for name in _Walk(example, peer, peer).used
        if name in peer.public and peer.public[name].is_resource
    }


def missing_names(example: Example, peer: Package, ours: Package) -> list[str]:
    """A name that the peer lacks too is a mistake in the example, or a method of a plain value."""
    in_neither = _Walk(example, peer, peer).missing
    missing = _Walk(example, peer, ours).missing
    return list(dict.fromkeys(path for node, path in missing.items() if node not in in_neither))


class _Walk:
    """Follows the example's values through one package, as if the import named that package."""

    def __init__(self, example: Example, peer: Package, package: Package) -> None:
        self.used: set[str] = set()
        self.missing: dict[tuple[int, int | None], str] = {}
        self._package = package
        self._variables: dict[str, _Value | None] = {}
        tree = ast.parse(example.source)
        imports = (name for node in ast.walk(tree) if isinstance(node, ast.Import) for name in node.names)
        self._aliases = {name.asname or name.name for name in imports if name.name == peer.name}
        self._visit(tree)

    def _visit(self, node: ast.AST) -> _Value | None:
        match node:
            case ast.Name(id=name):
                return self._variables.get(name)
            case ast.Attribute():
                return self._attribute(node)
            case ast.Call():
                return self._call(node)
            case ast.Subscript(value=container, slice=index):
                self._visit(index)
                return self._visit(container)
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                self._variables[name] = self._visit(value)
            case ast.For() | ast.comprehension():
                self._loop(node)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                self._visit_all([*node.generators, *ast.iter_child_nodes(node)])  # binds the variables first
            case _:
                self._visit_all(list(ast.iter_child_nodes(node)))
        return None

    def _visit_all(self, nodes: list[ast.AST]) -> None:
        for node in nodes:
            self._visit(node)

    def _loop(self, node: ast.For | ast.comprehension) -> None:
        if isinstance(node.target, ast.Name):
            self._variables[node.target.id] = self._visit(node.iter)
        self._visit_all(list(ast.iter_child_nodes(node)))

    def _lacks(self, node: ast.expr | ast.keyword, path: str) -> None:
        self.missing[node.end_lineno or node.lineno, node.end_col_offset] = path

    def _is_exported(self, node: ast.Attribute) -> bool:
        return isinstance(node.value, ast.Name) and node.value.id in self._aliases

    def _exported(self, node: ast.Attribute) -> Symbol | None:
        self.used.add(node.attr)
        if node.attr not in self._package.public:
            self._lacks(node, node.attr)
        return self._package.public.get(node.attr)

    def _attribute(self, node: ast.Attribute) -> _Value | None:
        if self._is_exported(node):
            self._exported(node)
        elif owner := self._visit(node.value):
            path, attributes = (
                f"{owner.path}.{node.attr}",
                members_of(self._package, owner.classes, "attributes"),
            )
            if node.attr in attributes:
                return _Value(path, attributes[node.attr])
            self._lacks(node, path)
        return None

    def _call(self, node: ast.Call) -> _Value | None:
        match node:
            case ast.Call(func=ast.Attribute() as func) if self._is_exported(func):
                if symbol := self._exported(func):
                    self._visit_all([*node.args])
                    self._keywords(node, _Value(func.attr, [symbol]))
                    return _Value(f"{func.attr}()", self._package.results_of(symbol))
            case ast.Call(
                func=ast.Attribute(value=output, attr="apply"),
                args=[ast.Lambda(args=ast.arguments(args=[parameter]), body=body)],
            ):
                self._variables[parameter.arg] = self._visit(output)
                return self._visit(body)
        self._visit_all(list(ast.iter_child_nodes(node)))
        return None

    def _keywords(self, call: ast.Call, callee: _Value) -> None:
        for keyword in call.keywords:
            if keyword.arg and keyword.arg not in _OF_EVERY_CALL:
                self._argument(keyword, keyword.arg, keyword.value, callee)
            else:
                self._visit(keyword.value)

    def _argument(self, node: ast.expr | ast.keyword, name: str, value: ast.expr, taker: _Value) -> None:
        path, arguments = f"{taker.path}.{name}", members_of(self._package, taker.classes, "arguments")
        if name in arguments:
            self._nested(value, _Value(path, arguments[name]))
        else:
            self._lacks(node, f"{path}=")
            self._visit(value)

    def _nested(self, value: ast.expr, taker: _Value) -> None:
        match value:
            case ast.Dict():
                for key, inner in zip(value.keys, value.values, strict=True):
                    if isinstance(key, ast.Constant) and isinstance(key.value, str):
                        self._argument(key, key.value, inner, taker)
                    else:
                        self._visit(inner)
            case ast.List() | ast.Tuple():
                for item in value.elts:
                    self._nested(item, taker)
            case ast.ListComp():
                self._visit_all([*value.generators])
                self._nested(value.elt, taker)
            case _:
                self._visit(value)
