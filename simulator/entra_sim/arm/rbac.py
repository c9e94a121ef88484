"""Who holds which Azure role, and what that allows. PIM makes role assignments here too."""

from fnmatch import fnmatchcase

from entra_sim.arm import scopes
from entra_sim.arm.builtin_roles import BUILT_IN
from entra_sim.arm.wire import stamp
from entra_sim.core.http import Json
from entra_sim.core.store import View
from entra_sim.core.tenant import Tenant
from entra_sim.directory import model

# A row is the object's `properties` and its `name`. An assignment stores its role as a GUID, under `role`.
CUSTOM_ROLES = model.indexed("azureRoleDefinitions", "roleName")
ASSIGNMENTS = model.indexed("azureRoleAssignments", "principalId", "scope", "role")
MAX_ROLES = 10_000
"""The page size of lists with a row for each role, which Azure sends in one reply."""


def find_role(tenant: Tenant, view: View, guid: str, scope: str) -> Json | None:
    """The role, if it can be assigned at `scope`."""
    if guid in BUILT_IN:
        return BUILT_IN[guid]
    role = view.get(CUSTOM_ROLES, guid)
    return role if role and is_assignable(tenant, role, scope) else None


def custom_roles_at(tenant: Tenant, view: View, scope: str) -> list[Json]:
    return [role for role in view.all(CUSTOM_ROLES) if is_assignable(tenant, role, scope)]


def is_assignable(tenant: Tenant, role: Json, scope: str) -> bool:
    above = scopes.lineage(tenant, scope)
    return scope == "/" or any(each.lower() in above for each in role["assignableScopes"])


def find_assignment(view: View, scope: str, role: str, principal_id: str) -> Json | None:
    assigned = view.find(ASSIGNMENTS, "principalId", principal_id)
    return next(
        (row for row in assigned if row["role"] == role and row["scope"].lower() == scope.lower()), None
    )


def assign(tenant: Tenant, name: str, scope: str, role: str, principal: Json, **properties: object) -> Json:
    row = {
        "name": name,
        "role": role,
        "principalId": principal["id"],
        "principalType": model.principal_type(principal),
        "scope": scope,
        "condition": None,
        "conditionVersion": None,
        "createdOn": stamp(tenant.now),
        "updatedOn": stamp(tenant.now),
        "createdBy": None,
        "updatedBy": None,
        "delegatedManagedIdentityResourceId": None,
        "description": None,
        **properties,
    }
    tenant.store.put(ASSIGNMENTS, name.lower(), row)
    return row


def unassign(tenant: Tenant, assignment: Json) -> None:
    tenant.store.delete(ASSIGNMENTS, assignment["name"].lower())


def forget_scope(tenant: Tenant, removed: Json) -> None:
    for assignment in tenant.primary.find(ASSIGNMENTS, "scope", removed["id"]):
        unassign(tenant, assignment)


def with_groups(view: View, principal_id: str) -> list[str]:
    """The principal and every group that it is in, at any depth."""
    found = [principal_id.lower()]
    for member in found:  # grows while it is walked
        groups = model.sources(view, model.MEMBERS, member)
        found.extend(group["id"] for group in groups if group["id"] not in found)
    return found


def permissions(tenant: Tenant, principal_id: str, scope: str) -> list[Json]:
    view, above = tenant.primary, scopes.lineage(tenant, scope)
    return [
        permission
        for holder in with_groups(view, principal_id)
        for assignment in view.find(ASSIGNMENTS, "principalId", holder)
        if assignment["scope"].lower() in above
        and (role := find_role(tenant, view, assignment["role"], scope))
        for permission in role["permissions"]
    ]


def has_role_around(tenant: Tenant, principal_id: str, scope: str) -> bool:
    """At the scope, above it or below it."""
    return tenant.arranging or any(
        scopes.related(tenant, scope, assignment["scope"])
        for holder in with_groups(tenant.primary, principal_id)
        for assignment in tenant.primary.find(ASSIGNMENTS, "principalId", holder)
    )


def allows(tenant: Tenant, principal_id: str, action: str, scope: str) -> bool:
    return tenant.arranging or any(
        _covers(permission["actions"], action) and not _covers(permission["notActions"], action)
        for permission in permissions(tenant, principal_id, scope)
    )


def _covers(patterns: list[str], action: str) -> bool:
    action = action.lower()
    # In `a/*/read` the star may also stand for no segment at all.
    spellings = (each for pattern in patterns for each in (pattern, pattern.replace("/*/", "/")))
    return any(fnmatchcase(action, spelling.lower()) for spelling in spellings)
