"""Where each argument must show in the tenant, in Azure's own property names.

Nothing here comes from the provider's mapping, so a wrong name there cannot cancel out.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tests.support.program import declare


@dataclass(frozen=True)
class Argument:
    name: str
    """Dotted, within a block."""
    place: str
    """The dotted path in what `Sheet.read` gives."""
    values: tuple
    """At create; and by update, if it can change."""
    shown: tuple
    readable: bool
    """Whether the provider can see it drift."""


def arg(name, place, *values, shown=None, readable=True):
    return Argument(name, place, values, shown or values, readable)


@dataclass(frozen=True)
class Sheet:
    """One resource, with arguments that go together."""

    kind: str
    read: Callable[[Any, dict], dict]
    """Given the world and the resource's outputs, its true state."""
    arguments: list[Argument]
    beside: dict = field(default_factory=dict)
    variant: str = ""

    def __str__(self):
        return f"{self.kind} {self.variant}".strip()

    def program(self, step, names=None):
        inputs = {}
        for argument in self.arguments:
            if names is None or argument.name in names:
                *blocks, leaf = argument.name.split(".")
                within = inputs
                for block in blocks:
                    within = within.setdefault(block, {})
                within[leaf] = argument.values[step]
        return self.beside | {"it": declare(self.kind, **inputs)}


def at(raw, place):
    for step in place.split("."):
        raw = raw[int(step)] if isinstance(raw, list) else raw.get(step)
        if raw is None:
            return None
    return raw


def holds(live, wanted):
    """Lists are sets, and an object may have further properties."""
    if isinstance(wanted, dict):
        return isinstance(live, dict) and all(holds(live.get(key), item) for key, item in wanted.items())
    if isinstance(wanted, list):
        same_size = isinstance(live, list) and len(live) == len(wanted)
        return same_size and all(any(holds(each, item) for each in live) for item in wanted)
    return live == wanted
