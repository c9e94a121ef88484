"""Azure role definitions and assignments, and the rights that they give the caller."""

import pytest

from entra_sim import seed
from entra_sim.arm import fixed, fresh
from entra_sim.arm.builtin_roles import GUIDS
from entra_sim.arm.ids import AUTHORIZATION
from tests.simulator.cloud import Cloud, refusal, role_id

GROUP = fixed.RESOURCE_GROUP


def assign(cloud, scope=GROUP, principal=seed.ALICE_ID, name=None, **properties):
    body = {"properties": {"roleDefinitionId": role_id("Reader"), "principalId": principal, **properties}}
    return cloud.send("PUT", f"{scope}{AUTHORIZATION}/roleAssignments/{name or cloud.new_name()}", body)


def define(cloud, name, scope=fixed.SUBSCRIPTION):
    properties = {"roleName": name, "permissions": [{"actions": ["*/read"]}], "assignableScopes": [scope]}
    return cloud.send(
        "PUT", f"{scope}{AUTHORIZATION}/roleDefinitions/{cloud.new_name()}", {"properties": properties}
    )


@pytest.mark.parametrize(
    ("scope", "prefix"), [("", ""), (fixed.MANAGEMENT_GROUP, ""), (GROUP, fixed.SUBSCRIPTION)]
)
def test_a_role_is_found_by_name_and_spelled_for_its_scope(scope, prefix):
    found = Cloud().rows(f"{scope}{AUTHORIZATION}/roleDefinitions", filter="roleName eq 'reader'")
    assert [role["id"] for role in found] == [prefix + role_id("Reader")]


def test_a_custom_role_is_assignable_only_within_its_scopes_and_is_kept_while_in_use():
    cloud = Cloud()
    role = define(cloud, "Auditor", GROUP).json()["id"]
    assert refusal(define(cloud, "auditor")) == (409, "RoleDefinitionWithSameNameExists")
    above = assign(cloud, fixed.SUBSCRIPTION, roleDefinitionId=role)
    assert refusal(above) == (400, "RoleDefinitionDoesNotExist")
    assert assign(cloud, fixed.WEB_APP, roleDefinitionId=role).status == 201
    assert refusal(cloud.send("DELETE", role)) == (409, "RoleDefinitionHasAssignments")


def test_an_assignment_is_unique_by_content_and_by_name():
    cloud = Cloud()
    name = assign(cloud).json()["name"]
    assert refusal(assign(cloud)) == (409, "RoleAssignmentExists")
    assert refusal(assign(cloud, principal=seed.BOB_ID, name=name)) == (
        400,
        "RoleAssignmentUpdateNotPermitted",
    )
    updated = assign(cloud, name=name, description="why", condition="(true)").json()["properties"]
    assert (updated["description"], updated["conditionVersion"]) == ("why", "2.0")


@pytest.mark.parametrize(
    ("properties", "code"),
    [
        ({"principalId": seed.CLIENT_ID}, "PrincipalNotFound"),
        ({"principalId": "alice"}, "InvalidPrincipalId"),
        ({"principalType": "Group"}, "UnmatchedPrincipalType"),
        ({"roleDefinitionId": GUIDS["Reader"]}, "InvalidRoleDefinitionId"),
        ({"condition": "(true)", "conditionVersion": "1.0"}, "InvalidCreateOrUpdateRoleAssignmentRequest"),
        ({"name": "reader"}, "InvalidRoleAssignmentId"),
    ],
)
def test_a_bad_assignment_is_refused(properties, code):
    assert refusal(assign(Cloud(), **properties)) == (400, code)


def test_principal_type_cures_the_lag_of_a_new_identity_but_not_of_a_new_group():
    cloud = Cloud(faults=["principal_not_found"])
    identity = cloud.new_identity("app", primary=False)["properties"]["principalId"]
    group = cloud.new_group(primary=False)
    assert refusal(assign(cloud, principal=identity)) == (400, "PrincipalNotFound")
    assert assign(cloud, principal=identity, principalType="ServicePrincipal").status == 201
    assert refusal(assign(cloud, principal=group, principalType="Group")) == (400, "PrincipalNotFound")
    cloud.sim.advance(5)
    assert assign(cloud, principal=group).status == 201


def test_a_new_assignment_can_be_missed_and_a_deleted_one_still_seen():
    cloud = Cloud()
    assignment = assign(cloud).json()["id"]
    cloud.sim.inject("stale_read")
    assert refusal(cloud.send("GET", assignment)) == (404, "RoleAssignmentNotFound")
    cloud.sim.advance(10)
    assert [cloud.send("DELETE", assignment).status for _ in range(2)] == [200, 204]
    cloud.sim.inject("stale_read")
    assert cloud.send("GET", assignment).status == 200


@pytest.mark.parametrize(
    ("query", "scopes"),
    [
        (f"principalId eq '{seed.ALICE_ID}'", {fixed.MANAGEMENT_GROUP, fixed.WEB_APP}),
        (f"atScope() and principalId eq '{seed.ALICE_ID}'", {fixed.MANAGEMENT_GROUP}),
        (f"atScope() and assignedTo('{seed.ALICE_ID}')", {fixed.MANAGEMENT_GROUP, GROUP}),
    ],
)
def test_lists_reach_above_and_below_their_scope(query, scopes):
    cloud = Cloud()
    assign(cloud, fixed.MANAGEMENT_GROUP)
    assign(cloud, fixed.WEB_APP)
    assign(cloud, GROUP, seed.APPROVERS_ID)
    found = cloud.rows(f"{GROUP}{AUTHORIZATION}/roleAssignments", filter=query)
    assert {row["properties"]["scope"] for row in found} == scopes


def test_an_unsupported_filter_is_refused():
    response = Cloud().send(
        "GET", f"{GROUP}{AUTHORIZATION}/roleAssignments", filter="roleDefinitionId eq 'x'"
    )
    assert refusal(response) == (400, "UnsupportedQuery")


def test_the_last_owner_of_a_subscription_stays():
    name = fixed.DEPLOYER_ASSIGNMENTS[fixed.SUBSCRIPTION]
    response = Cloud().send("DELETE", f"{fixed.SUBSCRIPTION}{AUTHORIZATION}/roleAssignments/{name}")
    assert refusal(response) == (412, "CannotDeleteLastRbacAdminAssignment")


@pytest.mark.parametrize(
    ("role", "statuses"),
    [
        ("Owner", [200, 200, 201]),
        ("Contributor", [200, 200, 403]),
        ("Reader", [200, 403, 403]),
        (None, [403] * 3),
    ],
)
def test_the_deployer_can_do_what_its_role_allows(role, statuses):
    cloud = Cloud()
    with cloud.sim.arranging() as tenant:
        fresh.set_deployer_role(tenant, role)
    responses = [cloud.send("GET", fixed.WEB_APP), cloud.send("PATCH", fixed.WEB_APP, {}), assign(cloud)]
    assert [response.status for response in responses] == statuses
    assert all(refusal(each)[1] == "AuthorizationFailed" for each in responses if each.status == 403)


def test_the_caller_can_list_its_permissions():
    cloud = Cloud()
    with cloud.sim.arranging() as tenant:
        fresh.set_deployer_role(tenant, "Reader", GROUP)
    assert [each["actions"] for each in cloud.rows(f"{GROUP}{AUTHORIZATION}/permissions")] == [["*/read"]]
    assert cloud.send("GET", fixed.SUBSCRIPTION).status == 403
