"""Parses and evaluates `$filter`, for Graph and Resource Manager alike."""

import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from entra_sim.core.errors import ApiError

Value = str | int | bool | None

_TOKEN = re.compile(r"\s*('(?:[^']|'')*'|[(),:]|\d[\w:.+-]*|[\w/.$@-]+)")
_UNQUOTED = re.compile(r"[0-9a-fA-F]{8}-[0-9a-fA-F-]{27}|\d{4}-\d\d-\d\d[\w:.+-]*")  # a GUID or a time
_CONSTANTS: dict[str, Value] = {"true": True, "false": False, "null": None}
_ORDERINGS = {"gt": operator.gt, "ge": operator.ge, "lt": operator.lt, "le": operator.le}
_MAX_DEPTH = 20


@dataclass(frozen=True)
class Clause:
    """One test. `op` is `eq`, `ne`, `in`, an ordering, `startswith`, `endswith` or `contains`.

    `tags/any(t: t eq 'x')` is a clause on `tags` with `each` set. A function of the service's own, such as
    `atScope()` or `assignedTo('x')`, has its name in lower case as `op` and an empty `field`.
    """

    field: str
    op: str
    values: tuple[Value, ...]
    each: bool = False


@dataclass(frozen=True)
class Logic:
    op: str  # and, or, not
    parts: tuple["Filter", ...]


Filter = Clause | Logic


@lru_cache(maxsize=256)
def parse(text: str) -> Filter:
    return _Parser(text).whole()


def clauses(node: Filter) -> Iterator[Clause]:
    if isinstance(node, Clause):
        yield node
    else:
        for part in node.parts:
            yield from clauses(part)


def pinned(node: Filter, field: str) -> tuple[Value, ...] | None:
    """The only values that `field` can have in a matching row, or None if the filter leaves it open."""
    if isinstance(node, Clause):
        return node.values if node.op in ("eq", "in") and node.field.lower() == field.lower() else None
    found = [values for part in node.parts if (values := pinned(part, field)) is not None]
    if node.op == "and" and found:
        return found[0]
    if node.op == "or" and len(found) == len(node.parts):
        return tuple(value for values in found for value in values)
    return None


def matches(node: Filter, row: Any, function: Callable[[Clause], bool] | None = None) -> bool:
    """Text is compared without letter case. `function` answers for the service's own functions."""
    if isinstance(node, Logic):
        results = (matches(part, row, function) for part in node.parts)
        return {"and": all, "or": any}[node.op](results) if node.op != "not" else not next(results)
    if not node.field:
        if function is None:
            raise _invalid(f"an unknown function with name '{node.op}' was found")
        return function(node)
    return any(_test(node, _fold(actual)) for actual in _values(row, node.field.split("/")))


def _values(actual: Any, path: list[str]) -> list[Any]:
    if isinstance(actual, list):
        return [value for item in actual for value in _values(item, path)]
    if not path:
        return [actual]
    if not isinstance(actual, dict):
        return [None]
    name = (
        path[0] if path[0] in actual else next((key for key in actual if key.lower() == path[0].lower()), "")
    )
    return _values(actual.get(name), path[1:])


def _fold(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _test(clause: Clause, actual: Any) -> bool:
    wanted = [_fold(value) for value in clause.values]
    if clause.op in ("eq", "in", "ne"):
        return (actual in wanted) != (clause.op == "ne")
    if actual is None or type(actual) is not type(wanted[0]):
        return False
    if clause.op in _ORDERINGS:
        return bool(_ORDERINGS[clause.op](actual, wanted[0]))
    text, part = str(actual), str(wanted[0])
    return part in text if clause.op == "contains" else bool(getattr(text, clause.op)(part))


def _invalid(reason: str) -> ApiError:
    return ApiError(400, "BadRequest", f"Invalid filter clause: {reason}.")


class _Parser:
    """Recursive descent; `or` binds loosest, then `and`, then `not`."""

    def __init__(self, text: str) -> None:
        self._error = _invalid(f"Syntax error in '{text}'")
        if _TOKEN.sub("", text).strip():
            raise self._error
        self._tokens: list[str] = _TOKEN.findall(text)[::-1]
        self._depth = 0
        self._variables: dict[str, str] = {}  # a lambda's variable, and the collection that it ranges over

    def whole(self) -> Filter:
        node = self._either()
        if self._tokens:
            raise self._error
        return node

    def _either(self) -> Filter:
        return self._joined("or", lambda: self._joined("and", self._term))

    def _joined(self, word: str, part: Callable[[], Filter]) -> Filter:
        parts = [part()]
        while self._accept(word):
            parts.append(part())
        return parts[0] if len(parts) == 1 else Logic(word, tuple(parts))

    def _term(self) -> Filter:
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise self._error
        node: Filter
        if self._accept("not"):
            node = Logic("not", (self._term(),))
        elif self._accept("("):
            node = self._either()
            self._expect(")")
        else:
            name = self._next()
            node = self._function(name) if self._accept("(") else self._comparison(name)
        self._depth -= 1
        return node

    def _comparison(self, field: str) -> Clause:
        op = self._next().lower()
        if op == "in":
            self._expect("(")
            return self._clause(field, op, self._arguments())
        if op not in ("eq", "ne", *_ORDERINGS):
            raise self._error
        return self._clause(field, op, (self._value(),))

    def _function(self, name: str) -> Filter:
        if name.lower().endswith("/any"):
            variable = self._next()
            self._expect(":")
            self._variables[variable] = name[: -len("/any")]
            node = self._either()
            self._expect(")")
            del self._variables[variable]
            return node
        if name.lower() in ("startswith", "endswith", "contains"):
            field = self._next()
            self._expect(",")
            return self._clause(field, name.lower(), self._arguments())
        return Clause("", name.lower(), () if self._accept(")") else self._arguments())

    def _clause(self, field: str, op: str, values: tuple[Value, ...]) -> Clause:
        head, slash, rest = field.partition("/")
        if head in self._variables:
            return Clause(self._variables[head] + slash + rest, op, values, each=True)
        return Clause(field, op, values)

    def _arguments(self) -> tuple[Value, ...]:
        values = [self._value()]
        while self._accept(","):
            values.append(self._value())
        self._expect(")")
        return tuple(values)

    def _value(self) -> Value:
        token = self._next()
        if token.startswith("'"):
            return token[1:-1].replace("''", "'")
        if token in _CONSTANTS:
            return _CONSTANTS[token]
        if token.isdecimal() and len(token) < 20:
            return int(token)
        if _UNQUOTED.fullmatch(token):
            return token
        raise self._error

    def _next(self) -> str:
        if not self._tokens:
            raise self._error
        return self._tokens.pop()

    def _accept(self, token: str) -> bool:
        found = bool(self._tokens) and self._tokens[-1].lower() == token
        if found:
            self._tokens.pop()
        return found

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise self._error
