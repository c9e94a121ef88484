"""Each component's example on the real engine."""

import subprocess
import sys

import pytest

from entra_sim import seed
from tests.engine.harness import Project
from tests.support.constants import MFA, REASON, TICKET
from tests.support.truth.summary import Summary
from tools.trial import ROOT

EXAMPLES = ROOT / "examples"


@pytest.fixture
def up(example_server):
    def up(example):
        trial = Project(example_server("laggy"), EXAMPLES / example)
        summary = Summary(trial.tenant)
        trial.apply("up", "--parallel", "64")
        return trial, summary.look()

    return up


@pytest.mark.engine
@pytest.mark.thorough
def test_pim_group(up):
    _, summary = up("pim-group")

    group, rules = "Incident Responders", ("PT2H", {MFA, REASON, TICKET}, {"Approvers"})
    assert summary.objects("groups")[group]["isAssignableToRole"]
    assert summary.policies == {(group, "member"): rules, (group, "owner"): rules}
    assert summary.eligibilities == {
        (group, "member", "Bob Brown"): 365,
        (group, "member", "Carol Chen"): 365,
        (group, "owner", "Carol Chen"): 365,
    }
    assert summary.standing_roles == {
        ("/", "Security Reader", group),
        ("resource group", "Contributor", group),
    }
    assert not summary.members(group)


@pytest.mark.engine
@pytest.mark.thorough
def test_landing_zone(up):
    _, summary = up("landing-zone")

    assert {group: summary.members(group) for group in summary.objects("groups")} == {
        "Payments Readers": {"Bob Brown", "Carol Chen"},
        "Payments Contributors": {"Bob Brown", "Carol Chen"},
        "Payments Owners": {"Carol Chen"},
        "Payments Approvers": {"Alice Adams"},
    }
    assert summary.standing_roles == {("resource group", "Reader", "Payments Readers")}
    assert summary.eligibilities == {
        ("resource group", "Contributor", "Payments Contributors"): 365,
        ("resource group", "Owner", "Payments Owners"): 365,
    }
    assert summary.policies == {
        ("resource group", "Contributor"): ("PT4H", {MFA, REASON}, set()),
        ("resource group", "Owner"): ("PT4H", {MFA, REASON}, {"Payments Approvers"}),
    }


@pytest.mark.engine
@pytest.mark.thorough
def test_github_workload_identity(up):
    trial, summary = up("github-workload-identity")

    assert summary.subjects == [
        f"repo:{repository}:{claim}"
        for repository in ("example/storefront", "example@123456/storefront@456789")
        for claim in ("environment:production", "pull_request", "ref:refs/heads/main")
    ]
    principals = {row["appId"]: name for name, row in summary.objects("serviceprincipals").items()}
    outputs = trial.outputs()
    assert outputs["tenant_id"] == seed.TENANT_ID
    assert summary.standing_roles == {
        ("resource group", "Contributor", principals[outputs["deploy_client_id"]]),
        ("resource group", "Reader", principals[outputs["review_client_id"]]),
    }


@pytest.mark.engine
@pytest.mark.thorough
def test_guest_roster(up):
    trial, summary = up("guest-roster")

    assert {group: summary.members(group) for group in summary.objects("groups")} == {
        "External Partners": {"Ana Silva", "Ben O'Neil", "Zoë Müller", "José García"},
        "External Auditors": {"Ana Silva", "Zoë Müller"},
        "External Developers": {"Ben O'Neil", "Zoë Müller"},
    }
    zoe = summary.objects("users")["Zoë Müller"]
    assert (zoe["userType"], zoe["companyName"], zoe["jobTitle"]) == ("Guest", "Vendor, Inc.", "Architect")
    assert len(trial.server.sim.mails) == 4

    file = trial.folder / "guests.csv"
    header, *rows = file.read_text(encoding="utf-8").splitlines()
    file.write_text(
        "\n".join(["Partners", header.upper(), *reversed(rows)]), encoding="utf-16", newline="\r\n"
    )
    trial.pulumi("preview", "--expect-no-changes")

    file.write_text(
        "\n".join([header, "ana.silva,,,,", *rows, "new+tag@vendor.example,,,,"]), encoding="utf-8"
    )
    refused = trial.pulumi("preview", check=False)
    assert refused.returncode
    assert "line 2: 'ana.silva' is not one address" in refused.stdout
    assert "line 7: new+tag@vendor.example is not in the tenant" in refused.stdout
    assert "Traceback" not in refused.stdout


def test_importing_the_package_loads_no_provider():
    heavy = "{'pydantic', 'httpx', 'azure.identity', 'entra_provider.resources'}"
    code = f"import sys, pulumi_entra; print(sorted({heavy} & set(sys.modules)))"

    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
