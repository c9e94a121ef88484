"""What is particular to named locations: their two types, their ranges, and the trust that blocks a delete."""

import httpx
import pytest

from entra_sim import seed
from tests.support.conditional_access import new_location, new_policy, policy
from tests.support.program import Ref, declare
from tests.support.stack import Stack

LOCATIONS = "/v1.0/identity/conditionalAccess/namedLocations"
OFFICE = declare("NamedLocation", display_name="Office", ip={"ip_ranges": ["2001:db8::/48"], "trusted": True})


def away_from(location):
    return {"includeLocations": ["All"], "excludeLocations": [location]}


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


def trust_was_taken(world):
    return any(each.method == "PATCH" for each in world.writes())


@pytest.mark.parametrize("preview_feature", [{}, {"times": {"included": {"type": "all"}}}])
def test_a_location_that_a_policy_uses_keeps_its_trust_when_its_delete_fails(world, stack, preview_feature):
    stack.up({"it": OFFICE})
    world.wait(600)
    new_policy(world.tenant, "Block abroad", locations=away_from(stack["it"]["id"]), **preview_feature)

    result = stack.destroy(check=False)

    assert "the policy 'Block abroad' refers to it" in result.error
    assert not trust_was_taken(world)


def test_it_gets_its_trust_back_if_the_policy_was_too_new_to_be_listed(world, stack):
    stack.up({"it": OFFICE})
    world.wait(600)
    new_policy(world.tenant, "Block abroad", locations=away_from(stack["it"]["id"]))
    world.on_request = lambda request: (
        httpx.Response(200, json={"value": []})
        if request.url.path.endswith("/policies") and not trust_was_taken(world)
        else None
    )

    result = stack.destroy(check=False)

    assert trust_was_taken(world)
    assert "Take it out of the conditional access policies" in result.error
    assert [each["isTrusted"] for each in world.tenant.list(LOCATIONS)] == [True]


def test_the_last_trusted_location_stays_while_a_policy_blocks_all_others(world, stack):
    stack.up({"it": OFFICE})
    users = {"includeUsers": [seed.BOB_ID]}
    new_policy(world.tenant, controls=["block"], users=users, locations=away_from("AllTrusted"))

    assert "it is the last trusted location" in stack.destroy(check=False).error
    assert not trust_was_taken(world)

    other = new_location(world.tenant, "Other", isTrusted=True)
    stack.destroy()
    assert world.tenant.ids(LOCATIONS) == {other}


def test_a_location_and_its_policy_go_in_one_run(new_world):
    world = new_world("realistic")
    stack, named = Stack(world), {"included_locations": ["All"], "excluded_locations": [Ref("office")]}
    stack.up({"office": OFFICE, "policy": policy(locations=named)})
    world.wait(600)

    stack.destroy()

    assert world.tenant.list(LOCATIONS) == []
