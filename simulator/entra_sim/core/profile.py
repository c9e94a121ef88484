"""The settings that make one tenant slower or less reliable than another."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Profile:
    """Vary one with `dataclasses.replace`, as in `replace(PROFILES["laggy"], replica_lags=(0, 300))`."""

    name: str
    replica_lags: tuple[float, ...]
    """Seconds by which each replica trails the primary. A request goes to one of them at random."""
    durations: Mapping[str, float]
    """Seconds, by the name of the `Duration`."""
    faults: Mapping[str, float]
    """Rates from 0 to 1, by the name of the `Fault`."""
