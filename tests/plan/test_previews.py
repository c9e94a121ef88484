"""A plain preview says what a takeover or a policy would change, and `up` says what it did change."""

import httpx
import pytest

from entra_provider.azure.errors import Problem
from entra_sim import seed
from entra_sim.arm import fixed
from tests.support import by_hand, truth
from tests.support.conditional_access import cover_context
from tests.support.constants import NOBODY
from tests.support.exclusive import ALICE, BOB, CAROL, HandMadeGroup
from tests.support.planes import PLANES, EntraRoles
from tests.support.program import Ref, declare
from tests.support.stack import Stack

BOBS_NAME = "Bob Brown (bob@example.com)"


def approved_by(*approvers):
    stage = {"primary_approvers": [{"object_id": each} for each in approvers]}
    return {"require_approval": True, "approval_stage": stage}


def said(result):
    return "\n".join(result.notices + result.warnings)


def test_a_wrong_existing_id_shows_whose_group_it_is(world, stack):
    admins = HandMadeGroup(world.tenant, "Global Admins", members=[ALICE])
    program = {"it": admins.taken_over(members=[ALICE, BOB]).edited(display_name="Book club")}

    preview = stack.preview(program)

    assert preview.notices == [
        f"Takes over the group 'Global Admins' ({admins.id}):\n"
        '  change display_name from "Global Admins" to "Book club"\n'
        f"  add member {BOBS_NAME} of group 'Global Admins'"
    ]
    assert preview.warnings == [
        "This renames the group 'Global Admins' to \"Book club\". Check that existing_id names the right object."
    ]
    assert not world.writes()

    done = stack.up(program)
    assert 'changed display_name from "Global Admins" to "Book club"' in said(done)
    assert f"granted member {BOBS_NAME}" in said(done)
    assert "granted member Alice" not in said(done)
    assert done.warnings == ["This renamed the group 'Global Admins' to \"Book club\"."]
    assert truth.groups(world.tenant, "Book club") == [admins.id]


def test_a_takeover_that_changes_nothing_says_so_with_one_request(world, stack):
    preview = stack.preview({"it": HandMadeGroup(world.tenant).taken_over()})
    assert (preview.notices[0].endswith("and changes nothing on it."), preview.warnings) == (True, [])
    assert len(world.sim.requests) == 1


def test_many_members_cost_one_list_and_ten_names(world, stack):
    guests = [by_hand.new_guest(world.tenant, f"guest{n}@partner.example") for n in range(40)]
    group = HandMadeGroup(world.tenant, members=guests[:15])

    (notice,) = stack.preview({"it": group.taken_over(members=guests)}).notices

    assert notice.count("add member") == 10
    assert notice.endswith("and 15 more")
    assert "guest15@partner.example" in notice
    assert len(world.sim.requests) == 2 + 10 + 1  # the last names the group


WEAKENINGS = [
    ("activation_rules", "require_approval", approved_by(CAROL), {"require_approval": False}),
    ("activation_rules", "primary_approvers", approved_by(CAROL), approved_by(CAROL, BOB)),
    *(
        (block, name, {name: strong}, {name: weak})
        for block, name, strong, weak in (
            ("activation_rules", "require_multifactor_authentication", True, False),
            ("activation_rules", "require_justification", True, False),
            ("activation_rules", "require_ticket_info", True, False),
            ("activation_rules", "maximum_duration", "PT1H", "PT8H"),
            ("eligible_assignment_rules", "expiration_required", True, False),
        )
    ),
    (
        "activation_rules",
        "authentication_context",
        {
            "required_conditional_access_authentication_context": "c1",
            "require_multifactor_authentication": False,
        },
        {"required_conditional_access_authentication_context": ""},
    ),
    (
        "active_assignment_rules",
        "expire_after",
        {"expiration_required": True, "expire_after": "P15D"},
        {"expire_after": "P90D"},
    ),
    (
        "notification_rules",
        "default_recipients",
        {"eligible_activations": {"admin_notifications": {"default_recipients": True}}},
        {"eligible_activations": {"admin_notifications": {"default_recipients": False}}},
    ),
]


@pytest.mark.parametrize(
    ("block", "name", "strong", "weak"), WEAKENINGS, ids=[each[1] for each in WEAKENINGS]
)
def test_a_weaker_policy_is_warned_of_and_a_stronger_one_is_not(world, stack, block, name, strong, weak):
    plane = EntraRoles(world)
    cover_context(world.tenant, "c1")
    Stack(world, "theirs").up({"it": plane.policy(**{block: strong})})
    weaker = {"it": plane.policy(**{block: weak})}

    (before,), (after,) = stack.preview(weaker).warnings, stack.up(weaker).warnings

    assert before.startswith("This weakens the PIM policy for the Entra role Global Reader: ")
    assert f"{name} from " in before
    assert after == before.replace("weakens", "weakened")
    back = Stack(world, "back").preview({"it": plane.policy(**{block: strong})})
    assert (back.warnings, f"{name} from " in back.notices[0]) == ([], True)


@pytest.mark.parametrize("plane_type", PLANES)
def test_an_edit_of_a_policy_is_compared_with_azure_and_not_with_state(world, stack, plane_type):
    plane = plane_type(world)
    policy = plane.policy(activation_rules={"maximum_duration": "PT2H"})
    stack.up({"it": policy})
    Stack(world, "theirs").up({"it": plane.policy(activation_rules=approved_by(seed.APPROVERS_ID))})

    preview = stack.preview({"it": policy.edited(activation_rules=approved_by(BOB))})

    assert f"""primary_approvers from ["group 'Approvers'"] to ["{BOBS_NAME}"]""" in preview.warnings[0]
    assert "-0000-" not in said(preview)


def test_a_limit_that_was_not_in_force_is_not_weakened_by_a_longer_one(world, stack):
    plane = EntraRoles(world)
    loose = {"expiration_required": False, "expire_after": "P30D"}
    Stack(world, "theirs").up({"it": plane.policy(eligible_assignment_rules=loose)})
    strict = {"expiration_required": True, "expire_after": "P90D"}
    assert stack.preview({"it": plane.policy(eligible_assignment_rules=strict)}).warnings == []


def test_the_policy_of_a_group_that_is_taken_over_in_the_same_run_is_compared(world, stack):
    group = HandMadeGroup(world.tenant)
    policy = declare("GroupRoleManagementPolicy", group_id=group.id, role_id="member")
    Stack(world, "theirs").up({"it": policy.edited(activation_rules=approved_by(CAROL))})
    weaker = policy.edited(group_id=Ref("group"), activation_rules={"require_approval": False})

    assert (
        "require_approval from true to false"
        in stack.preview({"group": group.taken_over(), "it": weaker}).warnings[0]
    )


def test_the_policy_of_a_new_group_is_nobody_elses(world, stack):
    rules = {"expiration_required": False}
    policy = declare(
        "GroupRoleManagementPolicy", group_id=Ref("group"), role_id="member", eligible_assignment_rules=rules
    )
    program = {"group": declare("Group", display_name="New"), "it": policy}
    assert (said(stack.preview(program)), world.sim.requests) == ("", [])
    assert said(stack.up(program)) == ""


@pytest.mark.parametrize(
    ("declared", "change"),
    [
        (
            declare("ServicePrincipal", client_id=seed.PORTAL_APP_ID, use_existing=True),
            "app_role_assignment_required",
        ),
        (
            declare("User", existing_id=BOB, user_principal_name="bob@example.com", display_name="Bob Brown"),
            "disable_strong_password",
        ),
    ],
    ids=["use_existing", "user"],
)
def test_other_kinds_have_protections_too(world, stack, declared, change):
    is_strong = change == "app_role_assignment_required"
    Stack(world, "theirs").up({"it": declared.edited(**{change: is_strong})})
    (warning,) = stack.preview({"it": declared.edited(**{change: not is_strong})}).warnings
    assert warning.startswith("This weakens")
    assert change in warning


def test_an_adoption_that_drops_a_condition_is_warned_of(world, stack):
    role = declare(
        "RoleAssignment", scope=fixed.RESOURCE_GROUP, role_definition_name="Reader", principal_id=BOB
    )
    Stack(world, "theirs").up({"it": role.edited(name=NOBODY, condition="@Resource[a] StringEquals 'b'")})
    (warning,) = stack.up({"it": role.edited(condition="")}).warnings
    assert warning.startswith(f"This weakened the role Reader for {BOBS_NAME} at resource group 'example'")


def test_a_value_that_is_not_known_yet_is_said_and_the_rest_compared(world, stack):
    policy = EntraRoles(world).policy(activation_rules=approved_by(Ref("new")) | {"maximum_duration": "PT1H"})
    taken = HandMadeGroup(world.tenant).taken_over(members=[Ref("new"), BOB], description=Ref("new"))

    text = said(
        stack.preview({"new": declare("Group", display_name="New"), "policy": policy, "taken": taken})
    )

    assert "primary_approvers from [] to (not known yet)" in text
    assert 'maximum_duration from "PT8H" to "PT1H"' in text
    assert "description from unset to (not known yet)" in text
    assert "add member (not known yet)" in text
    assert f"add member {BOBS_NAME}" in text


def test_a_fixed_value_that_is_not_known_yet_does_not_stop_a_takeover(world, stack):
    app = by_hand.new_application(world.tenant, "Payroll")
    principal = world.tenant.write("POST", "/v1.0/servicePrincipals", {"appId": app["appId"]})
    program = {
        "app": declare("Application", display_name="Payroll", existing_id=app["id"]),
        "it": declare("ServicePrincipal", client_id=Ref("app", "client_id"), existing_id=principal["id"]),
    }

    label = f"the service principal of application 'Payroll' ({principal['id']})"
    assert f"Takes over {label}, and changes nothing on it." in stack.preview(program).notices


def test_an_id_that_is_not_known_yet_is_said(stack):
    program = {
        "a": declare("Group", display_name="A"),
        "b": declare("Group", display_name="B", existing_id=Ref("a")),
    }
    assert "whose id is not known yet" in said(stack.preview(program))


def test_an_id_that_names_nothing_is_a_warning_since_the_object_may_be_new(stack):
    (warning,) = stack.preview({"it": declare("Group", display_name="Typo", existing_id=NOBODY)}).warnings
    assert f'no such object as existing_id="{NOBODY}"' in warning


def test_a_policy_that_azure_does_not_show_is_not_passed_over(stack):
    policy = declare("GroupRoleManagementPolicy", group_id=NOBODY, role_id="member")
    assert "The preview cannot show what it changes in Azure" in said(stack.preview({"it": policy}))


def test_what_azure_cannot_change_stops_the_preview(world, stack):
    taken = HandMadeGroup(world.tenant).taken_over(assignable_to_role=True)
    assert "assignable_to_role is false, not true" in stack.preview({"it": taken}, check=False).error


def test_secrets_stay_hidden_on_both_sides(world, stack):
    group = HandMadeGroup(world.tenant, "Project Osprey", description="ab")
    taken = group.taken_over(description="xy", members=[BOB]).edited(display_name="Project Heron")
    program = {"it": taken.with_options(secrets=("display_name", "description", "members"))}

    for result in (stack.preview(program), stack.up(program)):
        assert "description from [secret] to [secret]" in said(result)
        assert not any(secret in said(result) for secret in ("Osprey", "Heron", '"ab"', '"xy"', "Bob", BOB))


def test_a_name_cannot_write_to_the_terminal(world, stack):
    group = HandMadeGroup(world.tenant, "a\x1b[2J\nwarning: b\u202e<{%reset%}>")
    text = said(stack.preview({"it": group.taken_over(members=[BOB]).edited(display_name="Plain")}))
    assert not any(each in text for each in ("\x1b", "\nwarning", "\u202e", "<{%"))


def test_without_credentials_each_takeover_says_that_it_is_not_shown(world, stack):
    async def refuse():
        raise Problem("Could not sign in.")

    world._connect = refuse
    program = {"group": HandMadeGroup(world.tenant).taken_over(), "policy": EntraRoles(world).policy()}
    preview = stack.preview(program)
    assert len(preview.steps) == 2
    assert said(preview).count("The preview cannot show what it changes in Azure") == 2


def test_one_refusal_does_not_silence_the_other_takeovers(world, stack):
    refusal = {"error": {"code": "Authorization_RequestDenied", "message": "Insufficient privileges."}}
    world.on_request = lambda request: "/policies/" in request.url.path and httpx.Response(403, json=refusal)
    group = HandMadeGroup(world.tenant).taken_over().with_options(depends_on=("policy",))

    preview = stack.preview({"policy": EntraRoles(world).policy(), "group": group})

    assert "cannot show what it changes in Azure" in preview.warnings[0]
    assert "403" in preview.warnings[0]
    assert "Takes over the group 'Operators'" in preview.notices[0]


def test_an_exclusive_takeover_names_who_goes_and_not_who_another_resource_declares(world, stack):
    group = HandMadeGroup(world.tenant, members=[ALICE, BOB, CAROL])
    program = {
        "it": group.taken_over(members=[ALICE], exclusive_members=True),
        "carol": declare("GroupMember", group_object_id=group.id, member_object_id=CAROL),
    }
    (notice,) = stack.preview(program).notices
    assert notice.splitlines()[1:] == [f"  remove member {BOBS_NAME} of group 'Operators'"]
