"""An application's logo, and the secret that it declares within itself."""

from dataclasses import replace

import pulumi
import pytest

import pulumi_entra as entra
from entra_sim import PROFILES
from pulumi_entra.testing import Mocks
from tests.cases.logos import GIF, PNG, logo_of
from tests.support import by_hand, planning
from tests.support.program import declare
from tests.support.stack import Stack

APP = declare("Application", display_name="Billing", logo_image=PNG)


def uploads(world):
    return [each for each in world.sim.requests if each.method == "PUT" and each.status == 204]


def test_a_new_logo_is_awaited_although_replicas_show_the_old_one(new_world):
    world = new_world(replace(PROFILES["laggy"], replica_lags=(20, 20)))
    stack = Stack(world)
    stack.up({"it": APP})
    path = f"/v1.0/applications/{stack['it']['id']}"

    stack.up({"it": APP.edited(logo_image=GIF)})

    assert world.fired("stale_read")
    assert logo_of(world.tenant, path) == f"image/gif {GIF}"
    assert stack["it"]["logo_url"] == world.tenant.get(path)["info"]["logoUrl"]


@pytest.mark.parametrize("had", [None, PNG])
def test_a_plan_names_the_upload_once_and_the_run_does_not_wait_out_the_window(stack, had):
    stack.up({"it": APP.edited(logo_image=had)})
    edited = {"it": APP.edited(logo_image=GIF)}

    (change,) = planning.only(planning.plan(stack, edited)).changes

    assert "logo" in str(change)
    assert GIF not in str(change)
    assert stack.up(edited).seconds < 60


def test_another_change_neither_uploads_nor_erases_the_logo(world, stack):
    stack.up({"it": APP})
    url, uploaded = stack["it"]["logo_url"], len(uploads(world))

    stack.up({"it": APP.edited(support_url="https://example.com/help")})

    assert len(uploads(world)) == uploaded
    assert world.tenant.get(f"/v1.0/applications/{stack['it']['id']}")["info"]["logoUrl"] == url


def test_a_takeover_replaces_the_logo_that_it_cannot_compare(world, stack):
    app = by_hand.new_application(world.tenant, "Billing")["id"]
    Stack(world, "theirs").up({"it": APP.edited(existing_id=app, logo_image=GIF)})
    world.wait(600)

    result = stack.up({"it": APP.edited(existing_id=app)})

    assert logo_of(world.tenant, f"/v1.0/applications/{app}") == f"image/png {PNG}"
    assert PNG not in str(result.notices)


def test_an_inline_password_is_a_child_whose_value_every_spelling_finds():
    def program():
        app = entra.Application("app", display_name="A", password={"display_name": "CI"})
        pulumi.export("id", app.id)
        pulumi.export("values", [app.password.value, app.password["value"], app.password[0]["value"]])
        pulumi.export("is_secret", app.password.key_id.is_secret())
        pulumi.export("none", entra.Application("other", display_name="B").password)

    mocks = Mocks()
    exported = mocks.run(program)

    (child,) = mocks.of_kind("ApplicationPassword")
    assert (child.name, child.inputs) == (
        "app-password",
        {"application_id": exported["id"], "display_name": "CI"},
    )
    assert exported["values"] == [child.outputs["value"]] * 3
    assert (exported["is_secret"], exported["none"]) == (True, None)


@pytest.mark.parametrize(
    ("password", "says"),
    [
        (lambda: {"displayName": "CI"}, "password has no key 'displayName'"),
        (lambda: "hunter2", "password must be a dict"),
        (lambda: pulumi.Output.from_input({"display_name": "CI"}), "it cannot be one"),
        (lambda: {"display_name": "CI", "end_date": "soon"}, "'app-password': end_date"),
    ],
)
def test_a_mistake_in_an_inline_password_is_named(password, says):
    with pytest.raises(pulumi.RunError, match=says):
        Mocks().run(lambda: entra.Application("app", display_name="A", password=password()))
