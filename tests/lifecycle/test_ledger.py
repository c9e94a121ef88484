"""An attempt's effect is that of its last write, whichever request the attempt failed at."""

import pytest

from entra_provider.azure.errors import NO_REPLY, ApiError
from entra_provider.azure.exchange import Exchange
from entra_provider.converge.state.ledger import Effect, class_of_last_write, effect_of

ACCEPTED = None
NOT_FOUND = 404, "Request_ResourceNotFound"
LOST = NO_REPLY, "NoReply"
FORBIDDEN = 403, "Authorization_RequestDenied"
THROTTLED = 429, "TooManyRequests"


def request(method, error, *, was_sent=True):
    exchange = Exchange(method, "/v1.0/groups", was_sent=was_sent)
    if error:
        ApiError(*error, "").of(exchange)
    return exchange


@pytest.mark.parametrize(
    "later", [("GET", THROTTLED, True), ("GET", LOST, True), ("POST", THROTTLED, False)], ids=str
)
@pytest.mark.parametrize(
    ("answer", "effect"),
    [
        (ACCEPTED, Effect.ACCEPTED),
        (LOST, Effect.UNKNOWN),
        (NOT_FOUND, Effect.UNLIKELY),
        (FORBIDDEN, Effect.NONE),
    ],
)
def test_a_later_request_that_fails_does_not_hide_the_answer_to_a_write(answer, effect, later):
    method, error, was_sent = later
    requests = [request("POST", answer), request(method, error, was_sent=was_sent)]

    error_class = class_of_last_write(requests[-1].error, requests)

    assert effect_of([answer is ACCEPTED], error_class) is effect
