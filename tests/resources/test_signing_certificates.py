"""Certificates that Entra makes for signing tokens."""

import httpx
import pytest

from entra_sim import seed
from entra_sim.core.times import iso
from tests.support.program import declare
from tests.support.times import DAY
from tests.support.truth.certificates import KEYS, PASSWORDS, thumbprints_of

PORTAL = f"/v1.0/servicePrincipals/{seed.PORTAL_ID}"
ADD, SIGNER = "addTokenSigningCertificate", "preferredTokenSigningKeyThumbprint"


def signing(name="it", **more):
    return {
        name: declare("ServicePrincipalTokenSigningCertificate", service_principal_id=seed.PORTAL_ID, **more)
    }


def on_the_portal(world):
    """The thumbprints. It fails unless each has its three entries."""
    found, raw = set(thumbprints_of(world.tenant, PORTAL)), world.tenant.get(PORTAL)
    assert (len(raw[KEYS]), len(raw[PASSWORDS])) == (2 * len(found), len(found))
    return found


def is_add(request):
    return ADD in str(request.url)


@pytest.fixture
def theirs(world):
    """It has the default name, as ours does but for the marker."""
    thumbprint = world.tenant.write("POST", f"{PORTAL}/{ADD}", {})["thumbprint"]
    world.wait(600)
    return thumbprint


@pytest.mark.parametrize("fault", ["lost_reply", "lost_reply_5xx"])
def test_lost_replies_leave_no_second_certificate(world, stack, theirs, fault):
    world.sim.inject(fault, "POST", ADD, times=3)
    world.sim.inject(fault, "PATCH", "servicePrincipals")

    stack.up(signing() | signing("other"))

    assert world.fired(fault) == 4
    assert on_the_portal(world) == {theirs, stack["it"]["thumbprint"], stack["other"]["thumbprint"]}
    stack.destroy()
    assert on_the_portal(world) == {theirs}


def test_the_certificate_of_a_killed_run_is_removed_by_the_next(world, stack, theirs):
    assert stack.up(signing(), kill_when=is_add).killed
    assert len(on_the_portal(world)) == 2

    stack.up(signing())

    assert on_the_portal(world) == {theirs, stack["it"]["thumbprint"]}


def test_unless_somebody_has_made_it_the_active_one(world, stack):
    stack.up(signing(), kill_when=is_add)
    (active,) = on_the_portal(world)
    world.tenant.write("PATCH", PORTAL, {SIGNER: active})
    world.wait(600)

    stack.up(signing())

    assert on_the_portal(world) == {active, stack["it"]["thumbprint"]}


def test_destroy_removes_one_whose_reply_never_came(world, stack, theirs):
    world.on_response = lambda request, _: httpx.Response(502) if is_add(request) else None
    stack.up(signing(), cancel_when=is_add, check=False)
    assert (len(on_the_portal(world)), stack["it"]["id"]) == (2, "(unfinished)")

    stack.destroy()

    assert on_the_portal(world) == {theirs}


def test_the_active_one_hands_over_to_its_replacement_and_then_to_none(world, stack, theirs):
    stack.up(signing())
    world.tenant.write("PATCH", PORTAL, {SIGNER: stack["it"]["thumbprint"].lower()})
    world.wait(600)
    world.sim.inject("patch_dropped", "PATCH", "servicePrincipals")
    is_whole = set()
    world.on_response = lambda *_: is_whole.add(
        world.tenant.get(PORTAL)[SIGNER].upper() in on_the_portal(world)
    )

    (warning,) = stack.up(signing(), replace=["it"]).warnings

    new, world.on_response = stack["it"]["thumbprint"], None
    assert (world.fired("patch_dropped"), is_whole) == (1, {True})
    assert (world.tenant.get(PORTAL)[SIGNER], on_the_portal(world)) == (new, {theirs, new})
    assert f"{new} takes its place" in warning
    assert "None is active" in "".join(stack.destroy().warnings)
    assert world.tenant.get(PORTAL)[SIGNER] is None


def test_another_active_one_stays_active(world, stack, theirs):
    world.tenant.write("PATCH", PORTAL, {SIGNER: theirs})
    stack.up(signing())
    assert stack.destroy().warnings == []
    assert world.tenant.get(PORTAL)[SIGNER] == theirs


def test_one_that_has_lost_its_private_key_is_made_again_and_its_rest_removed(world, stack):
    stack.up(signing())
    public = [each for each in world.tenant.get(PORTAL)[KEYS] if each["usage"] == "Verify"]
    world.tenant.write("PATCH", PORTAL, {KEYS: public})
    world.wait(600)

    stack.up(signing(), refresh=True)

    assert on_the_portal(world) == {stack["it"]["thumbprint"]}


def test_its_outputs_outlive_a_refresh_which_warns_once_it_has_expired(world, stack):
    program = signing(end_date=iso(world.now + DAY))
    stack.up(program)
    before = stack["it"]
    assert before["display_name"] == "CN=Microsoft Azure Federated SSO Certificate"
    world.wait(DAY)

    (warning,) = stack.refresh().warnings

    assert warning.startswith(f"Expired at {before['end_date']}")
    assert stack["it"] | {"__entra": None} == before | {"__entra": None}
    assert stack.up(program).steps == []


@pytest.mark.parametrize(("days", "words"), [(1097, "more than three years"), (-1, "has passed")])
def test_an_end_that_entra_would_refuse_stops_the_preview(world, stack, days, words):
    assert words in stack.preview(signing(end_date=iso(world.now + days * DAY)), check=False).error


def test_it_cannot_be_imported(stack):
    program = {"it": signing()["it"].with_options(import_id=seed.PORTAL_ID)}
    assert "no argument says which" in stack.preview(program, check=False).error
