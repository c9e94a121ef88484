"""Service principals, which copy some properties from their applications."""

from entra_sim import seed
from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError, bad_request, denied
from entra_sim.core.global_faults import stale_copy
from entra_sim.core.http import Json
from entra_sim.core.tenant import Tenant
from entra_sim.directory import app_shapes, faults, links, model, objects, passwords
from entra_sim.directory.collection import Collection, collection_of
from entra_sim.directory.permissions import OWNED_APPS, READ_APPS, Permissions


class _ServicePrincipals(Collection):
    def build(self, call: Call, values: Json) -> Json:
        if call.primary.first(self.table, "appId", values["appId"]):
            message = (
                "The service principal cannot be created, updated, or restored because the service principal "
                f"name {values['appId']} is already in use."
            )
            raise ApiError(409, "Request_MultipleObjectsWithSameKeyValue", message)
        app = _backing_application(call, values["appId"])
        objects.require_control(call, collection_of(app), app)
        return super().build(call, values) | _inherited(app)

    def check_delete(self, call: Call, row: Json) -> None:
        if row.get("servicePrincipalType") == "ManagedIdentity":
            raise bad_request("A managed identity is deleted through its Azure resource.")


SERVICE_PRINCIPALS = _ServicePrincipals(
    "ServicePrincipal",
    app_shapes.SERVICE_PRINCIPAL,
    path="/servicePrincipals",
    permissions=Permissions(
        read=READ_APPS,
        write=("Application.ReadWrite.All", "Directory.ReadWrite.All"),
        write_owned=(OWNED_APPS,),
        creator_becomes_owner=True,
    ),
    indexes=("appId", "displayName", "servicePrincipalNames"),
    keys=("appId",),
    links={"owners": links.Owners()},
)
routes = passwords.routes_of(SERVICE_PRINCIPALS)


def follow_application(tenant: Tenant, app_id: str) -> None:
    app = tenant.primary.first(model.TABLES[model.APPLICATION], "appId", app_id)
    principal = tenant.primary.first(SERVICE_PRINCIPALS.table, "appId", app_id)
    if app and principal and (followed := principal | _inherited(app)) != principal:
        model.save(tenant, followed)


def _backing_application(call: Call, app_id: str) -> Json:
    applications = model.TABLES[model.APPLICATION]
    app = call.primary.first(applications, "appId", app_id)
    unseen = app is not None and stale_copy(call).get(applications, app["id"]) is None
    if call.fires(faults.NEW_APP_FORBIDDEN, due=unseen):
        raise denied(
            "When using this permission, the backing application of the service principal being created must "
            "in the local tenant"
        )
    if app is None or call.replica.get(applications, app["id"]) is None:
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
