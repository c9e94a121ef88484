"""What is particular to licences: inheritance, adoption, the usage location, and the group that cannot be deleted."""

from dataclasses import replace

import pytest

from entra_sim import PROFILES, seed
from entra_sim.directory.licenses import ENTRA_P2, OFFICE_E5
from tests.bug_reports.naive import Naive
from tests.cases.licenses import EXCHANGE, SWAY, TEAMS, assign, unassign
from tests.cases.values import ALICE
from tests.export import harness
from tests.support import by_hand, planning, truth
from tests.support.constants import NOBODY
from tests.support.program import Ref, declare
from tests.support.stack import Stack

ALICES, APPROVERS = f"/v1.0/users/{ALICE}", f"/v1.0/groups/{seed.APPROVERS_ID}"
OF_ALICE = declare("UserLicense", user_object_id=ALICE, sku_id=OFFICE_E5)
OF_APPROVERS = declare("GroupLicense", group_object_id=seed.APPROVERS_ID, sku_id=OFFICE_E5)


def licenses(world):
    """The disabled plans, by holder and product."""
    return {key[1:]: plans for key, plans in truth.census(world.tenant).items() if key[0] == "licence"}


@pytest.fixture
def located(world):
    world.tenant.write("PATCH", ALICES, {"usageLocation": "GB"})
    world.wait(600)


@pytest.mark.usefixtures("located")
def test_an_inherited_licence_is_neither_adopted_nor_removed(world, stack):
    assign(world.tenant, APPROVERS, OFFICE_E5, [SWAY])
    world.wait(600)

    result = stack.up({"it": OF_ALICE})
    assert licenses(world)[ALICE, OFFICE_E5] == []
    assert not result.notices

    unassign(world.tenant, ALICES, OFFICE_E5)  # so the destroy is told that what is left is inherited
    world.wait(600)
    stack.destroy()
    assert licenses(world) == {(seed.APPROVERS_ID, OFFICE_E5): [SWAY]}


@pytest.mark.usefixtures("located")
def test_an_adopted_licence_keeps_its_plans_and_its_siblings(world, stack):
    assign(world.tenant, ALICES, OFFICE_E5, [EXCHANGE])
    assign(world.tenant, ALICES, ENTRA_P2)
    world.wait(600)
    before = licenses(world)

    assert any("Adopted" in notice for notice in stack.up({"it": OF_ALICE}).notices)
    assert licenses(world) == before

    stack.destroy()
    assert licenses(world) == {(ALICE, ENTRA_P2): []}


def test_a_licence_that_every_replica_still_shows_is_assigned_again(new_world):
    world = new_world(replace(PROFILES["laggy"], replica_lags=(60, 60)))
    assign(world.tenant, APPROVERS, OFFICE_E5)
    world.wait(600)
    Naive(world).send(
        "POST", f"{APPROVERS}/assignLicense", {"addLicenses": [], "removeLicenses": [OFFICE_E5]}
    )
    assert licenses(world) == {}

    Stack(world).up({"it": OF_APPROVERS})

    assert world.fired("stale_read")
    assert licenses(world) == {(seed.APPROVERS_ID, OFFICE_E5): []}


def test_a_usage_location_that_was_just_set_is_awaited(new_world):
    world = new_world(replace(PROFILES["laggy"], replica_lags=(20, 20)))
    Naive(world).send("PATCH", ALICES, {"usageLocation": "GB"})

    Stack(world).up({"it": OF_ALICE})

    assert 400 in [request.status for request in world.sim.requests]
    assert licenses(world) == {(ALICE, OFFICE_E5): []}


def test_without_a_usage_location_the_error_says_so(stack):
    result = stack.up({"it": OF_ALICE}, check=False)

    assert "Give the user a usage_location" in result.error
    assert result.seconds < 200


@pytest.mark.usefixtures("located")
def test_the_last_seat_is_an_error_at_once(world, stack):
    full = by_hand.new_group(world.tenant, "Full")
    for number in range(25):
        by_hand.add_link(world.tenant, full, by_hand.new_guest(world.tenant, f"g{number}@partner.example"))
    assign(world.tenant, f"/v1.0/groups/{full}", OFFICE_E5)

    result = stack.up({"it": OF_ALICE}, check=False)

    assert "Every seat is taken" in result.error
    assert result.seconds < 30


@pytest.mark.parametrize(
    ("mistake", "says"),
    [
        ({"sku_id": NOBODY}, f"ENTERPRISEPREMIUM ({OFFICE_E5})"),
        ({"disabled_plans": [SWAY, NOBODY]}, f"has no plan {NOBODY}. It has EXCHANGE_S_ENTERPRISE"),
    ],
)
def test_a_wrong_id_stops_the_preview_and_lists_the_right_ones(stack, mistake, says):
    assert says in stack.preview({"it": OF_APPROVERS.edited(**mistake)}, check=False).error


def test_a_product_that_has_lapsed_stops_neither_a_preview_nor_a_destroy(world, stack):
    program = {"it": OF_APPROVERS.edited(disabled_plans=[SWAY])}
    stack.up(program)
    world.sim.licensed = False

    assert stack.preview(program).steps == []
    stack.destroy()
    assert licenses(world) == {}


def test_a_licensed_group_is_destroyed_in_one_run(world, stack):
    group = declare("Group", display_name="Sales", members=[ALICE])
    stack.up({"group": group, "it": OF_APPROVERS.edited(group_object_id=Ref("group"))})
    world.wait(600)

    stack.destroy()

    assert [each for each in world.sim.requests if (each.method, each.status) == ("DELETE", 400)]
    assert not truth.named(world.tenant, "groups", "Sales")


def test_somebody_elses_licence_keeps_the_group_and_the_error_says_why(world, stack):
    stack.up({"group": declare("Group", display_name="Sales")})
    assign(world.tenant, f"/v1.0/groups/{stack['group']['id']}", OFFICE_E5)

    assert "Remove the group's licences first" in stack.destroy(check=False).error
    assert truth.named(world.tenant, "groups", "Sales")


def test_a_plan_names_the_product_and_its_plans(world, stack):
    stack.up({"it": OF_APPROVERS.edited(disabled_plans=[SWAY])})
    world.wait(600)

    shown = str(planning.only(planning.plan(stack, {"it": OF_APPROVERS.edited(disabled_plans=[TEAMS])})))

    assert all(name in shown for name in ("ENTERPRISEPREMIUM", "Approvers", "SWAY", "TEAMS1"))


@pytest.mark.parametrize("options", [{}, {"kind": ["GroupLicense"]}])
def test_a_groups_licence_is_exported_and_protected(new_world, tmp_path, options):
    world = new_world("instant")
    assign(world.tenant, APPROVERS, OFFICE_E5, [TEAMS, SWAY])
    before = truth.census(world.tenant)

    exported = harness.export(world, tmp_path / "program", **options)
    recording = exported.run()
    Stack(world).up(recording.program)

    ((name, declared),) = (each for each in recording.program.items() if each[1].kind == "GroupLicense")
    assert declared.inputs["disabled_plans"] == [TEAMS, SWAY]
    assert name in harness.protected_in(recording)
    assert truth.census(world.tenant) == before


@pytest.mark.usefixtures("located")
def test_plans_that_a_cancelled_adoption_has_changed_are_in_state(world, stack):
    assign(world.tenant, ALICES, OFFICE_E5, [SWAY])
    world.wait(600)

    def has_changed(_request):
        return licenses(world)[ALICE, OFFICE_E5] == [TEAMS]

    result = stack.up({"it": OF_ALICE.edited(disabled_plans=[TEAMS])}, cancel_when=has_changed, check=False)

    assert "changed:   set disabled_plans" in result.error
    assert stack.entry("it")
