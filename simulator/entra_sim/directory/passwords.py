"""Client secrets of applications and service principals. Every call makes a new one, shown once."""

import base64
import hashlib
from functools import partial

from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError, bad_request
from entra_sim.core.evidence import Behaviour
from entra_sim.core.faults import STALE_REFERENCE
from entra_sim.core.http import Json, Response, no_content, reply
from entra_sim.core.router import Routes
from entra_sim.core.times import iso, parse_iso
from entra_sim.directory import model, objects
from entra_sim.directory.app_shapes import PASSWORD
from entra_sim.directory.collection import Collection
from entra_sim.directory.contention import exclusive
from entra_sim.directory.routing import directory_routes
from entra_sim.directory.schema import guid, invalid_value, nested

_DEFAULT_LIFE_SECONDS = 730 * 86_400
_ADD = {"passwordCredential": nested(PASSWORD)}
_REMOVE = {"keyId": guid(required=True)}

INSTANCE_LOCK = Behaviour(
    "While an application's instance lock covers credentials, its service principal cannot be given a "
    "secret or a certificate. The reply, `CannotUpdateLockedServicePrincipalProperty`, is taken from users' scripts.",
    "documented",
    "https://learn.microsoft.com/entra/identity-platform/howto-configure-app-instance-property-locks",
)


def routes_of(collection: Collection) -> Routes:
    routes, needs = directory_routes(), collection.permissions.any_write
    routes.post(*collection.paths("/addPassword"), needs=needs)(partial(add_password, collection))
    routes.post(*collection.paths("/removePassword"), needs=needs)(partial(remove_password, collection))
    return routes


def generate(call: Call, wanted: Json) -> Json:
    if wanted.get("secretText"):
        raise bad_request("The property 'secretText' cannot be set: the service generates it.")
    start = wanted.get("startDateTime") or iso(call.now)
    end = wanted.get("endDateTime") or iso(parse_iso(start) + _DEFAULT_LIFE_SECONDS)
    if end <= start:
        raise invalid_value("endDateTime", "PasswordCredential")
    secret = base64.urlsafe_b64encode(hashlib.sha256(call.tenant.new_id().encode()).digest()).decode()[:40]
    return {
        "customKeyIdentifier": None,
        "displayName": wanted.get("displayName"),
        "endDateTime": end,
        "hint": secret[:3],
        "keyId": call.tenant.new_id(),
        "secretText": secret,
        "startDateTime": start,
    }


def concealed(password: Json) -> Json:
    return {**password, "secretText": None}


def add_password(collection: Collection, call: Call) -> Response:
    parent = objects.to_change(call, collection)
    refuse_if_locked(call, parent)
    body = collection.checker(call).creation(_ADD, call.json() if call.request.body else {})
    with exclusive(call, parent):
        password = generate(call, body.get("passwordCredential", {}))
        model.save(
            call.tenant, {**parent, "passwordCredentials": [concealed(password), *_passwords_of(parent)]}
        )
    context = f"{call.origin}/{call.version}/$metadata#microsoft.graph.passwordCredential"
    return reply({"@odata.context": context, **password})


def remove_password(collection: Collection, call: Call) -> Response:
    parent, seen = objects.to_change(call, collection), objects.to_read(call, collection)
    key_id = collection.checker(call).creation(_REMOVE, call.json())["keyId"]
    for copy in (parent, seen):
        if all(password["keyId"] != key_id for password in _passwords_of(copy)):
            if copy is not parent:
                call.note(STALE_REFERENCE)
            raise bad_request(f"No password credential found with keyId as {key_id}.")
    with exclusive(call, parent):
        kept = [password for password in _passwords_of(parent) if password["keyId"] != key_id]
        model.save(call.tenant, {**parent, "passwordCredentials": kept})
    return no_content()


def refuse_if_locked(call: Call, parent: Json, name: str = "passwordCredentials") -> None:
    if parent["@odata.type"] != model.SERVICE_PRINCIPAL:
        return
    app = call.replica.first(model.TABLES[model.APPLICATION], "appId", parent["appId"]) or {}
    lock = app.get("servicePrincipalLockConfiguration") or {}
    if lock.get("isEnabled") and (lock.get("allProperties") or lock.get("credentialsWithUsageVerify")):
        message = f"Property {name} is invalid."
        raise ApiError(400, "CannotUpdateLockedServicePrincipalProperty", message)


def _passwords_of(parent: Json) -> list[Json]:
    return list(parent.get("passwordCredentials", ()))
