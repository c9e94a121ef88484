"""An `on_error` hook has the engine repeat a create or an update within the run."""

import httpx
import pytest

from tests.cases import CASES
from tests.support.program import without_it
from tests.support.resource import untrue
from tests.support.truth import census
from tests.support.truth.census import left_over

WRITING = [kind for kind in CASES if kind not in ("ResourceCheck", "DirectoryRole")]


@pytest.fixture
def profile():
    return "instant"


class Outage:
    """Begins with the first write, which lands. Azure then refuses everything."""

    def __init__(self, world, *, loses_reply):
        self.is_on, self.has_begun, self.loses_reply = False, False, loses_reply
        world.on_request, world.on_response = self.refuse, self.begin

    def refuse(self, _request):
        return self.is_on and httpx.Response(
            403, json={"error": {"code": "Forbidden", "message": "Not now."}}
        )

    def begin(self, request, _response):
        if request.method != "GET" and not self.has_begun:
            self.is_on = self.has_begun = True
            return self.loses_reply and httpx.Response(504)
        return None

    def end(self):
        self.is_on = False


@pytest.mark.parametrize("kind", WRITING)
def test_a_retry_finishes_the_first_attempts_work(world, stack, kind):
    case = CASES[kind]
    stack.up(without_it(case.program))
    before = census(world.tenant)

    for program in (case.program, case.edited):
        outage, retries = Outage(world, loses_reply=False), []
        stack.before_retry = lambda outage=outage, retries=retries: retries.append(outage.end())
        stack.up(program)
        assert retries
        assert untrue(world.tenant, stack, program) == []

    stack.up(without_it(case.program))
    assert left_over(world.tenant, before) == []


@pytest.mark.parametrize("loses_reply", [False, True], ids=["answered", "unanswered"])
@pytest.mark.parametrize("kind", WRITING)
def test_a_retry_that_fails_too_loses_nothing_of_the_first_attempt(world, stack, kind, loses_reply):
    program = CASES[kind].program
    stack.up(without_it(program))
    before, outage = census(world.tenant), Outage(world, loses_reply=loses_reply)
    stack.before_retry = list

    assert stack.up(program, check=False).errors
    outage.end()
    stack.up(without_it(program))

    assert outage.has_begun
    assert left_over(world.tenant, before) == []
