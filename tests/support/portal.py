"""What an administrator sees and does by hand, on the tenant's true state and in Azure's own words."""

import itertools
from dataclasses import dataclass
from datetime import UTC, datetime

import httpx

from entra_sim import seed
from entra_sim.arm import fixed
from entra_sim.directory.roles import TEMPLATE_IDS
from tests.support.program import declare

DAY = 86_400
ELIGIBLE, ACTIVE = "Eligibility", "Assignment"
READER = "acdd72a7-3385-48ef-bd42-f606fba81ae7"
GLOBAL_READER = TEMPLATE_IDS["Global Reader"]
AUTHORIZATION = "/providers/Microsoft.Authorization"
IDENTITIES = f"{fixed.RESOURCE_GROUP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities"
NOBODY = "deadbeef-0000-4000-8000-000000000000"


def iso(seconds):
    return datetime.fromtimestamp(int(seconds), UTC).isoformat().replace("+00:00", "Z")


def epoch(text):
    return text and datetime.fromisoformat(text).timestamp()


def group_body(name):
    return {"displayName": name, "mailEnabled": False, "mailNickname": "group", "securityEnabled": True}


def new_group(world, name="By hand", **properties):
    return world.tenant.write("POST", "/v1.0/groups", group_body(name) | properties)["id"]


def new_application(world, name="By hand", **properties):
    return world.tenant.write("POST", "/v1.0/applications", {"displayName": name} | properties)


def new_identity(world, name):
    world.tenant.write("PUT", f"{IDENTITIES}/{name}", {"location": fixed.LOCATION})
    return f"{IDENTITIES}/{name}"


def new_guest(world, address):
    body = {"invitedUserEmailAddress": address, "inviteRedirectUrl": "https://example.com"}
    return world.tenant.write("POST", "/v1.0/invitations", body)["invitedUser"]["id"]


def reference_to(world, object_id):
    return {"@odata.id": f"{world.sim.url}/v1.0/directoryObjects/{object_id}"}


def add_link(world, group, principal, relation="members"):
    world.tenant.write("POST", f"/v1.0/groups/{group}/{relation}/$ref", reference_to(world, principal))


def members(world, group):
    return world.tenant.ids(f"/beta/groups/{group}/members")


def delete_user(world, user_id):
    world.tenant.write("DELETE", f"/v1.0/users/{user_id}")


def restore(world, object_id):
    world.tenant.write("POST", f"/v1.0/directory/deletedItems/{object_id}/restore")


def named(world, collection, name):
    return [row for row in world.tenant.list(f"/beta/{collection}") if row["displayName"] == name]


def secrets_of(world, application):
    return world.tenant.get(f"/v1.0/applications/{application}")["passwordCredentials"]


def azure_roles_of(world, principal):
    path = f"{fixed.SUBSCRIPTION}{AUTHORIZATION}/roleAssignments"
    return world.tenant.list(path, filter=f"principalId eq '{principal}'")


def identities_of(world, host):
    """Whether the host has a system identity, and the names of its user-assigned ones."""
    identity = world.tenant.get(host).get("identity") or {}
    names = {key.rpartition("/")[2].lower() for key in identity.get("userAssignedIdentities") or {}}
    return "SystemAssigned" in identity.get("type", ""), names


def refusal(message="Not today."):
    """For `world.on_request`."""
    return httpx.Response(400, json={"error": {"code": "Request_BadRequest", "message": message}})


def refusals(world, status, path=""):
    return [r for r in world.sim.requests if r.status == status and path in r.path and r.method != "GET"]


@dataclass(frozen=True)
class Held:
    """A schedule in the tenant."""

    id: str
    start: float | None
    end: float | None
    raw: dict

    @property
    def days(self):
        return self.end and round((self.end - self.start) / DAY, 1)


class Groups:
    """One plane of PIM: how a program declares things on it, and what the tenant holds there."""

    kind = "PrivilegedAccessGroup{}Schedule"
    prefix = "/v1.0/identityGovernance/privilegedAccess/group/"

    def __init__(self, world, group=None, role="member", principal=seed.BOB_ID):
        self.world, self.tenant, self.principal = world, world.tenant, principal
        self.group, self.role = group or new_group(world), role
        self.subject = {"groupId": self.group, "accessId": role}
        self.policy_filter = (
            f"scopeId eq '{self.group}' and scopeType eq 'Group' and roleDefinitionId eq '{role}'"
        )

    def policy(self, **blocks):
        return declare("GroupRoleManagementPolicy", group_id=self.group, role_id=self.role, **blocks)

    def standing(self):
        """The same access, outside PIM."""
        return declare("GroupMember", group_object_id=self.group, member_object_id=self.principal)

    def target(self):
        return {"group_id": self.group, "assignment_type": self.role}

    def schedule(self, level, *, days=None, end=None, start=None, **more):
        """Permanent, unless it is given `days` or an `end`."""
        inputs = {"principal_id": self.principal, "justification": "On call"} | self.target()
        inputs |= self.term(days, end and iso(end), start and iso(start))
        return declare(self.kind_at(level)).edited(**inputs | more)

    def kind_at(self, level):
        return self.kind.format(level)

    def term(self, days, end, start):
        permanent = None if days or end else True
        ends = {"duration": days and f"P{days}D", "expiration_date": end, "permanent_assignment": permanent}
        return ends | {"start_date": start}

    def listed(self, collection):
        return self.tenant.list(f"{self.prefix}{collection}", filter=f"principalId eq '{self.principal}'")

    def requests(self, level):
        return self.listed(f"{level}ScheduleRequests")

    def held(self, level):
        return [
            Held(row["id"], epoch(info["startDateTime"]), epoch(info["expiration"]["endDateTime"]), row)
            for row in self.listed(f"{level}Schedules")
            if (info := row["scheduleInfo"])
        ]

    def only(self, level):
        (held,) = self.held(level)
        return held

    def has_access(self):
        return self.principal in self.tenant.ids(f"/beta/groups/{self.group}/{self.role}s")

    def rules(self):
        (assignment,) = self.tenant.list(
            "/v1.0/policies/roleManagementPolicyAssignments",
            filter=self.policy_filter,
            expand="policy($expand=rules)",
        )
        return {rule["id"]: rule for rule in assignment["policy"]["rules"]}

    def ask(self, level, action, duration="P30D"):
        body = {"principalId": self.principal, "justification": "By hand"} | self.subject
        if action != "adminRemove":
            body["scheduleInfo"] = {"expiration": {"type": "afterDuration", "duration": duration}}
        self.submit(level, action, body)

    def submit(self, level, action, body):
        self.tenant.write("POST", f"{self.prefix}{level}ScheduleRequests", {"action": action} | body)

    def activate(self):
        self.ask(ACTIVE, "selfActivate", "PT8H")


class EntraRoles(Groups):
    kind = "DirectoryRole{}Schedule"
    prefix = "/v1.0/roleManagement/directory/role"

    def __init__(self, world, principal=seed.BOB_ID):
        self.world, self.tenant, self.principal = world, world.tenant, principal
        self.subject = {"roleDefinitionId": GLOBAL_READER, "directoryScopeId": "/"}
        self.policy_filter = (
            f"scopeId eq '/' and scopeType eq 'DirectoryRole' and roleDefinitionId eq '{GLOBAL_READER}'"
        )

    def policy(self, **blocks):
        return declare("DirectoryRoleManagementPolicy", role_id="Global Reader", **blocks)

    def standing(self):
        return declare("DirectoryRoleAssignment", role_id="Global Reader", principal_object_id=self.principal)

    def target(self):
        return {"role_definition_id": "Global Reader"}

    def has_access(self):
        return bool(self.listed("Assignments"))


class AzureRoles(EntraRoles):
    _names = itertools.count(1)

    def __init__(self, world, scope=fixed.RESOURCE_GROUP, principal=seed.BOB_ID):
        self.world, self.tenant, self.principal, self.scope = world, world.tenant, principal, scope
        self.prefix = f"{scope}{AUTHORIZATION}/role"
        self.subject = {"roleDefinitionId": f"{AUTHORIZATION}/roleDefinitions/{READER}"}

    def policy(self, **blocks):
        return declare("PimRoleManagementPolicy", **self.target(), **blocks)

    def standing(self):
        return declare("RoleAssignment", principal_id=self.principal, **self.target())

    def target(self):
        return {"scope": self.scope, "role_definition_id": "Reader"}

    def kind_at(self, level):
        return "PimEligibleRoleAssignment" if level == ELIGIBLE else "PimActiveRoleAssignment"

    def term(self, days, end, start):
        expiration = {"duration_days": days, "end_date_time": end} if days or end else None
        return {"schedule": {"start_date_time": start, "expiration": expiration}}

    def listed(self, collection):
        rows = [{"id": row["id"]} | row["properties"] for row in super().listed(collection)]
        return [row for row in rows if row["scope"].lower() == self.scope.lower()]

    def held(self, level):
        rows = self.listed(f"{level}Schedules")
        return [
            Held(row["id"], epoch(row["startDateTime"]), epoch(row.get("endDateTime")), row) for row in rows
        ]

    def rules(self):
        (assignment,) = self.tenant.list(
            f"{self.prefix}ManagementPolicyAssignments",
            filter=f"roleDefinitionId eq '{self.subject['roleDefinitionId']}'",
        )
        policy = self.tenant.get(assignment["properties"]["policyId"])
        return {rule["id"]: rule for rule in policy["properties"]["rules"]}

    def submit(self, level, action, body):
        path = f"{self.prefix}{level}ScheduleRequests/ba2d0000-0000-4000-8000-{next(self._names):012}"
        self.tenant.write("PUT", path, {"properties": {"requestType": action} | body})


PLANES = (Groups, EntraRoles, AzureRoles)
