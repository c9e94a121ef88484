"""The settings that make one tenant slower or less reliable than another."""

from collections.abc import Mapping
from dataclasses import dataclass

LONGEST_ROUND_TRIP_S = 60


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
    round_trip_s: float = 0.0
    """What the network adds to each request: half on the way there, and half on the way back."""

    def __post_init__(self) -> None:
        if not 0 <= self.round_trip_s <= LONGEST_ROUND_TRIP_S:
            raise ValueError(
                f"A round trip takes from 0 to {LONGEST_ROUND_TRIP_S} seconds, not {self.round_trip_s:g}."
            )
