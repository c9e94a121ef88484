"""What the engine means to do, as far as a plan needs it. None of this says what Azure has."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal

from entra_provider.values.model import Values


@dataclass(eq=False)
class Coming:
    """A resource that the program declares."""

    operation: Literal["same", "create", "update", "replace"]
    urn: str
    provider: Hashable
    props: Values = field(repr=False)
    """With the source of each unknown value: see `program/sources.py`."""
    state: Values | None = field(repr=False)


@dataclass(eq=False)
class Going:
    """A resource that leaves state."""

    urn: str
    provider: Hashable
    state: Values = field(repr=False)
    successor: Coming | None = None
    goes_first: bool = False
    """Before its successor is created."""
    is_retained: bool = False
    is_protected: bool = False


@dataclass
class Steps:
    coming: list[Coming] = field(default_factory=list)
    going: list[Going] = field(default_factory=list)
    others: int = 0
    """How many resources of other providers change too."""
    unforeseen: list[str] = field(default_factory=list)
    """Sentences about access that the run may give, and that is not among the steps."""
