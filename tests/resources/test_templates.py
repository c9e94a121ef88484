"""An application from the gallery is made by a request that takes no key, and that can fail and still make it."""

import pytest

from entra_sim import seed
from entra_sim.directory.templates import MARKETO
from tests.support import truth
from tests.support.constants import NOBODY
from tests.support.permissions import allow_only
from tests.support.program import Ref, declare
from tests.support.resource import untrue
from tests.support.stack import Stack

PLAIN = declare("ApplicationFromTemplate", display_name="Campaigns", template_id=MARKETO)
MANAGED = declare("Application", display_name="Campaigns", template_id=MARKETO, notes="Ask Bob")
each_kind = pytest.mark.parametrize("declared", [PLAIN, MANAGED], ids=lambda declared: declared.kind)


def made(world):
    return [
        len(truth.named(world.tenant, each, "Campaigns")) for each in ("applications", "servicePrincipals")
    ]


def assert_one_and_owned(world, stack, program):
    assert made(world) == [1, 1]
    assert untrue(world.tenant, stack, program) == []
    stack.destroy()
    assert made(world) == [0, 0]


def instantiate_by_hand(world):
    path = f"/v1.0/applicationTemplates/{MARKETO}/instantiate"
    return world.tenant.write("POST", path, {"displayName": "Campaigns"})


@each_kind
@pytest.mark.parametrize("fault", ["refused_but_landed", "lost_reply"])
def test_a_create_that_fails_and_makes_both_objects_is_not_repeated(new_world, declared, fault):
    """https://github.com/hashicorp/terraform-provider-azuread/issues/1406"""
    world = new_world("realistic")
    stack = Stack(world)
    world.sim.inject(fault, "POST", "instantiate")

    stack.up({"it": declared})

    assert world.fired(fault)
    assert_one_and_owned(world, stack, {"it": declared})


@each_kind
def test_the_run_after_a_kill_resumes_it(world, stack, declared):
    assert stack.up({"it": declared}, kill_when=lambda request: request.method == "POST").killed
    assert "Resumed" in stack.up({"it": declared}).notices[0]
    assert_one_and_owned(world, stack, {"it": declared})


@each_kind
def test_somebody_elses_of_that_name_and_template_is_taken_over_only_by_its_id(world, stack, declared):
    theirs = instantiate_by_hand(world)["application"]["id"]
    assert f'existing_id="{theirs}"' in stack.up({"it": declared}, check=False).error

    stack.up({"it": declared.edited(existing_id=theirs)})
    stack.destroy()

    assert made(world) == [1, 1]


@each_kind
def test_a_wrong_template_fails_at_once(world, stack, declared):
    result = stack.up({"it": declared.edited(template_id=NOBODY)}, check=False)
    assert f"the gallery has no template {NOBODY}" in result.error
    assert (world.writes(), stack.entries) == ([], [])
    assert result.seconds < 10


def test_a_service_principal_can_manage_what_the_template_made(world, stack):
    principal = declare(
        "ServicePrincipal", client_id=Ref("it", "client_id"), use_existing=True, notes="Ask Alice"
    )
    program = {"it": MANAGED, "principal": principal}
    stack.up(program)
    assert_one_and_owned(world, stack, program)


def test_a_new_name_does_not_replace_what_refers_to_the_service_principal(stack):
    access = {"app_role_id": "00000000-0000-0000-0000-000000000000", "principal_object_id": seed.BOB_ID}
    role = declare("AppRoleAssignment", resource_object_id=Ref("it", "service_principal_object_id"), **access)
    stack.up({"it": PLAIN, "role": role})
    assert stack.preview({"it": PLAIN.edited(display_name="Mailings"), "role": role}).steps == [
        ("update", "it")
    ]


def test_a_refresh_warns_of_a_deleted_service_principal_and_keeps_the_application(world, stack):
    stack.up({"it": PLAIN})
    world.tenant.write("DELETE", f"/v1.0/servicePrincipals/{stack['it']['service_principal_object_id']}")
    assert "no longer has the service principal" in stack.refresh().warnings[0]
    stack.destroy()
    assert made(world) == [0, 0]


@each_kind
def test_a_caller_who_manages_only_its_own_applications_can_do_it_all(new_world, declared):
    world = new_world("hostile")
    allow_only(world, ["Application.ReadWrite.OwnedBy"])
    stack = Stack(world)
    stack.up({"it": declared.edited(display_name="First")})
    stack.up({"it": declared})
    assert untrue(world.tenant, stack, {"it": declared}) == []
    stack.destroy()
    assert made(world) == [0, 0]
