"""What is particular to named locations: their two types, their ranges, and the trust that blocks a delete."""

import httpx

from tests.support.program import declare
from tests.support.stack import Stack

LOCATIONS = "/v1.0/identity/conditionalAccess/namedLocations"
OFFICE = declare("NamedLocation", display_name="Office", ip={"ip_ranges": ["2001:db8::/48"], "trusted": True})


def test_changing_the_type_replaces_it(world, stack):
    stack.up({"it": OFFICE})

    result = stack.up({"it": OFFICE.edited(ip=None, country={"countries_and_regions": ["de"]})})

    assert ("replace", "it") in result.steps
    assert [each.get("countriesAndRegions") for each in world.tenant.list(LOCATIONS)] == [["DE"]]


def test_another_spelling_of_a_range_is_no_change(stack):
    stack.up({"it": OFFICE})

    assert stack.is_quiet({"it": OFFICE.edited(ip={"ip_ranges": ["2001:DB8:0::/48"], "trusted": True})})


def test_the_most_ranges_that_azure_takes(new_world):
    ranges = [f"10.{n // 250}.{n % 250}.0/24" for n in range(2000)]
    world = new_world("instant")

    Stack(world).up({"it": OFFICE.edited(ip={"ip_ranges": ranges})})

    assert [each["cidrAddress"] for each in world.tenant.list(LOCATIONS)[0]["ipRanges"]] == ranges


def test_a_trusted_location_is_deleted_although_graph_goes_on_calling_it_trusted(world, stack):
    stack.up({"it": OFFICE})
    world.wait(600)

    stack.destroy()

    assert world.fired("location_still_trusted")
    assert world.tenant.list(LOCATIONS) == []


def test_a_location_that_a_policy_uses_keeps_its_trust_when_its_delete_fails(world, stack):
    stack.up({"it": OFFICE})
    world.wait(600)
    policy = {
        "displayName": "Block abroad",
        "conditions": {"locations": {"excludeLocations": [stack["it"]["id"]]}},
    }
    world.on_request = lambda request: (
        httpx.Response(200, json={"value": [policy]}) if request.url.path.endswith("/policies") else None
    )

    result = stack.destroy(check=False)

    assert "the policy 'Block abroad' refers to it" in result.error
    assert [each["isTrusted"] for each in world.tenant.list(LOCATIONS)] == [True]
