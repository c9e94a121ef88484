"""Objects that exist are taken over only when the program names them, and destroy leaves them."""

import pytest

from entra_sim import seed
from entra_sim.arm import fixed
from tests.cases import CASES
from tests.support import by_hand, truth
from tests.support.constants import NOBODY
from tests.support.program import declare

ALICE = {"user_principal_name": "alice@example.com", "display_name": "Alice Adams"}
EXISTING = {
    "Group": (f"/beta/groups/{seed.APPROVERS_ID}", {"display_name": "Approvers"}, "description"),
    "User": (f"/beta/users/{seed.ALICE_ID}", ALICE, "department"),
    "ServicePrincipal": (
        f"/beta/servicePrincipals/{seed.PORTAL_ID}",
        {"client_id": seed.PORTAL_APP_ID},
        "notes",
    ),
    "Application": ("/beta/applications/{app}", {"display_name": "By hand"}, "notes"),
}


@pytest.fixture
def profile():
    return "instant"


@pytest.mark.parametrize("kind", EXISTING)
def test_only_what_is_declared_changes_on_what_is_taken_over(world, stack, kind):
    path, inputs, text = EXISTING[kind]
    path = path.format(app=by_hand.new_application(world.tenant, tags=["theirs"])["id"])
    before = world.tenant.get(path)
    # pulumi-azuread's ids are paths.
    taken = declare(kind, existing_id=path.removeprefix("/beta"), **inputs)

    assert "Took over" in stack.up({"it": taken}).notices[0]
    assert stack["it"]["object_id"] == before["id"]
    assert not world.writes()

    stack.up({"it": taken.edited(**{text: "Ours now"})})
    stack.destroy()
    assert world.tenant.get(path) == before | {text: "Ours now"}


def test_an_identity_is_taken_over_with_its_principal(world, stack):
    before = world.tenant.get(fixed.EXISTING_IDENTITY)["properties"]
    taken = declare(
        "UserAssignedIdentity", resource_group_name="example", existing_id=fixed.EXISTING_IDENTITY
    )

    stack.up({"it": taken.edited(tags={"team": "a"})})
    assert stack["it"]["principal_id"] == before["principalId"]
    stack.destroy()

    live = world.tenant.get(fixed.EXISTING_IDENTITY)
    assert (live["properties"], live["tags"]) == (before, {"team": "a"})


@pytest.mark.parametrize(
    ("declared", "existing_id"),
    [
        (declare("User", password="correct-Horse-1", **ALICE), seed.ALICE_ID),
        (declare("ServicePrincipal", client_id=seed.PORTAL_APP_ID), seed.PORTAL_ID),
        (declare("Group", display_name="approvers", prevent_duplicate_names=True), seed.APPROVERS_ID),
        (
            declare("UserAssignedIdentity", resource_group_name="example", name="monitoring"),
            fixed.EXISTING_IDENTITY,
        ),
    ],
    ids=lambda value: getattr(value, "kind", ""),
)
def test_somebody_elses_object_is_refused_with_the_argument_that_takes_it_over(
    world, stack, declared, existing_id
):
    assert f'existing_id="{existing_id}"' in stack.up({"it": declared}, check=False).error
    assert not world.writes()


@pytest.mark.parametrize(
    ("kind", "make"), [("Group", by_hand.new_group), ("Application", by_hand.new_application)]
)
def test_a_display_name_is_no_key_unless_duplicates_are_prevented(world, stack, kind, make):
    make(world.tenant, "Taken")
    stack.up({"it": declare(kind, display_name="Taken")})
    assert len(truth.named(world.tenant, f"{kind.lower()}s", "Taken")) == 2

    careful = declare(kind, display_name="Free", prevent_duplicate_names=True)
    stack.up({"it": careful})
    assert "already exists" in stack.up({"it": careful.edited(display_name="Taken")}, check=False).error
    assert truth.named(world.tenant, f"{kind.lower()}s", "Free")


def test_use_existing_takes_over_a_service_principal_or_makes_one(world, stack):
    ours = by_hand.new_application(world.tenant)["appId"]
    before = world.tenant.ids("/v1.0/servicePrincipals")

    stack.up(
        {
            app: declare("ServicePrincipal", client_id=app, use_existing=True)
            for app in (seed.GRAPH_APP_ID, ours)
        }
    )
    assert stack[seed.GRAPH_APP_ID]["app_role_ids"] == seed.GRAPH_ROLES
    assert world.tenant.ids("/v1.0/servicePrincipals") == before | {stack[ours]["id"]}

    stack.destroy()
    assert world.tenant.ids("/v1.0/servicePrincipals") == before


def test_the_links_of_a_group_that_stays_are_revoked_and_others_kept(world, stack):
    taken = declare("Group", display_name="Approvers", existing_id=seed.APPROVERS_ID, members=[seed.BOB_ID])
    stack.up({"it": taken})
    assert truth.members(world.tenant, seed.APPROVERS_ID) == {seed.ALICE_ID, seed.BOB_ID}
    stack.destroy()
    assert truth.members(world.tenant, seed.APPROVERS_ID) == {seed.ALICE_ID}


def test_what_azure_cannot_change_on_a_taken_group_is_an_error(world, stack):
    taken = declare("Group", display_name="Approvers", existing_id=seed.APPROVERS_ID, assignable_to_role=True)
    assert "assignable_to_role is false, not true" in stack.up({"it": taken}, check=False).error
    assert not world.writes()


def test_an_id_that_names_nothing_is_an_error(world, stack):
    result = stack.up({"it": declare("Group", display_name="Typo", existing_id=NOBODY)}, check=False)
    assert "Check the id" in result.error
    assert not world.writes()


def test_a_taken_user_keeps_the_password_unless_one_is_declared(world, stack):
    def changed():
        return world.tenant.get(f"/beta/users/{seed.ALICE_ID}")["lastPasswordChangeDateTime"]

    world.wait(60)
    before = changed()
    stack.up({"it": declare("User", existing_id=seed.ALICE_ID, password="correct-Horse-1", **ALICE)})
    assert changed() != before


def test_renaming_a_user_to_a_taken_name_does_not_cost_the_whole_deadline(stack):
    erin = declare(
        "User", user_principal_name="erin@example.com", display_name="Erin", password="correct-Horse-1"
    )
    stack.up({"it": erin})
    result = stack.up({"it": erin.edited(user_principal_name="bob@example.com")}, check=False)
    assert "Another user has that sign-in name" in result.error
    assert result.seconds < 300


@pytest.mark.parametrize("kind", ["Group", "Application", "User", "ServicePrincipal", "UserAssignedIdentity"])
def test_naming_the_object_that_a_resource_has_changes_nothing(world, stack, kind):
    program = CASES[kind].program
    stack.up(program)
    since = len(world.sim.requests)

    for edited in (program["it"].edited(existing_id=stack["it"]["id"]), program["it"]):
        assert stack.up(program | {"it": edited}).steps == [("update", "it")]

    assert not world.writes(since)


def test_declaring_what_a_group_already_is_does_not_replace_it(world, stack):
    group = declare("Group", display_name="Operators")
    stack.up({"it": group})
    spelt_out = group.edited(assignable_to_role=False, mail_enabled=False, types=[], behaviors=[])
    assert "replace" not in dict(stack.up({"it": spelt_out}).steps)
    assert len(world.writes()) == 1
