"""`pulumi-entra doctor`: its judgement in virtual time, and the command against a loopback tenant."""

import re
from importlib.metadata import version

import httpx
import pytest

from entra_provider.azure.permissions import allowing
from entra_provider.commands.doctor.examination import examine
from entra_provider.commands.doctor.report import render
from entra_provider.commands.doctor.stack import Subject
from entra_provider.resources import LOOKUPS, RESOURCES, kind_named
from entra_sim import seed
from entra_sim.arm import fixed
from entra_sim.directory.roles import TEMPLATE_IDS
from pulumi_entra._cli import main
from tests.cases import CASES
from tests.signin.stand_ins import jwt
from tests.support.stack import Stack
from tests.transport.scenes import all_but_it, connect, error, script, take_azure_roles

ALL = [*RESOURCES, *LOOKUPS]
PIM = [name for name in ALL if kind_named(name).permissions.licence]
CONTRIBUTOR = "b24988ac-6180-42a0-ab88-20f7382dd24c"


def findings_in(world, names=ALL, scope=""):
    return world.run(examine(connect(world), [*map(Subject.in_general, names)], scope))


def lacking(findings):
    return {standing.subject.kind: standing.lacks for standing in findings.standings if standing.lacks}


def unsure(findings):
    return [standing.subject.kind for standing in findings.standings if standing.doubts]


def test_the_deployer_lacks_nothing_and_nothing_is_written(new_world):
    world = new_world("instant")
    findings = findings_in(world)
    assert (lacking(findings), unsure(findings)) == (
        {},
        ["ApplicationOwner", "IdentityAttachment", "ResourceCheck", "get_directory_object"],
    )
    assert {request.method for request in world.sent} == {"GET"}


@pytest.mark.parametrize(
    ("name", "held", "ready"),
    [
        ("GroupMember", ["Group.ReadWrite.All"], True),
        ("GroupMember", ["Group.Read.All"], False),
        ("Group", ["GroupMember.ReadWrite.All"], False),
        ("Group", ["Group.Create"], False),
        ("Application", ["Directory.Read.All"], False),
        ("AppRoleAssignment", ["AppRoleAssignment.ReadWrite.All", "Directory.ReadWrite.All"], True),
        ("AppRoleAssignment", ["Application.ReadWrite.All"], False),
        ("DirectoryRoleEligibilitySchedule", ["RoleManagement.ReadWrite.Directory"], True),
        ("DirectoryRoleEligibilitySchedule", ["RoleEligibilitySchedule.ReadWrite.Directory"], False),
        ("DirectoryRoleManagementPolicy", ["RoleManagement.ReadWrite.Directory"], True),
        ("GroupRoleManagementPolicy", ["RoleManagement.ReadWrite.Directory"], False),
        ("PrivilegedAccessGroupAssignmentSchedule", ["PrivilegedAccess.ReadWrite.AzureADGroup"], True),
    ],
    ids=str,
)
def test_the_judgement_foretells_what_up_does(new_world, name, held, ready):
    world = new_world("instant")
    stack = all_but_it(world, name)
    world.sim.permissions = held
    assert (not lacking(findings_in(world, [name]))) is ready
    assert stack.up(CASES[name].program, check=False).ok is ready


def test_a_contributor_of_one_group_cannot_assign_roles(new_world):
    world = new_world("instant")
    take_azure_roles(world)
    role = f"/providers/Microsoft.Authorization/roleDefinitions/{CONTRIBUTOR}"
    assignment = {"properties": {"principalId": seed.DEPLOYER_ID, "roleDefinitionId": role}}
    path = f"{fixed.RESOURCE_GROUP}/providers/Microsoft.Authorization/roleAssignments/{seed.BOB_ID}"
    world.tenant.write("PUT", path, assignment)
    names = ["RoleAssignment", "UserAssignedIdentity"]

    in_group = findings_in(world, names, fixed.RESOURCE_GROUP)
    actions = [f"Microsoft.Authorization/roleAssignments/{verb}" for verb in ("write", "delete")]
    assert (lacking(in_group), unsure(in_group)) == ({"RoleAssignment": actions}, [])
    assert Stack(world).up(CASES["UserAssignedIdentity"].program).ok

    in_subscription = findings_in(world, names)
    assert unsure(in_subscription) == names
    assert "has no role there" in render(in_subscription)


def test_not_actions_bind_only_their_own_role():
    wide = {"actions": ["*"], "notActions": ["Microsoft.Authorization/*/Write"]}
    narrow = {"actions": ["microsoft.authorization/roleassignments/*"], "notActions": None}
    assert allowing([wide, narrow, {}], "Microsoft.Authorization/roleAssignments/write") == [narrow]


def test_a_role_with_a_condition_is_a_doubt(new_world):
    world = new_world("instant")
    script(world, httpx.Response(200, json={"value": [{"actions": ["*"], "condition": "..."}]}))
    assert "depends on the condition on an Azure role" in render(findings_in(world, ["RoleAssignment"]))


def test_a_tenant_without_the_licence(new_world):
    world = new_world("instant")
    world.sim.licensed = False
    assert lacking(findings_in(world)) == {
        name: ["a licence for Microsoft Entra ID P2 or Governance"] for name in PIM
    }


@pytest.mark.parametrize(
    ("plan", "status", "licensed"),
    [
        ("Entra_Identity_Governance", "Enabled", True),
        ("AAD_PREMIUM_P2", "Suspended", False),
        ("AAD_PREMIUM", "Enabled", False),
    ],
)
def test_which_plans_count(new_world, plan, status, licensed):
    world = new_world("instant")
    product = {"capabilityStatus": status, "servicePlans": [{"servicePlanName": plan}]}
    script(world, httpx.Response(200, json={"value": [product]}))
    assert findings_in(world, ["GroupRoleManagementPolicy"]).licensed is licensed


def test_a_licence_that_cannot_be_read_is_not_called_missing(new_world):
    world = new_world("instant")
    world.sim.deny("Organization.Read.All")
    findings = findings_in(world, PIM)
    assert (lacking(findings), unsure(findings)) == ({}, PIM)
    assert "LicenseAssignment.Read.All" in render(findings)


def test_a_passing_failure_is_outlasted_and_a_lasting_one_reported(new_world):
    world = new_world("instant")
    left = script(world, error(503), error(429, headers={"Retry-After": "2"}))
    assert (unsure(findings_in(world, ["RoleAssignment"])), left) == ([], [])
    script(world, *[error(503)] * 100)
    assert "could not tell: 503 Failure" in render(findings_in(world, ["RoleAssignment"]))


def with_token(world, monkeypatch, token, names):
    monkeypatch.setattr(world.sim, "issue_token", lambda _audience: token)
    return findings_in(world, names)


def test_a_user_is_told_what_a_token_cannot_show(new_world, monkeypatch):
    token = jwt(
        tid=seed.TENANT_ID, oid=seed.ALICE_ID, upn="alice@example.com", scp="Directory.AccessAsUser.All"
    )
    findings = with_token(
        new_world("instant"),
        monkeypatch,
        token,
        ["DirectoryRoleAssignment", "get_user", "GroupRoleManagementPolicy"],
    )
    assert lacking(findings) == {"GroupRoleManagementPolicy": ["RoleManagementPolicy.ReadWrite.AzureADGroup"]}
    assert "alice@example.com (a user)" in render(findings)
    assert re.search(
        r"could not tell +DirectoryRoleAssignment\n +depends on the user's Entra roles", render(findings)
    )


def test_a_users_active_role_settles_the_doubt(new_world, monkeypatch):
    roles = [TEMPLATE_IDS["Privileged Role Administrator"]]
    token = jwt(tid=seed.TENANT_ID, oid=seed.ALICE_ID, scp="Directory.AccessAsUser.All", wids=roles)
    findings = with_token(new_world("instant"), monkeypatch, token, ["DirectoryRoleAssignment"])
    assert (lacking(findings), unsure(findings)) == ({}, [])


@pytest.mark.parametrize(
    ("token", "doubt"),
    [
        ("opaque", "the token cannot be read"),
        (jwt(tid="t", roles=["Application.ReadWrite.OwnedBy"]), "ownership"),
        (jwt(tid="t", wids=[TEMPLATE_IDS["Application Administrator"]]), "one of its Entra roles"),
    ],
    ids=["opaque", "owned by", "an Entra role"],
)
def test_what_is_not_known_is_not_called_lacking(new_world, monkeypatch, token, doubt):
    [standing] = with_token(new_world("instant"), monkeypatch, token, ["Application"]).standings
    assert not standing.lacks
    assert doubt in standing.doubts[0]


def test_the_command_reports_and_its_status_says_whether_anything_is_lacking(server, environ, capsys):
    environ["ARM_CLIENT_SECRET"] = seed.CLIENT_SECRET
    environ["ARM_USE_DEFAULT_AZURE_CREDENTIAL"] = "true"  # the secret wins, so the chain is never tried
    server.sim.deny("Group.ReadWrite.All")
    assert main(["doctor", "user", "RoleAssignment", "--stack", "ignored-in-a-trial"]) == 0
    assert "there is no subscription" in capsys.readouterr().out
    assert main(["doctor", "--scope", fixed.RESOURCE_GROUP]) == 1
    shown = capsys.readouterr().out
    for fact in (
        "Deployer (an application)",
        "a client secret",
        seed.TENANT_ID,
        server.url,
        fixed.RESOURCE_GROUP,
    ):
        assert fact in shown
    assert re.search(r"lacking +Group\n +needs Group.ReadWrite.All\n", shown)
    assert "consented" in shown
    assert "one stack may act as two principals" in shown
    assert seed.CLIENT_SECRET not in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Sign in with `az login`"),
        (["Grup"], "Did you mean Group"),
        (["--scope", "prod"], "--scope: 'prod' is not a scope"),
        (["--scope", ""], "--scope: '' is not a scope"),
        (["--stack", "dev"], "could not read stack 'dev'"),
    ],
)
def test_without_a_report_the_status_is_2(environ, connections, capsys, arguments, message):
    assert main(["doctor", *arguments]) == 2
    printed = capsys.readouterr()
    assert message in printed.err
    assert (printed.out, connections) == ("", [])


def test_the_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"pulumi-entra {version('pulumi-entra')}\n"
