"""The peer's classes that are other forms of ours, and the look-ups that list Entra roles."""

import pytest

from entra_sim import seed
from entra_sim.directory.roles import TEMPLATE_IDS
from tests.support import truth
from tests.support.by_hand import new_unit
from tests.support.constants import ELIGIBLE, GLOBAL_READER
from tests.support.planes import EntraRoles
from tests.support.program import Ref, declare
from tests.support.truth import census

HELPDESK = "Helpdesk Administrator"


@pytest.fixture
def profile():
    return "instant"


def forms(world, which):
    """Ours and the peer's, of one grant."""
    scope = new_unit(world.tenant) if which == "unit" else "/"
    ours = EntraRoles(world, scope=scope, given=HELPDESK)
    member = {"role_object_id": TEMPLATE_IDS[HELPDESK], "member_object_id": seed.BOB_ID}
    if which == "eligibility":
        request = {"role_definition_id": HELPDESK, "principal_id": seed.BOB_ID, "directory_scope_id": "/"}
        return ours.schedule(ELIGIBLE), declare("DirectoryRoleEligibilityScheduleRequest", **request)
    if which == "unit":
        unit = f"/directory{scope}"
        return ours.standing(), declare(
            "AdministrativeUnitRoleMember", administrative_unit_object_id=unit, **member
        )
    return ours.standing(), declare("DirectoryRoleMember", **member)


each_form = pytest.mark.parametrize("which", ["tenant", "unit", "eligibility"])


@each_form
@pytest.mark.parametrize("profile", ["laggy"])
def test_moving_between_two_forms_leaves_no_gap(world, stack, which):
    ours, theirs = forms(world, which)
    before = census(world.tenant)
    stack.up({"ours": ours})
    granted, since = census(world.tenant), len(world.sim.requests)

    for program in ({"theirs": theirs}, {"ours": ours}, {"theirs": theirs}):
        stack.up(program)

    assert [each.path for each in world.writes(since) if each.status < 300] == []
    assert census(world.tenant) == granted != before
    stack.destroy()
    assert census(world.tenant) == before


@each_form
def test_both_forms_cannot_be_declared_at_once(world, stack, which):
    assert (
        "both declare" in stack.preview(dict(zip("ab", forms(world, which), strict=True)), check=False).error
    )


def test_a_request_under_a_policy_that_demands_an_end_is_told_where_to_give_one(world, stack):
    limit = {"expiration_required": True, "expire_after": "P30D"}
    stack.up({"policy": EntraRoles(world, given=HELPDESK).policy(eligible_assignment_rules=limit)})
    error = stack.up({"it": forms(world, "eligibility")[1]}, check=False).error
    assert "For an end, use DirectoryRoleEligibilitySchedule" in error


@pytest.mark.parametrize("output", ["id", "object_id", "template_id", "display_name"])
def test_each_output_of_a_directory_role_names_the_role(world, stack, output):
    role = declare("DirectoryRole", display_name="global reader")
    stack.up({"role": role, "twin": role, "it": EntraRoles(world, given=Ref("role", output)).standing()})

    assert truth.entra_roles(world.tenant, seed.BOB_ID) == [GLOBAL_READER]
    assert len(world.writes()) == 1


def test_a_misspelt_directory_role_stops_the_preview(stack):
    error = stack.preview({"it": declare("DirectoryRole", display_name="Global Raeder")}, check=False).error
    assert "Did you mean 'Global Reader'?" in error


def test_the_templates_are_all_the_built_in_roles(stack):
    found = stack.look_up("get_directory_role_templates")

    assert {each["display_name"]: each["object_id"] for each in found["role_templates"]} == TEMPLATE_IDS
    assert found["object_ids"] == [TEMPLATE_IDS[name] for name in sorted(TEMPLATE_IDS, key=str.casefold)]


def test_an_activated_role_is_listed_and_its_object_id_names_the_same_grant(world, stack):
    assert GLOBAL_READER not in stack.look_up("get_directory_roles")["template_ids"]
    stack.up({"it": EntraRoles(world).standing()})
    found, since = stack.look_up("get_directory_roles"), len(world.sim.requests)
    object_id = found["object_ids"][found["template_ids"].index(GLOBAL_READER)]
    assert object_id != GLOBAL_READER

    stack.up(
        {"other": declare("DirectoryRoleMember", role_object_id=object_id, member_object_id=seed.BOB_ID)}
    )

    assert [each.path for each in world.writes(since) if each.status < 300] == []
    assert truth.entra_roles(world.tenant, seed.BOB_ID) == [GLOBAL_READER]
