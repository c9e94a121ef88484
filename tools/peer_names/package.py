"""The public names of an SDK, read from its source. Nothing of it is imported or run."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

_NOT_ARGUMENTS = {"self", "__self__", "resource_name", "args", "opts", "__props__"}
_RESOURCE_BASES = {"CustomResource", "EntraResource"}
_OF_EVERY_RESOURCE = ("id", "urn")

Annotations = dict[str, ast.expr | None]


@dataclass(eq=False)
class Symbol:
    """A class or a function. The keys of a `TypedDict` are its arguments."""

    name: str
    module: str
    is_function: bool = False
    bases: list[str] = field(default_factory=list)
    arguments: Annotations = field(default_factory=dict)
    attributes: Annotations = field(default_factory=dict)
    returns: ast.expr | None = None
    docstrings: list[str] = field(default_factory=list)

    @property
    def is_resource(self) -> bool:
        return not _RESOURCE_BASES.isdisjoint(self.bases)


class Package:
    def __init__(self, folder: Path) -> None:
        self.name = folder.resolve().name
        self._symbols: dict[str, list[Symbol]] = {}
        self.public: dict[str, Symbol] = {}
        trees = {path: ast.parse(path.read_text(encoding="utf-8")) for path in sorted(folder.rglob("*.py"))}
        for path, tree in trees.items():
            self._add_module(path.stem, tree)
        for path, tree in trees.items():
            for name in _exported_by(tree):
                if symbol := self._named(name, path.stem):
                    self.public.setdefault(name, symbol)
        for symbol in (symbol for namesakes in self._symbols.values() for symbol in namesakes):
            self._inherit(symbol)

    def classes_in(self, annotation: ast.expr | None, owner: Symbol) -> list[Symbol]:
        """The package's classes that an annotation names. `Output`, `Sequence` and the like are looked through."""
        found = (self._named(name, module or owner.module) for module, name in _names_in(annotation))
        return [symbol for symbol in found if symbol and not symbol.is_function]

    def results_of(self, symbol: Symbol) -> list[Symbol]:
        """What a call gives."""
        return self.classes_in(symbol.returns, symbol) if symbol.is_function else [symbol]

    def _add_module(self, module: str, tree: ast.Module) -> None:
        here: dict[str, Symbol] = {}
        for node in tree.body:
            match node:
                case ast.ClassDef():
                    here[node.name] = _class(node, module)
                case ast.FunctionDef():
                    here[node.name] = _function(node, module)
                case ast.Assign(targets=[ast.Name(id=alias)], value=ast.Name(id=name)) if name in here:
                    here[alias] = here[name]
        for name, symbol in here.items():
            self._symbols.setdefault(name, []).append(symbol)

    def _named(self, name: str, module: str) -> Symbol | None:
        """Of namesakes, the one in that module, else a resource: a block may be called `User` too."""
        namesakes = self._symbols.get(name, [])
        return min(namesakes, key=lambda each: (each.module != module, not each.is_resource), default=None)

    def _inherit(self, symbol: Symbol) -> None:
        for name in symbol.bases:
            if (base := self._named(name, symbol.module)) and base is not symbol:
                self._inherit(base)
                symbol.attributes = base.attributes | symbol.attributes
        if symbol.is_resource:
            symbol.attributes = dict.fromkeys(_OF_EVERY_RESOURCE) | symbol.attributes


def _exported_by(tree: ast.Module) -> Iterator[str]:
    for node in tree.body:
        match node:
            case ast.Assign(targets=[ast.Name(id="__all__")], value=ast.List() as names):
                yield from ast.literal_eval(names)


def _names_in(annotation: ast.AST | None) -> Iterator[tuple[str, str]]:
    """Each with the module that qualifies it, as in `blocks.Api`, or with an empty text."""
    match annotation:
        case ast.Name(id=name):
            yield "", name
        case ast.Attribute(value=module, attr=name):
            yield ast.unparse(module), name
        case ast.Constant(value=str(quoted)):
            module_name, _, name = quoted.rpartition(".")
            yield module_name, name
        case ast.AST():
            for child in ast.iter_child_nodes(annotation):
                yield from _names_in(child)


def _function(node: ast.FunctionDef, module: str) -> Symbol:
    return Symbol(
        node.name,
        module,
        is_function=True,
        arguments=_arguments(node),
        returns=node.returns,
        docstrings=[ast.get_docstring(node) or ""],
    )


def _arguments(node: ast.FunctionDef) -> Annotations:
    every = (*node.args.args, *node.args.kwonlyargs)
    return {each.arg: each.annotation for each in every if each.arg not in _NOT_ARGUMENTS}


def _class(node: ast.ClassDef, module: str) -> Symbol:
    symbol = Symbol(node.name, module, bases=[ast.unparse(base).rpartition(".")[2] for base in node.bases])
    symbol.docstrings.append(ast.get_docstring(node) or "")
    fields = symbol.arguments if "TypedDict" in symbol.bases else symbol.attributes
    for member in _members(node.body):
        match member:
            case ast.AnnAssign(target=ast.Name(id=name)) if not name.startswith("_"):
                fields[name] = member.annotation
            case ast.FunctionDef(name="__init__"):  # a generated class has one for each overload
                symbol.arguments |= _arguments(member)
                symbol.docstrings.append(ast.get_docstring(member) or "")
            case ast.FunctionDef() if _is_property(member):
                symbol.attributes[member.name] = member.returns
    return symbol


def _members(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """With those under `if TYPE_CHECKING:`."""
    for member in body:
        yield from _members(member.body) if isinstance(member, ast.If) else [member]


def _is_property(node: ast.FunctionDef) -> bool:
    return any(ast.unparse(each).rpartition(".")[2] == "property" for each in node.decorator_list)
