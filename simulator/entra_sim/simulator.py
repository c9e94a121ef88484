"""A tenant that runs in the caller's process, on the caller's clock."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from entra_sim import seed as fixed
from entra_sim.catalog import DEPLOYER_PERMISSIONS, DEPLOYER_ROLES, FAULTS, ROUTER, SERVICES
from entra_sim.core.faults import STALE_READ, STALE_REFERENCE
from entra_sim.core.http import Request, Response
from entra_sim.core.pipeline import Pipeline
from entra_sim.core.profile import Profile
from entra_sim.core.tenant import Tenant
from entra_sim.core.tokens import Tokens
from entra_sim.directory.roles import TEMPLATE_IDS
from entra_sim.profiles import PROFILES

if TYPE_CHECKING:
    from entra_sim.transport import Transport

Faults = Iterable[str] | Mapping[str, float]


class Simulator:
    """The same seed, clock and requests always give the same replies.

    `faults` adds to the profile's: names to switch on, or rates from 0 to 1 by name.
    """

    tenant_id = fixed.TENANT_ID
    subscription_id = fixed.SUBSCRIPTION_ID
    client_id = fixed.CLIENT_ID
    client_secret = fixed.CLIENT_SECRET
    deployer_id = fixed.DEPLOYER_ID
    domain = fixed.DOMAIN

    def __init__(
        self,
        profile: str | Profile = "laggy",
        seed: int = 0,
        clock: Callable[[], float] = time.time,
        faults: Faults | None = None,
        url: str = "https://127.0.0.1:8443",
    ) -> None:
        self.profile = _resolve(profile)
        self.seed = seed
        self.url = url.rstrip("/")
        self._clock = clock
        self._lock = threading.RLock()  # tests inspect a tenant while a server thread is using it
        self.tenant = Tenant(self.profile, seed, self.url, clock(), FAULTS)
        self.permissions = DEPLOYER_PERMISSIONS
        self.entra_roles = DEPLOYER_ROLES
        self._pipeline = Pipeline(self.tenant, ROUTER)
        self.requests = self._pipeline.log
        self.round_trips = self._pipeline.round_trips
        self.mails = self.tenant.mails

        if any(self.profile.replica_lags):
            self.set_fault(STALE_READ.name, 1.0)
            self.set_fault(STALE_REFERENCE.name, 1.0)
        for name, rate in {**self.profile.faults, **_rates(faults or ())}.items():
            self.set_fault(name, rate)
        for service in SERVICES:
            if service.seed:
                service.seed(self.tenant)

    def handle(self, method: str, url: str, headers: Mapping[str, str], body: bytes = b"") -> Response:
        """Serves one request. Raises `ConnectionDropped` when the reply is lost."""
        request = Request.parse(method, url, headers, body)
        with self._lock:
            self._catch_up(arranging=_is_arranging(request.headers))
            return self._pipeline.serve(request)

    def one_way_s(self, headers: Mapping[str, str]) -> float:
        """How long a request, and then its reply, is on the way. The names of `headers` are in lower case."""
        return 0.0 if _is_arranging(headers) else self.profile.round_trip_s / 2

    def transport(self) -> "Transport":
        """An httpx transport, for both `Client` and `AsyncClient`. Only the second waits for the round trip."""
        from entra_sim.transport import Transport  # the command line starts faster without httpx

        return Transport(self.handle, self.one_way_s)

    def issue_token(self, resource: str | None = None) -> str:
        """A bearer token for the deployer. By default it opens both Graph and Resource Manager."""
        with self._lock:
            self._catch_up()
            return self.tenant.state(Tokens).issue(self.tenant, resource or self.url)

    def now(self) -> float:
        """The tenant's time, in epoch seconds."""
        return self._clock() + self.tenant.skipped

    def advance(self, seconds: float) -> None:
        """Moves the tenant's clock ahead of the caller's."""
        with self._lock:
            self.tenant.skip(seconds)
            self._catch_up()

    @contextmanager
    def arranging(self) -> Iterator[Tenant]:
        """Gives the tenant itself, for writes that skip the APIs and are replicated at once."""
        with self._lock:
            self._catch_up(arranging=True)
            yield self.tenant

    def set_fault(self, name: str, rate: float = 1.0) -> None:
        self.tenant.faults.set_rate(name, rate)

    def inject(self, name: str, method: str | None = None, path: str | None = None, times: int = 1) -> None:
        """Fires a fault on the next requests that it applies to and whose path contains the regex `path`."""
        self.tenant.faults.inject(name, method, path, times)

    def deny(self, *permissions: str) -> None:
        """Takes Graph application permissions from the deployer, also in the tokens that were already issued."""
        if unknown := sorted(set(permissions) - self.permissions - DEPLOYER_PERMISSIONS):
            raise ValueError(f"The deployer has {sorted(self.permissions)}, but not {unknown}.")
        self.permissions.difference_update(permissions)

    @property
    def permissions(self) -> set[str]:
        """What the next token's `roles` claim will list."""
        return self.tenant.permissions

    @permissions.setter
    def permissions(self, permissions: Iterable[str]) -> None:
        self.tenant.permissions = set(permissions)

    @property
    def entra_roles(self) -> frozenset[str]:
        """The names of the deployer's Entra roles. Some requests about users take one beside a permission."""
        return frozenset(self.tenant.entra_roles)

    @entra_roles.setter
    def entra_roles(self, names: Iterable[str]) -> None:
        chosen = set(names)
        if unknown := sorted(chosen - TEMPLATE_IDS.keys()):
            raise ValueError(f"{unknown} are not built-in Entra roles. Spell them as Microsoft Graph does.")
        self.tenant.entra_roles = {name: TEMPLATE_IDS[name] for name in chosen}

    @property
    def licensed(self) -> bool:
        """Whether the tenant has Microsoft Entra ID P2."""
        return self.tenant.licensed

    @licensed.setter
    def licensed(self, licensed: bool) -> None:
        self.tenant.licensed = licensed

    @property
    def token_lifetime(self) -> float:
        """Seconds for which the next token will be valid."""
        return self.tenant.state(Tokens).lifetime

    @token_lifetime.setter
    def token_lifetime(self, seconds: float) -> None:
        self.tenant.state(Tokens).lifetime = seconds

    def _catch_up(self, *, arranging: bool = False) -> None:
        self.tenant.move_to(self.now(), arranging=arranging)


def _is_arranging(headers: Mapping[str, str]) -> bool:
    return headers.get("sim-primary", "").lower() == "true"


def _resolve(profile: str | Profile) -> Profile:
    if isinstance(profile, Profile):
        return profile
    if profile not in PROFILES:
        raise ValueError(f"There is no profile named {profile!r}. Choose from {', '.join(PROFILES)}.")
    return PROFILES[profile]


def _rates(faults: Faults) -> Mapping[str, float]:
    if isinstance(faults, Mapping):
        return faults
    return {name: default_rate(name) for name in ([faults] if isinstance(faults, str) else faults)}


def default_rate(name: str) -> float:
    """The rate of a fault that is named without one. An unknown name is refused when it is set."""
    return FAULTS[name].default_rate if name in FAULTS else 1.0
