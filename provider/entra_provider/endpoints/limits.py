"""The rates that Microsoft documents for writes to the directory, and for requests about managed identities.

https://learn.microsoft.com/graph/throttling-limits
https://learn.microsoft.com/entra/workload-id/workload-identity-federation-considerations#throttling-limits

The second page does not say whether a burst is allowed, or whether a federated credential has limits of its own.
So we send no burst, and count a credential against its identity.
"""

import re
from dataclasses import dataclass

from entra_provider.azure.ids import IDENTITY_TYPE
from entra_provider.azure.pace import Pace
from entra_provider.azure.throttling import INVITATIONS, THE_REST, service_of

_IDENTITY = re.compile(
    rf"(?P<identity>(?P<subscription>/subscriptions/[^/]+)/resourceGroups/[^/]+/providers/{IDENTITY_TYPE}/[^/?]+)"
    r"(?P<credentials>/federatedIdentityCredentials(?P<name>/[^/?]+)?)?(\?|\Z)",
    re.IGNORECASE,
)
# The seconds between two requests for one identity, and the requests a second for a subscription and a tenant.
_RATES = {"read": (2, 10, 30), "list": (4, 5, 15), "write": (4, 2, 10), "delete": (4, 2, 10)}


@dataclass(frozen=True)
class Limit:
    """At most `requests` in any `seconds`, among all that have this limit."""

    name: str
    requests: int
    seconds: float
    service: str = "managed identities"
    shared: Pace | None = None
    """For a limit that other processes draw on too. It says when the next request may go."""


@dataclass(frozen=True)
class Quota:
    """A token bucket: `requests` may go at once, and it takes `seconds` to refill."""

    service: str
    requests: int
    seconds: float


WRITES = Quota("writes to the directory", 3_000, 150)
_QUOTAS = {THE_REST: [WRITES], INVITATIONS: [WRITES, Quota(INVITATIONS, 150, 5)]}


def quotas_on(method: str, path: str) -> list[Quota]:
    """On Graph. The quota for reads depends on the tenant's size, which we do not know, so a 429 tells us of it.

    A read of members draws nothing, but follows the writes that wait. One listing then confirms them all.
    """
    if method == "GET":
        return [WRITES] if path.endswith("/members") else []
    return _QUOTAS.get(service_of(path), [])


def limits_on(method: str, path: str) -> list[Limit]:
    """The narrowest first. `path` may be a whole paging link."""
    if not (match := _IDENTITY.search(path)):
        return []
    reading = "list" if match["credentials"] and not match["name"] else "read"
    verb = {"GET": reading, "DELETE": "delete"}.get(method, "write")
    gap, for_subscription, for_tenant = _RATES[verb]
    return [
        Limit(f"{verb} {match['identity'].lower()}", 1, gap),
        Limit(f"{verb} {match['subscription'].lower()}", for_subscription, 1),
        Limit(verb, for_tenant, 1),
    ]
