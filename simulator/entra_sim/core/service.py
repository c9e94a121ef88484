"""A simulated service's routes, faults, delays and initial data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from entra_sim.core.evidence import Behaviour, Duration, Fault
from entra_sim.core.router import Routes
from entra_sim.core.tenant import Tenant


@dataclass(frozen=True)
class Service:
    name: str
    routes: Sequence[Routes] = ()
    faults: Sequence[Fault] = ()
    durations: Sequence[Duration] = ()
    behaviours: Sequence[Behaviour] = ()
    permissions: Sequence[str] = ()
    """The Graph application permissions that the deployer starts with, so that it can use this service."""
    seed: Callable[[Tenant], None] | None = None
    """Stores the objects of a fresh tenant."""
