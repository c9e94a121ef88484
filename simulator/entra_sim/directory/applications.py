"""Creating and changing applications."""

import re
from functools import partial

from entra_sim import seed
from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError, bad_request
from entra_sim.core.faults import STALE_REFERENCE
from entra_sim.core.http import Json, Response, no_content
from entra_sim.directory import faults, links, model, objects, passwords, service_principals
from entra_sim.directory.app_shapes import PERSONAL_AUDIENCES
from entra_sim.directory.contention import exclusive
from entra_sim.directory.kinds import APPLICATION
from entra_sim.directory.routing import directory_routes
from entra_sim.directory.schema import invalid_value

routes = directory_routes()

_PARTIAL = ("web", "api", "info")  # nested objects that callers patch in part
_URI = re.compile(r"[a-z][a-z0-9+.-]*:\S+", re.IGNORECASE)
_WEB_URI = re.compile(r"https://\S+|http://(localhost|127\.0\.0\.1)([:/]\S*)?", re.IGNORECASE)
_CLAIM_VALUE = re.compile(r'(?!\.)(?:(?!["\\])[!-~])+')


@routes.post("/applications", needs=APPLICATION.any_write)
def post_application(call: Call) -> Response:
    return _create(call, call.json())


@routes.patch(*APPLICATION.paths(), needs=APPLICATION.any_write)
def patch_application(call: Call) -> Response:
    return objects.upsert(call, APPLICATION, _create, _update)


def _create(call: Call, body: Json) -> Response:
    bindings = links.take_bindings(call, APPLICATION, body)
    values = APPLICATION.checker(call).creation(APPLICATION.shape, body)
    identity = {"appId": call.tenant.new_id(), "publisherDomain": seed.DOMAIN, "_created": call.now}
    app = objects.merged(
        APPLICATION.shape, model.new_object(call.tenant, model.APPLICATION, identity), values
    )
    if _is_personal(app) and _token_version(app) is None:
        app = objects.merged(APPLICATION.shape, app, {"api": {"requestedAccessTokenVersion": 2}})
    secrets = [passwords.generate(call, wanted) for wanted in values.get("passwordCredentials", ())]
    app["passwordCredentials"] = [passwords.concealed(secret) for secret in secrets]
    _check(call, app, before={})
    links.check_bindings(call, app, bindings)
    model.save(call.tenant, app)
    links.bind(call, app, bindings)
    service_principals.own_if_limited(call, APPLICATION, app)
    return objects.created(call, APPLICATION, {**app, "passwordCredentials": secrets})


def _update(call: Call, app: Json, body: Json) -> Response:
    bindings = links.take_bindings(call, APPLICATION, body)
    changes = APPLICATION.checker(call).update(APPLICATION.shape, body)
    objects.check_fixed(APPLICATION.shape, app, changes)
    young = call.now < app["_created"] + call.tenant.seconds(faults.MSA_LAG)
    if call.fires(faults.MSA_APP_MISSING, due=young and _is_personal(app)):
        raise ApiError(409, "Error_MsaAppDoesNotExist", "The corresponding MSA application does not exist.")
    base = _without_siblings(call, app, changes)
    wanted = objects.merged(APPLICATION.shape, base, changes)
    _check(call, wanted, before=app)
    _check_disabled_first(call, app, wanted)
    links.check_bindings(call, app, bindings)
    with exclusive(call, app):
        if changes := objects.surviving(call, APPLICATION, app, changes):
            model.save(call.tenant, {**app, **{name: wanted[name] for name in changes}})
            sync = partial(service_principals.follow_application, call.tenant, app["appId"])
            call.tenant.at(call.now + call.tenant.seconds(faults.APP_SYNC), sync)
        links.bind(call, app, bindings)
    return no_content()


def _without_siblings(call: Call, app: Json, changes: Json) -> Json:
    bare = {name: value for name, value in app.items() if name not in changes or name not in _PARTIAL}
    matters = objects.merged(APPLICATION.shape, bare, changes) != objects.merged(
        APPLICATION.shape, app, changes
    )
    return bare if matters and call.fires(faults.PATCH_RESETS_SIBLINGS) else app


def _check(call: Call, app: Json, before: Json) -> None:
    if _token_version(app) not in ((2,) if _is_personal(app) else (None, 1, 2)):
        raise bad_request("Property api.requestedAccessTokenVersion is invalid.")
    if not all(_URI.fullmatch(uri) and not uri.endswith("/") for uri in app.get("identifierUris", ())):
        raise invalid_value("identifierUris", APPLICATION.name)
    for platform in ("web", "spa"):
        if not all(map(_WEB_URI.fullmatch, app.get(platform, {}).get("redirectUris", ()))):
            raise invalid_value(f"{platform}.redirectUris", APPLICATION.name)
    for name, entitlements in (
        ("appRoles", app.get("appRoles", [])),
        ("oauth2PermissionScopes", _scopes(app)),
    ):
        _check_entitlements(name, entitlements)
    if len(set(app.get("tags", ()))) < len(app.get("tags", ())):
        raise bad_request("Request contains a property with duplicate values.")
    objects.require_unique(call, APPLICATION, app, "identifierUris")
    objects.check_unique_name(call, APPLICATION, app, before)


def _check_entitlements(name: str, entitlements: list[Json]) -> None:
    values = [each["value"] for each in entitlements if each["value"]]
    if len({each["id"] for each in entitlements}) < len(entitlements) or len(set(values)) < len(values):
        raise bad_request("Request contains a property with duplicate values.")
    if not all(map(_CLAIM_VALUE.fullmatch, values)) or any(
        each.get("allowedMemberTypes") == [] for each in entitlements
    ):
        raise invalid_value(name, APPLICATION.name)


def _check_disabled_first(call: Call, app: Json, wanted: Json) -> None:
    """The replica must have seen the disabling too, so the second of the two patches can be refused."""
    seen = call.replica.get(model.APPLICATIONS, app["id"]) or app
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
