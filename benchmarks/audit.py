"""Audits a large tenant and one a tenth its size, and plans a change of access in each."""

import json
from dataclasses import replace
from pathlib import Path

from benchmarks.export import Entry, tenant_of
from benchmarks.measure import Measured, Table, pulumi_entra
from entra_sim.server import Server, serve
from entra_sim.tenant_file.api import Api
from entra_sim.tenant_file.arrange import arrange
from entra_sim.tenant_file.schema import parse
from tools.trial import Trial

SIZES = (1000, 10_000)
"""Users, as in the export's benchmark. All of them are also in one group."""
EVERYBODY = "e7e7e7e7-0000-4000-8000-000000000001"
TEAMS_IN_A_DEPARTMENT = 10
GRANTING = f"""
import pulumi_entra as entra

entra.RoleAssignment(
    "it", scope="/providers/Microsoft.Management/managementGroups/platform",
    role_definition_name="Cost Management Reader", principal_id="{EVERYBODY}",
)
"""


def run() -> bool:
    table = Table("Audit", "Users", "Command", "Rows", "Seconds", "Round trips / requests", "CPU s", "MB")
    return all([_one_size(table, size) for size in SIZES])  # noqa: C419 - every size runs, even after a failure


def _one_size(table: Table, size: int) -> bool:
    with serve("instant", 0, ("graph_quota",)) as server:
        api = Api(server.sim)
        with server.sim.arranging() as tenant:
            arrange(tenant, api, parse(nested_tenant_of(size)))
        runs = {
            "`audit`": _audit(server, at_least=8 * size),
            "`audit --role` of the group of all": _audit(server, "--role", "Billing Reader", at_least=size),
            "`audit --principal`": _audit(server, "--principal", "user1@example.com", at_least=3),
            "`plan` of a role for the group of all": _plan(server, size),
        }
    for title, (each, rows) in runs.items():
        seconds = f"{each.seconds:.1f}" if each.succeeded else "failed"
        usage = (f"{each.provider_cpu_s:.1f}", f"{each.provider_megabytes:.0f}")
        table.row(f"{size:,}", title, f"{rows:,}", seconds, each.traffic, *usage)
    return all(each.succeeded for each, _ in runs.values())


def _audit(server: Server, *options: str, at_least: int) -> tuple[Measured, int]:
    run = pulumi_entra(server, "audit", *options, "--format", "json")
    rows = len(json.loads(Path(server.folder, "stdout").read_bytes())["access"]) if run.succeeded else 0
    return replace(run, succeeded=rows >= at_least), rows


def _plan(server: Server, size: int) -> tuple[Measured, int]:
    trial = Trial(server, GRANTING)
    run = pulumi_entra(server, "plan", "--stack", trial.name, "--format", "json", trial=trial)
    rows = (
        len(json.loads(Path(server.folder, "stdout").read_bytes())["access"]["changes"])
        if run.succeeded
        else 0
    )
    return replace(run, succeeded=rows == size), rows


def nested_tenant_of(size: int) -> Entry:
    """Each department has a role, and two are eligible for a group that has Global Administrator."""
    tenant = tenant_of(size)
    teams = [each["display_name"] for each in tenant["groups"]]
    departments = {
        f"Department {at // TEAMS_IN_A_DEPARTMENT}": teams[at : at + TEAMS_IN_A_DEPARTMENT]
        for at in range(0, len(teams), TEAMS_IN_A_DEPARTMENT)
    }
    tenant["groups"] += [
        {"display_name": "Everybody", "id": EVERYBODY, "members": tenant["users"]},
        {"display_name": "Tenant Admins", "assignable_to_role": True, "owners": tenant["users"][:1]},
        *({"display_name": name, "members": members} for name, members in departments.items()),
    ]
    tenant["assignments"] += [
        {"principal": "Everybody", "azure_role": "Billing Reader", "scope": "platform"},
        {"principal": "Tenant Admins", "entra_role": "Global Administrator"},
        *({"principal": name, "azure_role": "Tag Contributor", "scope": "platform"} for name in departments),
    ]
    tenant["eligibilities"] += [
        {"principal": name, "member_of": "Tenant Admins", "duration": "P90D"}
        for name in list(departments)[:2]
    ]
    return tenant
