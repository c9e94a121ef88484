"""Adding and removing members and owners, by `$ref` and by `@odata.bind`."""

import re
from functools import partial

from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError, bad_request, denied, not_found
from entra_sim.core.global_faults import stale_copy
from entra_sim.core.http import Json, Response, no_content
from entra_sim.directory import faults, model, objects
from entra_sim.directory.kinds import (
    APPLICATION,
    GROUP,
    KINDS,
    MANAGE_ROLES,
    SERVICE_PRINCIPAL,
    USER,
    Kind,
    kind_of,
)
from entra_sim.directory.routing import directory_routes

routes = directory_routes()

Bindings = list[tuple[str, Json]]
"""Pairs of a relationship's name and the object to add to it."""

_REFERENCE = re.compile(
    r"(https://[^/]+)/(?:v1\.0|beta|v2)(?:/[0-9a-f-]{36})?/(\w+)(?:/([^/]+)|\('([^']+)'\))(?:/Microsoft\.[\w.]+)?",
    re.IGNORECASE,
)
_COLLECTIONS = {kind.collection.lower(): kind for kind in KINDS.values()}
_MAX_BOUND = 20
_MAX_OWNERS = 100
_MEMBER_WRITERS = ("GroupMember.ReadWrite.All",)


def referenced(call: Call, url: object) -> Json:
    """The object that an `@odata.id` names. Both the replica and the primary must have it."""
    match = _REFERENCE.fullmatch(url) if isinstance(url, str) else None
    if match is None or match[2].lower() not in (*_COLLECTIONS, "directoryobjects"):
        raise ApiError(400, "BadRequest", f"The value of 'odata.id' is not a valid object URL: {url!r}.")
    if match[1].lower() not in (call.origin.lower(), call.tenant.url, "https://graph.microsoft.com"):
        raise ApiError(
            400, "BadRequest", f"The URI '{url}' is not valid since it is not based on '{call.origin}'."
        )
    key, kind = match[3] or match[4], _COLLECTIONS.get(match[2].lower())
    seen = objects.look_up(call.replica, kind, "id", key) if kind else model.find_object(call.replica, key)
    row = seen and model.find_object(call.primary, seen["id"])
    if not row:
        raise not_found(key)
    return row


def take_bindings(call: Call, kind: Kind, body: Json) -> Bindings:
    """Removes the `@odata.bind` lists from `body`, and resolves them."""
    wanted: list[tuple[str, object]] = []
    for name in kind.links:
        urls = body.pop(f"{name}@odata.bind", None)
        if urls is not None and not isinstance(urls, list):
            raise bad_request(f"The value of '{name}@odata.bind' must be an array of URLs.")
        wanted += [(name, url) for url in urls or ()]
    if len(wanted) > _MAX_BOUND:
        raise bad_request(f"A resource cannot contain more than '{_MAX_BOUND}' link changes.")
    bindings = [(name, referenced(call, url)) for name, url in wanted]
    if len({(name, row["id"]) for name, row in bindings}) < len(bindings):
        raise bad_request("Request contains a property with duplicate values.")
    return bindings


def check_bindings(call: Call, source: Json, bindings: Bindings) -> None:
    """All or nothing: one refusal fails the request before anything is written."""
    for name, target in bindings:
        links = kind_of(source).links[name]
        _check_allowed(call, source, name, target)
        lingering = model.is_linked(stale_copy(call), links, source["id"], target["id"])
        if model.is_linked(call.primary, links, source["id"], target["id"]) or call.fires(
            faults.STALE_LINK_CHECK, due=lingering
        ):
            raise bad_request(
                "One or more added object references already exist for the following modified properties: "
                f"'{name}'."
            )
    new_owners = sum(name == "owners" for name, _ in bindings)
    if new_owners and new_owners + len(model.targets(call.primary, model.OWNERS, source["id"])) > _MAX_OWNERS:
        raise bad_request(f"An object cannot have more than {_MAX_OWNERS} owners.")


def bind(call: Call, source: Json, bindings: Bindings) -> None:
    for name, target in bindings:
        model.link(call.tenant, kind_of(source).links[name], source["id"], target["id"])


def add_link(kind: Kind, name: str, call: Call) -> Response:
    try:
        source = _source(call, kind, name)
    except ApiError as error:
        if kind is GROUP and name == "members" and error.status == 404 and call.replica.lacked:
            message = "The source resource object or one of the objects being referenced don't exist."
            raise bad_request(message) from None
        raise
    bindings = [(name, referenced(call, call.json().get("@odata.id")))]
    check_bindings(call, source, bindings)
    bind(call, source, bindings)
    return no_content()


def remove_link(kind: Kind, name: str, call: Call) -> Response:
    source, links = _source(call, kind, name), kind.links[name]
    _check_editable(call, source, name)
    target = model.find_object(call.replica, call.params["target"])
    if target is None or model.find_object(call.primary, target["id"]) is None:
        raise not_found(call.params["target"])
    unseen = not model.is_linked(stale_copy(call), links, source["id"], target["id"])
    if not model.is_linked(call.primary, links, source["id"], target["id"]) or call.fires(
        faults.STALE_LINK_CHECK, due=unseen
    ):
        raise bad_request(
            "One or more removed object references do not exist for the following modified properties: "
            f"'{name}'."
        )
    if kind is GROUP and name == "owners" and _is_last_owner(call, source, target):
        raise bad_request("The group must have at least one owner, hence this owner cannot be removed.")
    model.unlink(call.tenant, links, source["id"], target["id"])
    return no_content()


def _source(call: Call, kind: Kind, name: str) -> Json:
    if name == "members" and call.may(*_MEMBER_WRITERS):
        return objects.to_write(call, kind)
    return objects.to_change(call, kind)


def _check_editable(call: Call, source: Json, name: str) -> None:
    if source.get("isAssignableToRole"):
        call.require(MANAGE_ROLES)
    if name == "members" and "DynamicMembership" in source.get("groupTypes", ()):
        raise denied()


def _check_allowed(call: Call, source: Json, name: str, target: Json) -> None:
    _check_editable(call, source, name)
    allowed = [USER, SERVICE_PRINCIPAL]
    if name == "members" and "Unified" in source.get("groupTypes", ()):
        allowed = [USER]
    elif name == "members" and not source.get("isAssignableToRole"):
        allowed.append(GROUP)
    kind = kind_of(target)
    if kind not in allowed or target["id"] == source["id"] or "Unified" in target.get("groupTypes", ()):
        raise bad_request(
            f"The reference target '{kind.name}_{target['id']}' of type '{kind.name}' is invalid for the "
            f"'{name}' reference."
        )
    if kind is SERVICE_PRINCIPAL and target["id"] != call.caller.object_id:
        call.require(*(kind.write if name == "members" else kind.read))


def _is_last_owner(call: Call, group: Json, owner: Json) -> bool:
    """Service principals count as owners only of a role-assignable group."""
    owners = model.targets(call.primary, model.OWNERS, group["id"])
    counted = [row["id"] for row in owners if group.get("isAssignableToRole") or kind_of(row) is USER]
    return counted == [owner["id"]]


for _kind in (GROUP, APPLICATION, SERVICE_PRINCIPAL):
    for _name in _kind.links:
        _needs = (*_kind.any_write, *(_MEMBER_WRITERS if _name == "members" else ()))
        routes.post(*_kind.paths(f"/{_name}/$ref"), needs=_needs)(partial(add_link, _kind, _name))
        routes.delete(*_kind.paths(f"/{_name}/{{target}}/$ref"), needs=_needs)(
            partial(remove_link, _kind, _name)
        )
