"""msgraph-sdk's generated models hold everything that the simulator sends on Graph v1.0."""

import re

import pytest

from entra_sim import seed
from entra_sim.catalog import SERVICES
from entra_sim.directory import COLLECTIONS
from entra_sim.directory.roles import TEMPLATE_IDS
from entra_sim.directory.templates import NON_GALLERY
from tests.simulator import test_conditional_access as conditional_access
from tests.simulator.cloud import Cloud
from tests.simulator.graph_client import GROUP, LOCATIONS, NORDICS, OFFICE, UNITS, USER
from tests.simulator.graph_models import UnknownRoute, leftovers
from tests.simulator.pim_clients import ACTIVE, ELIGIBLE, EntraRoles, Groups

READS = [
    route.template
    for service in SERVICES
    for routes in service.routes
    for route in routes.declared
    # Below an alternate key, the same handlers answer as below an id, and the SDK has no builders.
    if (route.api, route.method) == ("graph", "GET")
    and ")/" not in route.template
    and route.versions != ("beta",)
    and not route.template.endswith("/logo")  # an image
]

# The SDK has no operation for one member or for the whole bin, and takes a `$ref` for a string, not an object.
NOT_IN_THE_SDK = re.compile(r"/(members|owners)/\{target\}|/\$ref$|^/directory/deletedItems$")


class Checked(Cloud):
    """Fails on any reply that the SDK cannot hold."""

    def send(self, method, url, body=None, **options):
        response = super().send(method, url, body, **options)
        assert leftovers(method, url, response.json() if response.body else None) == [], url
        return response


def populate(cloud: Cloud) -> dict[str, str]:
    """Makes one of everything. Returns a value for each placeholder, by the segment that comes before it."""

    def post(path, body):
        return cloud.ok("POST", f"/v1.0{path}", body)

    def reference(object_id):
        return {"@odata.id": f"{cloud.sim.url}/v1.0/directoryObjects/{object_id}"}

    user = post("/users", USER)["id"]
    group = post("/groups", GROUP | {"uniqueName": "key"})["id"]
    post(
        "/invitations",
        {"invitedUserEmailAddress": "eve@example.org", "inviteRedirectUrl": "https://example.org"},
    )
    app = post("/applications", {"displayName": "Shop", "uniqueName": "key"})
    principal = post("/servicePrincipals", {"appId": app["appId"]})["id"]
    cloud.ok("PUT", f"/v1.0/users/{user}/manager/$ref", reference(seed.ALICE_ID))
    for path in (f"/applications/{app['id']}", f"/servicePrincipals/{principal}"):
        post(f"{path}/addPassword", {"passwordCredential": {"displayName": "ci"}})
        post(f"{path}/owners/$ref", reference(user))
    for member in (user, principal, seed.APPROVERS_ID):
        post(f"/groups/{group}/members/$ref", reference(member))
    for holder in (user, group, principal):
        grant = {"principalId": holder, "resourceId": seed.PORTAL_ID, "appRoleId": seed.PORTAL_ROLE_ID}
        post(f"/servicePrincipals/{seed.PORTAL_ID}/appRoleAssignedTo", grant)
    consent = {"clientId": principal, "resourceId": seed.GRAPH_ID, "consentType": "AllPrincipals"}
    post("/oauth2PermissionGrants", consent | {"scope": "openid"})
    claims = post("/policies/claimsMappingPolicies", {"displayName": "Staff", "definition": ["{}"]})
    post(f"/servicePrincipals/{principal}/claimsMappingPolicies/$ref", reference(claims["id"]))
    post(f"/applicationTemplates/{NON_GALLERY}/instantiate", {"displayName": "Portal"})
    trust = {"name": "key", "issuer": "https://issuer.example", "subject": "main", "audiences": ["api://a"]}
    post(f"/applications/{app['id']}/federatedIdentityCredentials", trust)
    post(f"/groups/{group}/owners/$ref", reference(user))
    post(f"/groups/{seed.APPROVERS_ID}/owners/$ref", reference(principal))
    post(f"/groups/{cloud.new_group()}/members/$ref", reference(group))
    spare = post("/applications", {"displayName": "Old"})
    post("/servicePrincipals", {"appId": spare["appId"]})
    for path in (f"/users/{seed.CAROL_ID}", f"/groups/{cloud.new_group()}", f"/applications/{spare['id']}"):
        cloud.ok("DELETE", f"/v1.0{path}")
    hidden = {"displayName": "West", "visibility": "HiddenMembership", "isMemberManagementRestricted": True}
    unit = post(UNITS, hidden)["id"]
    post(f"{UNITS}/{unit}/members/$ref", reference(user))
    cloud.ok("DELETE", f"/v1.0{UNITS}/{post(UNITS, {'displayName': 'Old'})['id']}")
    for location in (OFFICE, NORDICS):
        post(LOCATIONS, location)
    for plain in (each.path for each in COLLECTIONS if not cloud.get(f"/v1.0{each.path}")["value"]):
        post(plain, {"displayName": "Sample"})

    approver = {"@odata.type": "#microsoft.graph.groupMembers", "groupId": seed.APPROVERS_ID}
    approval = {"isApprovalRequired": True, "approvalStages": [{"primaryApprovers": [approver]}]}
    members = Groups(cloud, group)
    for pim in (members, EntraRoles(cloud)):
        pim.change("Approval_EndUser_Assignment", setting=approval)
        for level in (ELIGIBLE, ACTIVE):
            pim.ask(level)
    policy = members.policy_url().rpartition("/")[2]
    return {
        "users": user,
        "authenticationStrengthPolicies": conditional_access.populate(cloud),
        "groups": group,
        "applications": app["id"],
        "servicePrincipals": principal,
        "administrativeUnits": unit,
        "appId": app["appId"],
        "uniqueName": "key",
        "name": "key",
        "directoryObjects": user,
        "deletedItems": seed.CAROL_ID,
        "roleDefinitions": TEMPLATE_IDS["Global Reader"],
        "roleManagementPolicies": policy,
        "roleManagementPolicyAssignments": f"{policy}_member",
    }


@pytest.fixture(scope="module")
def tenant():
    cloud = Checked()
    return cloud, populate(cloud)


def read(cloud: Cloud, known: dict[str, str], path: str):
    if path.endswith(("roleManagementPolicies", "roleManagementPolicyAssignments")):
        expand = "policy($expand=rules)" if path.endswith("Assignments") else "rules"
        return cloud.get(
            path, filter=f"scopeId eq '{known['groups']}' and scopeType eq 'Group'", expand=expand
        )
    if "/privilegedAccess/" in path and re.search(r"Schedule(s|Requests|Instances)$", path):
        return cloud.get(path, filter=f"groupId eq '{known['groups']}'", expand="principal,group")
    return cloud.get(path)


def fill(cloud: Cloud, known: dict[str, str], template: str) -> str:
    """A placeholder without a known value takes the first id in its collection."""
    path = "/v1.0" + template.replace(
        "{cast}", "user" if "/members/" in template or "/owners/" in template else "group"
    )
    if "appRoleAssignedTo" in path:
        path = path.replace("{id}", seed.PORTAL_ID)
    if "combinationConfigurations" in path:
        path = path.replace("{id}", known["authenticationStrengthPolicies"])
    while placeholder := re.search(r"(\w+)(/|=')\{\w+\}", path):
        before = path[: placeholder.end(1)]
        value = known.get(placeholder[1]) or read(cloud, known, before)["value"][0]["id"]
        path = path[: placeholder.end(2)] + value + path[placeholder.end() :]
    return path


@pytest.mark.parametrize("template", [each for each in READS if not NOT_IN_THE_SDK.search(each)])
def test_the_sdk_knows_the_route_and_holds_all_of_the_reply(tenant, template):
    cloud, known = tenant
    assert read(cloud, known, fill(cloud, known, template)).get("value") != []


def test_the_sdk_holds_errors_and_removals(tenant):
    cloud, _ = tenant
    pim = Groups(cloud)
    assert [pim.ask(ELIGIBLE, action).status for action in ("adminRemove", "adminAssign", "adminRemove")] == [
        400,
        201,
        201,
    ]


def test_the_checker_finds_unknown_properties_values_and_routes():
    body = {"action": "grant", "colour": None, "scheduleInfo": {"expiration": {"days": 3}}}
    found = leftovers("POST", f"{Groups.prefix}eligibilityScheduleRequests", body, "request")
    assert found == ["action = 'grant'", "colour", "scheduleInfo.expiration.days"]
    with pytest.raises(UnknownRoute):
        leftovers("PUT", "/v1.0/groups", {})
