"""What the tenant of a history has before the first run."""

from typing import NamedTuple

from entra_sim import seed
from entra_sim.arm import builtin_roles, fixed
from entra_sim.directory.roles import TEMPLATE_IDS
from tests.cases.licenses import EXCHANGE, OFFICE_E5, assign
from tests.cases.random_values import OLD_GUEST
from tests.support.by_hand import new_custom_role, new_group
from tests.support.constants import AUDITOR, OPERATOR


class Visitors(NamedTuple):
    """Guests whom no program names, by the access that a change by hand gives them."""

    member: str
    owner: str
    assigned: str
    activated: str


def populate(tenant):
    """Adds grants that a program may declare, and objects of others. Returns the `Visitors`."""

    def invite(address):
        body = {"invitedUserEmailAddress": address, "inviteRedirectUrl": "https://portal.example.com"}
        return tenant.write("POST", "/v1.0/invitations", body)["invitedUser"]["id"]

    invite(OLD_GUEST)
    new_group(tenant, "Operators", mailNickname="theirs")  # a program may declare a group of this name
    new_group(tenant, "Auditors", mailNickname="theirs", isAssignableToRole=True)
    for user in (seed.ALICE_ID, seed.BOB_ID):
        tenant.write("PATCH", f"/v1.0/users/{user}", {"usageLocation": "GB"})
    assign(tenant, f"/v1.0/users/{seed.ALICE_ID}", OFFICE_E5, [EXCHANGE])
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
    for role in (AUDITOR, OPERATOR):
        new_custom_role(tenant, role)
    for role_id in (TEMPLATE_IDS["Global Reader"], AUDITOR.id):
        request = eligibility | {"roleDefinitionId": role_id}
        tenant.write("POST", "/v1.0/roleManagement/directory/roleEligibilityScheduleRequests", request)
    return Visitors(*(invite(f"{name}@partner.example") for name in Visitors._fields))
