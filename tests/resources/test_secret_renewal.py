"""A secret is renewed ahead of its end, and the one before it works until its own."""

import pytest

from entra_sim import seed
from tests.support import by_hand
from tests.support.direct import DirectWorld
from tests.support.permissions import allow_only
from tests.support.program import Ref, declare
from tests.support.stack import Stack
from tests.support.times import DAY, epoch


class Secret:
    """One that lasts 90 days and is renewed in the last 30, on a holder that has a secret of somebody else's."""

    def __init__(self, world, kind="ApplicationPassword"):
        self.world, self.stack = world, Stack(world)
        app = by_hand.new_application(world.tenant)
        self.path, holder = f"/v1.0/applications/{app['id']}", {"application_id": app["id"]}
        if kind == "ServicePrincipalPassword":
            self.path = f"/v1.0/servicePrincipals/{seed.PORTAL_ID}"
            holder = {"service_principal_id": seed.PORTAL_ID}
        self.theirs = world.tenant.write("POST", f"{self.path}/addPassword", {"passwordCredential": {}})[
            "keyId"
        ]
        self.declared = declare(kind, **holder, end_date_relative="P90D", renew_within="P30D")

    def up(self, how=None, **edits):
        return self.stack.up({"it": self.declared.edited(**edits)}, **{"refresh": True} | (how or {}))

    def make_due(self):
        """Returns the id of the secret that is."""
        self.up()
        self.world.wait(61 * DAY)
        return self.current

    def in_azure(self):
        rows = {row["keyId"]: row for row in self.world.tenant.get(self.path)["passwordCredentials"]}
        del rows[self.theirs]
        return rows

    def has_two(self, _request):
        return len(self.in_azure()) == 2

    @property
    def current(self):
        """The id of the secret whose value the program gets."""
        outputs = self.stack["it"]
        row = self.in_azure()[outputs["key_id"]]
        assert outputs["value"].startswith(row["hint"])
        return row["keyId"]


@pytest.fixture
def secret(world):
    return Secret(world)


@pytest.mark.parametrize("kind", ["ApplicationPassword", "ServicePrincipalPassword"])
def test_both_secrets_work_until_the_old_one_ends_and_then_it_is_removed(world, kind):
    secret = Secret(world, kind)
    secret.up()
    old, old_end = secret.current, secret.stack["it"]["end_date"]
    world.wait(59 * DAY)
    assert secret.up().steps == []

    world.wait(2 * DAY)
    result = secret.up()

    assert f"it ends at {old_end}, and renew_within is P30D" in result.warnings[0]
    assert result.notices == [f"Made a new secret. The one before it works until {old_end}."]
    assert secret.in_azure().keys() == {old, new := secret.current} != {old}
    assert secret.in_azure()[old]["endDateTime"] == secret.stack["it"]["previous_end_date"] == old_end
    assert epoch(secret.stack["it"]["end_date"]) == pytest.approx(world.now + 90 * DAY, abs=60)
    assert secret.up().steps == []

    world.wait(30 * DAY)
    secret.up()
    assert secret.in_azure().keys() == {secret.current} == {new}
    assert "previous_end_date" not in secret.stack["it"]
    assert secret.up().steps == []


def test_a_daily_run_keeps_each_value_working_for_days_after_its_renewal(new_world):
    secret, handed_out = Secret(new_world("instant")), []
    for _ in range(40):
        secret.up(end_date_relative="P10D", renew_within="P4D")
        handed_out.append(secret.current)
        secret.world.wait(DAY)
        working = {
            key for key, row in secret.in_azure().items() if epoch(row["endDateTime"]) > secret.world.now
        }
        assert set(handed_out[-3:]) <= working
        assert len(secret.in_azure()) <= 2
    assert len(set(handed_out)) == 7


def test_what_uses_the_value_gets_the_new_one_in_the_same_run(world, secret):
    program = {
        "it": secret.declared,
        "user": declare("Group", display_name="G", description=Ref("it", "key_id")),
    }
    secret.stack.up(program)
    world.wait(61 * DAY)
    old = secret.current

    secret.stack.up(program, refresh=True)

    assert (
        world.tenant.get(f"/v1.0/groups/{secret.stack['user']['id']}")["description"] == secret.current != old
    )


def test_a_secret_that_has_expired_is_renewed_and_removed_at_once(world, secret):
    old = secret.make_due()
    world.wait(60 * DAY)
    assert "stopped working at" in secret.up().notices[0]
    assert secret.in_azure().keys() == {secret.current} != {old}


def test_renew_within_can_be_added_to_a_secret_that_exists(world, secret):
    secret.up(renew_within=None)
    old = secret.current
    world.wait(61 * DAY)
    assert secret.up({"refresh": False}).steps == [("update", "it")]
    assert secret.in_azure().keys() == {old, secret.current} != {old}


@pytest.mark.parametrize("number", range(6))
def test_an_edit_just_after_the_create_makes_no_second_secret(number):
    with DirectWorld("realistic", number) as world:
        world.certainty = type(world.certainty)(agreeing_reads=1)
        secret = Secret(world)
        secret.up(renew_within=None)
        first = secret.current
        secret.up({"refresh": False})
        assert secret.in_azure().keys() == {first}
        assert world.fired("stale_read")


def test_a_rotation_or_a_destroy_takes_both_secrets(secret):
    secret.make_due()
    secret.up()
    both = secret.in_azure().keys()

    secret.up(rotate_when_changed={"leak": "1"})
    assert len(both) == 2
    assert secret.in_azure().keys() == {secret.current} - both

    secret.world.wait(61 * DAY)
    secret.up(rotate_when_changed={"leak": "1"})
    secret.stack.destroy()
    assert secret.in_azure() == {}


def test_the_rotation_of_a_secret_that_is_due_keeps_its_successor(secret):
    old = secret.make_due()
    secret.up(rotate_when_changed={"leak": "1"})
    assert secret.in_azure().keys() == {secret.current} != {old}


def test_the_old_secret_is_not_forgotten_when_somebody_removes_the_new_one(world, secret):
    old = secret.make_due()
    secret.up()
    world.tenant.write("POST", f"{secret.path}/removePassword", {"keyId": secret.current})

    secret.up()
    assert secret.in_azure().keys() == {old, secret.current}

    secret.stack.destroy()
    assert secret.in_azure() == {}


def lose_the_reply(secret):
    secret.world.sim.inject("lost_reply_5xx", "POST", "addPassword")
    secret.up({"cancel_when": secret.has_two, "check": False})
    assert any(fault.startswith("lost_reply") for fault in secret.world.writes()[-1].faults)


INTERRUPTIONS = {
    "kill": lambda secret: secret.up({"kill_when": secret.has_two}),
    "cancel": lambda secret: secret.up({"cancel_when": secret.has_two, "check": False}),
    "lost reply": lose_the_reply,
}


@pytest.mark.parametrize("profile", ["hostile", "realistic"])
@pytest.mark.parametrize("then", ["up", "destroy", "rotate"])
@pytest.mark.parametrize("interruption", INTERRUPTIONS)
def test_an_interrupted_renewal_keeps_the_old_secret_and_leaves_no_unknown_one(profile, interruption, then):
    with DirectWorld(profile) as world:
        secret = Secret(world)
        old = secret.make_due()
        INTERRUPTIONS[interruption](secret)
        assert old in secret.in_azure()
        assert len(secret.in_azure()) == 2

        if then == "destroy":
            secret.stack.destroy()
            assert secret.in_azure() == {}
        elif then == "rotate":
            secret.up(rotate_when_changed={"leak": "1"})
            assert secret.in_azure().keys() == {secret.current}
        else:
            secret.up()
            assert secret.in_azure().keys() == {old, secret.current} != {old}


def test_a_renewal_whose_reply_was_lost_is_undone_if_the_program_stops_asking_for_it(secret):
    old = secret.make_due()
    lose_the_reply(secret)
    secret.up(renew_within=None)
    assert secret.in_azure().keys() == {secret.current} == {old}


def test_the_instance_lock_is_named_as_the_cause(world, stack):
    lock = {"isEnabled": True, "allProperties": True}
    app = by_hand.new_application(world.tenant, servicePrincipalLockConfiguration=lock)
    principal = world.tenant.write("POST", "/v1.0/servicePrincipals", {"appId": app["appId"]})["id"]

    result = stack.up(
        {"it": declare("ServicePrincipalPassword", service_principal_id=principal)}, check=False
    )

    assert "instance lock" in result.error
    assert result.seconds < 10


def test_the_owner_of_a_new_service_principal_can_give_it_a_secret(new_world):
    world = new_world("instant", faults={"creator_owns_late": 1})
    allow_only(world, ["Application.ReadWrite.OwnedBy"])
    program = {
        "app": declare("Application", display_name="Billing"),
        "principal": declare("ServicePrincipal", client_id=Ref("app", "client_id")),
        "it": declare("ServicePrincipalPassword", service_principal_id=Ref("principal")),
    }
    stack = Stack(world)

    stack.up(program)

    assert [each for each in world.writes() if each.path.endswith("addPassword") and each.status == 403]
    assert (
        len(world.tenant.get(f"/v1.0/servicePrincipals/{stack['principal']['id']}")["passwordCredentials"])
        == 1
    )
