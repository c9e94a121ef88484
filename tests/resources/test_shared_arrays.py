"""Many resources write one application's arrays, and no write erases a sibling or brings one back."""

import os
import random
import uuid

import pytest

from entra_provider.converge.consistency import sharing
from entra_sim import seed
from tests.cases.application_parts import REGISTERED, scope
from tests.cases.applications import USER_READ
from tests.support.direct import DirectWorld
from tests.support.program import Ref, declare
from tests.support.resource import Resource, untrue
from tests.support.stack import Stack
from tests.support.truth import census

SEEDS = range(*map(int, os.environ.get("ENTRA_ARRAY_SEEDS", "0:4").split(":")))
AT_ONCE = 20
APP = {"application_id": Ref("registration")}
HELD = {"held": scope(str(uuid.UUID(int=999)), "Held")}


def entry(number):
    guid, text = str(uuid.UUID(int=number + 1)), f"P{number}"
    texts = {"display_name": text, "description": text, "value": text}
    return (
        declare("ApplicationAppRole", **APP, role_id=guid, allowed_member_types=["User"], **texts),
        scope(guid, text),
        declare("ApplicationIdentifierUri", **APP, identifier_uri=f"api://{text}.example.com"),
        declare("ApplicationApiAccess", **APP, api_client_id=guid, scope_ids=[USER_READ]),
        declare(
            "ApplicationPreAuthorized",
            **APP,
            authorized_client_id=guid,
            permission_ids=[Ref("held", "scope_id")],
        ),
    )[number % 5]


def program_of(numbers, turn):
    """The application's own resource and the known clients share `api` and `web` with the entries."""
    registration = REGISTERED["registration"].edited(
        requested_access_token_version=1 + turn % 2, logout_url=f"https://example.com/{turn}"
    )
    return {
        "registration": registration,
        **HELD,
        "known": declare("ApplicationKnownClients", **APP, known_client_ids=[seed.PORTAL_APP_ID]),
        "web": declare(
            "ApplicationRedirectUris", **APP, type="Web", redirect_uris=["https://example.com/in"]
        ),
        **{f"entry {number}": entry(number) for number in numbers},
    }


class Watcher:
    """Looks at the primary after every write. An entry may come once and go once, and only with its resource."""

    def __init__(self, world):
        self.tenant, self.present, self.came, self.went = world.tenant, set(), [], []
        world.on_response = lambda request, _: self.look() if request.method != "GET" else None

    def look(self):
        now = {key for key in census(self.tenant) if key[0] == "part"}
        self.came += now - self.present
        self.went += self.present - now
        self.present = now

    def mistakes(self, before, after):
        came, went, self.came, self.went = self.came, self.went, [], []
        return [
            *(f"lost {key}" for key in went if key in after),
            *(f"revived {key}" for key in came if key not in after or came.count(key) > 1),
            *(f"left {key}" for key in self.present - after),
            *(f"never had {key}" for key in after - before - set(came)),
        ]


def churn(number, profile="hostile", providers=1):
    """Four runs with no pause between them. Each keeps about half of the twenty entries, and adds the rest."""
    draw = random.Random(number)
    with DirectWorld(profile, number) as world:
        stack, watcher, before = Stack(world, providers=providers), Watcher(world), set()
        for turn in range(4):
            program = program_of(draw.sample(range(2 * AT_ONCE), AT_ONCE), turn)
            result = stack.up(program, check=False)
            if not result.ok:
                return world, [result.error]
            facts = (Resource.of(stack, program, name).facts(world.tenant) for name in program)
            after = {key for each in facts for key in each if key[0] == "part"}
            if mistakes := watcher.mistakes(before, after) + untrue(world.tenant, stack, program):
                return world, mistakes
            before = after
        return world, []


@pytest.mark.slow
@pytest.mark.parametrize("number", SEEDS)
def test_twenty_resources_lose_and_revive_nothing(number):
    world, mistakes = churn(number, providers=3 if number % 4 == 3 else 1)

    assert mistakes == []
    assert world.fired("stale_read")
    assert world.fired("concurrency_violation")


def test_with_only_a_lock_the_same_runs_do(monkeypatch):
    async def one_read(self, names, _pending):
        return await self._endpoint.read(self._run.azure.graph, self._id, names) if names else {}

    monkeypatch.setattr(sharing.SharedObject, "_agreed_view", one_read)

    assert any(text.startswith(("lost", "revived")) for number in range(4) for text in churn(number)[1])


@pytest.mark.slow
def test_a_hundred_entries_come_and_go_in_a_few_writes():
    with DirectWorld("hostile") as world:
        stack = Stack(world)
        for program in (program_of(range(100), 0), program_of([], 0)):
            stack.up(program)
            assert untrue(world.tenant, stack, program) == []

        assert len([key for key in census(world.tenant) if key[0] == "part"]) == 3
        assert sum(request.status == 204 for request in world.writes()) < 50
