"""Creating and changing service principals, which follow their applications."""

from entra_sim import seed
from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError, bad_request, denied
from entra_sim.core.global_faults import stale_copy
from entra_sim.core.http import Json, Response, no_content
from entra_sim.core.tenant import Tenant
from entra_sim.directory import faults, links, model, objects
from entra_sim.directory.kinds import APPLICATION, SERVICE_PRINCIPAL, Kind
from entra_sim.directory.routing import directory_routes

routes = directory_routes()


@routes.post("/servicePrincipals", needs=SERVICE_PRINCIPAL.any_write)
def post_service_principal(call: Call) -> Response:
    return _create(call, call.json())


@routes.patch(*SERVICE_PRINCIPAL.paths(), needs=SERVICE_PRINCIPAL.any_write)
def patch_service_principal(call: Call) -> Response:
    return objects.upsert(call, SERVICE_PRINCIPAL, _create, _update)


def follow_application(tenant: Tenant, app_id: str) -> None:
    app = tenant.primary.first(model.APPLICATIONS, "appId", app_id)
    principal = tenant.primary.first(model.SERVICE_PRINCIPALS, "appId", app_id)
    if app and principal and (followed := principal | _inherited(app)) != principal:
        model.save(tenant, followed)


def own_if_limited(call: Call, kind: Kind, row: Json) -> None:
    """A caller that may manage only what it owns becomes an owner of what it creates."""
    if not call.may(*kind.write):
        model.link(call.tenant, model.OWNERS, row["id"], call.caller.object_id)


def _create(call: Call, body: Json) -> Response:
    kind = SERVICE_PRINCIPAL
    bindings = links.take_bindings(call, kind, body)
    values = kind.checker(call).creation(kind.shape, body)
    if call.primary.first(kind.table, "appId", values["appId"]):
        message = (
            "The service principal cannot be created, updated, or restored because the service principal "
            f"name {values['appId']} is already in use."
        )
        raise ApiError(409, "Request_MultipleObjectsWithSameKeyValue", message)
    app = _backing_application(call, values["appId"])
    objects.require_control(call, APPLICATION, app)
    principal = objects.merged(kind.shape, model.new_object(call.tenant, kind.odata_type, {}), values)
    principal |= _inherited(app)
    links.check_bindings(call, principal, bindings)
    model.save(call.tenant, principal)
    links.bind(call, principal, bindings)
    own_if_limited(call, kind, principal)
    return objects.created(call, kind, principal)


def _update(call: Call, principal: Json, body: Json) -> Response:
    kind = SERVICE_PRINCIPAL
    bindings = links.take_bindings(call, kind, body)
    changes = kind.checker(call).update(kind.shape, body)
    objects.check_fixed(kind.shape, principal, changes)
    links.check_bindings(call, principal, bindings)
    if changes := objects.surviving(call, kind, principal, changes):
        model.save(call.tenant, objects.merged(kind.shape, principal, changes))
    links.bind(call, principal, bindings)
    return no_content()


def _backing_application(call: Call, app_id: str) -> Json:
    app = call.primary.first(model.APPLICATIONS, "appId", app_id)
    unseen = app is not None and stale_copy(call).get(model.APPLICATIONS, app["id"]) is None
    if call.fires(faults.NEW_APP_FORBIDDEN, due=unseen):
        raise denied(
            "When using this permission, the backing application of the service principal being created must "
            "in the local tenant"
        )
    if app is None or call.replica.get(model.APPLICATIONS, app["id"]) is None:
        message = (
            f"The appId '{app_id}' of the service principal does not reference a valid application object."
        )
        raise bad_request(
            message, {"code": "NoBackingApplicationObject", "message": message, "target": "appId"}
        )
    return app


def _inherited(app: Json) -> Json:
    web = app.get("web", {})
    return {
        "appDescription": app.get("description"),
        "appDisplayName": app["displayName"],
        "appOwnerOrganizationId": seed.TENANT_ID,
        "appRoles": app.get("appRoles", []),
        "displayName": app["displayName"],
        "homepage": web.get("homePageUrl"),
        "logoutUrl": web.get("logoutUrl"),
        "oauth2PermissionScopes": app.get("api", {}).get("oauth2PermissionScopes", []),
        "replyUrls": web.get("redirectUris", []),
        "servicePrincipalNames": [*app.get("identifierUris", ()), app["appId"]],
        "signInAudience": app.get("signInAudience", "AzureADMyOrg"),
    }
