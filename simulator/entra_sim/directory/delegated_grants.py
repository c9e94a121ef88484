"""Delegated permission grants: the scopes with which a client may call an API for a user, or for every user."""

import base64
import uuid

from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError, bad_request, not_found
from entra_sim.core.evidence import Behaviour
from entra_sim.core.http import Json, Response, no_content
from entra_sim.core.paging import page
from entra_sim.core.store import View
from entra_sim.directory import faults, model, objects, query
from entra_sim.directory.entity import Entity
from entra_sim.directory.permissions import READ_ALL
from entra_sim.directory.routing import directory_routes
from entra_sim.directory.schema import Shape, check_fixed, choice, guid, invalid_value, text
from entra_sim.directory.service_principals import SERVICE_PRINCIPALS

routes = directory_routes()

GRANTS = model.indexed("oauth2PermissionGrants", "clientId", "resourceId")
MANAGE_GRANTS = "DelegatedPermissionGrant.ReadWrite.All"

_API = "https://learn.microsoft.com/graph/api"
_AZUREAD = "hashicorp/terraform-provider-azuread"
BEHAVIOURS = (
    Behaviour(
        "A client, an API and a user, or all users, have one delegated permission grant. A second gets 409 "
        '"Permission entry already exists".',
        "reported",
        f"{_AZUREAD}#690",
    ),
    Behaviour(
        "A delegated permission grant has all its scopes in one text of up to 3,850 characters, which a PATCH "
        "replaces.",
        "documented",
        f"{_API}/oauth2permissiongrant-update",
    ),
    Behaviour(
        "A delegated permission grant takes a scope that its API does not publish.",
        "guess",
        f"{_API}/resources/oauth2permissiongrant",
    ),
    Behaviour(
        "The id of a delegated permission grant is made of the ids that it names, so a new one has the id of a "
        "deleted one.",
        "reported",
        "Azure/azure-cli#20974",
    ),
    Behaviour(
        "A delegated permission grant for a service principal that has not replicated gets 404, or 400 with the "
        "same text.",
        "peer source",
        f"https://github.com/{_AZUREAD}/blob/main/internal/services/serviceprincipals/"
        "service_principal_delegated_permission_grant_resource.go",
    ),
)

_SHAPE: Shape = {
    "id": text(access="read"),
    "clientId": guid(required=True, access="create", filter="yes"),
    "consentType": choice("AllPrincipals", "Principal", required=True, access="create", filter="yes"),
    "principalId": guid(access="create", filter="yes"),
    "resourceId": guid(required=True, access="create", filter="yes"),
    "scope": text(3850, blank=True),
}
_ENTITY = Entity("OAuth2PermissionGrant", _SHAPE)
_ENDS = {
    "clientId": model.SERVICE_PRINCIPAL,
    "resourceId": model.SERVICE_PRINCIPAL,
    "principalId": model.USER,
}
_ALL, _ONE = "/oauth2PermissionGrants", "/oauth2PermissionGrants/{id}"
_READ, _WRITE = (MANAGE_GRANTS, *READ_ALL), (MANAGE_GRANTS, "Directory.ReadWrite.All")


@routes.get(_ALL, needs=_READ)
def list_grants(call: Call) -> Response:
    node = query.parse_filter(call, _ENTITY)
    rows = [row for row in query.search(call.replica, GRANTS, node) if not _missing_end(call.replica, row)]
    return page(call, query.keep(node, rows, _ENTITY), context=_ALL[1:], render=query.renderer(call, _ENTITY))


@routes.get(*SERVICE_PRINCIPALS.paths(_ALL), needs=_READ)
def list_grants_of_client(call: Call) -> Response:
    rows = call.replica.find(GRANTS, "clientId", objects.to_read(call, SERVICE_PRINCIPALS)["id"])
    return query.listing(
        call, _ENTITY, _ALL[1:], [row for row in rows if not _missing_end(call.replica, row)]
    )


@routes.get(_ONE, needs=_READ)
def get_grant(call: Call) -> Response:
    return query.one(call, _ALL[1:], query.renderer(call, _ENTITY)(_addressed(call, call.replica)))


@routes.post(_ALL, needs=_WRITE)
def post_grant(call: Call) -> Response:
    row: Json = {"principalId": None} | _ENTITY.checker(call).creation(_SHAPE, call.json())
    if (row["consentType"] == "Principal") != (row["principalId"] is not None):
        raise invalid_value("principalId", _ENTITY.name)
    if name := _missing_end(call.replica, row) or _missing_end(call.primary, row):
        error = not_found(row[name])
        raise error if name == "clientId" else bad_request(error.message)
    packed = b"".join(uuid.UUID(row[name]).bytes_le for name in _ENDS if row[name])
    row["id"] = base64.urlsafe_b64encode(packed).rstrip(b"=").decode()
    if call.primary.get(GRANTS, row["id"]):
        raise ApiError(409, "Request_MultipleObjectsWithSameKeyValue", "Permission entry already exists.")
    call.store.put(GRANTS, row["id"], row)
    return query.one(call, _ALL[1:], query.renderer(call, _ENTITY)(row), 201)


@routes.patch(_ONE, needs=_WRITE)
def patch_grant(call: Call) -> Response:
    row, changes = _to_write(call), _ENTITY.checker(call).update(_SHAPE, call.json())
    check_fixed(_SHAPE, row, changes)
    if not call.fires(faults.PATCH_DROPPED):
        call.store.put(GRANTS, row["id"], row | changes)
    return no_content()


@routes.delete(_ONE, needs=_WRITE)
def delete_grant(call: Call) -> Response:
    call.store.delete(GRANTS, _to_write(call)["id"])
    return no_content()


def _missing_end(view: View, row: Json) -> str | None:
    """The property that names an object which is absent. A grant is not served while one of them is deleted."""
    named = (name for name in _ENDS if row[name])
    return next((name for name in named if view.get(model.TABLES[_ENDS[name]], row[name]) is None), None)


def _addressed(call: Call, view: View) -> Json:
    row = view.get(GRANTS, call.params["id"])
    if row is None or _missing_end(view, row):
        raise not_found(call.params["id"])
    return row


def _to_write(call: Call) -> Json:
    _addressed(call, call.replica)
    return _addressed(call, call.primary)
