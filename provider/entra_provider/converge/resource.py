"""The contract between a kind and the lifecycle. A kind says what to send and how to read. It never waits or retries.

What only a few kinds need is in `interfaces.py`. What belongs to one input is an annotation on it: see `inputs.py`.
"""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from random import Random
from typing import TYPE_CHECKING, Any, ClassVar

from entra_provider.azure.needs import Needs
from entra_provider.azure.transport import Api, Json, Reply
from entra_provider.converge.context import Context
from entra_provider.converge.inputs import Listed
from entra_provider.converge.state.memory import Memory
from entra_provider.endpoints.paced import PacedApi, PacedGraph
from entra_provider.values.compare import Difference, same
from entra_provider.values.model import FIXED, IN_KEY, Model, Values

if TYPE_CHECKING:
    from entra_provider.converge.ownership.strategy import Ownership


@dataclass(frozen=True)
class Backend:
    """Which service stores a kind, and how far its answers can be trusted."""

    on_arm: bool = False
    lags: bool = True
    """A read can be older than a finished write."""
    drops_writes: bool = True
    """An accepted update can have no effect."""
    is_patched: bool = False
    """Its create and its removal are updates of another object, and so can have no effect either."""


@dataclass
class Observation:
    """One read."""

    values: Values = field(default_factory=dict)
    """In the shape of `Resource.desired`."""
    outputs: Values = field(default_factory=dict)
    raw: Json = field(default_factory=dict)
    busy: str = ""
    """What Azure is still doing, if it says so."""
    modified: float = 0
    """When Azure says that this version was written, if it does."""


class Step(Enum):
    PREPARED = auto()
    """The write was only a first step, such as disabling an app role before its removal. Read, and write again."""


class Definition(ABC):
    """What resources and look-ups have in common. A subclass names its model by annotating `inputs`."""

    inputs: Model
    Inputs: ClassVar[type[Model]] = Model
    Outputs: ClassVar[type[Model]] = Model
    permissions: ClassVar[Needs] = Needs()
    backend: ClassVar[Backend] = Backend()

    def __init_subclass__(cls) -> None:
        cls.Inputs = inspect.get_annotations(cls).get("inputs", cls.Inputs)

    def __init__(self, context: Context, inputs: Model) -> None:
        self.context = context
        self.inputs = inputs

    @property
    @abstractmethod
    def label(self) -> str:
        """How a message refers to it, such as "the group 'Operators'"."""

    @property
    def graph(self) -> Api:
        run = self.context.run
        take_turn = partial(run.turn, self.context.origin.name, self.context.report)
        return PacedGraph(run.azure.graph, take_turn, run.azure.pace, run.waiting_reads)

    @property
    def arm(self) -> Api:
        run = self.context.run
        return PacedApi(run.azure.arm, partial(run.turn, self.context.origin.name, self.context.report))

    @property
    def now(self) -> float:
        """Azure's time, since this machine's clock may be wrong."""
        return self.context.run.azure.now

    @property
    def random(self) -> Random:
        return self.context.run.random


class Resource(Definition):
    """One thing in Azure that converges by itself. A subclass with notes of its own annotates `memory`."""

    memory: Memory
    memory_type: ClassVar[type[Memory]] = Memory
    ownership: ClassVar["Ownership[Any]"]
    write_only: ClassVar[tuple[str, ...]] = ()
    """Desired values that no read shows, such as a password."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.memory_type = inspect.get_annotations(cls).get("memory", cls.memory_type)

    def __init__(self, context: Context, inputs: Model, previous: Model | None = None) -> None:
        super().__init__(context, inputs)
        self.memory = context.record.memory
        self.previous = previous
        """In an update, the inputs that state has."""

    @classmethod
    def named_by(cls) -> tuple[str, ...]:
        """The inputs that its keys may be made of. The SDK writes only these into the manifest."""
        names = (*cls.Inputs.having(FIXED), *cls.Inputs.annotated(Listed), *cls.Inputs.having(IN_KEY))
        return tuple(dict.fromkeys(names))

    @classmethod
    def shared_inputs(cls) -> tuple[str, ...]:
        """The dotted inputs that a part could declare in its place. The manifest says which of them are given."""
        return ()

    @property
    @abstractmethod
    def key(self) -> str:
        """The natural key. Two resources with one key are one thing in Azure. State has digests of it."""

    @abstractmethod
    async def observe(self) -> Observation | None:
        """Reads once. A 404 may be left to propagate: it counts as `None`."""

    def desired(self) -> Values:
        """The values that a read must show. `None` means that the value must be absent."""
        return {}

    async def update(self, observed: Observation, changes: Values) -> Reply | Step | None:
        """Writes `changes`, a part of `desired`. Return the reply if it may start a long operation."""
        return None

    def remember(self, observed: Observation) -> None:
        """Fills `memory` from a read that the lifecycle has confirmed."""

    @property
    def id(self) -> str:
        """Its id in Pulumi."""
        return self.key

    @property
    def has_id(self) -> bool:
        """False until Azure has sent what the id is made of."""
        return True

    @property
    def subjects(self) -> tuple[str, ...]:
        """The ids of the directory objects that must exist for it."""
        return ()

    def claims(self) -> Iterator[str]:
        """Every key that no other resource may declare."""
        yield self.key

    @property
    def lock_key(self) -> str:
        """Resources that share this converge one after another."""
        return self.key

    @property
    def write_lock_key(self) -> str | None:
        """Resources that share this send their writes one at a time, and may wait side by side."""
        return None

    @property
    def is_rate_limited(self) -> bool:
        """Azure allows a read of it only every few seconds, so none is sent merely to be sure."""
        return False

    def needs_replacing(self, name: str, stored: Any) -> bool:
        """Whether only a new resource can have what the input `name` declares, if this one has `stored`.

        Dropping a fixed input replaces nothing, and neither does declaring the value that it has already.
        """
        desired = self.inputs.declared().get(name) if name in self.Inputs.having(FIXED) else None
        return desired is not None and not same(desired, stored)

    def describe(self, change: Difference) -> str:
        """A sentence for the user. Override it for a desired value whose name is no input's."""
        return str(change)


Kind = type[Resource]


class Lookup(Definition):
    """A question about what exists. It has no state."""

    @abstractmethod
    async def find(self) -> Values | None:
        """The outputs, or None if nothing matches. More than one match raises `Ambiguous`."""


class Ambiguous(Exception):
    """A look-up has several matches. The text says which, and how to choose."""
