"""What is particular to policies, strengths and contexts, and to a PIM policy that demands a context."""

import pytest

from entra_provider.resources import kind_named
from entra_sim import seed
from tests.cases import CASES
from tests.cases.case import FIRST
from tests.cases.conditional_access import ISSUER_A, KEY_A, MULTI, SINGLE
from tests.support.conditional_access import MFA, REPORT_ONLY, cover_context, new_policy, only_policy, policy
from tests.support.constants import NOBODY
from tests.support.program import Ref, declare
from tests.support.stack import Stack
from tests.support.truth.conditional_access import CONTEXTS, EVERY_POLICY, POLICIES, STRENGTHS

KEYS = declare(
    "AuthenticationStrengthPolicy", display_name="Keys", allowed_combinations=["fido2", SINGLE, MULTI]
)
CONTEXT = declare("AuthenticationContext", context_id="c1", display_name="Activation")
FIDO2 = declare(
    "AuthenticationStrengthPolicyFido2CombinationConfiguration",
    authentication_strength_policy_id=Ref("keys"),
    allowed_aaguids=[KEY_A],
)
X509 = declare(
    "AuthenticationStrengthPolicyX509CombinationConfiguration",
    authentication_strength_policy_id=Ref("keys"),
    applies_to_combinations=[SINGLE],
    allowed_issuer_skis=[ISSUER_A],
)
PIM = declare(
    "DirectoryRoleManagementPolicy",
    role_id="Global Reader",
    activation_rules={
        "require_multifactor_authentication": False,
        "required_conditional_access_authentication_context": "c1",
    },
)


@pytest.fixture
def profile():
    return "instant"


def for_the_context(context=Ref("context"), grant=MFA, **options):  # noqa: B008
    return policy(
        grant, name="Step up", applications={"included_authentication_contexts": [context]}, **options
    )


def contents(raw):
    return {name: raw[name] for name in ("conditions", "grantControls", "sessionControls")}


def custom_strengths(world):
    return world.tenant.list(STRENGTHS, filter="policyType eq 'custom'")


@pytest.mark.parametrize("variant", CASES["ConditionalAccessPolicy"].all_variants, ids=str)
def test_all_that_the_program_drops_is_cleared(world, stack, variant):
    program = variant.program(FIRST)
    stack.up(program)

    stack.up(program | {"it": policy()})

    plain = new_policy(world.tenant)
    assert contents(world.tenant.get(f"{POLICIES}/{stack['it']['id']}")) == contents(
        world.tenant.get(f"{POLICIES}/{plain}")
    )


@pytest.mark.parametrize(
    "by_hand",
    [
        {"conditions": {"users": {"excludeGroups": [seed.APPROVERS_ID]}}},
        {"conditions": {"platforms": {"includePlatforms": ["linux"]}}},
        {"conditions": {"locations": None}},
        {"grantControls": {"builtInControls": ["mfa", "compliantDevice"]}},
        {
            "grantControls": None,
            "sessionControls": {"persistentBrowser": {"isEnabled": True, "mode": "always"}},
        },
    ],
)
def test_a_change_by_hand_to_what_the_program_does_not_mention_is_drift(world, stack, by_hand):
    program = {"it": policy(locations={"included_locations": ["All"], "excluded_locations": ["AllTrusted"]})}
    stack.up(program)
    declared = contents(only_policy(world.tenant))
    world.tenant.write("PATCH", f"{POLICIES}/{stack['it']['id']}", by_hand)

    assert stack.refresh().steps == [("drift", "it")]
    stack.up(program)

    assert contents(only_policy(world.tenant)) == declared
    assert stack.is_quiet(program)


def test_a_takeover_shows_the_exclusion_that_it_clears(world, stack):
    theirs = new_policy(
        world.tenant, "Baseline", users={"includeUsers": ["All"], "excludeUsers": [seed.BOB_ID]}
    )

    (notice,) = stack.preview({"it": policy().edited(existing_id=theirs)}).notices

    assert 'conditions.users.excluded_users from ["Bob Brown (bob@example.com)"] to []' in notice


def test_a_policy_that_gains_a_preview_feature_is_not_taken_for_deleted(world, stack):
    stack.up({"it": policy()})
    world.tenant.write("PATCH", f"{EVERY_POLICY}/{stack['it']['id']}", {"conditions": {"times": {"a": 1}}})

    refreshed, edited = stack.refresh(), stack.up({"it": policy(state="disabled")}, check=False)

    assert (refreshed.steps, "no argument declares" in refreshed.warnings[0]) == ([], True)
    assert "preview setting" in edited.error


def test_security_defaults_and_a_missing_licence_are_named_at_once(world, stack):
    world.tenant.write(
        "PATCH", "/v1.0/policies/identitySecurityDefaultsEnforcementPolicy", {"isEnabled": True}
    )
    refused = stack.up({"it": policy()}, check=False)
    assert ("Switch security defaults off" in refused.error, refused.seconds < 30) == (True, True)
    stack.up({"it": policy(state=REPORT_ONLY)})

    world.sim.licensed = False

    assert "needs Entra ID P1" in stack.up({"it": policy(state="disabled")}, check=False).error


@pytest.mark.parametrize(
    ("declared", "cure"),
    [
        (policy(locations={"included_locations": [NOBODY]}), "Check the id"),
        (policy({"operator": "OR", "authentication_strength_policy_id": NOBODY}), "Check the strength"),
        (for_the_context("c5"), "the contexts"),
    ],
)
def test_a_wrong_reference_fails_after_the_settle_window(stack, declared, cure):
    result = stack.up({"it": declared}, check=False)

    assert cure in result.error
    assert 120 <= result.seconds < 200
    assert stack.entries == []


def test_a_policy_with_a_new_strength_and_a_new_context_comes_and_goes_in_one_run(new_world):
    world = new_world("realistic")
    stack, grant = Stack(world), {"operator": "OR", "authentication_strength_policy_id": Ref("keys")}

    world.sim.inject("policy_reference_unknown", "POST", times=2)
    stack.up({"keys": KEYS, "fido2": FIDO2, "context": CONTEXT, "it": for_the_context(grant=grant)})
    (restriction,) = only_policy(world.tenant)["grantControls"]["authenticationStrength"][
        "combinationConfigurations"
    ]
    world.sim.inject("still_referenced_by_policy", times=3)
    stack.destroy()

    assert restriction["allowedAAGUIDs"] == [KEY_A]
    assert world.fired("policy_reference_unknown")
    assert world.fired("still_referenced_by_policy")
    assert [*world.tenant.list(POLICIES), *world.tenant.list(CONTEXTS), *custom_strengths(world)] == []


def test_a_context_that_somebody_else_has_is_not_overwritten(world, stack):
    cover_context(world.tenant, "c1")

    error = stack.up({"it": CONTEXT}, check=False).error

    assert ('existing_id="c1"' in error, world.writes()) == (True, [])
    stack.up({"it": CONTEXT.edited(existing_id="c1")})
    stack.destroy()
    assert [(each["displayName"], each["isAvailable"]) for each in world.tenant.list(CONTEXTS)] == [
        ("Activation", True)
    ]


def test_a_context_that_a_policy_targets_stays_published_when_its_delete_fails(world, stack):
    stack.up({"it": CONTEXT})
    new_policy(world.tenant, applications={"includeAuthenticationContextClassReferences": ["c1"]})

    assert "the policy 'By hand' targets it" in stack.destroy(check=False).error
    assert world.tenant.get(f"{CONTEXTS}/c1")["isAvailable"]


def test_a_strength_whose_reply_is_lost_is_made_once(world, stack):
    world.sim.inject("lost_reply", "POST")

    stack.up({"it": KEYS})

    assert world.fired("lost_reply")
    assert [each["id"] for each in custom_strengths(world)] == [stack["it"]["id"]]


def test_another_spelling_of_a_combination_is_no_change(stack):
    stack.up({"it": KEYS.edited(allowed_combinations=["password,sms"])})

    assert stack.is_quiet({"it": KEYS.edited(allowed_combinations=["sms, password"])})


def test_a_restriction_on_a_combination_that_the_strength_lacks_says_so(stack):
    program = {"keys": KEYS.edited(allowed_combinations=["sms"]), "it": FIDO2}

    assert "the strength does not allow fido2" in stack.up(program, check=False).error


def test_each_certificate_combination_has_one_restriction(world, stack):
    program = {"keys": KEYS, "single": X509, "multi": X509.edited(applies_to_combinations=[MULTI])}
    stack.up(program)
    both = X509.edited(applies_to_combinations=[SINGLE, MULTI])

    assert "both declare" in stack.preview(program | {"multi": both}, check=False).error
    stack.up({"keys": KEYS, "single": X509})
    stack.up({"keys": KEYS, "single": both})
    (restriction,) = custom_strengths(world)[0]["combinationConfigurations"]
    assert sorted(restriction["appliesToCombinations"]) == [MULTI, SINGLE]


def test_the_look_up_of_a_strength_has_its_restrictions_and_no_marker(stack):
    stack.up({"keys": KEYS.edited(description="Ours"), "it": FIDO2})

    found = stack.look_up("get_authentication_strength_policy", display_name="keys")

    (restriction,) = found["combination_configurations"]
    assert (found["description"], restriction["type"]) == ("Ours", "fido2CombinationConfiguration")
    assert (restriction["allowed_aaguids"], restriction["allowed_policy_oids"]) == ([KEY_A], [])


def test_cautions(stack):
    by_role = for_the_context("c1", users={"included_users": [], "included_roles": [NOBODY]})
    program = {
        "role": by_role,
        "word": policy(applications={"included_applications": ["Salesforce"]}),
        "name": KEYS.edited(display_name="x" * 31),
    }

    said = " ".join(stack.preview(program).warnings)

    assert all(
        words in said for words in ("do not hold yet", "'Salesforce' is no keyword", "over 30 characters")
    )


def about_the_context(result):
    return [each for each in result.warnings if "No enabled conditional access policy covers c1" in each]


@pytest.mark.parametrize(
    ("theirs", "words"),
    [
        (None, "asks only for MFA"),
        ({"state": REPORT_ONLY}, "not even asked for MFA"),
        ({"users": {"includeRoles": [NOBODY]}}, "not even asked for MFA"),
        ({}, None),
    ],
)
def test_a_pim_policy_warns_of_a_context_that_no_enabled_policy_covers(world, stack, theirs, words):
    if theirs is not None:
        cover_context(world.tenant, "c1", **theirs)

    for result in (stack.preview({"it": PIM}), stack.up({"it": PIM}), stack.refresh()):
        assert [words in each for each in about_the_context(result)] == [True] * bool(words)


def test_a_policy_of_the_same_program_covers_it_until_it_is_switched_off(stack):
    program = {
        "context": CONTEXT,
        "policy": for_the_context(),
        "it": PIM.with_options(depends_on=("policy",)),
    }

    assert about_the_context(stack.preview(program)) + about_the_context(stack.up(program)) == []
    assert about_the_context(stack.preview(program | {"policy": for_the_context(state="disabled")}))


def test_a_caller_who_may_not_read_policies_sends_no_request_for_them(world, stack):
    world.sim.permissions = kind_named(PIM.kind).permissions

    assert about_the_context(stack.up({"it": PIM})) + about_the_context(stack.refresh()) == []
    assert [each for each in world.sim.requests if "conditionalAccess" in each.path] == []
