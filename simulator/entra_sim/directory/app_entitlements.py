"""The rules for an application's roles and scopes, which Graph calls entitlements."""

import re

from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError, bad_request
from entra_sim.core.faults import STALE_REFERENCE
from entra_sim.core.http import Json
from entra_sim.directory import model
from entra_sim.directory.app_evidence import EDIT_NEEDS_DISABLING
from entra_sim.directory.schema import invalid_value

_CLAIM_VALUE = re.compile(r'(?!\.)(?:(?!["\\])[!-~])+')
_MATCHING = (
    ("description", "adminConsentDescription"),
    ("displayName", "adminConsentDisplayName"),
    ("isEnabled", "isEnabled"),
    ("value", "value"),
)
"""The properties of a role, and those of the scope with its id."""


def check(app: Json) -> None:
    roles, scopes = _roles(app), _scopes(app)
    _check_list("appRoles", roles)
    _check_list("oauth2PermissionScopes", scopes)
    for scope in scopes:
        if not (scope["adminConsentDisplayName"] and scope["adminConsentDescription"]):
            raise ApiError(400, "ValueRequired", "Property value is required but is empty or missing.")
        for role in roles:
            _check_pair(role, scope)


def check_disabled_first(call: Call, app: Json, wanted: Json) -> None:
    """The replica must have seen the disabling too, so the second of the two patches can be refused."""
    now, later = _by_id(app), _by_id(wanted)
    seen = _by_id(call.replica.get(model.TABLES[model.APPLICATION], app["id"]) or app)
    going = [key for key in now if key not in later or later[key]["value"] != now[key]["value"]]
    edited = [key for key in now if key in later and _but_the_switch(later[key]) != _but_the_switch(now[key])]
    for copy in (now, seen):
        enabled = {key for key, each in copy.items() if each["isEnabled"]}
        if not enabled.isdisjoint(going) or (
            not enabled.isdisjoint(edited) and call.fires(EDIT_NEEDS_DISABLING)
        ):
            if copy is not now:
                call.note(STALE_REFERENCE)
            message = "Permission (scope or role) cannot be deleted or updated unless disabled first."
            raise bad_request(message, {"code": "CannotDeleteOrUpdateEnabledEntitlement", "message": message})


def check_pre_authorized(call: Call, app: Json, before: Json) -> None:
    """A client's new scope must be one that the replica shows already, so not one from the same request."""
    offered = {scope["id"] for scope in _scopes(app)}
    new = _pre_authorized(app) - _pre_authorized(before)
    seen = call.replica.get(model.TABLES[model.APPLICATION], app["id"]) if new else None
    for client, scope_id in sorted(_pre_authorized(app)):
        is_unseen = (client, scope_id) in new and all(scope_id != each["id"] for each in _scopes(seen or {}))
        if is_unseen and any(scope_id == each["id"] for each in _scopes(before)):
            call.note(STALE_REFERENCE)
        if is_unseen or scope_id not in offered:
            raise ApiError(
                400,
                "InvalidValue",
                "Property api.preAuthorizedApplications.delegatedPermissionIds has a Permission Id that cannot "
                "be found in the AppPermissions sets.",
            )


def _pre_authorized(app: Json) -> set[tuple[str, str]]:
    clients = app.get("api", {}).get("preAuthorizedApplications", ())
    return {(each["appId"], scope.lower()) for each in clients for scope in each["delegatedPermissionIds"]}


def _check_list(name: str, entitlements: list[Json]) -> None:
    values = [each["value"] for each in entitlements if each["value"]]
    if len({each["id"] for each in entitlements}) < len(entitlements) or len(set(values)) < len(values):
        raise _duplicates()
    if not all(map(_CLAIM_VALUE.fullmatch, values)) or any(
        each.get("allowedMemberTypes") == [] for each in entitlements
    ):
        raise invalid_value(name, "Application")


def _check_pair(role: Json, scope: Json) -> None:
    if role["id"] != scope["id"]:
        if role["value"] and role["value"] == scope["value"]:
            raise _duplicates()
    elif any(role[of_role] != scope[of_scope] for of_role, of_scope in _MATCHING):
        pairs = ",".join(f"({of_role}, {of_scope})" for of_role, of_scope in _MATCHING)
        raise bad_request(
            "The following values must match for the 'oauth2Permissions' and 'appRoles' properties with "
            f"identifier '{role['id']}': {pairs}."
        )


def _duplicates() -> ApiError:
    return bad_request("Request contains a property with duplicate values.")


def _by_id(app: Json) -> dict[tuple[str, str], Json]:
    both = {"role": _roles(app), "scope": _scopes(app)}
    return {(sort, each["id"]): each for sort in both for each in both[sort]}


def _but_the_switch(entitlement: Json) -> Json:
    return entitlement | {"isEnabled": None}


def _roles(app: Json) -> list[Json]:
    return list(app.get("appRoles", ()))


def _scopes(app: Json) -> list[Json]:
    return list(app.get("api", {}).get("oauth2PermissionScopes", ()))
