"""The rules of effective access, each on a tenant that is small enough to check by eye."""

import httpx
import pytest

from entra_sim.arm import fixed
from entra_sim.core.times import iso
from tests.access.harness import GLOBAL_ADMINISTRATOR, document
from tests.support.times import DAY

ADMINS = {"display_name": "Admins", "assignable_to_role": True}
HOLDS = {"principal": "Admins", "entra_role": GLOBAL_ADMINISTRATOR}
ALICE, BOB, CAROL = "Alice Adams", "Bob Brown", "Carol Chen"
APPROVAL = {"activation_rules": {"approvers": [ALICE], "maximum_duration": "PT2H"}}
CONDITION = "@Resource[Microsoft.Storage/storageAccounts:name] StringEquals 'logs'"


def eligible(principal, days=90, **target):
    return {"principal": principal, "duration": f"P{days}D", **target}


def test_an_azure_role_passes_through_any_depth_and_an_app_role_reaches_direct_members(describe, rows):
    describe(
        groups=[
            {"display_name": "Outer", "members": [ALICE, "Middle"]},
            {"display_name": "Middle", "members": ["Inner"]},
            {"display_name": "Inner", "members": [BOB]},
            {"display_name": "Eligible", "members": [CAROL]},
        ],
        assignments=[
            {"principal": "Outer", "azure_role": "Reader"},
            {"principal": "Outer", "app_role": "Portal.User", "scope": "Portal"},
        ],
        eligibilities=[eligible("Eligible", member_of="Outer")],
    )

    assert rows(roles="Reader").keys() == {ALICE, BOB, CAROL}
    assert rows(roles="Portal.User").keys() == {ALICE, CAROL}


def test_protections_add_up_along_a_path_which_ends_with_its_first_end(world, describe, rows):
    describe(
        groups=[ADMINS, {"display_name": "On call", "members": [BOB]}],
        policies=[{"member_of": "Admins", **APPROVAL}],
        eligibilities=[eligible("On call", 30, member_of="Admins"), eligible(days=90, **HOLDS)],
    )
    end = iso(int(world.now) + 30 * DAY)

    bob = rows(roles=GLOBAL_ADMINISTRATOR)[BOB]

    assert bob["path_text"] == (
        "member of 'On call', which is an eligible member of 'Admins', which is eligible for Global Administrator"
    )
    assert (bob["state"], bob["ends_at"], bob["is_active_now"]) == ("eligible", end, False)
    assert bob["protections"] == {
        "approval": True,
        "mfa": True,
        "authentication_contexts": [],
        "longest_activation": "PT2H",
        "is_complete": True,
    }


def test_an_owner_gets_round_the_members_approval_and_that_path_decides(describe, rows):
    describe(
        groups=[ADMINS | {"owners": [BOB]}],
        policies=[{"member_of": "Admins", **APPROVAL}],
        assignments=[HOLDS],
        eligibilities=[
            eligible(BOB, member_of="Admins"),
            eligible(CAROL, member_of="Admins"),
            eligible(CAROL, owner_of="Admins"),
        ],
    )

    found = rows(roles=GLOBAL_ADMINISTRATOR)

    assert (found[BOB]["state"], found[BOB]["protections"]) == ("owner", None)
    assert [each["protections"]["approval"] for each in (found[CAROL], *found[CAROL]["other_paths"])] == [
        False,
        True,
    ]


def test_each_way_of_holding_is_told_apart(world, describe, rows):
    role, users = {"entra_role": "Reports Reader"}, [f"{name}@example.com" for name in "abcde"]
    describe(
        users=users,
        assignments=[
            {"principal": "a", **role},
            {"principal": "b", "duration": "P9D", **role},
            {"principal": "c", "start": iso(world.now + DAY), "duration": "P9D", **role},
        ],
        eligibilities=[eligible("d", **role), eligible("e", **role)],
        activations=[{"principal": "e", "duration": "PT1H", **role}],
    )

    found = rows(roles="Reports Reader")

    assert {name: [each["state"] for each in (row, *row["other_paths"])] for name, row in found.items()} == {
        "a": ["standing"],
        "b": ["time-bound"],
        "c": ["future"],
        "d": ["eligible"],
        "e": ["eligible", "activated"],
    }
    assert {name for name, row in found.items() if row["is_active_now"]} == {"a", "b", "e"}


def test_a_cycle_ends_and_nobody_is_listed_the_long_way_round(describe, rows):
    describe(
        groups=[
            ADMINS | {"members": [ALICE]},
            {"display_name": "A", "members": [BOB, "B"]},
            {"display_name": "B", "members": [CAROL, "A"]},
        ],
        assignments=[HOLDS],
        eligibilities=[eligible("A", member_of="Admins"), eligible("Admins", member_of="B")],
    )

    found = rows(roles=GLOBAL_ADMINISTRATOR)

    assert {name: (len(row["path"]), row["other_paths"]) for name, row in found.items()} == {
        ALICE: (2, []),
        BOB: (3, []),
        CAROL: (4, []),
    }


def test_a_role_flows_down_and_its_policy_does_not(describe, audit):
    describe(
        policies=[{"azure_role": "Reader", "scope": "platform", **APPROVAL}],
        eligibilities=[
            eligible(ALICE, azure_role="Reader", scope="platform"),
            eligible(BOB, azure_role="Reader", scope=fixed.RESOURCE_GROUP, condition=CONDITION),
            eligible(CAROL, azure_role="Reader", scope=fixed.WEB_APP),
        ],
    )

    def at(scope, **options):
        found = document(audit(roles="Reader", scopes=scope, **options))["access"]
        return {row["principal_name"]: (row["protections"]["approval"], row["condition"]) for row in found}

    assert at(fixed.RESOURCE_GROUP.upper()) == {ALICE: (True, None), BOB: (False, CONDITION)}
    assert at("platform").keys() == {ALICE}
    assert at("platform", below=True).keys() == {ALICE, BOB, CAROL}
    assert "Below that scope: 2 more grants" in audit(roles="Reader", scopes=fixed.SUBSCRIPTION).notes[0]


@pytest.mark.parametrize(("reaches_below", "limited"), [(True, {BOB}), (False, set())])
def test_a_deny_assignment_is_named_beside_those_whom_it_binds(describe, rows, reaches_below, limited):
    describe(
        assignments=[
            {"principal": each, "azure_role": "Contributor", "scope": "example"} for each in (ALICE, BOB)
        ],
        deny_assignments=[
            {"name": "Keep", "scope": "platform", "excluded": ["Approvers"], "reaches_below": reaches_below}
        ],
    )

    assert {
        name for name, row in rows(roles="Contributor").items() if row["deny_assignments"] == ["Keep"]
    } == limited


def test_a_group_with_nobody_behind_it_is_listed_itself(describe, rows):
    describe(
        groups=[ADMINS, {"display_name": "Outer", "members": ["Approvers"]}],
        assignments=[HOLDS, {"principal": "Outer", "app_role": "Portal.User", "scope": "Portal"}],
    )

    assert rows(roles=GLOBAL_ADMINISTRATOR)["Admins"]["principal_type"] == "group"
    assert rows(roles="Portal.User").keys() == {"Outer"}


def test_a_resellers_group_is_not_called_deleted(world, describe, rows, id_of):
    describe(assignments=[{"principal": BOB, "azure_role": "Reader"}], deleted=[(bob := id_of(BOB))])
    world.on_response = lambda request, response: (
        request.url.path.endswith("/roleAssignments")
        and httpx.Response(200, content=response.read().replace(b'"User"', b'"ForeignGroup"'))
    )

    assert rows(roles="Reader")[bob]["principal_flags"] == ["foreign"]


def test_a_standing_role_from_above_is_not_hidden_by_an_eligibility_for_it(describe, rows):
    role = {"azure_role": "Reader", "scope": "platform"}
    describe(assignments=[{"principal": BOB, **role}], eligibilities=[eligible(BOB, **role)])

    bob = rows(roles="Reader", scopes=fixed.SUBSCRIPTION)[BOB]

    assert [each["state"] for each in (bob, *bob["other_paths"])] == ["standing", "eligible"]
