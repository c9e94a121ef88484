"""Graph's documented limits for one application in one tenant, and for conditional access, as token buckets."""

import math
import re
from dataclasses import dataclass

from entra_sim.core.call import Call
from entra_sim.core.evidence import Fault
from entra_sim.core.global_faults import too_many_requests
from entra_sim.directory import model
from entra_sim.directory.faults import GRAPH_QUOTA

CONDITIONAL_ACCESS_QUOTA = Fault(
    "conditional_access_quota",
    "429 without `Retry-After` beyond one request a second about policies and named locations, reads included, "
    "from all of a tenant's callers together. That no burst is allowed is a guess.",
    "documented",
    "https://learn.microsoft.com/graph/throttling-limits",
    hostile=1.0,
    realistic=1.0,
)

_CONDITIONAL_ACCESS = re.compile(r"/identity/conditionalAccess/(policies|namedLocations)\b", re.IGNORECASE)
_WRITES = (3_000, 150.0)  # how many, in how many seconds
_INVITATIONS = (150, 5.0)
_READ_COSTS = (
    (re.compile(r"/transitiveMembers$", re.IGNORECASE), 5),
    (re.compile(r"/members$", re.IGNORECASE), 3),
    (re.compile(r"/(users|applications|memberOf)$", re.IGNORECASE), 2),
)


@dataclass
class _Bucket:
    spent: float = 0.0
    as_of: float = 0.0

    def wait_for(self, cost: int, size: int, seconds: float, now: float) -> float:
        """Refills the bucket, and gives the seconds until it can pay `cost`."""
        rate = size / seconds
        self.spent, self.as_of = max(0.0, self.spent - max(0.0, now - self.as_of) * rate), now
        return (self.spent + cost - size) / rate


class _Buckets:
    def __init__(self) -> None:
        self.units, self.writes, self.invitations = _Bucket(), _Bucket(), _Bucket()
        self.conditional_access = _Bucket()


def charge(call: Call) -> None:
    """Takes the request's cost from each bucket that it draws on, or refuses it and takes nothing."""
    if call.fault_free:
        return
    if _CONDITIONAL_ACCESS.search(call.request.path):
        _charge_conditional_access(call)
    if call.tenant.faults.take_injection(GRAPH_QUOTA, call.request):
        call.note(GRAPH_QUOTA)
        raise too_many_requests(call, "1")
    if not call.tenant.faults.roll(GRAPH_QUOTA):
        return
    buckets = call.tenant.state(_Buckets)
    draws = [(buckets.units, _resource_units(call), _units_allowed(call), 10.0)]
    if call.request.method != "GET":
        draws.append((buckets.writes, 1, *_WRITES))
    if call.request.path.lower().endswith("/invitations"):
        draws.append((buckets.invitations, 1, *_INVITATIONS))
    wait = max(bucket.wait_for(cost, size, seconds, call.now) for bucket, cost, size, seconds in draws)
    if wait > 0:
        call.note(GRAPH_QUOTA)
        raise too_many_requests(call, str(math.ceil(wait)))
    for bucket, cost, _, _ in draws:
        bucket.spent += cost


def _charge_conditional_access(call: Call) -> None:
    bucket = call.tenant.state(_Buckets).conditional_access
    if call.fires(CONDITIONAL_ACCESS_QUOTA, due=bucket.wait_for(1, 1, 1.0, call.now) > 0):
        raise too_many_requests(call, None)
    bucket.spent = 1


def _units_allowed(call: Call) -> int:
    users = len(call.store.versions(model.TABLES[model.USER]))
    return 3_500 if users < 50 else 5_000 if users <= 500 else 8_000


def _resource_units(call: Call) -> int:
    if call.request.method != "GET":
        return 1
    cost = next((cost for pattern, cost in _READ_COSTS if pattern.search(call.request.path)), 1)
    small_page = re.fullmatch(r"1?\d", call.query.get("$top", "")) is not None
    return max(1, cost - ("$select" in call.query) - small_page + ("$expand" in call.query))
