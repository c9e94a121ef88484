"""What the options of `audit` select, and what they refuse."""

import pytest

from entra_provider.azure.errors import Problem
from entra_sim import seed
from entra_sim.arm import fixed
from entra_sim.core.times import iso
from pulumi_entra._cli import main
from tests.access.harness import FORMATS, GLOBAL_ADMINISTRATOR, document
from tests.support import by_hand
from tests.support.times import DAY

BOB = "Bob Brown"


def held(found):
    return {(row["principal_name"], row["role"], row["scope_name"]) for row in document(found)["access"]}


@pytest.mark.parametrize(
    "given", ["BOB@example.com", "bob brown", "bob*", seed.BOB_ID.upper(), " bob@example.com "]
)
def test_a_principal_is_found_by_address_name_pattern_or_id(describe, audit, given):
    describe(
        groups=[{"display_name": "Owned", "owners": [BOB]}],
        assignments=[{"principal": "Owned", "azure_role": "Reader"}],
    )

    assert held(audit(principals=given)) == {
        (BOB, "Reader", "Simulated subscription"),
        (BOB, "owner", "Owned"),
        (BOB, "member", "Owned"),
    }


def test_an_owner_is_found_beyond_the_twenty_that_graph_expands(describe, audit):
    owners = [f"o{number}@example.com" for number in range(25)]
    describe(users=owners, groups=[{"display_name": "Crowded", "owners": owners}, "A", "B", "C"])

    assert ("o24", "owner", "Crowded") in held(audit(principals="o24"))


def test_a_group_is_asked_about_as_a_principal_and_as_a_scope(describe, audit):
    describe(assignments=[{"principal": "Approvers", "azure_role": "Reader"}])

    assert held(audit(principals="Approvers")) == {("Approvers", "Reader", "Simulated subscription")}
    assert held(audit(scopes="Approvers")) == {("Alice Adams", "member", "Approvers")}


def test_a_built_in_roles_name_means_only_that_role_and_reads_nothing_else(world, describe, audit):
    describe(
        service_principals=[{"display_name": "Wiki", "app_roles": ["Owner"]}],
        assignments=[{"principal": BOB, "app_role": "Owner", "scope": "Wiki"}],
    )

    assert {who for who, _, _ in held(audit(roles="Owner"))} == {"Deployer"}
    assert not any(
        "appRoleAssignedTo" in each.path or "privilegedAccess" in each.path for each in world.sim.requests
    )
    assert held(audit(roles="Owner", scopes="Wiki")) == {(BOB, "Owner", "Wiki")}


def test_which_roles_are_privileged(describe, audit):
    granter = {"display_name": "Granter", "actions": ["Microsoft.Authorization/roleAssignments/*"]}
    roles = {
        "entra_role": [GLOBAL_ADMINISTRATOR, "Exchange Administrator", "Reports Reader"],
        "azure_role": ["Contributor", "Granter", "Reader", "Virtual Machine Contributor"],
        "graph_permission": ["RoleManagement.ReadWrite.Directory", "Mail.Send"],
    }
    describe(
        custom_azure_roles=[granter],
        assignments=[{"principal": "Portal", key: role} for key, names in roles.items() for role in names],
    )

    def privileged(**options):
        return {role for _, role, _ in held(audit(principals="Portal", privileged=True, **options))}

    assert privileged() == {
        GLOBAL_ADMINISTRATOR,
        "Exchange Administrator",
        "Contributor",
        "Granter",
        "RoleManagement.ReadWrite.Directory",
    }
    assert privileged(privileged_roles=("Mail.*", "reader")) - privileged() == {"Mail.Send", "Reader"}


def test_the_grants_of_deleted_disabled_and_guest_principals_are_pointed_out(describe, audit):
    people = ["gone@example.com", "off@example.com", "guest@partner.example", BOB]
    describe(
        users=[people[0], {"user_principal_name": people[1], "account_enabled": False}],
        guests=[people[2]],
        assignments=[{"principal": each, "azure_role": "Reader"} for each in people],
        deleted=people[:1],
    )

    flagged = document(audit(roles="Reader"))["flagged"]

    assert {each["principal_address"]: each["principal_flags"] for each in flagged} == dict(
        zip(people[:3], (["deleted"], ["disabled"], ["guest"]), strict=True)
    )


def test_what_is_about_to_end_is_listed_and_no_part_of_a_secret(world, describe, audit):
    role, application = {"entra_role": "Reports Reader"}, by_hand.new_application(world.tenant, "Payroll")
    hints = []
    for name, days in (("ended long ago", 1), ("ended", 75), ("soon", 100), ("later", 200)):
        body = {"passwordCredential": {"displayName": name, "endDateTime": iso(world.now + days * DAY)}}
        hints.append(
            world.tenant.write("POST", f"/v1.0/applications/{application['id']}/addPassword", body)["hint"]
        )
    world.sim.advance(80 * DAY)
    describe(
        eligibilities=[
            {"principal": BOB, "duration": "P20D", **role},
            {"principal": "Carol Chen", "duration": "P40D", **role},
        ],
        activations=[{"principal": "Carol Chen", "duration": "PT1H", **role}],
    )

    found = audit(expiring="30d")

    assert [each.get("name") or each["principal_name"] for each in document(found)["expiring"]] == [
        BOB,
        "ended",
        "soon",
    ]
    assert held(found) == {(BOB, "Reports Reader", "the tenant")}
    assert not any(
        f'"{hint}' in show(found) or "hint" in show(found) for show in FORMATS.values() for hint in hints
    )
    assert document(audit(expiring="30d", principals=BOB))["expiring"][-1]["principal_name"] == BOB


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"roles": "Global Adminstrator"}, "Did you mean 'Global Administrator'"),
        ({"roles": ("Owner", "zzz")}, "no role matches 'zzz'"),
        ({"principals": "bob@exampel.com"}, "Did you mean 'bob@example.com'"),
        ({"principals": "11111111-1111-4111-8111-111111111111"}, "--principal: no object"),
        ({"scopes": "Simulated subscriptoin"}, "Did you mean 'Simulated subscription'"),
        ({"scopes": f"{fixed.SUBSCRIPTION}/resourceGroups/none"}, "Azure has no"),
        ({"scopes": "/subscriptions/prod"}, "is not a scope"),
        ({"scopes": "platform"}, "several things are named 'platform'"),
        ({"scopes": "Approvers", "privileged": True}, "No access can match"),
        ({"principals": "\x1b[2J"}, r"matches '\\x1b"),
    ],
)
def test_what_names_nothing_is_an_error_and_not_an_empty_answer(describe, audit, options, message):
    describe(groups=["Platform"])

    with pytest.raises(Problem, match=message):
        audit(**options)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["audit", "--role", " "], "--role is empty"),
        (["audit", "--stack", ""], "--stack is empty"),
        (["audit", "--expiring", "soon"], "such as 30d"),
        (["audit", "--expiring", "0d"], "such as 30d"),
        (["audit", "--expiring", "P99999999D"], "100 years"),
        (["audit", "--below"], "goes with --scope"),
        (["audit", "--fail-on", "unmanaged"], "Add --stack"),
        (["audit", "--fail-on", "expiring"], "--expiring 30d"),
        (["audit", "--out", "."], "is a folder"),
        (["audit", "--out", "no/such/audit.html"], "there is no folder"),
        (["plan", "--privileged"], "Add --fail-on broadening"),
    ],
)
def test_a_bad_option_stops_the_command_before_it_signs_in(monkeypatch, capsys, arguments, message):
    monkeypatch.setattr(
        "entra_provider.commands.progress.connect", lambda _settings: pytest.fail("it signed in")
    )

    assert main(arguments) == 2
    assert message in capsys.readouterr().err


def test_a_crash_is_not_taken_for_a_finding(monkeypatch, capsys):
    monkeypatch.setattr("entra_provider.commands.plan.plan_of", lambda *_, **__: 1 / 0)

    assert main(["plan", "--fail-on", "broadening"]) == 2
    assert "ZeroDivisionError" in capsys.readouterr().err
