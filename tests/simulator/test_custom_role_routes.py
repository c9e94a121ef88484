"""The rules for custom roles that the provider's preview keeps it from meeting."""

import pytest

from entra_sim import seed
from entra_sim.arm import fixed, fresh
from entra_sim.arm.ids import AUTHORIZATION
from entra_sim.directory.roles import TEMPLATE_IDS
from tests.simulator.cloud import Cloud, refusal
from tests.simulator.graph_client import NOBODY, Graph

DEFINITIONS = "/roleManagement/directory/roleDefinitions"
ASSIGNMENTS = "/roleManagement/directory/roleAssignments"
ROLE = {
    "displayName": "Reader of groups",
    "isEnabled": True,
    "rolePermissions": [{"allowedResourceActions": ["microsoft.directory/groups/standard/read"]}],
}
IN_AZURE = f"{fixed.SUBSCRIPTION}{AUTHORIZATION}/roleDefinitions/{NOBODY}"


def for_bob(role_id):
    return {"roleDefinitionId": role_id, "principalId": seed.BOB_ID, "directoryScopeId": "/"}


def test_a_new_template_id_is_a_new_id():
    graph = Graph()
    first = graph.ok("POST", DEFINITIONS, ROLE | {"templateId": ""})["id"]

    graph.ok("PATCH", f"{DEFINITIONS}/{first}", {"templateId": NOBODY})

    assert graph.ids(f"{DEFINITIONS}?$filter=isBuiltIn eq false") == [NOBODY]


@pytest.mark.parametrize("method", ["PATCH", "DELETE"])
def test_a_built_in_entra_role_stays_as_it_is(method):
    assert "Built-in" in Graph().refusal(method, f"{DEFINITIONS}/{TEMPLATE_IDS['Global Reader']}", {})


def test_a_disabled_role_is_neither_assigned_nor_made_eligible():
    graph = Graph()
    grant = for_bob(graph.ok("POST", DEFINITIONS, ROLE | {"isEnabled": False})["id"])
    request = grant | {"action": "adminAssign", "scheduleInfo": {"expiration": {"type": "noExpiration"}}}

    assert "disabled" in graph.refusal("POST", ASSIGNMENTS, grant)
    assert "disabled" in graph.refusal(
        "POST", "/roleManagement/directory/roleEligibilityScheduleRequests", request
    )


def test_custom_entra_roles_need_a_licence_and_are_at_most_a_hundred():
    graph = Graph()
    graph.sim.licensed = False
    assert graph.refusal("POST", DEFINITIONS, ROLE).startswith("403")

    graph.sim.licensed = True
    for _ in range(100):
        graph.ok("POST", DEFINITIONS, ROLE)
    assert "at most 100" in graph.refusal("POST", DEFINITIONS, ROLE)


def define(cloud, *scopes, **permission):
    properties = {"roleName": "Ours", "assignableScopes": scopes, "permissions": [permission]}
    return cloud.send("PUT", IN_AZURE, {"properties": properties})


def test_an_azure_role_has_one_wildcard_an_action_and_one_management_group_which_need_not_exist():
    cloud, unknown = Cloud(), f"{fixed.MANAGEMENT_GROUP}-not-yet"
    assert refusal(define(cloud, fixed.SUBSCRIPTION, actions=["a/*/*"]))[1] == "InvalidActionOrNotAction"
    assert refusal(define(cloud, unknown, fixed.MANAGEMENT_GROUP))[1] == "InvalidAssignableScope"
    assert refusal(define(cloud, "/"))[1] == "InvalidAssignableScope"
    assert define(cloud, unknown).status == 201


def test_it_takes_a_right_on_each_scope_that_the_role_has_or_had():
    cloud = Cloud()
    define(cloud, fixed.MANAGEMENT_GROUP)
    with cloud.sim.arranging() as tenant:
        fresh.set_deployer_role(tenant, "Owner", fixed.SUBSCRIPTION)

    assert refusal(define(cloud, fixed.SUBSCRIPTION))[0] == refusal(cloud.send("DELETE", IN_AZURE))[0] == 403


def test_a_role_with_data_actions_is_assigned_only_below_a_management_group():
    cloud = Cloud()
    define(cloud, fixed.MANAGEMENT_GROUP, dataActions=["Microsoft.KeyVault/vaults/secrets/*"])
    body = {"properties": {"roleDefinitionId": IN_AZURE, "principalId": seed.BOB_ID}}

    statuses = [
        cloud.send("PUT", f"{scope}{AUTHORIZATION}/roleAssignments/{cloud.new_name()}", body).status
        for scope in (fixed.MANAGEMENT_GROUP, fixed.SUBSCRIPTION)
    ]

    assert statuses == [400, 201]
