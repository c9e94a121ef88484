"""The access changes of a plan as a reviewer reads them, and the gate's verdict on each."""

import httpx
import pytest

from entra_provider.commands.plan.access import Options
from entra_provider.commands.plan.formats import FORMATS, as_text
from entra_provider.commands.plan.gate import Gate
from entra_provider.commands.plan.previewing import _MAY_GRANT
from entra_provider.inventory.reader import NoProgress
from entra_sim import seed
from entra_sim.arm import fixed
from tests.access.harness import GLOBAL_ADMINISTRATOR, access_in_plan
from tests.access.test_gaps import NEEDED, only_reader_at
from tests.access.test_paths import ADMINS, APPROVAL, CONDITION, HOLDS, eligible
from tests.support.planning import plan
from tests.support.program import Ref, declare

BOB = "Bob Brown (bob@example.com)"
BROADENS, PASSES, UNKNOWN = "broadens", "passes", "could not tell"


@pytest.fixture
def on_call(describe, id_of):
    """A group that is eligible for a group that holds Global Administrator."""
    describe(
        groups=[ADMINS, "On call"],
        policies=[
            {"member_of": "Admins", "eligible_assignment_rules": {"expiration_required": False}, **APPROVAL}
        ],
        assignments=[HOLDS],
        eligibilities=[{"principal": "On call", "member_of": "Admins"}],
    )
    return id_of("On call")


def joins(group, who=seed.BOB_ID):
    return declare("GroupMember", group_object_id=group, member_object_id=who)


def role(name="Reader", scope=fixed.SUBSCRIPTION, who=seed.BOB_ID, **more):
    return declare("RoleAssignment", scope=scope, role_definition_name=name, principal_id=who, **more)


def lines(stack, program=None):
    text = as_text(plan(stack, program, access=Options()))
    return text.partition("ACCESS\n")[2].partition("\n\n")[0].splitlines()


def verdicts(stack, program=None, **options):
    """Of the whole gate, and of the one for privileged roles."""
    planned = plan(stack, program, gate=Gate(), **options)
    return planned.verdict, Gate(only_privileged=True).verdict(planned.access)


def test_joining_a_group_that_is_eligible_for_an_administrators_group_reads_as_that(stack, on_call):
    assert lines(stack, {"it": joins(on_call)}) == [
        f"gains      {BOB}: Global Administrator (privileged)",
        "             path     member of 'On call', which is an eligible member of 'Admins', which holds "
        "Global Administrator",
        "             terms    eligible; activation: approval, up to 2 h",
    ]
    assert verdicts(stack, {"it": joins(on_call)}) == (BROADENS, BROADENS)


def test_an_offboarding_says_what_is_kept_and_what_else_remains(stack, describe, on_call):
    stack.up({"it": joins(on_call)})
    describe(
        groups=[{"display_name": "Readers", "owners": ["Bob Brown"]}],
        assignments=[HOLDS | {"principal": "Bob Brown"}, {"principal": "Readers", "azure_role": "Reader"}],
    )

    shown = lines(stack, {})

    assert [line for line in shown if line.startswith(("loses", "keeps"))] == [
        f"loses      {BOB}: membership of 'Admins'",
        f"keeps      {BOB}: Global Administrator (privileged)",
    ]
    assert shown[-1] == (
        f"remains    {BOB} still holds: Global Administrator (privileged); Reader at 'Simulated subscription', as "
        "owner of 'Readers', which holds Reader at 'Simulated subscription'; ownership of 'Readers'"
    )
    assert verdicts(stack, {}) == (PASSES, PASSES)


def test_an_activation_outlasts_the_eligibility_and_the_plan_says_until_when(stack, describe):
    stack.up(
        {
            "it": declare(
                "DirectoryRoleEligibilitySchedule",
                role_definition_id=GLOBAL_ADMINISTRATOR,
                principal_id=seed.BOB_ID,
                duration="P9D",
            )
        }
    )
    describe(activations=[HOLDS | {"principal": "Bob Brown", "duration": "PT4H"}])

    (change,) = access_in_plan(stack, {})["changes"]

    assert (change["change"], change["after"]["state"]) == ("narrows", "activated")


def test_a_deleted_user_loses_what_others_gave_them(stack, describe):
    user = declare(
        "User", user_principal_name="dee@example.com", display_name="Dee", password="Correct-horse-9"
    )
    stack.up({"it": user})
    describe(eligibilities=[eligible("Dee", entra_role="Reports Reader")])

    assert lines(stack)[0] == "loses      Dee (dee@example.com): Reports Reader"
    assert lines(stack, {"it": user.edited(account_enabled=False)}) == [
        "remains    Dee (dee@example.com) still holds: Reports Reader"
    ]


def test_enabling_an_account_matters_as_much_as_its_roles(stack, describe):
    user = declare(
        "User", user_principal_name="dee@example.com", display_name="Dee", password="Correct-horse-9"
    )
    stack.up({"it": user.edited(account_enabled=False)})
    enabled = {"it": user.edited(account_enabled=True)}

    assert verdicts(stack, enabled) == (BROADENS, PASSES)
    describe(assignments=[HOLDS | {"principal": "Dee"}])
    assert verdicts(stack, enabled) == (BROADENS, BROADENS)


def test_what_does_not_exist_yet_goes_by_its_resources_name(stack):
    program = {
        "ana": declare(
            "Invitation", user_email_address="ana@partner.example", redirect_url="https://example.com"
        ),
        "team": declare("Group", display_name="Partners", members=[Ref("ana")]),
        "empty": declare("Group", display_name="Empty"),
        "first": role(who=Ref("team")),
        "second": role("Owner", who=Ref("empty")),
    }

    assert [line.strip() for line in lines(stack, program) if "terms" not in line] == [
        "gains      group 'empty' (new): Owner at 'Simulated subscription' (privileged)",
        "path     holds Owner at 'Simulated subscription' directly",
        "gains      user 'ana' (new): Reader at 'Simulated subscription'",
        "path     member of 'team' (new), which holds Reader at 'Simulated subscription'",
    ]


def test_a_wrong_id_is_still_a_gain(stack):
    program = {"it": role(who="11111111-1111-4111-8111-111111111111")}

    assert "(not found)" in lines(stack, program)[0]
    assert verdicts(stack, program) == (BROADENS, PASSES)


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (role(), role(description="For the reports"), PASSES),
        (role(), role(scope=fixed.RESOURCE_GROUP), PASSES),
        (role(scope=fixed.RESOURCE_GROUP), role(), BROADENS),
        (role(), role(scope=fixed.MANAGEMENT_GROUP), BROADENS),
        (role(), role(condition=CONDITION), PASSES),
        (role(condition=CONDITION), role(), PASSES),  # an unset condition stays
        (role(condition=CONDITION), role(condition=""), BROADENS),
        (role(condition=CONDITION), role(condition=CONDITION.replace("logs", "keys")), BROADENS),
    ],
)
def test_the_gate_on_an_edited_role(stack, before, after, expected):
    stack.up({"it": before})

    assert verdicts(stack, {"it": after}) == (expected, PASSES)
    assert "loses" not in {
        each["change"] for each in access_in_plan(stack, {"it": after})["changes"] if expected == BROADENS
    }


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({"duration": "P60D"}, BROADENS),
        ({"duration": None, "permanent_assignment": True}, BROADENS),
        ({"duration": "P9D"}, PASSES),
        ({"justification": "Another reason"}, PASSES),
    ],
)
def test_the_gate_on_an_edited_term(world, stack, edit, expected):
    eligibility = declare(
        "DirectoryRoleEligibilitySchedule",
        role_definition_id=GLOBAL_ADMINISTRATOR,
        principal_id=seed.BOB_ID,
        duration="P30D",
    )
    stack.up({"it": eligibility})
    world.wait(3600)

    assert verdicts(stack, {"it": eligibility.edited(**edit)}) == (expected, expected)


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ({"require_approval": False}, BROADENS),
        ({"maximum_duration": "PT3H"}, BROADENS),
        ({"require_justification": False}, BROADENS),
        ({"maximum_duration": "PT1H", "require_multifactor_authentication": True}, PASSES),
    ],
)
def test_a_groups_policy_matters_as_much_as_the_groups_roles(stack, on_call, id_of, rules, expected):
    policy = declare(
        "GroupRoleManagementPolicy", group_id=id_of("Admins"), role_id="member", activation_rules=rules
    )
    harmless = policy.edited(group_id=seed.APPROVERS_ID, activation_rules={"maximum_duration": "PT9H"})

    assert verdicts(stack, {"it": policy}) == (expected, expected)
    assert verdicts(stack, {"it": harmless}) == (BROADENS, PASSES)


def test_a_role_that_moves_to_a_group_of_those_who_have_it_passes(stack):
    stack.up({"it": role(who=seed.ALICE_ID)})
    moved = {"it": role(who=seed.APPROVERS_ID)}

    assert [each["change"] for each in access_in_plan(stack, moved)["changes"]] == ["keeps"]
    assert verdicts(stack, moved) == (PASSES, PASSES)


def test_adopting_what_exists_passes_and_a_quiet_plan_reads_no_access(world, stack, describe):
    describe(assignments=[{"principal": "Bob Brown", "azure_role": "Owner"}])

    planned = plan(stack, {"it": role("Owner")}, gate=Gate())

    assert (planned.verdict, planned.access) == (PASSES, [])
    assert "Nobody gains or loses access." in as_text(planned)


def test_a_listed_role_counts_as_privileged(stack):
    assert verdicts(stack, {"it": role()}, access=Options(privileged_roles=["read*"])) == (BROADENS, BROADENS)


def test_leaving_a_denied_group_broadens(stack, describe):
    stack.up({"it": joins(seed.APPROVERS_ID)})
    describe(
        assignments=[{"principal": "Bob Brown", "azure_role": "Owner"}],
        deny_assignments=[{"name": "Keep", "scope": "example", "principals": ["Approvers"]}],
    )

    assert f"weakens    {BOB} is no longer bound by the deny assignment 'Keep'" in "\n".join(lines(stack, {}))
    assert verdicts(stack, {}) == (BROADENS, BROADENS)


def test_the_gate_cannot_tell_what_a_rule_will_match(stack, describe):
    user = declare(
        "User", user_principal_name="dee@example.com", display_name="Dee", password="Correct-horse-9"
    )
    stack.up({"it": user})
    describe(
        groups=[{"display_name": "Sales", "membership_rule": 'user.department -eq "Sales"'}],
        assignments=[{"principal": "Sales", "azure_role": "Owner"}],
    )
    rule = {
        "types": ["DynamicMembership"],
        "dynamic_membership": {"enabled": True, "rule": 'user.city -eq "Ulm"'},
    }

    assert verdicts(stack, {"it": user.edited(department="Sales")}) == (UNKNOWN, UNKNOWN)
    assert verdicts(stack, {"it": user.edited(job_title="Clerk")}) == (PASSES, PASSES)
    assert verdicts(stack, {"it": user, "new": declare("Group", display_name="Ulm", **rule)}) == (
        UNKNOWN,
        PASSES,
    )


def test_the_gate_cannot_tell_who_a_computed_principal_is(stack):
    host = {
        "host": declare(
            "IdentityAttachment", resource_id=fixed.WEB_APP, identity_ids=[], system_assigned=True
        )
    }

    assert verdicts(stack, host | {"it": role(who=Ref("host", "principal_id"))}) == (UNKNOWN, PASSES)
    assert verdicts(stack, host | {"it": role("Owner", who=Ref("host", "principal_id"))}) == (
        UNKNOWN,
        UNKNOWN,
    )


def test_a_gap_stops_the_gate_only_if_it_could_hide_a_gain(world, stack, describe):
    stack.up({"it": joins(seed.APPROVERS_ID)})
    only_reader_at(world, describe, fixed.SUBSCRIPTION)
    another = {"it": joins(seed.APPROVERS_ID, seed.CAROL_ID)}

    assert verdicts(stack, another) == (BROADENS, UNKNOWN)
    assert verdicts(stack, another, access=Options(without_azure=True)) == (BROADENS, PASSES)
    assert "Azure was not searched" in as_text(plan(stack, another, access=Options(without_azure=True)))
    assert verdicts(stack, {}) == (PASSES, PASSES)
    assert "not read   the root management group" in "\n".join(lines(stack, {}))


def test_a_stale_list_does_not_hide_a_gain(world, stack, id_of, on_call):
    stale = {"value": [{"@odata.type": "#microsoft.graph.user", "id": seed.BOB_ID}]}
    world.on_request = lambda request: (
        request.url.path.endswith(f"{on_call}/members")
        and "$top" in request.url.params
        and httpx.Response(200, json=stale)
    )

    assert verdicts(stack, {"it": joins(on_call)}) == (BROADENS, BROADENS)


def test_a_plan_with_a_gap_or_another_providers_grant_gets_no_pass(world, stack):
    planned = plan(stack, {"it": declare("Group", display_name="New")}, gate=Gate())
    planned.unforeseen = ["RoleAssignment 'theirs'"]
    world.on_request = lambda _request: httpx.Response(
        403, json={"error": {"code": "Authorization_RequestDenied", "message": "No."}}
    )

    assert (planned.verdict, plan(stack, {"it": joins(seed.APPROVERS_ID)}, gate=Gate()).verdict) == (
        UNKNOWN,
        UNKNOWN,
    )
    granting = [
        "azure-native:authorization:RoleAssignment",
        "azure:authorization/assignment:Assignment",
        "azuread:index/groupMember:GroupMember",
    ]
    others = ["azure-native:authorization:PolicyAssignment", "azure-native:resources:ResourceGroup"]
    assert list(filter(_MAY_GRANT.match, granting + others)) == granting


def test_a_secret_id_is_given_away_by_neither_id_nor_name(stack):
    secret = role(condition=CONDITION).with_options(secrets=("principal_id", "condition"))

    planned = plan(stack, {"it": secret}, gate=Gate())

    assert planned.verdict == BROADENS
    for show in FORMATS.values():
        assert not any(each in show(planned) for each in (seed.BOB_ID, "Bob", "bob@", "logs"))


def test_a_path_whose_policy_cannot_be_read_does_not_excuse_a_new_one(world, stack, describe, on_call):
    stack.up({"member": joins(on_call)})
    direct = declare(
        "DirectoryRoleEligibilitySchedule",
        role_definition_id=GLOBAL_ADMINISTRATOR,
        principal_id=seed.BOB_ID,
        duration="P9D",
    )
    world.sim.deny("RoleManagementPolicy.ReadWrite.AzureADGroup")

    assert verdicts(stack, {"member": joins(on_call), "it": direct}) == (UNKNOWN, UNKNOWN)


def test_a_mistyped_privileged_role_is_pointed_out(world, stack, monkeypatch):
    warnings = []
    monkeypatch.setattr(NoProgress, "warning", warnings.append)

    plan(stack, {"it": role()}, access=Options(privileged_roles=["Mail.Send", "Key Vault Administator"]))

    assert [each.rpartition(". ")[2] for each in warnings] == ["Did you mean 'Key Vault Administrator'?"]


def test_a_new_application_and_identity_are_followed_to_their_roles_and_their_end(stack):
    program = {
        "app": declare("Application", display_name="Robot"),
        "robot": declare("ServicePrincipal", client_id=Ref("app", "client_id")),
        "identity": declare(
            "UserAssignedIdentity", name="deploy", resource_group_name="example", location=fixed.LOCATION
        ),
        "role": role(who=Ref("identity", "principal_id")),
        "consent": declare(
            "AppRoleAssignment",
            app_role_id=seed.GRAPH_ROLES["RoleManagement.ReadWrite.Directory"],
            principal_object_id=Ref("robot"),
            resource_object_id=seed.GRAPH_ID,
        ),
    }

    assert [line for line in lines(stack, program) if line.startswith("gains")] == [
        "gains      service principal 'robot' (new): RoleManagement.ReadWrite.Directory of 'Microsoft Graph' "
        "(privileged)",
        "gains      managed identity 'identity' (new): Reader at 'Simulated subscription'",
    ]
    stack.up(program)
    assert [each["change"] for each in access_in_plan(stack)["changes"]] == ["loses", "loses"]


def test_the_gate_needs_no_more_than_an_audit(world, stack, describe, on_call):
    only_reader_at(world, describe, fixed.ROOT_MANAGEMENT_GROUP)
    world.sim.permissions, world.sim.entra_roles = [each for each in NEEDED if "/" not in each], []

    planned = plan(stack, {"it": joins(on_call), "role": role()}, gate=Gate())

    assert (planned.verdict, planned.knows_all_access) == (BROADENS, True)


def test_a_destroy_does_not_claim_to_know_which_owner_stays(stack):
    stack.up({"it": declare("Group", existing_id=seed.APPROVERS_ID, owners=[seed.BOB_ID, seed.CAROL_ID])})

    assert any(
        line.startswith("unknown") and "one of the group's owners stays" in line for line in lines(stack)
    )
    assert verdicts(stack) == (PASSES, PASSES)
