"""`EmergencyAccess`, and the policies that are checked against it."""

import pulumi
import pytest

import pulumi_entra as entra
from entra_provider.azure.entra_roles import GLOBAL_ADMINISTRATOR
from entra_sim import seed
from pulumi_entra.testing import Mocks
from tests.components.mocks import preview_error, record
from tests.support import by_hand
from tests.support.conditional_access import MFA, conditions, only_policy
from tests.support.stack import Stack
from tests.support.truth.conditional_access import POLICIES

ACCOUNTS = {
    label: {"user_principal_name": f"{label}@{seed.INITIAL_DOMAIN}", "password": f"correct-Horse-{label}"}
    for label in ("one", "two")
}


def a_policy(excluded_groups=None, **more):
    users = {"excluded_groups": excluded_groups} if excluded_groups else None
    return entra.ConditionalAccessPolicy(
        "mfa", display_name="MFA", state="enabled", conditions=conditions(users), grant_controls=MFA, **more
    )


def baseline():
    a_policy([entra.EmergencyAccess("it", accounts=ACCOUNTS).group_id])


def test_the_accounts_are_administrators_and_excluded_before_the_policy_exists(new_world):
    world = new_world("laggy")
    tenant, stack, program = world.tenant, Stack(world), record(baseline).program
    program = {  # a recording has a secret in its wrapper
        name: each.edited(password="correct-Horse-1") if each.kind == "User" else each
        for name, each in program.items()
    }
    world.sim.entra_roles = []

    stack.up(program)

    (group_id,) = only_policy(tenant)["conditions"]["users"]["excludeGroups"]
    members = tenant.list(f"/v1.0/groups/{group_id}/members", select="id,userPrincipalName,passwordPolicies")
    holders = tenant.list("/v1.0/roleManagement/directory/roleAssignments")
    assert {each["userPrincipalName"] for each in members} == {
        each["user_principal_name"] for each in ACCOUNTS.values()
    }
    assert {each["passwordPolicies"] for each in members} == {"DisablePasswordExpiration"}
    assert {each["principalId"] for each in holders if each["roleDefinitionId"] == GLOBAL_ADMINISTRATOR} == {
        each["id"] for each in members
    }
    assert tenant.get(f"/v1.0/groups/{group_id}")["isAssignableToRole"]
    assert world.writes()[-1].path == POLICIES

    by_hand.add_link(tenant, group_id, seed.BOB_ID)
    stack.up(program, refresh=True)
    assert len(tenant.list(f"/v1.0/groups/{group_id}/members")) == 2


def test_a_policy_waits_for_all_of_it_even_if_it_names_none():
    recording = record(lambda: (entra.EmergencyAccess("it", accounts=ACCOUNTS), a_policy()))

    assert {*recording.program["ConditionalAccessPolicy mfa"].depends_on} == recording.program.keys() - {
        "ConditionalAccessPolicy mfa"
    }


@pytest.mark.parametrize(
    ("opts", "is_protected"), [(None, True), (pulumi.ResourceOptions(protect=False), False)]
)
def test_all_of_it_is_protected_unless_the_options_say_otherwise(opts, is_protected):
    recording = record(lambda: entra.EmergencyAccess("it", accounts=ACCOUNTS, opts=opts))

    assert [each.request.protect for each in recording.by_urn.values()] == [is_protected] * 6


def test_a_policy_that_forgets_the_accounts_is_stopped_under_mocks_too():
    with pytest.raises(pulumi.RunError, match="it would apply to the emergency account"):
        Mocks().run(lambda: (entra.EmergencyAccess("it", accounts=ACCOUNTS), a_policy()))


@pytest.mark.parametrize("wrap", [list, pulumi.Output.from_input])
def test_a_policys_own_accounts_are_kept(wrap):
    def program():
        a_policy(
            [entra.EmergencyAccess("it", accounts=ACCOUNTS).group_id], emergency_accounts=wrap([seed.BOB_ID])
        )

    (mocks := Mocks()).run(program)

    (declared,) = mocks.of_kind("ConditionalAccessPolicy")
    assert declared.inputs["emergency_accounts"] == [
        seed.BOB_ID,
        *(each.id for each in mocks.of_kind("User")),
    ]


def test_a_policy_of_another_provider_is_not_given_the_accounts():
    def program():
        entra.EmergencyAccess("it", accounts=ACCOUNTS)
        a_policy(opts=pulumi.ResourceOptions(provider=entra.Provider("other", tenant_id=seed.BOB_ID)))

    (mocks := Mocks()).run(program)

    assert "emergency_accounts" not in mocks.of_kind("ConditionalAccessPolicy")[0].inputs


def test_it_must_come_before_the_policies():
    with pytest.raises(pulumi.RunError, match="ConditionalAccessPolicy 'mfa' was declared first"):
        record(lambda: (a_policy(), entra.EmergencyAccess("it", accounts=ACCOUNTS)))


@pytest.mark.parametrize(
    ("accounts", "words"),
    [
        ({}, "one or more accounts"),
        (["one@example.onmicrosoft.com"], "a plain dict"),
        ({"one": {"password": "x"}}, "with a user_principal_name"),
        ({"one": ACCOUNTS["one"] | {"user_principal_name": "one@example.com"}}, "initial domain"),
        ({"one": ACCOUNTS["one"] | {"password": None}}, "needs a password"),
        ({"one": ACCOUNTS["one"] | {"mail": "x"}}, "has the key 'mail'"),
        ({"one": ACCOUNTS["one"] | {"existing_id": "one", "display_name": "One"}}, "not a directory id"),
        ({"one": ACCOUNTS["one"] | {"existing_id": seed.BOB_ID}}, "would be renamed"),
    ],
)
def test_a_mistake_stops_the_preview(accounts, words):
    assert words in preview_error(entra.EmergencyAccess, accounts=accounts)
