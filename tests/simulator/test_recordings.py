"""Recorded Azure traffic, replayed: status, headers, every property and value, and so the resulting state."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import pytest

from entra_sim import PROFILES, seed
from entra_sim.arm import fixed
from tests.simulator.cloud import Cloud, identity_id
from tests.simulator.replay import FOLDER, Replay, load

pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="the recordings are not beside this checkout")

# Operations take as long as they did in the recordings, and nothing lags or fails unless a script says so.
UNHURRIED = replace(PROFILES["instant"], durations=PROFILES["realistic"].durations)

Step = Callable[[Replay], None]


def inject(fault: str) -> Step:
    return lambda replay: replay.cloud.sim.inject(fault)


def wait(seconds: float) -> Step:
    return lambda replay: replay.cloud.sim.advance(seconds)


def make_identity(name: str) -> Step:
    group = "/resourceGroups/cli_test_vmss_explicit_msi000001/"
    identity = identity_id(name).replace(f"/resourceGroups/{fixed.RESOURCE_GROUP_NAME}/", group)
    return lambda replay: replay.cloud.ok("PUT", identity, {}, primary=True)


@dataclass(frozen=True)
class Script:
    """What happened between the exchanges of a recording, by the index of the one that follows."""

    before: Mapping[int, Step] = field(default_factory=dict)
    principal: str | None = None
    """Who stands in for the principal that the first request names."""
    known: Mapping[str, str] = field(default_factory=dict)
    """Differences that we keep, as {pattern: why}. Each must still occur."""


NEWER = "The property is in the current schema, and the recording is from 2022."

SCRIPTS = {
    "apim-update.jsonl": Script(
        {3: wait(45 * 60)},
        known={
            r"hostnameConfigurations.* is missing": "Host names are stored as sent, without null defaults."
        },
    ),
    "graph-groups.jsonl": Script(known={r"uniqueName is added": NEWER}),
    "graph-service-principals.jsonl": Script(
        known={
            r"(uniqueName|samlMetadataUrl) is added": NEWER,
            r"signInAudience is|requestedAccessTokenVersion is": "Graph changed the default in April 2024.",
        }
    ),
    "graph-users.jsonl": Script(),
    "identity-lifecycle.jsonl": Script(),
    "identity-missing-400.jsonl": Script(),
    "role-assignment-lifecycle.jsonl": Script(principal=seed.ALICE_ID),
    "role-assignment-principal-lag.jsonl": Script({0: inject("principal_not_found")}, seed.PORTAL_ID),
    "role-definition-lag.jsonl": Script(
        {1: inject("stale_read"), 2: wait(10), 4: inject("stale_read"), 6: inject("stale_read"), 7: wait(11)}
    ),
    "vm-identity.jsonl": Script({5: wait(31), 8: wait(31), 11: wait(30)}),
    "vmss-identity.jsonl": Script({1: make_identity("id2"), 2: wait(38)}),
    "webapp-identity-patch.jsonl": Script(),
    "webapp-identity-put.jsonl": Script(),
    "webapp-locked-429.jsonl": Script({0: inject("web_app_locked")}),
}

NOT_REPLAYED: dict[str, str] = {}
"""A recording whose routes the simulator does not serve, and why not."""


def test_every_recording_is_replayed_or_has_a_reason():
    assert {path.name for path in FOLDER.glob("*.jsonl")} == SCRIPTS.keys() | NOT_REPLAYED.keys()


@pytest.mark.parametrize("name", SCRIPTS)
def test_the_simulator_answers_as_azure_did(name):
    script, exchanges = SCRIPTS[name], load(name)
    replay = Replay(Cloud(UNHURRIED))
    if script.principal:
        replay.ours[exchanges[0]["request"]["properties"]["principalId"]] = script.principal
    differences = []
    for index, exchange in enumerate(exchanges):
        replay.arrange(exchange)
        if index in script.before:
            script.before[index](replay)
        differences += [f"{index}: {difference}" for difference in replay.play(exchange)]
    assert [each for each in differences if not any(re.search(known, each) for known in script.known)] == []
    assert all(re.search(known, "\n".join(differences)) for known in script.known)


def test_the_replay_notices_a_changed_value_a_lost_property_and_a_lost_header():
    exchange = load("identity-lifecycle.jsonl")[0]
    exchange["response"] |= {"location": "eastus", "etag": "1"}
    exchange["headers"]["azure-asyncoperation"] = "https://example.com"
    replay = Replay(Cloud())
    replay.arrange(exchange)
    assert replay.play(exchange) == [
        "header azure-asyncoperation is missing",
        "body.etag is missing",
        "body.location is 'westus', recorded 'eastus'",
    ]
