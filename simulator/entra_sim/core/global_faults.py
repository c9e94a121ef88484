"""The faults that can affect any route of either API, before or after its handler."""

import math

from entra_sim.core import faults
from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError
from entra_sim.core.http import ConnectionDropped
from entra_sim.core.store import View

# A profile without lag uses these, so that a stale fault can be switched on alone.
_FALLBACK_LAGS = (0.0, 1.0, 4.0)
_SERVER_ERRORS = (
    (500, "InternalServerError", "Encountered an internal server error."),
    (502, "BadGateway", "The upstream server did not answer."),
    (503, "ServiceUnavailable", "The service is temporarily unavailable. Please retry."),
    (504, "GatewayTimeout", "The gateway did not receive a response within the specified time period."),
)


def _lags(call: Call) -> tuple[float, ...]:
    lags = call.tenant.profile.replica_lags
    return lags if any(lags) else _FALLBACK_LAGS


def choose_replica(call: Call, in_batch: Call | None = None) -> None:
    """An injected stale fault picks the slowest replica; otherwise any is as likely."""
    fault = faults.STALE_READ if call.request.method == "GET" else faults.STALE_REFERENCE
    tenant, lags = call.tenant, _lags(call)
    if tenant.faults.take_injection(fault, call.request):
        call.land_on_replica(max(lags))
    elif tenant.faults.roll(fault):
        call.land_on_replica(in_batch.lag if in_batch else tenant.chance.choice(lags))


def choose_replica_of_batch(call: Call) -> None:
    """One for all its items, so that a client gains nothing from asking the same thing twice in it."""
    call.lag = call.tenant.chance.choice(_lags(call))


def stale_copy(call: Call) -> View:
    """The replica that checks a write, for a fault that needs one to lag even when nothing else does."""
    if call.tenant.faults.rates.get(faults.STALE_REFERENCE.name):
        # A new view, so that reading from it does not get the request logged as `stale_reference`.
        return View(call.store, call.replica.as_of)
    return View(call.store, math.inf if call.fault_free else call.now - max(_FALLBACK_LAGS))


def before_handler(call: Call) -> None:
    chance = call.tenant.chance
    if call.fires(faults.THROTTLED):
        raise too_many_requests(call, str(chance.randint(1, 2)))
    if call.fires(faults.THROTTLED_FRACTIONAL):
        raise too_many_requests(call, f"{chance.uniform(0.2, 2.2):.3f}")
    if call.fires(faults.THROTTLED_NO_RETRY_AFTER):
        raise too_many_requests(call, None)
    if call.fires(faults.SERVER_ERROR):
        raise ApiError(*chance.choice(_SERVER_ERRORS))


def after_write(call: Call) -> None:
    if call.fires(faults.LOST_REPLY):
        raise ConnectionDropped(f"{call.request.method} {call.request.path}")
    if call.fires(faults.LOST_REPLY_5XX):
        raise ApiError(*call.tenant.chance.choice(_SERVER_ERRORS))


def too_many_requests(call: Call, retry_after: str | None) -> ApiError:
    code = "TooManyRequests" if call.api == "graph" else "SubscriptionRequestsThrottled"
    headers = {"Retry-After": retry_after} if retry_after else None
    return ApiError(429, code, "Too many requests. Please retry again later.", headers=headers)
