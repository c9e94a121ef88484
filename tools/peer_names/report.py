"""The comparison, as text."""

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from tools.peer_names.examples import Example, examples_of, missing_names, resources_used
from tools.peer_names.package import Package, Symbol
from tools.peer_names.signatures import absent_arguments, absent_outputs


@dataclass
class _Examples:
    missing: dict[Example, list[str]] = field(default_factory=dict)
    """For each that was checked."""
    out_of_scope: list[Example] = field(default_factory=list)
    not_python: list[Example] = field(default_factory=list)


class Report:
    def __init__(self, peer: Package, ours: Package) -> None:
        self._peer, self._ours = peer, ours
        symbols = [symbol for _, symbol in sorted(peer.public.items())]
        self.classes = [symbol for symbol in symbols if symbol.is_resource]
        self._functions = [each for each in symbols if each.is_function and not each.name.endswith("_output")]
        self._examples = {"classes": self._check(self.classes), "functions": self._check(self._functions)}

    @property
    def misses_a_name(self) -> bool:
        return any(names for examples in self._examples.values() for names in examples.missing.values())

    def lines(self) -> Iterator[str]:
        for title, symbols in (("classes", self.classes), ("functions", self._functions)):
            absent = [symbol.name for symbol in symbols if not self._exists(symbol)]
            yield f"{len(symbols) - len(absent)} of the peer's {len(symbols)} {title} exist here."
            yield from _listed("absent", absent)
            for symbol in filter(self._exists, symbols):
                yield from _listed(f"{symbol.name} lacks the arguments", self._lacking(symbol, outputs=False))
                yield from _listed(f"{symbol.name} lacks the outputs", self._lacking(symbol, outputs=True))
            yield from _example_lines(title, self._examples[title])

    def _lacking(self, symbol: Symbol, *, outputs: bool) -> list[str]:
        return (absent_outputs if outputs else absent_arguments)(symbol.name, self._peer, self._ours)

    def _exists(self, symbol: Symbol) -> bool:
        """A function counts only together with its `_output` form."""
        forms = (symbol.name, f"{symbol.name}_output")
        return all(name in self._ours.public for name in forms if name in self._peer.public)

    def _check(self, symbols: list[Symbol]) -> _Examples:
        examples = _Examples()
        for example in (example for symbol in symbols for example in examples_of(symbol)):
            try:
                needed = {example.owner, *resources_used(example, self._peer)}
            except SyntaxError:
                examples.not_python.append(example)
                continue
            if needed <= self._ours.public.keys():
                examples.missing[example] = missing_names(example, self._peer, self._ours)
            else:
                examples.out_of_scope.append(example)
        return examples


def _example_lines(title: str, examples: _Examples) -> Iterator[str]:
    whole = sum(not names for names in examples.missing.values())
    yield (
        f"{whole} of {len(examples.missing)} examples of {title} find every name. "
        f"{len(examples.out_of_scope)} more use an absent class, or document an absent function."
    )
    for example, names in examples.missing.items():
        yield from _listed(f"{example} misses", names)
    yield from _listed("not valid Python, so not checked", map(str, examples.not_python))


def _listed(title: str, names: Iterable[str]) -> list[str]:
    text = ", ".join(names)
    return textwrap.wrap(text and f"{title}: {text}", 110, initial_indent="  ", subsequent_indent="      ")
