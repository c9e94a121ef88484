"""What `plan` and `audit` say of custom roles, and of roles at scopes outside the usual tree."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from entra_provider.access.actions import azure_role_gains
from entra_provider.converge.inspection.forecast import Action
from entra_sim import seed
from entra_sim.arm import fixed, fresh, rbac
from tests.access.harness import document
from tests.access.test_changes import BOB, BROADENS, PASSES, UNKNOWN, lines, role, verdicts
from tests.bug_reports.test_governance import IN_UNIT, OUTSIDE_RESOURCE_GROUPS, UNIT
from tests.support import truth
from tests.support.constants import ACTIVE, ELIGIBLE
from tests.support.custom_roles import NAME, SORTS, InAzure, InEntra
from tests.support.planes import AzureRoles, EntraRoles
from tests.support.planning import only, plan
from tests.support.program import Ref, declare

GRANTS_ROLES = [{"actions": ["Microsoft.Authorization/roleAssignments/write"]}]


@pytest.fixture(params=SORTS)
def sort(request, world):
    return request.param(world)


@pytest.mark.parametrize("output", [2, None])
def test_the_grants_of_a_new_role_are_shown_by_its_name(stack, sort, output):
    program = {"role": sort.role()} | sort.uses(NAME if output is None else Ref("role", sort.outputs[output]))

    planned = plan(stack, program)

    assert {each.forecast.action for each in planned.entries} == {Action.CREATE}
    assert sum("role 'role' (new)" in each.forecast.label for each in planned.entries) == 4
    gains = [line for line in lines(stack, program) if line.startswith("gains")]
    assert len(gains) == 3
    assert all(NAME in line for line in gains)


def test_a_role_that_gains_an_action_broadens_and_one_that_loses_it_does_not(world, stack, sort):
    stack.up({"it": sort.role()})
    wider = {"it": sort.role(permissions=sort.wide)}

    (change,) = only(plan(stack, wider)).changes
    (actions,) = sort.wide[0].values()
    assert (change.weakens, str(change)) == (True, f"in permissions, the program adds {actions[-1]}")
    # Only Graph knows which actions make a role privileged.
    assert verdicts(stack, wider) == (BROADENS, UNKNOWN if isinstance(sort, InEntra) else PASSES)

    stack.up(wider)
    assert verdicts(stack, {"it": sort.role(description="Narrower")}) == (PASSES, PASSES)


def test_an_azure_role_is_as_privileged_as_the_run_makes_it(world, stack):
    sort = InAzure(world)
    granted = {"it": role(Ref("role"))}
    assert verdicts(stack, granted | {"role": sort.role()}) == (BROADENS, PASSES)
    assert verdicts(stack, granted | {"role": sort.role(permissions=GRANTS_ROLES)}) == (BROADENS, BROADENS)

    stack.up(granted | {"role": sort.role()})
    assert verdicts(stack, granted | {"role": sort.role(permissions=GRANTS_ROLES)}) == (BROADENS, BROADENS)


def test_permissions_that_are_not_known_yet_do_not_pass(stack, sort):
    stack.up({"it": sort.role()})
    [(name, _)] = sort.narrow[0].items()
    program = {"it": sort.role(permissions=[{name: [Ref("unit", "description")]}])} | UNIT
    assert verdicts(stack, program) == (UNKNOWN, UNKNOWN)


def test_the_plan_of_a_destroy_names_only_the_grants_that_would_stop_it(stack, sort):
    stack.up({"it": sort.role()} | sort.uses(Ref("it")))
    assert (only(plan(stack)).action, only(plan(stack)).warnings) == (Action.DELETE, [])

    sort.plane(stack["it"]["id"], principal=seed.ALICE_ID).ask(ELIGIBLE, "adminAssign")
    found = only(plan(stack))
    assert found.action is Action.FAIL
    assert "the eligibility" in found.reason
    assert "Alice" in found.reason


def test_the_plan_of_a_replacement_does_not_take_its_own_grants_for_obstacles(stack, sort):
    program = {"it": sort.role()} | sort.uses(Ref("it"))
    stack.up(program)
    found = [each.forecast for each in plan(stack, program, replace=["it"]).entries]
    assert [each for each in found if each.warnings or each.action in (Action.FAIL, Action.UNKNOWN)] == []


def test_a_grant_through_a_directory_role_is_shown_by_name(stack):
    member = declare(
        "DirectoryRoleMember", role_object_id=Ref("role", "object_id"), member_object_id=seed.BOB_ID
    )
    program = {"role": declare("DirectoryRole", display_name="Global Administrator"), "it": member}
    assert lines(stack, program)[0] == f"gains      {BOB}: Global Administrator (privileged)"


def test_a_role_over_a_unit_that_is_still_to_be_made_is_shown_with_that_unit(stack):
    member = {"role_object_id": "Helpdesk Administrator", "member_object_id": seed.BOB_ID}
    program = UNIT | {
        "it": declare("AdministrativeUnitRoleMember", administrative_unit_object_id=Ref("unit"), **member)
    }
    assert "Helpdesk Administrator over 'unit' (privileged)" in lines(stack, program)[0]


SPACE = ["a/read", "a/write", "a/b/read", "a/b/write", "a/c/read", "d/read", "d/e/write"]
PATTERNS = st.lists(
    st.sampled_from([*SPACE, "*", "a/*", "a/b/*", "*/read", "a/*/read", "A/*/WRITE"]), max_size=2
)
BLOCKS = st.lists(st.fixed_dictionaries({"actions": PATTERNS, "not_actions": PATTERNS}), max_size=2)


def allowed(blocks):
    """As the simulator judges a request."""
    return {
        action
        for action in SPACE
        for each in blocks
        if rbac._covers(each["actions"], action) and not rbac._covers(each["not_actions"], action)
    }


@given(BLOCKS, BLOCKS)
def test_no_gain_of_an_azure_role_is_missed(before, after):
    assert azure_role_gains(before, after) or allowed(after) <= allowed(before)
    assert not azure_role_gains(before, before)


@pytest.mark.parametrize(
    ("before", "after", "gains"),
    [
        ({"actions": ["a/*"]}, {"actions": ["A/b/read", "a/*/write"]}, False),
        ({"actions": ["*"], "not_actions": ["a/write"]}, {"actions": ["d/*"]}, False),
        ({"actions": ["*"], "not_actions": ["a/write"]}, {"actions": ["*"], "not_actions": ["a/*"]}, False),
        ({"actions": ["*"], "not_actions": ["a/write"]}, {"actions": ["*"]}, True),
        ({"actions": ["*"]}, {"data_actions": ["a/read"]}, True),
        ({"data_actions": ["a/*"], "not_data_actions": ["a/write"]}, {"data_actions": ["a/write"]}, True),
    ],
)
def test_wildcards_and_exceptions_count_by_what_they_allow(before, after, gains):
    assert azure_role_gains([before], [after]) == gains


@pytest.fixture
def at_the_root(world):
    with world.sim.arranging() as tenant:
        for scope in OUTSIDE_RESOURCE_GROUPS:
            fresh.add(tenant, scope)
        fresh.set_deployer_role(tenant, "Owner", "/")


@pytest.mark.usefixtures("at_the_root")
@pytest.mark.parametrize("scope", OUTSIDE_RESOURCE_GROUPS)
def test_a_role_outside_any_resource_group_is_planned_and_audited(stack, audit, scope):
    program = {"it": role("Contributor", scope)}
    assert verdicts(stack, program) == (BROADENS, BROADENS)
    assert "resource group" not in only(plan(stack, program)).label
    stack.up(program)

    # The whole audit reads the management groups and what is in them. Those also show the roles at `/`.
    asked = {"scopes": scope} if scope.startswith("/providers/") else {}
    found = document(audit(roles="Contributor", stacks=[stack], **asked))

    assert found["gaps"] == []
    assert [(row["principal_name"], row["scope"].lower()) for row in found["access"]] == [
        ("Bob Brown", scope.lower())
    ]
    assert lines(stack)[0].startswith(f"loses      {BOB}: Contributor")


@pytest.mark.usefixtures("at_the_root")
def test_pim_governs_a_resource_directly_in_a_subscription_and_no_scope_of_the_tenant(world, stack):
    *of_the_tenant, resource = OUTSIDE_RESOURCE_GROUPS
    plane = AzureRoles(world, resource)
    stack.up({"it": plane.schedule(ELIGIBLE, days=30)})
    assert plane.only(ELIGIBLE).days == 30

    for scope in of_the_tenant:
        program = {"it": AzureRoles(world, scope).schedule(ELIGIBLE, days=30)}
        assert "only a RoleAssignment" in stack.preview(program, check=False).error


@pytest.mark.parametrize(
    "scope",
    [
        "",
        " ",
        "//",
        "/providers",
        "/providers/Microsoft.Management",
        "/providers/Microsoft.Billing/billingAccounts/1234",
        f"{fixed.SUBSCRIPTION}/providers/Microsoft.Security",
        f"{fixed.SUBSCRIPTION}/providers/Microsoft.Authorization/roleDefinitions/{seed.BOB_ID}",
    ],
)
def test_an_empty_or_partial_scope_is_not_taken_for_a_wide_one(stack, scope):
    assert "is not a scope" in stack.preview({"it": role(scope=scope)}, check=False).error


def test_the_owner_of_the_root_management_group_is_told_that_the_root_is_another_scope(stack):
    error = stack.up({"it": role(scope="/")}, check=False).error
    assert "Microsoft.Authorization/roleAssignments/write" in error
    assert " at /." in error


def test_an_identity_in_a_second_subscription_gets_a_role_in_the_first(world, stack, describe, rows):
    second = "22222222-0000-4000-8000-000000000002"
    describe(
        subscriptions=[{"display_name": "Second", "id": second}],
        resources=[f"/subscriptions/{second}/resourceGroups/shared"],
    )
    identity = declare(
        "UserAssignedIdentity", name="deploy", resource_group_name="shared", subscription_id=second
    )
    program = {"identity": identity, "it": role("Contributor", who=Ref("identity", "principal_id"))}
    assert "Contributor" in lines(stack, program)[0]

    stack.up(program)

    assert world.tenant.get(stack["identity"]["id"])["id"].startswith(f"/subscriptions/{second}/")
    assert len(truth.azure_roles_of(world.tenant, stack["identity"]["principal_id"])) == 1
    assert rows(roles="Contributor")["deploy"]["scope"] == fixed.SUBSCRIPTION


@pytest.mark.parametrize("what", ["standing", ELIGIBLE, ACTIVE])
@pytest.mark.parametrize("name", ["Helpdesk Administrator", NAME])
def test_an_entra_role_over_a_unit_is_planned_and_audited_as_that(world, stack, rows, what, name):
    plane = EntraRoles(world, scope=IN_UNIT, given=Ref("role") if name == NAME else name)
    grant = plane.standing() if what == "standing" else plane.schedule(what, days=30)
    program = UNIT | {"role": InEntra(world).role(), "it": grant}
    stack.up(UNIT)
    gain = lines(stack, program)[0]
    assert gain.startswith(f"gains      {BOB}: {name}")
    assert "Sales" in gain

    stack.up(program)

    assert rows(roles=name)["Bob Brown"]["scope"].lower() == stack.value_of(IN_UNIT).lower()
