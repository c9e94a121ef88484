"""The plane of PIM that Resource Manager serves: roles on Azure resources."""

import uuid

from entra_provider.access.grants import Over, Target
from entra_provider.azure import ids
from entra_provider.azure.errors import ApiError
from entra_provider.azure.session import Connection
from entra_provider.azure.transport import Json
from entra_provider.endpoints.pim.plane import (
    Level,
    LiveSchedule,
    Plane,
    Policy,
    seconds_or_zero,
    time_or_none,
)

VERSION = "2020-10-01"


def _capitalised(word: str) -> str:
    return word[0].upper() + word[1:]


def azure_schedule(level: Level, raw: Json) -> LiveSchedule:
    """From the `properties` of a schedule or of an instance."""
    return LiveSchedule(
        start=time_or_none(raw.get("startDateTime")),
        end=time_or_none(raw.get("endDateTime")),
        created=seconds_or_zero(raw.get("createdOn")),
        is_activation=raw.get("assignmentType") == "Activated",
        status=raw.get("status") or "",
        request_id=(raw.get(f"role{level.title()}ScheduleRequestId") or "").rpartition("/")[2],
        raw=raw,
    )


class AzurePlane(Plane):
    def __init__(self, azure: Connection, scope: str, role: str) -> None:
        super().__init__(azure)
        self.scope = scope
        self.role = role

    @property
    def target(self) -> str:
        return f"{self.scope}/roles/{self.role}"

    @property
    def held(self) -> Target:
        return Target(Over.AZURE, self.scope.lower(), self.role)

    @property
    def label(self) -> str:
        return f"the role {self.role} at {self.scope}"

    @property
    def role_id(self) -> str:
        return ids.role_definition_id(self.scope, self.role)

    def path(self, collection: str) -> str:
        return f"{self.scope.rstrip('/')}/providers/Microsoft.Authorization/{collection}"

    def is_here(self, properties: Json) -> bool:
        """Lists have rows of other scopes too, and a row's `id` does not tell its scope."""
        same_role = ids.Role.meaning(properties["roleDefinitionId"]) == self.role
        return same_role and properties["scope"].lower().rstrip("/") == self.scope.lower().rstrip("/")

    async def policy(self) -> Policy | None:
        listed = await self.azure.arm.list(
            self.path("roleManagementPolicyAssignments"),
            filter=ids.equals(roleDefinitionId=self.role_id),
            version=VERSION,
        )
        names = [
            row["properties"]["policyId"].rpartition("/")[2]
            for row in listed
            if self.is_here(row["properties"])
        ]
        if not names and "/managementgroups/" in self.scope.lower():
            raise ApiError(
                404, "PolicyNotListed", "PIM lists no policy for the role at this management group"
            )
        if not names:
            return None
        path = self.path(f"roleManagementPolicies/{ids.segment(names[0])}")
        properties = (await self.azure.arm.get(path, version=VERSION))["properties"]
        return Policy(
            path=path,
            rules={rule["id"]: rule for rule in properties["rules"]},
            modified=seconds_or_zero(properties.get("lastModifiedDateTime")),
            outputs={"name": names[0], "description": properties.get("description")},
        )

    async def write_rules(self, policy: Policy, rules: list[Json]) -> None:
        await self.azure.arm.send("PATCH", policy.path, {"properties": {"rules": rules}}, version=VERSION)

    def approver(self, object_id: str, *, is_group: bool) -> Json:
        return {"id": object_id, "userType": "Group" if is_group else "User", "isBackup": False}

    async def listed(self, level: Level, principal: str) -> list[LiveSchedule]:
        rows = await self.azure.arm.list(
            self.path(f"role{level.title()}Schedules"),
            filter=f"({ids.equals(principalId=principal)}) and atScope()",
            version=VERSION,
        )
        return [
            azure_schedule(level, raw)
            for raw in (row["properties"] for row in rows)
            if self.is_here(raw)
            and raw["principalId"].lower() == principal
            and raw.get("memberType") == "Direct"
        ]

    async def everybodys(self, level: Level) -> list[LiveSchedule]:
        """The role's schedules at this scope, above it and below it, that are in force or still to come."""
        rows = await self.azure.arm.list(
            self.path(f"role{level.title()}Schedules"),
            filter=ids.equals(roleDefinitionId=self.role_id),
            version=VERSION,
        )
        schedules = (azure_schedule(level, row["properties"]) for row in rows)
        return [each for each in schedules if each.is_current(self.azure.now)]

    async def send_request(self, level: Level, action: str, principal: str, details: Json) -> str:
        properties = {
            "principalId": principal,
            "roleDefinitionId": self.role_id,
            "requestType": _capitalised(action),
        }
        if info := details.get("scheduleInfo"):
            expiration = info["expiration"] | {"type": _capitalised(info["expiration"]["type"])}
            details = details | {"scheduleInfo": info | {"expiration": expiration}}
        # A request's name can be used once, so each attempt has its own. A second assignment is refused anyway.
        name = uuid.UUID(int=self.azure.random.getrandbits(128), version=4)
        path = self.path(f"role{level.title()}ScheduleRequests/{name}")
        reply = await self.azure.arm.send("PUT", path, {"properties": properties | details}, version=VERSION)
        return str(reply.body.get("properties", {}).get("status", ""))

    async def cancel(self, level: Level, request_id: str) -> None:
        path = self.path(f"role{level.title()}ScheduleRequests/{ids.segment(request_id)}/cancel")
        await self.azure.arm.send("POST", path, version=VERSION)
