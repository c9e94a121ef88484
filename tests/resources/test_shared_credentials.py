"""Certificates and secrets come and go on one application and its service principal, and no write undoes another."""

import os
import random

import httpx
import pytest

from entra_provider.converge.consistency import sharing
from entra_sim import seed
from tests.cases.certificates import A_PRINCIPAL
from tests.resources.test_signing_certificates import signing
from tests.support.certificates import certificate
from tests.support.direct import DirectWorld
from tests.support.program import Ref, declare
from tests.support.resource import Resource, untrue
from tests.support.stack import Stack
from tests.support.truth import census

SEEDS = range(*map(int, os.environ.get("ENTRA_CREDENTIAL_SEEDS", "0:3").split(":")))
AT_ONCE = 16
APP, PRINCIPAL = {"application_id": Ref("app")}, {"service_principal_id": Ref("principal")}


def credential(number, turn):
    """Every third one is rotated in each run."""
    name = f"{number}.{turn * (number % 3 == 0)}"
    return (
        declare("ApplicationCertificate", **APP, value=certificate(name).pem),
        declare("ServicePrincipalCertificate", **PRINCIPAL, value=certificate(name).pem),
        declare("ServicePrincipalTokenSigningCertificate", **PRINCIPAL, display_name=f"CN={name}"),
        declare("ServicePrincipalPassword", **PRINCIPAL, display_name=name),
    )[number % 4]


def is_credential(key):
    return key[0] == "password" or key[2:3] == ("keyCredentials",)


class Watcher:
    """Looks at the primary after every write. What a lost reply has made may come once and go once."""

    def __init__(self, world):
        self.tenant, self.present, self.came, self.went = world.tenant, set(), [], []
        self.earlier = set()
        world.on_response = lambda request, _: self.look() if request.method != "GET" else None

    def look(self):
        now = set(filter(is_credential, census(self.tenant)))
        self.came += now - self.present
        self.went += self.present - now
        self.present = now

    def mistakes(self, declared):
        came, went, earlier, self.came, self.went = self.came, self.went, self.earlier, [], []
        self.earlier = earlier | set(came)
        return [
            *(f"lost {key}" for key in went if key in declared),
            *(f"revived {key}" for key in came if came.count(key) > 1 or key in earlier - declared),
            *(f"left {key}" for key in self.present - declared),
        ]


def churn(number, providers=1):
    """Four runs with no pause between them. Each keeps about half of the credentials, and adds the rest."""
    draw = random.Random(number)
    with DirectWorld("hostile", number) as world:
        stack, watcher = Stack(world, providers=providers), Watcher(world)
        watcher.look()
        assert watcher.present == set()
        for turn in range(4):
            chosen = draw.sample(range(2 * AT_ONCE), AT_ONCE)
            program = A_PRINCIPAL | {f"credential {each}": credential(each, turn) for each in chosen}
            result = stack.up(program, check=False)
            in_state = (Resource.of(stack, program, name) for name in program if result.ok)
            declared = {key for each in in_state for key in each.facts(world.tenant) if is_credential(key)}
            if not result.ok:
                return world, [result.error]
            if mistakes := watcher.mistakes(declared) + untrue(world.tenant, stack, program):
                return world, mistakes
        return world, []


@pytest.mark.slow
@pytest.mark.parametrize("number", SEEDS)
def test_many_credentials_lose_and_revive_nothing(number):
    world, mistakes = churn(number, providers=3 if number % 3 == 2 else 1)

    assert mistakes == []
    assert world.fired("stale_read")


def passwords_after_a_removal(world, before, after):
    """A signing certificate goes in the run that changes the secrets, and every read then is from before that."""
    stack, portal = Stack(world), f"/v1.0/servicePrincipals/{seed.PORTAL_ID}"
    stack.up(signing("going") | going_first(before))
    world.wait(600)
    old, stale_until = world.tenant.get(portal), []

    def serve_stale(request):
        if request.method == "POST":
            stale_until.append(world.now + 100)
        is_for_the_removal = request.method == "GET" and not request.url.query
        if is_for_the_removal and world.now < max(stale_until, default=0):
            return httpx.Response(200, json=old)
        return None

    world.on_request = serve_stale
    stack.up(after)
    assert stale_until
    return stack, {each["keyId"] for each in world.tenant.get(portal)["passwordCredentials"]}


def secret(quarter):
    inputs = {"service_principal_id": seed.PORTAL_ID, "rotate_when_changed": {"quarter": quarter}}
    return {"secret": declare("ServicePrincipalPassword", **inputs)}


def going_first(program):
    """Before the certificate does."""
    return {name: declared.with_options(depends_on=("going",)) for name, declared in program.items()}


@pytest.mark.parametrize("before", [{}, secret("1")], ids=["a new secret", "a rotated one"])
def test_the_removal_of_a_signing_certificate_keeps_the_secret_that_this_run_has_made(new_world, before):
    world = new_world("instant", faults={"removed_credential_returns": 1})

    stack, key_ids = passwords_after_a_removal(world, before, secret("2"))

    assert key_ids == {stack["secret"]["key_id"]}


@pytest.mark.parametrize("fault", [None, "refused_but_landed", "lost_reply"])
def test_nor_does_it_bring_back_one_that_this_run_has_removed(new_world, fault):
    world = new_world("instant", faults={"removed_credential_returns": 1})
    if fault:
        world.sim.inject(fault, "POST", "removePassword")

    _, key_ids = passwords_after_a_removal(world, secret("1"), {})

    assert [each.method for each in world.writes()[2:]][:1] == ["POST"], "the secret must go first"
    assert (key_ids, world.fired("removed_credential_returns")) == (set(), 0)
    assert not fault or world.fired(fault)


def test_which_agreeing_reads_alone_would_not(new_world, monkeypatch):
    monkeypatch.setattr(sharing.SharedObject, "expect", lambda *_: None)
    assert passwords_after_a_removal(new_world("instant"), {}, secret("2"))[1] == set()


@pytest.mark.slow
def test_with_only_a_lock_the_same_runs_do(monkeypatch):
    async def one_read(self, names, _pending):
        return await self._endpoint.read(self._run.azure.graph, self._id, names) if names else {}

    monkeypatch.setattr(sharing.SharedObject, "_agreed_view", one_read)

    assert any(text.startswith("lost") for number in range(4) for text in churn(number)[1])
