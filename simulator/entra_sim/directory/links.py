"""Adding and removing members and owners, by `$ref` and by `@odata.bind`."""

import re
from collections import Counter
from dataclasses import dataclass

from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError, bad_request, not_found
from entra_sim.core.global_faults import stale_copy
from entra_sim.core.http import Json, Response, no_content
from entra_sim.core.store import Table
from entra_sim.directory import faults, model, objects
from entra_sim.directory.collection import DIRECTORY_OBJECTS, Collection, Relationship, collection_of

Bindings = list[tuple[str, Json]]
"""Pairs of a relationship's name and the object to add to it."""

_REFERENCE = re.compile(
    r"(https://[^/]+)/(?:v1\.0|beta|v2)(?:/[0-9a-f-]{36})?/(\w+)(?:/([^/]+)|\('([^']+)'\))(?:/Microsoft\.[\w.]+)?",
    re.IGNORECASE,
)
_MAX_BOUND = 20


@dataclass(frozen=True)
class Owners(Relationship):
    """The `owners` of a group, an application or a service principal."""

    table: Table[model.Link] = model.OWNERS
    targets: tuple[str, ...] = (model.USER, model.SERVICE_PRINCIPAL)
    limit: int | None = 100

    def check_add(self, call: Call, source: Json, target: Json) -> None:
        if is_another_service_principal(call, target):
            call.require(*collection_of(target).permissions.read)


def is_another_service_principal(call: Call, row: Json) -> bool:
    """Linking one takes a permission for applications, unless the caller links itself."""
    return bool(row["@odata.type"] == model.SERVICE_PRINCIPAL and row["id"] != call.caller.object_id)


def referenced(call: Call, url: object) -> Json:
    """The object that an `@odata.id` names. Both the replica and the primary must have it."""
    match = _REFERENCE.fullmatch(url) if isinstance(url, str) else None
    by_name = {each.table.name.lower(): each for each in DIRECTORY_OBJECTS.values()}
    if match is None or match[2].lower() not in (*by_name, "directoryobjects"):
        raise ApiError(400, "BadRequest", f"The value of 'odata.id' is not a valid object URL: {url!r}.")
    if match[1].lower() not in (call.origin.lower(), call.tenant.url, "https://graph.microsoft.com"):
        raise ApiError(
            400, "BadRequest", f"The URI '{url}' is not valid since it is not based on '{call.origin}'."
        )
    key, collection = match[3] or match[4], by_name.get(match[2].lower())
    seen = (
        objects.look_up(call.replica, collection, "id", key)
        if collection
        else model.find_object(call.replica, key)
    )
    row = seen and model.find_object(call.primary, seen["id"])
    if not row:
        raise not_found(key)
    return row


def take_bindings(call: Call, collection: Collection, body: Json) -> Bindings:
    """Removes the `@odata.bind` lists from `body`, and resolves them."""
    wanted: list[tuple[str, object]] = []
    for name in collection.links:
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
    """All or nothing: one bad link fails the request before anything is written."""
    for name, target in bindings:
        links = collection_of(source).links[name].table
        _check_allowed(call, source, name, target)
        lingering = model.is_linked(stale_copy(call), links, source["id"], target["id"])
        if model.is_linked(call.primary, links, source["id"], target["id"]) or call.fires(
            faults.STALE_LINK_CHECK, due=lingering
        ):
            raise bad_request(
                "One or more added object references already exist for the following modified properties: "
                f"'{name}'."
            )
    for name, added in Counter(name for name, _ in bindings).items():
        _check_limit(call, source, name, added)


def bind(call: Call, source: Json, bindings: Bindings) -> None:
    for name, target in bindings:
        model.link(call.tenant, collection_of(source).links[name].table, source["id"], target["id"])


def add_link(collection: Collection, name: str, call: Call) -> Response:
    try:
        source = _source(call, collection, name)
    except ApiError as error:
        raise collection.links[name].source_error(call, error) from None
    bindings = [(name, referenced(call, call.json().get("@odata.id")))]
    check_bindings(call, source, bindings)
    bind(call, source, bindings)
    return no_content()


def remove_link(collection: Collection, name: str, call: Call) -> Response:
    source, relationship = _source(call, collection, name), collection.links[name]
    relationship.check_write(call, source)
    links = relationship.table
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
    relationship.check_remove(call, source, target)
    model.unlink(call.tenant, links, source["id"], target["id"])
    return no_content()


def _source(call: Call, collection: Collection, name: str) -> Json:
    if call.may(*collection.links[name].write):
        return objects.to_write(call, collection)
    return objects.to_change(call, collection)


def _check_allowed(call: Call, source: Json, name: str, target: Json) -> None:
    relationship = collection_of(source).links[name]
    relationship.check_write(call, source)
    if target["id"] == source["id"] or not relationship.accepts(source, target):
        type_name = collection_of(target).name
        raise bad_request(
            f"The reference target '{type_name}_{target['id']}' of type '{type_name}' is invalid for the "
            f"'{name}' reference."
        )
    relationship.check_add(call, source, target)


def _check_limit(call: Call, source: Json, name: str, added: int) -> None:
    links = collection_of(source).links[name]
    if links.limit and added + len(model.targets(call.primary, links.table, source["id"])) > links.limit:
        raise bad_request(f"An object cannot have more than {links.limit} {name}.")
