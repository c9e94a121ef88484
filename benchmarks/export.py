"""Exports a large tenant and one a tenth its size, under Graph's documented quotas."""

import uuid
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.measure import NO_PREVIEW, Measured, Table, pulumi, pulumi_entra, without_checkpoints
from benchmarks.scale import PARALLEL
from entra_sim.server import Server, serve
from entra_sim.tenant_file.api import Api
from entra_sim.tenant_file.arrange import arrange
from entra_sim.tenant_file.schema import parse
from tools.trial import Trial

SIZES = (500, 5000)
"""Users, and as many grants. There is a group for each five."""
MEMBERS_IN_A_GROUP = 20
AZURE_ROLES = ("Reader", "Contributor", "AcrPull", "Monitoring Reader")
ENTRA_ROLES = ("Global Reader", "Helpdesk Administrator", "Security Reader", "Reports Reader")
IN_A_FRESH_TENANT = 2
"""The deployer's own role assignments."""

Entry = dict[str, Any]


def run() -> bool:
    table = Table(
        "Export", "Users", "Command", "Seconds", "Round trips / requests", "Of which 429", "CPU s", "MB"
    )
    return all([_one_size(table, size) for size in SIZES])  # noqa: C419 - every size runs, even after a failure


def _one_size(table: Table, size: int) -> bool:
    with serve("instant", 0, ("graph_quota",)) as server:
        api, folder = Api(server.sim), Path(server.folder, "exported")
        with server.sim.arranging() as tenant:
            arrange(tenant, api, parse(tenant_of(size)))
        runs = {"export": _export(server, folder, size)}
        trial = without_checkpoints(Trial(server, folder))
        runs["preview"] = pulumi(trial, "preview", *PARALLEL, watch_provider=True)
        if size == min(SIZES):
            runs["first up"] = _first_up(trial)
    for title, each in runs.items():
        seconds = f"{each.seconds:.1f}" if each.succeeded else "failed"
        usage = (f"{each.provider_cpu_s:.1f}", f"{each.provider_megabytes:.0f}")
        table.row(f"{size:,}", title, seconds, each.traffic, each.throttled, *usage)
    return all(each.succeeded for each in runs.values())


def _export(server: Server, folder: Path, size: int) -> Measured:
    """It succeeds only if it shows progress, and the program has every grant."""
    run = pulumi_entra(server, "export", "--out", str(folder))
    source = "".join(path.read_text(encoding="utf-8") for path in folder.glob("tenant/*.py"))
    grants = source.count(" principal_id=") + source.count(" principal_object_id=")
    shows_progress = b"Reading" in Path(server.folder, "stderr").read_bytes()
    return replace(run, succeeded=run.succeeded and grants == size + IN_A_FRESH_TENANT and shows_progress)


def _first_up(trial: Trial) -> Measured:
    """It succeeds only if the tenant accepts no write."""
    up = pulumi(trial, "up", *NO_PREVIEW, *PARALLEL, watch_provider=True)
    writes = [
        each for each in trial.server.sim.requests if each.method != "GET" and "/oauth2/" not in each.path
    ]
    return replace(up, succeeded=up.succeeded and all(each.status >= 400 for each in writes))


def tenant_of(size: int) -> Entry:
    random = Random(size)
    users = [f"user{number}@example.com" for number in range(size)]
    groups = [f"Team {number}" for number in range(size // 5)]
    subscriptions = [str(uuid.UUID(int=number + 1, version=4)) for number in range(size // 500)]
    resource_groups = [f"rg{number}" for number in range(10)]
    scopes = [
        f"/subscriptions/{each}/resourceGroups/{name}" for each in subscriptions for name in resource_groups
    ]
    grants = list(_grants(random, users, groups, scopes))
    return {
        "users": users,
        "groups": [
            {
                "display_name": name,
                "owners": random.sample(users, 2),
                "members": random.sample(users, MEMBERS_IN_A_GROUP),
            }
            for name in groups
        ],
        "subscriptions": [
            {"display_name": f"Subscription {at}", "id": each, "resource_groups": resource_groups}
            for at, each in enumerate(subscriptions)
        ],
        "assignments": [each for each in grants if "duration" not in each],
        "eligibilities": [each for each in grants if "duration" in each],
    }


def _grants(random: Random, users: list[str], groups: list[str], scopes: list[str]) -> Iterator[Entry]:
    """One for each user. Half are standing Azure roles, and the rest are spread over the other planes and PIM."""
    eligible = {"duration": "P90D"}
    for number, user in enumerate(users):
        in_azure = {"azure_role": random.choice(AZURE_ROLES), "scope": random.choice(scopes)}
        in_entra = {"entra_role": random.choice(ENTRA_ROLES)}
        in_a_group = {"member_of": random.choice(groups)}
        in_an_app = {"app_role": "Portal.User", "scope": "Portal"}
        others = [in_azure | eligible, in_entra, in_entra | eligible, in_a_group | eligible, in_an_app]
        yield {"principal": user} | ([in_azure] * 5 + others)[number % 10]
