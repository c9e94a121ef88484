"""An object is deleted by hand, and then restored from the recycle bin or made again."""

import pytest

from entra_sim import seed
from tests.cases import CASES
from tests.cases.values import GITHUB
from tests.support import by_hand
from tests.support.program import Ref, declare
from tests.support.resource import untrue
from tests.support.truth import census

GROUP = declare("Group", display_name="Admins", members=[seed.ALICE_ID, seed.BOB_ID])
RESTORED = {
    "Group": {
        "it": GROUP,
        "member": declare("GroupMember", group_object_id=Ref("it"), member_object_id=seed.CAROL_ID),
        "eligible": CASES["PrivilegedAccessGroupEligibilitySchedule"]
        .program["it"]
        .edited(group_id=Ref("it")),
    },
    "Application": {
        "it": declare("Application", display_name="Admins"),
        "secret": declare("ApplicationPassword", application_id=Ref("it")),
        "trust": declare(
            "ApplicationFederatedIdentityCredential",
            application_id=Ref("it"),
            display_name="main",
            issuer=GITHUB,
            subject="ours",
        ),
    },
}


@pytest.fixture
def profile():
    return "instant"


@pytest.mark.parametrize("first_name", ["Admins", "Since renamed"])
@pytest.mark.parametrize("kind", RESTORED)
def test_an_object_that_is_restored_after_a_refresh_is_resumed(world, stack, kind, first_name):
    program, empty = RESTORED[kind], census(world.tenant)
    stack.up(program | {"it": program["it"].edited(display_name=first_name)})
    stack.up(program)
    world.wait(600)
    before, object_id = census(world.tenant), stack["it"]["id"]
    world.tenant.write("DELETE", f"/v1.0/{kind.lower()}s/{object_id}")
    stack.refresh()
    by_hand.restore(world.tenant, object_id)

    stack.up(program)

    assert census(world.tenant).keys() == before.keys()
    assert untrue(world.tenant, stack, program) == []
    stack.destroy()
    assert census(world.tenant) == empty


def test_a_restored_unit_may_have_a_group_that_lists_it(world, stack):
    program = {
        "unit": declare("AdministrativeUnit", display_name="Sales"),
        "group": declare("Group", display_name="Sellers", administrative_unit_ids=[Ref("unit")]),
    }
    stack.up(program)
    world.wait(600)
    unit = stack["unit"]["id"]
    world.tenant.write("DELETE", f"/v1.0/directory/administrativeUnits/{unit}")
    stack.refresh()
    by_hand.restore(world.tenant, unit)

    stack.up(program, refresh=True)

    assert stack["unit"]["id"] == unit
    assert untrue(world.tenant, stack, program) == []


def test_a_replacement_that_is_restored_after_a_refresh_is_resumed(world, stack):
    stack.up({"it": GROUP})
    stack.up({"it": GROUP}, replace=["it"])
    world.wait(600)
    before, group = census(world.tenant), stack["it"]["id"]
    world.tenant.write("DELETE", f"/v1.0/groups/{group}")
    stack.refresh()
    by_hand.restore(world.tenant, group)

    stack.up({"it": GROUP})

    assert (census(world.tenant).keys(), stack["it"]["id"]) == (before.keys(), group)


@pytest.mark.parametrize("kind", RESTORED)
def test_a_renamed_object_that_is_not_restored_is_made_again(world, stack, kind):
    program = RESTORED[kind]
    stack.up(program | {"it": program["it"].edited(display_name="Since renamed")})
    stack.up(program)
    world.wait(600)
    world.tenant.write("DELETE", f"/v1.0/{kind.lower()}s/{stack['it']['id']}")

    stack.up(program, refresh=True)

    assert untrue(world.tenant, stack, program) == []
    assert stack.is_quiet(program)
