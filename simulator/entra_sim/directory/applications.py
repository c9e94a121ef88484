"""Applications, with the rules for their properties."""

from functools import partial

from entra_sim import seed
from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError, bad_request, denied
from entra_sim.core.http import Json
from entra_sim.directory import (
    app_entitlements,
    app_evidence,
    app_shapes,
    app_uris,
    faults,
    model,
    objects,
    passwords,
    service_principals,
)
from entra_sim.directory.app_owners import AppOwners
from entra_sim.directory.app_shapes import PERSONAL_AUDIENCES
from entra_sim.directory.keys import HoldsKeys
from entra_sim.directory.permissions import OWNED_APPS, READ_APPS, Permissions
from entra_sim.directory.schema import merged

_PARTIAL = ("web", "api", "info")  # nested objects that callers patch in part
_READ_POLICY = ("Policy.Read.All", "Policy.ReadWrite.ApplicationConfiguration")


class _Applications(HoldsKeys):
    def build(self, call: Call, values: Json) -> Json:
        if values.get("api", {}).get("acceptMappedClaims") and not call.may(*self.permissions.write):
            raise denied()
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
        super().check(call, row, before)
        _check_properties(row)
        app_entitlements.check(row)
        app_entitlements.check_pre_authorized(call, row, before)
        app_uris.check_identifiers(call, row, before)
        app_uris.check_redirects(call, row, before)
        objects.require_unique(call, self, row, "identifierUris")
        objects.check_unique_name(call, self, row, before)
        if before:
            app_entitlements.check_disabled_first(call, before, row)

    def save(self, call: Call, row: Json, before: Json) -> Json:
        if not before:  # the reply to the create shows each secret, and no read does
            concealed = [passwords.concealed(secret) for secret in row["passwordCredentials"]]
            stored = super().save(call, {**row, "passwordCredentials": concealed}, before)
            return stored | {"passwordCredentials": row["passwordCredentials"]}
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
    links={"owners": AppOwners()},
    patch_may_repeat_id=True,
    patches_collide=True,
    evidence=app_evidence.OF_APPLICATIONS,
)
routes = passwords.routes_of(APPLICATIONS)
routes.get("/policies/defaultAppManagementPolicy", needs=_READ_POLICY)(app_uris.get_default_policy)


def _without_siblings(call: Call, app: Json, changes: Json) -> Json:
    bare = {name: value for name, value in app.items() if name not in changes or name not in _PARTIAL}
    matters = merged(APPLICATIONS.shape, bare, changes) != merged(APPLICATIONS.shape, app, changes)
    return bare if matters and call.fires(faults.PATCH_RESETS_SIBLINGS) else app


def _check_properties(app: Json) -> None:
    if _token_version(app) not in ((2,) if _is_personal(app) else (None, 1, 2)):
        raise bad_request("Property api.requestedAccessTokenVersion is invalid.")
    if len(set(app.get("tags", ()))) < len(app.get("tags", ())):
        raise bad_request("Request contains a property with duplicate values.")


def _token_version(app: Json) -> object:
    return app.get("api", {}).get("requestedAccessTokenVersion")


def _is_personal(app: Json) -> bool:
    return app.get("signInAudience") in PERSONAL_AUDIENCES
