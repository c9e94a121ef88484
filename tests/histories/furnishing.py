"""What the tenant of a history has before the stack comes."""

from entra_sim import seed
from entra_sim.arm import builtin_roles, fixed
from entra_sim.directory.roles import TEMPLATE_IDS
from tests.histories.choices import OLD_GUEST


def furnish(tenant):
    """Adds grants that a program may come to declare, and bystanders. Returns a guest whom none names."""

    def invite(address):
        body = {"invitedUserEmailAddress": address, "inviteRedirectUrl": "https://portal.example.com"}
        return tenant.write("POST", "/v1.0/invitations", body)["invitedUser"]["id"]

    invite(OLD_GUEST)
    namesake = {
        "displayName": "Operators",
        "mailNickname": "theirs",
        "mailEnabled": False,
        "securityEnabled": True,
    }
    tenant.write("POST", "/v1.0/groups", namesake)
    app_role = {"appRoleId": seed.PORTAL_ROLE_ID, "resourceId": seed.PORTAL_ID, "principalId": seed.ALICE_ID}
    tenant.write("POST", f"/v1.0/servicePrincipals/{seed.PORTAL_ID}/appRoleAssignedTo", app_role)
    entra_role = {
        "roleDefinitionId": TEMPLATE_IDS["Global Reader"],
        "principalId": seed.BOB_ID,
        "directoryScopeId": "/",
    }
    tenant.write("POST", "/v1.0/roleManagement/directory/roleAssignments", entra_role)
    authorization = "/providers/Microsoft.Authorization"
    reader = {
        "roleDefinitionId": f"{authorization}/roleDefinitions/{builtin_roles.GUIDS['Reader']}",
        "principalId": seed.BOB_ID,
    }
    tenant.write(
        "PUT", f"{fixed.RESOURCE_GROUP}{authorization}/roleAssignments/{seed.BOB_ID}", {"properties": reader}
    )
    term = {"expiration": {"type": "afterDuration", "duration": "P45D"}}
    eligibility = entra_role | {"principalId": seed.ALICE_ID, "action": "adminAssign", "scheduleInfo": term}
    tenant.write("POST", "/v1.0/roleManagement/directory/roleEligibilityScheduleRequests", eligibility)
    return invite("stranger@partner.example")
