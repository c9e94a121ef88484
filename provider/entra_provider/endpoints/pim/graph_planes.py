"""The two planes of PIM that Microsoft Graph serves: groups and Entra roles."""

from abc import abstractmethod
from collections.abc import Awaitable
from typing import TypeVar

from entra_provider.azure import ids
from entra_provider.azure.error_table import ErrorClass, classify
from entra_provider.azure.errors import ApiError
from entra_provider.azure.session import Connection
from entra_provider.azure.spelling import parse_duration
from entra_provider.azure.transport import Json
from entra_provider.endpoints.pim.plane import (
    Level,
    LiveSchedule,
    Plane,
    Policy,
    seconds_or_zero,
    time_or_none,
)

T = TypeVar("T")

POLICIES = "/v1.0/policies/roleManagementPolicies"
POLICY_ASSIGNMENTS = "/v1.0/policies/roleManagementPolicyAssignments"


class GraphPlane(Plane):
    @abstractmethod
    def collection(self, level: Level) -> str:
        """The path that ends in `Schedules`, less that word."""

    @abstractmethod
    def subject(self, principal: str) -> Json:
        """The properties that name a schedule."""

    @abstractmethod
    def is_here(self, raw: Json) -> bool: ...

    @abstractmethod
    def narrowed_to(self, principal: str) -> str: ...

    @property
    @abstractmethod
    def policy_filter(self) -> str: ...

    async def _explained(self, request: Awaitable[T]) -> T:
        return await request

    async def policy(self) -> Policy | None:
        expanded = self.azure.graph.list(
            POLICY_ASSIGNMENTS, filter=self.policy_filter, expand="policy($expand=rules)"
        )
        found = await self._explained(expanded)
        if not (found and (raw := found[0].get("policy")) and raw.get("rules")):
            return None
        return Policy(
            path=f"{POLICIES}/{ids.segment(found[0]['policyId'])}",
            rules={rule["id"]: rule for rule in raw["rules"]},
            modified=seconds_or_zero(raw.get("lastModifiedDateTime")),
            outputs={"display_name": raw.get("displayName"), "description": raw.get("description")},
        )

    async def write_rules(self, policy: Policy, rules: list[Json]) -> None:
        await self.azure.graph.send("PATCH", policy.path, {"rules": rules})

    def approver(self, object_id: str, *, is_group: bool) -> Json:
        if is_group:
            return {"@odata.type": "#microsoft.graph.groupMembers", "groupId": object_id}
        return {"@odata.type": "#microsoft.graph.singleUser", "userId": object_id}

    async def listed(self, level: Level, principal: str) -> list[LiveSchedule]:
        listing = self.azure.graph.list(
            f"{self.collection(level)}Schedules", filter=self.narrowed_to(principal)
        )
        return [
            _schedule(raw)
            for raw in await self._explained(listing)
            if self.is_here(raw) and raw["principalId"] == principal
            if (raw.get("memberType") or "direct").lower() == "direct"
        ]

    async def send_request(self, level: Level, action: str, principal: str, details: Json) -> str:
        body = {"action": action} | self.subject(principal) | details
        reply = await self._explained(
            self.azure.graph.send("POST", f"{self.collection(level)}ScheduleRequests", body)
        )
        return str(reply.body.get("status", ""))

    async def cancel(self, level: Level, request_id: str) -> None:
        await self.azure.graph.send(
            "POST", f"{self.collection(level)}ScheduleRequests/{ids.segment(request_id)}/cancel"
        )


def _schedule(raw: Json) -> LiveSchedule:
    info = raw.get("scheduleInfo") or {}
    expiration = info.get("expiration") or {}
    start, end = time_or_none(info.get("startDateTime")), time_or_none(expiration.get("endDateTime"))
    if start and not end and expiration.get("duration"):
        end = start + parse_duration(expiration["duration"])
    return LiveSchedule(
        start=start,
        end=end,
        created=seconds_or_zero(raw.get("createdDateTime")),
        is_activation=(raw.get("assignmentType") or "").lower() == "activated",
        status=raw.get("status") or "",
        request_id=raw.get("createdUsing") or "",
        raw=raw,
    )


class GroupPlane(GraphPlane):
    def __init__(self, azure: Connection, group_id: str, access: str) -> None:
        super().__init__(azure)
        self.group_id = group_id
        self.access = access

    @property
    def target(self) -> str:
        return f"{self.group_id}/{self.access}"

    @property
    def label(self) -> str:
        return f"{self.access}ship of group {self.group_id}"

    @property
    def write_lock_key(self) -> str:
        # The first write onboards the group and changes its policies' ids under any other writer.
        return f"PIM for {self.group_id}"

    def collection(self, level: Level) -> str:
        return f"/v1.0/identityGovernance/privilegedAccess/group/{level}"

    def subject(self, principal: str) -> Json:
        return {"groupId": self.group_id, "accessId": self.access, "principalId": principal}

    def is_here(self, raw: Json) -> bool:
        return bool(raw["accessId"].lower() == self.access)

    def narrowed_to(self, principal: str) -> str:
        return ids.equals(groupId=self.group_id, principalId=principal)

    @property
    def policy_filter(self) -> str:
        return ids.equals(scopeId=self.group_id, scopeType="Group", roleDefinitionId=self.access)

    async def _explained(self, request: Awaitable[T]) -> T:
        try:
            return await request
        except ApiError as error:
            if error.code == "UnauthorizedAccessException":
                # PIM says this of a deleted group too. If the directory has a 404, that is the answer.
                await self.azure.graph.get(f"/v1.0/groups/{self.group_id}", select="id")
            raise

    async def policy(self) -> Policy | None:
        try:
            return await super().policy()
        except ApiError as error:
            if classify(error).error_class not in (ErrorClass.MISSING, ErrorClass.NOT_YET):
                raise
        # By one account, a group that is not onboarded lists a policy which cannot be read.
        found = await self._explained(self.azure.graph.list(POLICY_ASSIGNMENTS, filter=self.policy_filter))
        return Policy(f"{POLICIES}/{ids.segment(found[0]['policyId'])}", {}, 0, {}) if found else None

    async def eligibilities(self) -> list[tuple[str, str]]:
        """Each principal, with `member` or `owner`."""
        everyone = ids.equals(groupId=self.group_id)
        listed = await self.azure.graph.list(f"{self.collection('eligibility')}Schedules", filter=everyone)
        return sorted({(raw["principalId"], raw["accessId"].lower()) for raw in listed})


class DirectoryPlane(GraphPlane):
    def __init__(self, azure: Connection, role: str, scope: str = "/") -> None:
        super().__init__(azure)
        self.role = role
        self.scope = scope

    @property
    def target(self) -> str:
        return f"directoryRoles/{self.role}{self.scope}".rstrip("/")

    @property
    def policy_key(self) -> str:
        return f"directoryRoles/{self.role}/policy".lower()  # one policy serves every scope

    @property
    def label(self) -> str:
        return f"the Entra role {self.role}"

    def collection(self, level: Level) -> str:
        return f"/v1.0/roleManagement/directory/role{level.title()}"

    def subject(self, principal: str) -> Json:
        return {"roleDefinitionId": self.role, "directoryScopeId": self.scope, "principalId": principal}

    def is_here(self, raw: Json) -> bool:
        return bool((raw.get("directoryScopeId") or "").lower() == self.scope.lower())

    def narrowed_to(self, principal: str) -> str:
        return ids.equals(principalId=principal, roleDefinitionId=self.role)

    @property
    def policy_filter(self) -> str:
        return ids.equals(scopeId="/", scopeType="DirectoryRole", roleDefinitionId=self.role)
