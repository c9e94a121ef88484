"""What only one plane of PIM does."""

import pytest

from entra_sim import PROFILES, seed
from entra_sim.arm import fixed, fresh, ids, rbac
from entra_sim.arm.evidence import PRINCIPAL_LAG
from entra_sim.pim import evidence
from tests.simulator.cloud import Cloud, refusal, role_id
from tests.simulator.pim_clients import ACTIVE, ELIGIBLE, FOR_EVER, AzureRoles, EntraRoles, Groups

INVALID = (400, "InvalidRoleAssignmentRequest")


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ("pim_new_group_not_found", (404, "ResourceNotFound")),
        ("pim_new_group_forbidden", (403, "UnauthorizedAccessException")),
    ],
)
def test_a_new_group_is_refused_then_fails_with_201_then_works(fault, expected):
    cloud = Cloud(faults=[fault, "pim_request_failed"])
    pim = Groups(cloud, cloud.new_group(primary=False))
    assert refusal(pim.ask(ELIGIBLE)) == expected
    listing = cloud.send("GET", f"{pim.prefix}eligibilitySchedules", filter=f"groupId eq '{pim.group}'")
    assert refusal(listing) == expected
    cloud.sim.advance(5)
    assert (pim.status(pim.ask(ELIGIBLE)), pim.listed(ELIGIBLE)) == ("Failed", [])
    cloud.sim.advance(3)
    assert pim.status(pim.ask(ELIGIBLE)) == "Provisioned"


def test_group_lists_need_a_group_or_a_principal():
    response = Cloud().send("GET", f"{Groups.prefix}eligibilitySchedules", filter="accessId eq 'member'")
    assert refusal(response) == (400, "MissingParameters")


def test_a_request_may_have_the_empty_author_that_terraform_sends():
    pim = Groups(Cloud())
    assert pim.status(pim.ask(ELIGIBLE, createdBy=None)) == "Provisioned"
    assert refusal(pim.ask(ELIGIBLE, madeBy=None)) == (400, "InvalidRequestContent")


def test_a_group_schedule_is_read_by_the_id_that_its_request_names():
    pim = Groups(Cloud(faults=["schedule_keeps_duration"]))
    request = pim.ask(ELIGIBLE).json()
    assert request["targetScheduleId"] == f"{pim.group}_member_{request['id']}"
    schedule = pim.cloud.get(
        f"{pim.prefix}eligibilitySchedules/{request['targetScheduleId']}", expand="principal"
    )
    assert schedule["scheduleInfo"]["expiration"] == {
        "type": "afterDuration",
        "endDateTime": None,
        "duration": "P30D",
    }
    assert schedule["principal"]["displayName"] == "Bob Brown"


def test_a_validation_makes_nothing():
    pim = Groups(Cloud())
    assert pim.ask(ELIGIBLE, isValidationOnly=True).status == 201
    assert pim.listed(ELIGIBLE) == []


@pytest.mark.parametrize("action", ["adminRemove", "adminUpdate"])
def test_the_last_active_owner_stays(action):
    pim = Groups(Cloud(), seed.APPROVERS_ID, "owner")
    pim.ask(ACTIVE)
    assert refusal(pim.ask(ACTIVE, action)) == (400, "CannotDeleteLastAdminAssignment")
    pim.ask(ACTIVE, principal=seed.CAROL_ID)
    assert pim.ask(ACTIVE, action).status == 201


def test_a_dynamic_group_cannot_be_governed():
    cloud = Cloud()
    rule = {"membershipRule": 'user.city -eq "Oslo"', "membershipRuleProcessingState": "On"}
    pim = Groups(cloud, cloud.new_group(groupTypes=["DynamicMembership"], **rule))
    assert refusal(pim.ask(ELIGIBLE)) == (400, "ResourceTypeNotSupported")


def test_a_group_can_be_eligible_for_a_role_assignable_group_but_not_active_in_it():
    cloud = Cloud()
    pim = Groups(cloud, cloud.new_group(isAssignableToRole=True))
    assert pim.ask(ELIGIBLE, principal=seed.APPROVERS_ID).status == 201
    assert refusal(pim.ask(ACTIVE, principal=seed.APPROVERS_ID)) == INVALID


def test_graph_can_refuse_an_update_that_follows_another():
    pim = Groups(Cloud(faults=["schedule_update_too_soon"]))
    pim.ask(ELIGIBLE)
    assert [pim.ask(ELIGIBLE, "adminUpdate").status for _ in range(2)] == [201, 400]
    pim.cloud.sim.advance(5)
    assert pim.ask(ELIGIBLE, "adminUpdate").status == 201


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"principal": seed.CLIENT_ID}, (404, "SubjectNotFound")),
        ({"principal": seed.APPROVERS_ID}, INVALID),
        ({"roleDefinitionId": seed.CLIENT_ID}, (404, "RoleNotFound")),
        ({"directoryScopeId": None}, INVALID),
    ],
)
def test_a_bad_entra_role_request_is_refused(fields, expected):
    assert refusal(EntraRoles(Cloud()).ask(ELIGIBLE, **fields)) == expected


def test_only_entra_roles_may_be_permanent_by_default():
    statuses = [
        plane(Cloud()).ask(ELIGIBLE, expiration=FOR_EVER).status for plane in (Groups, EntraRoles, AzureRoles)
    ]
    assert statuses == [400, 201, 400]


def test_a_young_active_entra_role_holds_the_eligibility_too():
    pim = EntraRoles(Cloud(faults=["five_minute_rule"]))
    pim.ask(ELIGIBLE, primary=True)
    pim.ask(ACTIVE)
    assert refusal(pim.ask(ELIGIBLE, "adminUpdate")) == (400, "ActiveDurationTooShort")


def test_an_entra_role_held_through_a_group_is_listed_for_its_member():
    cloud = Cloud()
    members = Groups(cloud, cloud.new_group(isAssignableToRole=True))
    members.give_access()
    pim = EntraRoles(cloud)
    pim.ask(ACTIVE, principal=members.group)
    assert [row["memberType"] for row in pim.listed(ACTIVE)] == ["Group"]
    assert refusal(pim.ask(ACTIVE, "adminRemove")) == (400, "RoleAssignmentDoesNotExist")


@pytest.mark.parametrize("prefix", ["", fixed.SUBSCRIPTION[1:], fixed.RESOURCE_GROUP])
@pytest.mark.parametrize(
    ("scope", "answered"), [(fixed.MANAGEMENT_GROUP, ""), (fixed.WEB_APP, fixed.SUBSCRIPTION)]
)
def test_azure_answers_any_spelling_of_a_role_with_its_own(prefix, scope, answered):
    pim = AzureRoles(Cloud(), scope)
    pim.ask(ELIGIBLE, roleDefinitionId=prefix + role_id("Reader").upper())
    assert [row["roleDefinitionId"] for row in pim.listed(ELIGIBLE)] == [answered + role_id("Reader")]


@pytest.mark.parametrize(("level", "from_above"), [(ELIGIBLE, "Direct"), (ACTIVE, "Inherited")])
def test_an_azure_grant_from_above_is_listed_and_cannot_be_removed_below(level, from_above):
    cloud = Cloud()
    pim = AzureRoles(cloud)
    for scope in (fixed.MANAGEMENT_GROUP, fixed.WEB_APP):
        AzureRoles(cloud, scope).ask(level)
    found = {row["scope"]: row["memberType"] for row in pim.listed(level)}
    assert found == {fixed.MANAGEMENT_GROUP: from_above, fixed.WEB_APP: "Direct"}
    at_scope = f"principalId eq '{seed.BOB_ID}' and atScope()"
    assert len(cloud.rows(f"{pim.prefix}{level}Schedules", filter=at_scope)) == 1
    assert refusal(pim.ask(level, "AdminRemove")) == (400, "RoleAssignmentDoesNotExist")


def test_an_azure_request_name_is_spent_only_by_an_accepted_request():
    pim = AzureRoles(Cloud())
    name = pim.cloud.new_name()
    assert pim.ask(ELIGIBLE, expiration=FOR_EVER, name=name).status == 400
    request = pim.ask(ELIGIBLE, name=name).json()
    assert refusal(pim.ask(ELIGIBLE, name=name)) == (409, "Conflict")
    assert refusal(pim.cloud.send("DELETE", request["id"])) == (403, "AuthorizationFailed")


def test_an_azure_eligibility_without_its_duration_is_permanent():
    pim = AzureRoles(Cloud())
    pim.change("Expiration_Admin_Eligibility", isExpirationRequired=False)
    pim.ask(ELIGIBLE, expiration={"type": "AfterDuration"})
    assert "endDateTime" not in pim.listed(ELIGIBLE)[0]


def test_a_deleted_resource_group_takes_its_schedules_and_leaves_its_policies():
    pim = AzureRoles(Cloud())
    pim.change("Expiration_Admin_Eligibility", isExpirationRequired=False)
    pim.ask(ELIGIBLE)
    pim.cloud.ok("DELETE", fixed.RESOURCE_GROUP)
    assert refusal(pim.ask(ELIGIBLE)) == (404, "ResourceGroupNotFound")
    pim.cloud.ok("PUT", fixed.RESOURCE_GROUP, {}, primary=True)
    assert pim.listed(ELIGIBLE) == []
    assert pim.rule("Expiration_Admin_Eligibility")["isExpirationRequired"] is False


def test_no_realistic_answer_is_older_than_110_seconds():
    trailing = (PRINCIPAL_LAG, evidence.SUBJECT_LAG, evidence.GROUP_READY, evidence.OWNER_POLICY_LAG)
    assert max(PROFILES["realistic"].replica_lags) + max(each.realistic for each in trailing) <= 110


def test_an_azure_request_also_needs_the_right_to_assign_roles():
    pim = AzureRoles(Cloud())
    role = pim.cloud.new_name()
    actions = ["*/read", "Microsoft.Authorization/roleEligibilityScheduleRequests/write"]
    definition = {
        "roleName": "Asks",
        "permissions": [{"actions": actions}],
        "assignableScopes": [fixed.SUBSCRIPTION],
    }
    pim.cloud.ok(
        "PUT", f"{fixed.SUBSCRIPTION}{ids.AUTHORIZATION}/roleDefinitions/{role}", {"properties": definition}
    )
    with pim.cloud.sim.arranging() as tenant:
        fresh.set_deployer_role(tenant, None)
        deployer = {"id": seed.DEPLOYER_ID, "@odata.type": "#microsoft.graph.servicePrincipal"}
        rbac.assign(tenant, tenant.new_id(), fixed.SUBSCRIPTION, role, deployer)

    assert refusal(pim.ask(ELIGIBLE)) == (400, "InsufficientPermissions")
    assert pim.listed(ELIGIBLE) == []
