"""A Graph type: its name and its properties."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from functools import cached_property

from entra_sim.core.call import Call
from entra_sim.core.http import Json
from entra_sim.directory import shapes
from entra_sim.directory.schema import Checker, Shape


@dataclass(frozen=True)
class Entity:
    """Any Graph type that can be selected from and filtered."""

    name: str
    shape: Shape

    def checker(self, call: Call) -> Checker:
        return Checker(self.name, call.version)

    def computed(self, wanted: Container[str]) -> Callable[[Call, Json], Json] | None:
        """What gives the properties that are not stored in a row, if any of those is wanted."""
        return None

    @cached_property
    def spellings(self) -> Mapping[str, str]:
        """Property names by their lower case, which is how queries are matched."""
        return {name.lower(): name for name in self.shape}

    @cached_property
    def shown(self) -> Mapping[str, Json]:
        """By version, the properties served without `$select`, with their defaults."""
        properties = self.shape.items()
        return {
            "v1.0": {name: each.default for name, each in properties if each.shown and not each.beta},
            "beta": {name: each.default for name, each in properties if name not in shapes.MAILBOX},
        }
