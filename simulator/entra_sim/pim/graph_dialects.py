"""Where Graph's schedules for groups and for Entra roles differ: paths, keys, ids and spelling."""

import re
from abc import ABC, abstractmethod
from dataclasses import replace

from entra_sim.arm import wire
from entra_sim.core.call import GUID, Call
from entra_sim.core.errors import ApiError
from entra_sim.core.http import Json
from entra_sim.core.store import View
from entra_sim.directory import groups, model, role_definitions
from entra_sim.pim import evidence, governed_groups, schedules
from entra_sim.pim.graph_queries import pinned
from entra_sim.pim.periods import invalid_request
from entra_sim.pim.planes import ENTRA_ROLES, GROUP_ROLES, GROUPS, Key, Plane
from entra_sim.pim.schedules import Level, Schedule

_DIRECTORY_SCOPE = re.compile(rf"/(\Z|(administrativeUnits/)?{GUID.pattern})", re.IGNORECASE)


class Dialect(ABC):
    plane: Plane
    path_prefix: str
    permission_prefix: str
    key_fields: tuple[str, ...]
    relationships: tuple[str, ...]

    @abstractmethod
    def read_key(self, call: Call, body: Json) -> Key: ...

    @abstractmethod
    def show_key(self, call: Call, key: Key) -> Json: ...

    @abstractmethod
    def schedule_id(self, key: Key, name: str) -> str: ...

    @abstractmethod
    def schedule_id_field(self, level: Level) -> str:
        """How an instance names its schedule."""

    def spell(self, word: str) -> str:
        return word

    def listed_scope(self, call: Call) -> str | None:
        """Checks a list's filter, and returns the scope to which it narrows the list."""
        return None

    def scope_exists(self, call: Call, key: Key) -> bool:
        return True

    def inherited_from_groups(self, call: Call, principal: str) -> list[Schedule]:
        return []

    def related(self, call: Call, key: Key, relationship: str) -> Json | None:
        if relationship == "roleDefinition":
            return role_definitions.expanded(call, call.primary, key.role)
        row = model.find_principal(call.replica, key.scope if relationship == "group" else key.principal)
        return row and {name: row.get(name) for name in ("@odata.type", "id", "displayName")}


class _ForGroups(Dialect):
    plane = GROUPS
    path_prefix = "/identityGovernance/privilegedAccess/group/"
    permission_prefix = "Privileged"
    key_fields = ("groupId", "accessId")
    relationships = ("principal", "group")

    def read_key(self, call: Call, body: Json) -> Key:
        group_id, role = (
            wire.required(body, "groupId", str).lower(),
            wire.choice(body.get("accessId"), GROUP_ROLES),
        )
        if role is None or not GUID.match(group_id):
            raise invalid_request()
        governed_groups.check_known(call, group_id)
        governed_groups.check_supported(call, group_id)
        return Key(GROUPS, group_id, role, wire.required(body, "principalId", str).lower())

    def show_key(self, call: Call, key: Key) -> Json:
        return {"accessId": key.role, "groupId": key.scope}

    def schedule_id(self, key: Key, name: str) -> str:
        return f"{key.scope}_{key.role}_{name}"

    def schedule_id_field(self, level: Level) -> str:
        return f"{level.lower()}ScheduleId"

    def spell(self, word: str) -> str:
        return word.lower()

    def listed_scope(self, call: Call) -> str | None:
        if group_id := pinned(call, "groupId"):
            governed_groups.check_known(call, group_id)
        elif not pinned(call, "principalId"):
            raise ApiError(
                400, "MissingParameters", "The required parameters GroupId or PrincipalId is missing."
            )
        return group_id

    def scope_exists(self, call: Call, key: Key) -> bool:
        return call.replica.get(groups.GROUPS.table, key.scope) is not None


class _ForEntraRoles(Dialect):
    plane = ENTRA_ROLES
    path_prefix = "/roleManagement/directory/role"
    permission_prefix = "Role"
    key_fields = ("roleDefinitionId", "directoryScopeId", "appScopeId")
    relationships = ("principal", "roleDefinition")

    def read_key(self, call: Call, body: Json) -> Key:
        scope = wire.optional(body, "directoryScopeId", str) or wire.optional(body, "appScopeId", str) or ""
        if not _DIRECTORY_SCOPE.match(scope):
            raise invalid_request()
        role = _known_role(call, wire.required(body, "roleDefinitionId", str).lower())
        key = Key(ENTRA_ROLES, scope, role, wire.required(body, "principalId", str).lower())
        is_held = any(schedules.current(call.primary, call.now, level, key) for level in schedules.LEVELS)
        if wire.choice(body.get("action"), ("adminAssign",)) and not is_held:
            role_definitions.check_enabled(call.primary, role)
        return key

    def show_key(self, call: Call, key: Key) -> Json:
        role = role_definitions.id_in_pim(call.primary, key.role)
        return {"roleDefinitionId": role, "directoryScopeId": key.scope, "appScopeId": None}

    def schedule_id(self, key: Key, name: str) -> str:
        return name

    def schedule_id_field(self, level: Level) -> str:
        return f"role{level}ScheduleId"

    def inherited_from_groups(self, call: Call, principal: str) -> list[Schedule]:
        return [
            replace(schedule, key=schedule.key._replace(principal=principal))
            for group in model.sources(call.replica, model.MEMBERS, principal)
            for schedule in schedules.listed(call, ENTRA_ROLES, "Assignment", principal=group["id"])
        ]


def _known_role(call: Call, given: str) -> str:
    """The public id of the role that a request names."""
    earlier = View(call.store, call.now - call.lag - call.tenant.seconds(evidence.SUBJECT_LAG))
    role = role_definitions.find(call.primary, given)
    is_second_id_due = role is not None and given != role_definitions.id_in_pim(call.primary, role["id"])
    if (
        role is None
        or call.fires(evidence.NEW_ROLE_NOT_FOUND, due=role_definitions.find(earlier, given) is None)
        or call.fires(evidence.SECOND_ROLE_ID_DEMANDED, due=is_second_id_due)
    ):
        raise ApiError(404, "RoleNotFound", "The role is not found.")
    role_definitions.check_assignable(role["id"])
    return str(role["id"])


DIALECTS = (_ForGroups(), _ForEntraRoles())
