"""Declares role assignments, schedules and memberships. The stack adopts each of them as it is."""

from datetime import datetime
from typing import Any

from entra_provider.access.grants import Access, Over, Tenure
from entra_provider.azure.spelling import format_time
from entra_provider.commands.export import arguments, kinds, leaving_out
from entra_provider.commands.export.draft import FAMILIES, Draft
from entra_provider.commands.export.program import AzureScope, Declaration, Noted, Ref, literal
from entra_provider.inventory.directory import GROUP
from entra_provider.inventory.reader import Gap
from entra_provider.resources import kind_named
from entra_provider.resources.arm.role_assignment import derived_name
from entra_provider.resources.directory.permission_names import DEFAULT_ACCESS
from entra_provider.values.model import Values


def declare_grants(draft: Draft) -> None:
    """A group's plain owners and members go into the tenant's `links`, so this comes before the entities."""
    seen = set()
    for access in filter(lambda each: _is_selected(draft, each), draft.tenant.accesses):
        # The provider finds a schedule by this, and takes the newest. The lists have that one first.
        key = access.over, access.key, access.tenure is Tenure.ELIGIBLE
        if why := _why_not(draft, access):
            draft.program.skip(draft.describe(access), why)
        elif access.tenure is Tenure.UNKNOWN:
            subject = access.scope if access.over is Over.GROUP else ""
            draft.tenant.gaps.add(Gap(leaving_out.UNKNOWN_TENURE, draft.describe(access), subject))
        elif key in seen:
            until = _time(access.end) or "further notice"
            draft.program.skip(f"{draft.describe(access)}, until {until}", leaving_out.HELD_TWICE)
        else:
            _declare(draft, access)
        if access.tenure not in (Tenure.ACTIVATED, Tenure.INHERITED):
            seen.add(key)


def _is_selected(draft: Draft, access: Access) -> bool:
    selection, over = draft.selection, access.over
    kind = kinds.GRANTS.get((over, access.tenure))
    if not selection.wants(*([kind] if kind else kinds.over(over))):
        return False
    if over is Over.GROUP:
        return True  # only the groups that are selected were read
    named = [access.principal, *([access.scope] if over is Over.APPLICATION else [])]
    holders = [found for each in named if (found := draft.directory.objects.get(each))]
    return (
        selection.has_name(*(name for each in holders for name in (each.name, each.sign_in_name) if name))
        and selection.has_role(access.role, draft.role_name(over, access.scope, access.role))
        and (over is not Over.ENTRA or selection.has_directory_scope(access.scope))
    )


def _why_not(draft: Draft, access: Access) -> str | None:
    if why := leaving_out.why_not_access(access, draft.directory, draft.tenant.now):
        return why
    if access.over is Over.APPLICATION:
        offered = draft.service_principals[access.scope].raw.get("appRoles") or []
        return leaving_out.why_not_app_role(access, offered, draft.directory)
    entra_roles = draft.tenant.entra_roles
    if access.over is Over.ENTRA and entra_roles is not None and access.role not in entra_roles:
        return "Graph does not list its role, so the provider could not find it."
    if _has_derived_name(access) and not draft.selection.with_marked:
        return leaving_out.MADE_BY_A_STACK
    return None


def _has_derived_name(access: Access) -> bool:
    """Only this provider gives an Azure role assignment that name."""
    key = f"{access.scope}/roles/{access.role}/assignment/{access.principal}".lower()
    return access.name is not None and access.name == derived_name(key)


def _declare(draft: Draft, access: Access) -> None:
    kind, protected = kinds.GRANTS[access.over, access.tenure], draft.protection.of_access(access)
    family, target = FAMILIES[access.over], draft.name_of_target(access.over, access.scope, access.role)
    if kind != "Group":
        given = _ARGUMENTS[access.over](draft, access) | {"condition": access.condition}
    elif _is_a_resource(draft, access):
        kind, family = "GroupMember", "group_members"
        given = {"group_object_id": Ref(access.scope), "member_object_id": Ref(access.principal)}
    else:
        draft.tenant.links.setdefault((access.scope, f"{access.role}s"), []).append(access.principal)
        return
    given = {name: value for name, value in given.items() if value is not None}
    # A grant is declared whole or not at all: without its condition or its scope, it would give more.
    if refusal := arguments.refusal_of(kind_named(kind).Inputs, literal(given)):
        draft.program.refuse(draft.describe(access), refusal.path, refusal.why)
        return
    name = f"{target}.{draft.names.of_holder(access.principal)}"
    draft.program.declarations.append(
        Declaration(kind, name, family, "/".join(access.key), given, {}, protected)
    )
    draft.program.ends += filter(None, [access.end])


def _is_a_resource(draft: Draft, access: Access) -> bool:
    """An entry in a list cannot be protected, and two groups that contain each other cannot both come first."""
    member = draft.directory.objects.get(access.principal)
    is_nested = member is not None and member.type == GROUP
    return access.role == "member" and (is_nested or draft.protection.of_access(access) is not None)


def _of_group(_draft: Draft, access: Access) -> Values:
    ends = {
        "group_id": Ref(access.scope),
        "assignment_type": access.role,
        "principal_id": Ref(access.principal),
    }
    return ends | _term_on_graph(access)


def _of_entra_role(draft: Draft, access: Access) -> Values:
    role, principal = draft.roles[Over.ENTRA].argument(access.role), Ref(access.principal)
    parent, slash, within = access.scope.rpartition("/")
    scope = {"directory_scope_id": None if access.scope == "/" else Ref(within, prefix=parent + slash)}
    if access.tenure is Tenure.STANDING:
        return {"role_id": role, **scope, "principal_object_id": principal}
    return {"role_definition_id": role, **scope, "principal_id": principal} | _term_on_graph(access)


def _term_on_graph(access: Access) -> Values:
    """Dates, since a duration would count from the day of the first `up`."""
    return {
        "start_date": _time(access.start),
        "expiration_date": _time(access.end),
        "permanent_assignment": None if access.end else True,
    }


def _of_azure_role(draft: Draft, access: Access) -> Values:
    role, is_standing = draft.roles[Over.AZURE].argument(access.role), access.tenure is Tenure.STANDING
    role_input = (
        "role_definition_name" if is_standing and literal(role) != access.role else "role_definition_id"
    )
    given = {"scope": AzureScope(access.scope), role_input: role, "principal_id": Ref(access.principal)}
    if is_standing:
        # Azure would accept the provider's create under the same name, and the stack would not know that it adopted.
        return given | {
            "name": access.name if _has_derived_name(access) else None,
            "description": access.description,
        }
    term: Values = {"start_date_time": _time(access.start)} if access.start else {}
    term |= {"expiration": {"end_date_time": _time(access.end)}} if access.end else {}
    return given | {"schedule": term or None}


def _of_app_role(draft: Draft, access: Access) -> Values:
    role: Any = draft.permission(access.scope, "app_role_ids", access.role) or access.role
    if access.role == DEFAULT_ACCESS:
        role = Noted(access.role, "Default access")
    return {
        "resource_object_id": Ref(access.scope, is_api=True),
        "app_role_id": role,
        "principal_object_id": Ref(access.principal),
    }


_ARGUMENTS = {
    Over.GROUP: _of_group,
    Over.ENTRA: _of_entra_role,
    Over.AZURE: _of_azure_role,
    Over.APPLICATION: _of_app_role,
}


def _time(moment: datetime | None) -> str | None:
    return format_time(moment) if moment else None
