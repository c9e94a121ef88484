"""Service principals, which copy some properties from their applications."""

from entra_sim import seed
from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError, bad_request, denied
from entra_sim.core.global_faults import stale_copy
from entra_sim.core.http import Json
from entra_sim.core.tenant import Tenant
from entra_sim.directory import app_evidence, app_shapes, faults, model, objects, passwords
from entra_sim.directory.app_owners import AppOwners
from entra_sim.directory.collection import collection_of
from entra_sim.directory.keys import HoldsKeys
from entra_sim.directory.permissions import OWNED_APPS, READ_APPS, Permissions


class _OwnTags(dict[str, list[str]]):
    """By id, the tags that were written to a service principal. Its row has its application's too."""


class _ServicePrincipals(HoldsKeys):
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

    def save(self, call: Call, row: Json, before: Json) -> Json:
        if row.get("tags") is not before.get("tags"):  # the request had them, changed or not
            call.tenant.state(_OwnTags)[row["id"]] = row["tags"]
        return super().save(call, _with_tags_of_application(call.tenant, row), before)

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
    links={"owners": AppOwners()},
    evidence=(*app_evidence.OF_SERVICE_PRINCIPALS, passwords.INSTANCE_LOCK),
)
routes = passwords.routes_of(SERVICE_PRINCIPALS)


def new_for(tenant: Tenant, app: Json) -> Json:
    """The row of an application's service principal. It is not stored yet."""
    return model.new_object(tenant, model.SERVICE_PRINCIPAL, {"appId": app["appId"]} | _inherited(app))


def follow_application(tenant: Tenant, app_id: str) -> None:
    app = tenant.primary.first(model.TABLES[model.APPLICATION], "appId", app_id)
    principal = tenant.primary.first(SERVICE_PRINCIPALS.table, "appId", app_id)
    if app and principal:
        followed = _with_tags_of_application(tenant, principal | _inherited(app))
        if followed != principal:
            model.save(tenant, followed)


def _with_tags_of_application(tenant: Tenant, principal: Json) -> Json:
    app = tenant.primary.first(model.TABLES[model.APPLICATION], "appId", principal["appId"]) or {}
    own = tenant.state(_OwnTags).setdefault(principal["id"], principal.get("tags", []))
    tags = list(dict.fromkeys([*own, *app.get("tags", ())]))
    return principal if tags == principal.get("tags", []) else principal | {"tags": tags}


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
