"""The two planes of PIM that Microsoft Graph serves: groups and Entra roles."""

from abc import abstractmethod
from collections.abc import Awaitable
from typing import TypeVar

from entra_provider.access.grants import Over, Target
from entra_provider.azure import ids
from entra_provider.azure.error_table import ErrorClass, classify, if_readable
from entra_provider.azure.errors import ApiError
from entra_provider.azure.session import Connection
from entra_provider.azure.spelling import parse_duration
from entra_provider.azure.transport import Json
from entra_provider.endpoints.long_lists import LongList
from entra_provider.endpoints.pim.plane import (
    Level,
    LiveSchedule,
    Plane,
    Policy,
    ScopeWidened,
    seconds_or_zero,
    time_or_none,
)

T = TypeVar("T")

POLICIES = "/v1.0/policies/roleManagementPolicies"
POLICY_ASSIGNMENTS = "/v1.0/policies/roleManagementPolicyAssignments"
GRANTING = ("adminAssign", "adminRenew")
"""The actions that make a schedule where there was none."""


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
    async def rows_of(self, path: str, principal: str) -> list[Json]:
        """The principal's schedules here, perhaps among others."""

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
        listing = self.rows_of(f"{self.collection(level)}Schedules", principal)
        return [
            schedule_from(raw)
            for raw in await self._explained(listing)
            if self.is_here(raw) and raw["principalId"] == principal
            if (raw.get("memberType") or "direct").lower() == "direct"
        ]

    async def send_request(self, level: Level, action: str, principal: str, details: Json) -> str:
        body = {"action": action} | self.subject(principal) | details
        reply = await self._explained(
            self.azure.graph.send("POST", f"{self.collection(level)}ScheduleRequests", body)
        )
        self.check_reply(action, reply.body)
        return str(reply.body.get("status", ""))

    def check_reply(self, action: str, request: Json) -> None:
        """Raises if PIM has done something other than what was asked."""

    async def cancel(self, level: Level, request_id: str) -> None:
        await self.azure.graph.send(
            "POST", f"{self.collection(level)}ScheduleRequests/{ids.segment(request_id)}/cancel"
        )


def schedule_from(raw: Json) -> LiveSchedule:
    """From a schedule, or from an instance, which has its dates at the top."""
    info = raw.get("scheduleInfo") or raw
    expiration = info.get("expiration") or raw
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
    def held(self) -> Target:
        return Target(Over.GROUP, self.group_id.lower(), self.access)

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

    async def rows_of(self, path: str, principal: str) -> list[Json]:
        everybodys = LongList(path, "principalId", filter=ids.equals(groupId=self.group_id))
        narrowed = ids.equals(groupId=self.group_id, principalId=principal)
        return await everybodys.rows_with(self.azure.graph, principal, filter=narrowed)

    @property
    def policy_filter(self) -> str:
        return ids.equals(scopeId=self.group_id, scopeType="Group", roleDefinitionId=self.access)

    async def _explained(self, request: Awaitable[T]) -> T:
        try:
            return await request
        except ApiError as error:
            if error.code == "UnauthorizedAccessException":
                await self._require_group()
            raise

    async def _require_group(self) -> None:
        """PIM says "unauthorized" of a deleted group too. If the directory has a 404, that is the answer.

        A caller with only PIM's permissions may not ask, and PIM's own error then stands.
        """
        try:
            await self.azure.graph.get(f"/v1.0/groups/{self.group_id}", select="id")
        except ApiError as error:
            if classify(error).error_class is not ErrorClass.FORBIDDEN:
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
    """A custom role has two ids. Its schedules carry one that only PIM shows, and all else has the public one."""

    def __init__(self, azure: Connection, role: str, scope: str = "/", *, named_as: str = "") -> None:
        super().__init__(azure)
        self.role = role
        self.scope = scope
        self.named_as = named_as or role
        """The role's id in a request. Some tenants have insisted on PIM's own: microsoft-graph-docs#15285."""

    @property
    def target(self) -> str:
        return f"directoryRoles/{self.role}{self.scope}".rstrip("/")

    @property
    def held(self) -> Target:
        return Target(Over.ENTRA, self.scope.lower(), self.role)

    @property
    def policy_key(self) -> str:
        return f"directoryRoles/{self.role}/policy".lower()  # one policy serves every scope

    @property
    def label(self) -> str:
        return f"the Entra role {self.role}{self.limit}"

    @property
    def limit(self) -> str:
        """For a label. Empty for the whole tenant."""
        return "" if self.scope == "/" else f" over {self.scope.rpartition('/')[2]}"

    def collection(self, level: Level) -> str:
        return f"/v1.0/roleManagement/directory/role{level.title()}"

    def subject(self, principal: str) -> Json:
        return {"roleDefinitionId": self.named_as, "directoryScopeId": self.scope, "principalId": principal}

    def is_here(self, raw: Json) -> bool:
        return self.is_at_scope(raw) and self.role in role_ids_of(raw)

    def is_at_scope(self, raw: Json) -> bool:
        return bool((raw.get("directoryScopeId") or "").lower() == self.scope.lower())

    async def rows_of(self, path: str, principal: str) -> list[Json]:
        # A filter on a custom role's public id matches nothing: microsoftgraph/msgraph-sdk-powershell#2797.
        return await self.azure.graph.list(
            path, filter=ids.equals(principalId=principal), expand="roleDefinition"
        )

    def check_reply(self, action: str, request: Json) -> None:
        if action in GRANTING and self.scope != "/" and request.get("directoryScopeId") == "/":
            raise ScopeWidened(request.get("id"))

    async def everybodys(self, level: Level) -> list[LiveSchedule]:
        """The role's schedules at any scope that are in force or still to come."""
        rows = await self.azure.graph.list(f"{self.collection(level)}Schedules", expand="roleDefinition")
        schedules = (schedule_from(raw) for raw in rows if self.role in role_ids_of(raw))
        return [each for each in schedules if each.is_current(self.azure.now)]

    async def lacks_scope(self) -> bool:
        parent, _, object_id = self.scope.rpartition("/")
        collection = "directory/administrativeUnits" if parent else "directoryObjects"
        try:
            await self.azure.graph.get(f"/v1.0/{collection}/{object_id}", select="id")
        except ApiError as error:
            if classify(error).error_class is not ErrorClass.MISSING:
                raise
            return True
        return False

    async def justification(self, level: Level, request_id: str) -> str:
        path = f"{self.collection(level)}ScheduleRequests/{ids.segment(request_id)}"
        return (await self.azure.graph.get(path)).get("justification") or ""

    async def other_keys(self, level: Level, principal: str, public_role: str) -> list[str]:
        """The same schedule's keys under the role's other ids."""
        listed = await if_readable(self.listed(level, principal)) or []
        others = {public_role}.union(*(role_ids_of(schedule.raw) for schedule in listed)) - {self.role}
        return [DirectoryPlane(self.azure, role, self.scope).key(level, principal) for role in sorted(others)]

    @property
    def policy_filter(self) -> str:
        return ids.equals(scopeId="/", scopeType="DirectoryRole", roleDefinitionId=self.role)


def role_ids_of(raw: Json) -> set[str]:
    """Every id of a schedule's role, if its `roleDefinition` was expanded."""
    definition = raw.get("roleDefinition") or {}
    found = (raw.get("roleDefinitionId"), definition.get("id"), definition.get("templateId"))
    return {role.lower() for role in found if role}
