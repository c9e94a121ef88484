"""Certificates that the program supplies."""

import pytest

from entra_provider.values.model import UNKNOWN
from entra_sim import seed
from entra_sim.core.times import iso
from tests.cases.certificates import KEY_ID
from tests.export import harness
from tests.support import by_hand, planning
from tests.support.certificates import END, FIRST, SECOND, certificate
from tests.support.direct import DirectWorld
from tests.support.program import declare
from tests.support.stack import Stack
from tests.support.times import DAY, epoch
from tests.support.truth.certificates import KEYS, keys_of, thumbprints_of

THEIRS = certificate("theirs")


class Holder:
    """An application that has somebody else's certificate."""

    def __init__(self, world):
        self.tenant, self.id = world.tenant, by_hand.new_application(world.tenant)["id"]
        self.path = f"/v1.0/applications/{self.id}"
        self.add(THEIRS.entry())
        world.wait(600)

    def add(self, entry):
        self.tenant.write("PATCH", self.path, {KEYS: [*self.tenant.get(self.path)[KEYS], entry]})

    def program(self, made, name="it", **more):
        return {name: declare("ApplicationCertificate", application_id=self.id, value=made.pem, **more)}

    def others(self):
        """Their thumbprints. It fails if somebody else's is gone."""
        found = thumbprints_of(self.tenant, self.path)
        found.remove(THEIRS.thumbprint)
        return found


@pytest.fixture
def app(world):
    return Holder(world)


def is_patch(request):
    return request.method == "PATCH"


@pytest.mark.parametrize("number", range(3))
def test_a_rotation_adds_the_new_one_before_it_removes_the_old(number):
    with DirectWorld("hostile", number) as world:
        app, stack, states = Holder(world), Stack(world), []
        stack.up(app.program(FIRST))
        world.on_response = lambda request, _: states.append(app.others()) if is_patch(request) else None

        stack.up(app.program(SECOND))

    old, new = [FIRST.thumbprint], [SECOND.thumbprint]
    assert [*dict.fromkeys(map(tuple, [old, *states]))] == [tuple(old), tuple(sorted(old + new)), tuple(new)]
    assert stack["it"]["thumbprint"] == SECOND.thumbprint


def test_a_rotation_that_fails_leaves_the_old_one(world, stack, app):
    stack.up(app.program(FIRST))
    world.sim.permissions.remove("Application.ReadWrite.All")

    assert "403" in stack.up(app.program(SECOND), check=False).error
    assert app.others() == [FIRST.thumbprint]


@pytest.mark.parametrize(("made", "more"), [(SECOND, {}), (FIRST, {"end_date": "2040-01-01T00:00:00Z"})])
def test_a_replacement_under_the_same_key_id_stops_at_preview(stack, app, made, more):
    stack.up(app.program(FIRST, key_id=KEY_ID))

    assert "needs a new key_id" in stack.preview(app.program(made, key_id=KEY_ID, **more), check=False).error

    stack.up(app.program(made, **more))
    assert app.others() == [made.thumbprint]
    assert stack["it"]["key_id"] != KEY_ID


def test_lost_replies_and_a_killed_run_leave_one_certificate(world, stack, app):
    assert stack.up(app.program(FIRST), kill_when=is_patch).killed
    world.sim.inject("lost_reply", "PATCH", "applications", times=2)

    stack.up(app.program(FIRST) | app.program(SECOND, "second"))

    assert world.fired("lost_reply") == 2
    assert app.others() == sorted([FIRST.thumbprint, SECOND.thumbprint])
    stack.destroy()
    assert app.others() == []


def test_a_forced_replacement_keeps_the_certificate(stack, app):
    stack.up(app.program(FIRST))
    stack.up(app.program(FIRST), replace=["it"])
    assert app.others() == [FIRST.thumbprint]


def test_a_rotation_of_one_target_is_not_held_up_by_another_certificate(stack, app):
    other = app.program(certificate("other"), "other")
    stack.up(app.program(FIRST) | other)
    stack.up(app.program(SECOND) | other, target=["it"])
    assert app.others() == sorted([SECOND.thumbprint, certificate("other").thumbprint])


def test_two_stacks_with_one_certificate_each_keep_their_own(world, stack, app):
    stack.up(app.program(FIRST))
    Stack(world, "other").up(app.program(FIRST))
    stack.destroy()
    assert app.others() == [FIRST.thumbprint]


@pytest.mark.parametrize("identifier", [None, "Y2hvc2VuIGJ5IGhhbmQh"])
def test_key_id_adopts_the_same_certificate_and_no_other(world, stack, app, identifier):
    app.add(FIRST.entry(keyId=KEY_ID, customKeyIdentifier=identifier))
    world.wait(600)
    before = keys_of(world.tenant, app.path)

    for command in (stack.preview, stack.up):
        result = command(app.program(SECOND, key_id=KEY_ID), check=False)
        assert f"another certificate has the key_id {KEY_ID}" in "".join(result.errors + result.warnings)
    assert not result.ok
    assert "Adopted" in "".join(stack.up(app.program(FIRST, key_id=KEY_ID)).notices)

    assert keys_of(world.tenant, app.path) == before
    assert stack.is_quiet(app.program(FIRST, key_id=KEY_ID))


def test_another_certificate_under_our_id_is_drift_and_is_replaced(world, stack, app):
    stack.up(app.program(FIRST, key_id=KEY_ID))
    world.tenant.write("PATCH", app.path, {KEYS: world.tenant.get(app.path)[KEYS][:1]})
    app.add(SECOND.entry(keyId=KEY_ID))
    world.wait(600)

    assert "another certificate has the key_id" in "".join(stack.refresh().warnings)
    stack.up(app.program(FIRST, key_id=KEY_ID))

    assert app.others() == [FIRST.thumbprint]


def test_a_relative_end_counts_from_the_upload_and_stops_at_the_certificates_own(world, stack, app):
    result = stack.up(
        app.program(FIRST, end_date_relative="P90D") | app.program(SECOND, "long", end_date_relative="P7000D")
    )

    _, short, long = sorted(
        keys_of(world.tenant, app.path), key=lambda each: each["displayName"] != "CN=theirs"
    )
    short, long = sorted(each["endDateTime"] for each in (short, long))
    assert epoch(short) == pytest.approx(world.now + 90 * DAY, abs=120)
    assert long == END
    assert [text for text in result.warnings if f"so it ends then: {END}" in text] == result.warnings != []


def test_a_refresh_warns_of_an_expired_certificate_which_the_program_can_keep(world, stack, app):
    program = app.program(certificate("brief", end=iso(world.now + DAY)))
    stack.up(program)
    assert stack.refresh().warnings == []
    world.wait(DAY)

    (warning,) = stack.refresh().warnings

    assert warning.startswith("Expired at ")
    assert stack.up(program).steps == []


def test_a_plan_names_both_halves_of_a_rotation_and_hides_the_value(stack, app):
    stack.up(app.program(FIRST))

    found = {
        each.forecast.action: each.forecast for each in planning.plan(stack, app.program(SECOND)).entries
    }

    assert SECOND.thumbprint in found["create"].label
    assert FIRST.thumbprint in found["revoke"].label
    assert {change.name: change.after for change in found["create"].changes}["value"] == "[secret]"


@pytest.mark.parametrize(("key_id", "action"), [(None, "create"), (KEY_ID, "adopt")])
def test_a_value_that_is_not_known_yet_can_be_previewed_and_planned(world, stack, app, key_id, action):
    """As when Key Vault makes the certificate in the same run."""
    app.add(FIRST.entry(keyId=KEY_ID))
    world.wait(600)
    program = {"it": app.program(FIRST)["it"].edited(value=UNKNOWN, key_id=key_id)}

    assert stack.preview(program).warnings == []
    assert planning.only(planning.plan(stack, program)).action == action


def test_the_instance_lock_is_named_as_the_cause(world, stack):
    lock = {"isEnabled": True, "allProperties": True}
    app = by_hand.new_application(world.tenant, servicePrincipalLockConfiguration=lock)
    principal = world.tenant.write("POST", "/v1.0/servicePrincipals", {"appId": app["appId"]})["id"]
    world.wait(600)
    declared = declare("ServicePrincipalCertificate", service_principal_id=principal, value=FIRST.pem)

    assert "instance lock" in stack.up({"it": declared}, check=False).error


def test_no_read_counts_against_the_limit_on_selecting_certificates(world, stack, app):
    stack.up(app.program(FIRST))
    stack.up(app.program(SECOND), refresh=True)
    assert [request.url for request in world.sent if KEYS in str(request.url)] == []


def test_an_export_adopts_the_certificates_that_a_kind_can_have(new_world, tmp_path):
    world = new_world("instant")
    app, portal = Holder(world), f"/v1.0/servicePrincipals/{seed.PORTAL_ID}"
    app.add(FIRST.entry(endDateTime="2040-01-01T00:00:00Z"))
    app.add(certificate("expired", end="2026-01-01T00:00:00Z").entry(keyId=KEY_ID))
    app.add(SECOND.entry(usage="Encrypt"))
    world.tenant.write("PATCH", portal, {KEYS: [SECOND.entry()]})
    world.tenant.write("POST", f"{portal}/addTokenSigningCertificate", {})

    exported = harness.export(world, tmp_path, kind=["ApplicationCertificate", "ServicePrincipalCertificate"])
    stack, recording = exported.apply()

    declared = {
        stack[name]["thumbprint"]: each.inputs.get("end_date") for name, each in recording.program.items()
    }
    assert declared == {
        THEIRS.thumbprint: None,
        FIRST.thumbprint: "2040-01-01T00:00:00Z",
        SECOND.thumbprint: None,
    }
    assert "has expired" in exported.reason_for(KEY_ID)
    assert all(words in exported.files["skipped.txt"] for words in ("encrypting", "Entra made it"))
    harness.assert_passes_ruff(tmp_path)
