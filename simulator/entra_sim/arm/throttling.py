"""The limits that Resource Manager and its resource providers put on a caller."""

import math

from entra_sim.arm import evidence
from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError

_BUCKETS = {"read": (250, 25), "write": (200, 10), "delete": (200, 10)}  # size, and refill per second


class _Limits:
    def __init__(self) -> None:
        self.buckets: dict[str, tuple[float, float]] = {}  # tokens left, and when
        self.throttled_until: dict[str, float] = {}


def check(call: Call, resource_type: str, verb: str) -> None:
    if call.fault_free:
        return
    limits = call.tenant.state(_Limits)
    _take_token(call, limits, verb)

    key = resource_type.lower()
    if call.now < limits.throttled_until.get(key, -math.inf):
        call.note(evidence.RESOURCE_THROTTLED)
    elif call.fires(evidence.RESOURCE_THROTTLED):
        limits.throttled_until[key] = call.now + call.tenant.seconds(evidence.THROTTLE)
    else:
        return
    raise _throttled("ResourceRequestsThrottled", verb, limits.throttled_until[key] - call.now)


def _take_token(call: Call, limits: _Limits, verb: str) -> None:
    size, refill = _BUCKETS[verb]
    tokens, when = limits.buckets.get(verb, (size, call.now))
    tokens = min(size, tokens + (call.now - when) * refill)
    if call.fires(evidence.ARM_QUOTA, due=tokens < 1):
        raise _throttled("SubscriptionRequestsThrottled", verb, 1)
    limits.buckets[verb] = (max(tokens - 1, 0), call.now)


def _throttled(code: str, verb: str, seconds: float) -> ApiError:
    wait = str(math.ceil(seconds))
    message = f"Number of '{verb}' requests exceeded the limit. Please try again after '{wait}' seconds."
    return ApiError(429, code, message, headers={"Retry-After": wait})
