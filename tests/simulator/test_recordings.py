"""Recorded Azure traffic, replayed: status, headers, every property and value, and so the resulting state."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import pytest

from entra_sim import PROFILES, seed
from entra_sim.arm import fixed
from tests.simulator import recorded_pim
from tests.simulator.cloud import START, Cloud, identity_id
from tests.simulator.replay import FOLDER, Exchange, Replay, load

pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="the recordings are not beside this checkout")

# Operations take as long as they did in the recordings, and nothing lags or fails unless a script says so.
UNHURRIED = replace(PROFILES["instant"], durations=PROFILES["realistic"].durations)

BEFORE_PIM_RECORDINGS = 1_500_000_000.0

Step = Callable[[Replay], None]


def inject(fault: str) -> Step:
    return lambda replay: replay.cloud.sim.inject(fault)


def wait(seconds: float) -> Step:
    return lambda replay: replay.cloud.sim.advance(seconds)


def make_identity(group: str, name: str) -> Step:
    identity = identity_id(name).replace(fixed.RESOURCE_GROUP, f"{fixed.SUBSCRIPTION}/resourceGroups/{group}")
    return lambda replay: replay.cloud.ok("PUT", identity, {}, primary=True)


def make_bare_vm(replay: Replay) -> None:
    vm = f"{fixed.SUBSCRIPTION}/resourceGroups/rgmsi9722/providers/Microsoft.Compute/virtualMachines/javavm"
    replay.cloud.ok("PUT", vm, {"location": "southcentralus"}, primary=True)
    for name in ("msi-id5770", "msi-id3413"):
        make_identity("rgmsi9722", name)(replay)


@dataclass(frozen=True)
class Script:
    """What happened between the exchanges of a recording, by the index of the one that follows."""

    before: Mapping[int, Step] = field(default_factory=dict)
    principal: str | None = None
    """Who stands in for the principal that the first request names."""
    prepare: Callable[[Replay, list[Exchange]], None] | None = None
    """Makes what the recording takes for granted, at the recorded times. Times are then compared too."""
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
            r"(uniqueName|samlMetadataUrl|servicePrincipalLockConfiguration) is added": NEWER,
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
    "vmss-identity.jsonl": Script({1: make_identity("cli_test_vmss_explicit_msi000001", "id2"), 2: wait(38)}),
    "webapp-identity-patch.jsonl": Script(),
    "webapp-identity-put.jsonl": Script(),
    "webapp-locked-429.jsonl": Script({0: inject("web_app_locked")}),
    "second-set/pim-azure-assignment-request.jsonl": Script(prepare=recorded_pim.for_requests),
    "second-set/pim-azure-assignment-schedules.jsonl": Script(
        prepare=recorded_pim.for_schedules,
        known={
            r"\.condition(Version)? is missing": "One row has empty texts. We leave out what has no value."
        },
    ),
    "second-set/pim-azure-eligibility-request.jsonl": Script(prepare=recorded_pim.for_requests),
    "second-set/pim-azure-eligibility-schedules.jsonl": Script(prepare=recorded_pim.for_schedules),
    "second-set/pim-azure-future-cancel.jsonl": Script(prepare=recorded_pim.for_requests),
    "second-set/pim-azure-policies.jsonl": Script(
        prepare=recorded_pim.for_policies,
        known={
            r"Admin_EndUser_Assignment\]\.notificationRecipients is missing": "One of the 18 empty lists of "
            "recipients is shown, and nothing tells why."
        },
    ),
    "second-set/pim-azure-policy-assignments.jsonl": Script(prepare=recorded_pim.for_policy_assignments),
    "second-set/pim-azure-policy-patch.jsonl": Script(prepare=recorded_pim.for_policy_patch),
    "second-set/pim-graph-policy-rules.jsonl": Script(
        prepare=recorded_pim.for_graph_policies,
        known={
            r"^\d: body.@odata.context is added": "The export kept only the rules.",
            r"operations\[\] is 'all', recorded 'All'": "Graph's documentation has `all`.",
        },
    ),
    "second-set/role-assignment-exists.jsonl": Script(),
    "second-set/vm-identity-type-only.jsonl": Script(
        {0: make_bare_vm} | dict.fromkeys(range(1, 5), wait(30))
    ),
}

NOT_REPLAYED: dict[str, str] = {}
"""A recording whose routes the simulator does not serve, and why not."""


def test_every_recording_is_replayed_or_has_a_reason():
    assert {
        path.relative_to(FOLDER).as_posix() for path in FOLDER.rglob("*.jsonl")
    } == SCRIPTS.keys() | NOT_REPLAYED.keys()


@pytest.mark.parametrize("name", SCRIPTS)
def test_the_simulator_answers_as_azure_did(name):
    script, exchanges = SCRIPTS[name], load(name)
    replay = Replay(Cloud(UNHURRIED, start=BEFORE_PIM_RECORDINGS if script.prepare else START))
    if script.prepare:
        replay.compares_times = True
        script.prepare(replay, exchanges)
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


def test_the_replay_notices_another_start_and_a_lost_row():
    exchanges = load("second-set/pim-azure-eligibility-schedules.jsonl")
    replay = Replay(Cloud(start=BEFORE_PIM_RECORDINGS))
    replay.compares_times = True
    recorded_pim.for_schedules(replay, exchanges)
    listed, single = exchanges
    listed["response"]["value"][0]["name"] = "another"
    single["response"]["properties"]["startDateTime"] = "2021-09-15T15:43:29Z"

    assert [each.partition(" is ")[0] for each in replay.play(listed) + replay.play(single)] == [
        "body.value",
        "body.properties.startDateTime",
    ]
