"""The `/_sim/` routes, through which another process inspects the tenant and moves its clock."""

import json

from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError
from entra_sim.core.http import Json, Response, reply
from entra_sim.core.log import Record, RoundTrips
from entra_sim.core.router import Routes

routes = Routes("open")


@routes.get("/_sim/requests")
def list_requests(call: Call) -> Response:
    return reply([_entry(record) for record in call.tenant.state(RoundTrips)])


def _entry(record: Record) -> Json:
    entry = {name: getattr(record, name) for name in ("time", "method", "path", "status", "fault")}
    if record.items:
        entry |= {"items": len(record.items), "requests": [_entry(item) for item in record.items]}
    return entry


@routes.post("/_sim/advance")
def advance(call: Call) -> Response:
    try:
        call.tenant.skip(json.loads(call.request.body)["seconds"])
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        message = f'Send {{"seconds": n}} with a number that is not negative. ({error})'
        raise ApiError(400, "BadRequest", message) from None
    return reply({"now": call.tenant.now})
