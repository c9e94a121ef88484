"""A local Azure tenant that lags and fails as the public evidence says the real one does."""

from entra_sim.core.http import ConnectionDropped, Response
from entra_sim.profiles import PROFILES, Profile
from entra_sim.simulator import Simulator

__all__ = ["PROFILES", "ConnectionDropped", "Profile", "Response", "Simulator"]
