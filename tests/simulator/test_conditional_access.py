"""Conditional access policies, strengths and contexts, as a plain client meets them."""

import pytest

from entra_sim import seed
from tests.bug_reports.naive import Naive
from tests.support.conditional_access import location_body, policy_body
from tests.support.truth.conditional_access import CONTEXTS, LOCATIONS, POLICIES, ROOT, STRENGTHS

KEYS = {"displayName": "Keys", "allowedCombinations": ["fido2", "sms, password"]}
FIDO2 = {
    "@odata.type": "#microsoft.graph.fido2CombinationConfiguration",
    "appliesToCombinations": ["fido2"],
    "allowedAAGUIDs": [seed.BOB_ID],
}
GUESTS = {"guestOrExternalUserTypes": "internalGuest", "externalTenants": {"membershipKind": "all"}}
EVERY_TIME = {"isEnabled": True, "frequencyInterval": "everyTime"}


def populate(cloud):
    """One of each, for `test_graph_models.py`. Returns the strength's id."""
    strength = cloud.ok("POST", STRENGTHS, KEYS)["id"]
    cloud.ok("POST", f"{ROOT}/authenticationStrength/policies/{strength}/combinationConfigurations", FIDO2)
    cloud.ok("PATCH", f"{CONTEXTS}/c1", {"displayName": "Step up"})
    body = policy_body(
        users={"includeGuestsOrExternalUsers": GUESTS}, platforms={"includePlatforms": ["iOS"]}
    )
    grant = {"operator": "OR", "authenticationStrength": {"id": strength}}
    cloud.ok(
        "POST", POLICIES, body | {"grantControls": grant, "sessionControls": {"signInFrequency": EVERY_TIME}}
    )
    return strength


@pytest.fixture
def send(new_world):
    return Naive(new_world("instant")).send


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (policy_body(state="on"), "1007"),
        (policy_body(times={"a": 1}), "1007"),
        (policy_body(applications={"includeApplications": []}), "1011"),
        (policy_body(controls=[]), "grant controls, session controls or both"),
        (policy_body(controls=["block"]), "BlockEveryonePolicy"),
        (policy_body(controls=["passwordChange"]), "InvalidPasswordResetControl"),
        (policy_body(users={"includeUsers": ["bob"]}), "1032"),
        (policy_body(clientApplications={"includeServicePrincipals": [seed.PORTAL_ID]}), "1032"),
        (policy_body(locations={"includeLocations": [seed.BOB_ID]}), "1040"),
        (policy_body() | {"sessionControls": {"signInFrequency": {"isEnabled": True}}}, "1032"),
        (
            policy_body()
            | {"sessionControls": {"signInFrequency": EVERY_TIME, "disableResilienceDefaults": False}},
            "1032",
        ),
    ],
)
def test_a_bad_policy_is_refused(send, body, words):
    reply = send("POST", POLICIES, body)

    assert (reply.status_code, words in reply.json()["error"]["innerError"]["message"]) == (400, True)
    assert send("GET", POLICIES).json()["value"] == []


def test_a_block_goes_only_on_null_and_a_second_post_makes_a_second_policy(send):
    body = policy_body(platforms={"includePlatforms": ["iOS"]})
    first, second = (f"{POLICIES}/{send('POST', POLICIES, body).json()['id']}" for _ in range(2))

    send("PATCH", first, {"conditions": {"clientAppTypes": ["browser"]}})
    send("PATCH", second, {"conditions": {"platforms": None}})

    assert [bool(send("GET", each).json()["conditions"]["platforms"]) for each in (first, second)] == [
        True,
        False,
    ]


def test_a_strength_changes_its_combinations_only_by_its_action(send):
    path = f"{STRENGTHS}/{send('POST', STRENGTHS, KEYS).json()['id']}"
    fewer = {"allowedCombinations": ["fido2"]}

    assert send("PATCH", path, fewer).status_code == 400
    assert send("POST", f"{path}/updateAllowedCombinations", fewer).json()["previousCombinations"] == [
        "fido2",
        "password,sms",
    ]
    assert send("POST", STRENGTHS, KEYS).status_code == 400
    assert send("DELETE", f"{STRENGTHS}/00000000-0000-0000-0000-000000000002").status_code == 405


def test_what_a_policy_names_cannot_be_deleted(send):
    location, strength = (
        send("POST", *each).json()["id"] for each in ((LOCATIONS, location_body()), (STRENGTHS, KEYS))
    )
    assert send("PATCH", f"{CONTEXTS}/c1", {"isAvailable": True}).status_code == 204
    assert send("DELETE", f"{CONTEXTS}/c1").status_code == 403
    send("PATCH", f"{CONTEXTS}/c1", {"isAvailable": False})
    body = policy_body(
        applications={"includeAuthenticationContextClassReferences": ["c1"]},
        locations={"includeLocations": [location]},
    )
    grant = {"grantControls": {"operator": "OR", "authenticationStrength": {"id": strength}}}
    policy = send("POST", POLICIES, body | grant).json()["id"]
    named = (f"{LOCATIONS}/{location}", f"{STRENGTHS}/{strength}", f"{CONTEXTS}/c1")

    assert [send("DELETE", each).status_code for each in named] == [400] * 3
    send("DELETE", f"{POLICIES}/{policy}")
    assert [send("DELETE", each).status_code for each in named] == [204] * 3


def test_policies_and_locations_share_one_request_a_second(new_world):
    world = new_world("instant", faults=["conditional_access_quota"])
    send = Naive(world).send

    first, second, other = (send("GET", path) for path in (POLICIES, LOCATIONS, STRENGTHS))
    world.wait(1)

    assert [each.status_code for each in (first, second, other, send("GET", LOCATIONS))] == [
        200,
        429,
        200,
        200,
    ]
    assert "retry-after" not in second.headers
