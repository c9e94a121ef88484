"""The four named profiles. Each fault and duration declares its own figure for them."""

from types import MappingProxyType

from entra_sim.catalog import DURATIONS, FAULTS
from entra_sim.core.evidence import Fault
from entra_sim.core.profile import Profile

__all__ = ["PROFILES", "Profile"]


def _rate(fault: Fault, profile: str) -> float:
    rate: float | None = getattr(fault, profile, 0.0)
    return fault.laggy if rate is None else rate


def _profile(name: str, replica_lags: tuple[float, ...], pace: str, round_trip_s: float = 0) -> Profile:
    durations = {key: getattr(duration, pace) for key, duration in DURATIONS.items()}
    rates = {key: rate for key, fault in FAULTS.items() if (rate := _rate(fault, name))}
    return Profile(name, replica_lags, MappingProxyType(durations), MappingProxyType(rates), round_trip_s)


PROFILES = {
    "instant": _profile("instant", (0.0,), pace="instant"),
    "laggy": _profile("laggy", (0.0, 1.0, 4.0), pace="laggy"),
    "hostile": _profile("hostile", (0.0, 1.0, 4.0), pace="laggy"),
    # A service that trails the directory may add up to 50 s: no lag here is over 110 s in total.
    "realistic": _profile("realistic", (2.0, 10.0, 25.0, 60.0), pace="realistic", round_trip_s=0.1),
}
