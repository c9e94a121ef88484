"""Authentication contexts. The caller picks the id, and one PATCH both makes and changes a context."""

import re

from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError, not_found
from entra_sim.core.http import Json, Response, no_content
from entra_sim.directory import model, query
from entra_sim.directory.entity import Entity
from entra_sim.directory.policy_store import is_referenced, malformed
from entra_sim.directory.routing import directory_routes
from entra_sim.directory.schema import defaults, flag, text

routes = directory_routes()

MANAGE = "AuthenticationContext.ReadWrite.All"
TABLE = model.indexed("authenticationContextClassReferences")

_PATH = "/identity/conditionalAccess/authenticationContextClassReferences"
_WRITE = (MANAGE, "Policy.ReadWrite.ConditionalAccess")
_READ = (*_WRITE, "AuthenticationContext.Read.All", "Policy.Read.ConditionalAccess")
_CONTEXT = Entity(
    "AuthenticationContextClassReference",
    {"id": text(), "displayName": text(), "description": text(), "isAvailable": flag(default=False)},
)


def named_in(policy: Json) -> list[str]:
    return list(policy["conditions"]["applications"]["includeAuthenticationContextClassReferences"])


@routes.get(_PATH, needs=_READ)
def list_contexts(call: Call) -> Response:
    return query.listing(call, _CONTEXT, _PATH[1:], call.replica.all(TABLE))


@routes.get(f"{_PATH}/{{id}}", needs=_READ)
def get_context(call: Call) -> Response:
    if (row := call.replica.get(TABLE, call.params["id"])) is None:
        raise not_found(call.params["id"])
    return query.one(call, _PATH[1:], query.renderer(call, _CONTEXT)(row))


@routes.patch(f"{_PATH}/{{id}}", needs=_WRITE)
def put_context(call: Call) -> Response:
    key, changes = call.params["id"], _CONTEXT.checker(call).update(_CONTEXT.shape, call.json())
    if not re.fullmatch(r"c[1-9]\d?", key) or changes.get("id", key) != key:
        raise malformed("The id of an authentication context must be from c1 to c99.")
    row = call.primary.get(TABLE, key) or defaults(_CONTEXT.shape)
    call.store.put(TABLE, key, row | changes | {"id": key})
    return no_content()


@routes.delete(f"{_PATH}/{{id}}", needs=(MANAGE,))
def delete_context(call: Call) -> Response:
    key = call.params["id"]
    seen, row = call.replica.get(TABLE, key), call.primary.get(TABLE, key)
    if seen is None or row is None:
        raise not_found(key)
    if row["isAvailable"] or seen["isAvailable"]:
        raise ApiError(403, "Forbidden", "A published authentication context cannot be deleted.")
    if is_referenced(call, key, named_in):
        raise malformed("The authentication context is in use by a Conditional Access policy.")
    call.store.delete(TABLE, key)
    return no_content()
