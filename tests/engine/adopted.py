"""The program of the state fixture `adopted-grants`: each grant was made by hand before the stack declared it.

Bob and the deployer get the same grants. On destroy Bob's are revoked, and the deployer's are left.
"""

from entra_sim import seed
from entra_sim.arm import fixed
from tests.support.program import declare

HOLDERS = {"bob": seed.BOB_ID, "deployer": seed.DEPLOYER_ID}
GLOBAL_READER = "f2ef992c-3afb-46b9-b7cf-a126ee74c451"
SECURITY_READER = "5d6b6bb7-de71-4623-b4af-96380a352509"
READER = "acdd72a7-3385-48ef-bd42-f606fba81ae7"
CONTRIBUTOR = "b24988ac-6180-42a0-ab88-20f7382dd24c"

_GROUP = f"/v1.0/groups/{seed.APPROVERS_ID}"
_ROLES = "/v1.0/roleManagement/directory"
_AZURE = f"{fixed.RESOURCE_GROUP}/providers/Microsoft.Authorization"
_APP_ROLES = f"/v1.0/servicePrincipals/{seed.PORTAL_ID}/appRoleAssignedTo"
_TERM = {"duration": "P30D", "justification": "On call"}

GRANTS = {
    "member": lambda who: declare("GroupMember", group_object_id=seed.APPROVERS_ID, member_object_id=who),
    "owner": lambda who: declare(
        "PrivilegedAccessGroupAssignmentSchedule",
        group_id=seed.APPROVERS_ID,
        assignment_type="owner",
        principal_id=who,
        **_TERM,
    ),
    "app role": lambda who: declare(
        "AppRoleAssignment",
        app_role_id=seed.PORTAL_ROLE_ID,
        principal_object_id=who,
        resource_object_id=seed.PORTAL_ID,
    ),
    "entra role": lambda who: declare(
        "DirectoryRoleAssignment", role_id="Global Reader", principal_object_id=who
    ),
    "entra schedule": lambda who: declare(
        "DirectoryRoleAssignmentSchedule", role_definition_id="Security Reader", principal_id=who, **_TERM
    ),
    "azure role": lambda who: declare(
        "RoleAssignment", scope=fixed.RESOURCE_GROUP, role_definition_name="Reader", principal_id=who
    ),
    "azure schedule": lambda who: declare(
        "PimActiveRoleAssignment",
        scope=fixed.RESOURCE_GROUP,
        role_definition_id="Contributor",
        principal_id=who,
        justification="On call",
        schedule={"expiration": {"duration_days": 30}},
    ),
}

PROGRAM = {
    f"{grant} of {name}": declared(who) for grant, declared in GRANTS.items() for name, who in HOLDERS.items()
} | {
    "attachment": declare(
        "IdentityAttachment", resource_id=fixed.VIRTUAL_MACHINE, identity_ids=[fixed.EXISTING_IDENTITY]
    ),
    "listed member": declare(
        "Group", display_name="Approvers", existing_id=seed.APPROVERS_ID, members=[seed.PORTAL_ID]
    ),
}


def grant_by_hand(tenant):
    for who in (*HOLDERS.values(), seed.PORTAL_ID):
        reference = {"@odata.id": f"{tenant.sim.url}/v1.0/directoryObjects/{who}"}
        tenant.send("POST", f"{_GROUP}/members/$ref", reference)
    for who in HOLDERS.values():
        _grant_on_graph(tenant, who)
        _grant_on_azure(tenant, who)


def _grant_on_graph(tenant, who):
    app_role = {"principalId": who, "resourceId": seed.PORTAL_ID, "appRoleId": seed.PORTAL_ROLE_ID}
    tenant.write("POST", _APP_ROLES, app_role)
    role = {"principalId": who, "directoryScopeId": "/"}
    tenant.write("POST", f"{_ROLES}/roleAssignments", role | {"roleDefinitionId": GLOBAL_READER})
    request = {"action": "adminAssign", "principalId": who} | _for_30_days("afterDuration")
    tenant.write(
        "POST",
        f"{_ROLES}/roleAssignmentScheduleRequests",
        request | role | {"roleDefinitionId": SECURITY_READER},
    )
    tenant.write(
        "POST",
        "/v1.0/identityGovernance/privilegedAccess/group/assignmentScheduleRequests",
        request | {"groupId": seed.APPROVERS_ID, "accessId": "owner"},
    )


def _grant_on_azure(tenant, who):
    roles = f"{fixed.SUBSCRIPTION}/providers/Microsoft.Authorization/roleDefinitions"
    standing = {"principalId": who, "roleDefinitionId": f"{roles}/{READER}"}
    tenant.write("PUT", f"{_AZURE}/roleAssignments/{who}", {"properties": standing})
    request = {"principalId": who, "roleDefinitionId": f"{roles}/{CONTRIBUTOR}", "requestType": "AdminAssign"}
    tenant.write(
        "PUT",
        f"{_AZURE}/roleAssignmentScheduleRequests/{who[:-1]}f",
        {"properties": request | _for_30_days("AfterDuration")},
    )


def _for_30_days(expiration_type):
    expiration = {"type": expiration_type, "duration": "P30D"}
    return {"justification": "On call", "scheduleInfo": {"expiration": expiration}}


def holders(tenant):
    """For each grant, which of Bob and the deployer have it."""
    entra = [
        row
        for who in HOLDERS.values()
        for row in tenant.list(f"{_ROLES}/roleAssignments", filter=f"principalId eq '{who}'")
    ]
    azure = [row["properties"] for row in tenant.list(f"{_AZURE}/roleAssignments")]

    def with_role(rows, role):
        return {row["principalId"] for row in rows if row["roleDefinitionId"].endswith(role)}

    found = {
        "member": tenant.ids(f"/beta/groups/{seed.APPROVERS_ID}/members"),
        "owner": tenant.ids(f"/beta/groups/{seed.APPROVERS_ID}/owners"),
        "app role": {row["principalId"] for row in tenant.list(_APP_ROLES)},
        "entra role": with_role(entra, GLOBAL_READER),
        "entra schedule": with_role(entra, SECURITY_READER),
        "azure role": with_role(azure, READER),
        "azure schedule": with_role(azure, CONTRIBUTOR),
    }
    return {grant: {name for name, who in HOLDERS.items() if who in ids} for grant, ids in found.items()}
