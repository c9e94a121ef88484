"""Applications, with the rules for their properties."""

import re
from functools import partial

from entra_sim import seed
from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError, bad_request
from entra_sim.core.faults import STALE_REFERENCE
from entra_sim.core.http import Json
from entra_sim.directory import app_shapes, faults, links, model, objects, passwords, service_principals
from entra_sim.directory.app_shapes import PERSONAL_AUDIENCES
from entra_sim.directory.collection import Collection
from entra_sim.directory.permissions import OWNED_APPS, READ_APPS, Permissions
from entra_sim.directory.schema import invalid_value, merged

_PARTIAL = ("web", "api", "info")  # nested objects that callers patch in part
_URI = re.compile(r"[a-z][a-z0-9+.-]*:\S+", re.IGNORECASE)
_WEB_URI = re.compile(r"https://\S+|http://(localhost|127\.0\.0\.1)([:/]\S*)?", re.IGNORECASE)
_CLAIM_VALUE = re.compile(r'(?!\.)(?:(?!["\\])[!-~])+')


class _Applications(Collection):
    def build(self, call: Call, values: Json) -> Json:
        identity = {"appId": call.tenant.new_id(), "publisherDomain": seed.DOMAIN, "_created": call.now}
        app = merged(self.shape, model.new_object(call.tenant, self.odata_type, identity), values)
        if _is_personal(app) and _token_version(app) is None:
            app = merged(self.shape, app, {"api": {"requestedAccessTokenVersion": 2}})
        secrets = [passwords.generate(call, wanted) for wanted in values.get("passwordCredentials", ())]
        return {**app, "passwordCredentials": secrets}

    def apply(self, call: Call, row: Json, changes: Json) -> Json:
        young = call.now < row["_created"] + call.tenant.seconds(faults.MSA_LAG)
        if call.fires(faults.MSA_APP_MISSING, due=young and _is_personal(row)):
            raise ApiError(
                409, "Error_MsaAppDoesNotExist", "The corresponding MSA application does not exist."
            )
        return super().apply(call, _without_siblings(call, row, changes), changes)

    def check(self, call: Call, row: Json, before: Json) -> None:
        _check_properties(row)
        objects.require_unique(call, self, row, "identifierUris")
        objects.check_unique_name(call, self, row, before)
        if before:
            _check_disabled_first(call, before, row)

    def save(self, call: Call, row: Json, before: Json) -> Json:
        if not before:  # the reply to the create shows each secret, and no read does
            concealed = [passwords.concealed(secret) for secret in row["passwordCredentials"]]
            super().save(call, {**row, "passwordCredentials": concealed}, before)
            return row
        super().save(call, row, before)
        sync = partial(service_principals.follow_application, call.tenant, row["appId"])
        call.tenant.at(call.now + call.tenant.seconds(faults.APP_SYNC), sync)
        return row


APPLICATIONS = _Applications(
    "Application",
    app_shapes.APPLICATION,
    path="/applications",
    permissions=Permissions(
        read=READ_APPS,
        write=("Application.ReadWrite.All",),
        write_owned=(OWNED_APPS,),
        creator_becomes_owner=True,
    ),
    indexes=("uniqueName", "appId", "displayName", "identifierUris"),
    keys=("uniqueName", "appId"),
    links={"owners": links.Owners()},
    patches_collide=True,
)
routes = passwords.routes_of(APPLICATIONS)


def _without_siblings(call: Call, app: Json, changes: Json) -> Json:
    bare = {name: value for name, value in app.items() if name not in changes or name not in _PARTIAL}
    matters = merged(APPLICATIONS.shape, bare, changes) != merged(APPLICATIONS.shape, app, changes)
    return bare if matters and call.fires(faults.PATCH_RESETS_SIBLINGS) else app


def _check_properties(app: Json) -> None:
    if _token_version(app) not in ((2,) if _is_personal(app) else (None, 1, 2)):
        raise bad_request("Property api.requestedAccessTokenVersion is invalid.")
    if not all(_URI.fullmatch(uri) and not uri.endswith("/") for uri in app.get("identifierUris", ())):
        raise invalid_value("identifierUris", APPLICATIONS.name)
    for platform in ("web", "spa"):
        if not all(map(_WEB_URI.fullmatch, app.get(platform, {}).get("redirectUris", ()))):
            raise invalid_value(f"{platform}.redirectUris", APPLICATIONS.name)
    for name, entitlements in (
        ("appRoles", app.get("appRoles", [])),
        ("oauth2PermissionScopes", _scopes(app)),
    ):
        _check_entitlements(name, entitlements)
    if len(set(app.get("tags", ()))) < len(app.get("tags", ())):
        raise bad_request("Request contains a property with duplicate values.")


def _check_entitlements(name: str, entitlements: list[Json]) -> None:
    values = [each["value"] for each in entitlements if each["value"]]
    if len({each["id"] for each in entitlements}) < len(entitlements) or len(set(values)) < len(values):
        raise bad_request("Request contains a property with duplicate values.")
    if not all(map(_CLAIM_VALUE.fullmatch, values)) or any(
        each.get("allowedMemberTypes") == [] for each in entitlements
    ):
        raise invalid_value(name, APPLICATIONS.name)


def _check_disabled_first(call: Call, app: Json, wanted: Json) -> None:
    """The replica must have seen the disabling too, so the second of the two patches can be refused."""
    seen = call.replica.get(APPLICATIONS.table, app["id"]) or app
    touched = _entitlements(app).keys() - _entitlements(wanted).keys()
    for copy in (app, seen):
        if any(_entitlements(copy).get(key) for key in touched):
            if copy is not app:
                call.note(STALE_REFERENCE)
            message = "Permission (scope or role) cannot be deleted or updated unless disabled first."
            raise bad_request(message, {"code": "CannotDeleteOrUpdateEnabledEntitlement", "message": message})


def _entitlements(app: Json) -> dict[tuple[str, str, str | None], bool]:
    """Whether each role and scope is enabled, by what must not change while it is."""
    both = {"role": app.get("appRoles", []), "scope": _scopes(app)}
    return {(sort, each["id"], each["value"]): each["isEnabled"] for sort in both for each in both[sort]}


def _scopes(app: Json) -> list[Json]:
    return list(app.get("api", {}).get("oauth2PermissionScopes", ()))


def _token_version(app: Json) -> object:
    return app.get("api", {}).get("requestedAccessTokenVersion")


def _is_personal(app: Json) -> bool:
    return app.get("signInAudience") in PERSONAL_AUDIENCES
