"""Sorts requests into lanes, one for each object or link that they were about."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from entra_sim.core.log import Record
from entra_sim.core.tenant import Tenant
from entra_sim.directory import COLLECTIONS, roles

_GUID_OR_QUOTED = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[^\s'\"/]+@[^\s'\"/]+|(?<=[= ]')[^']+"
)
_AUTHORIZATION = "/providers/microsoft.authorization/"
_NAMING_KEYS = ("id", "appId", "uniqueName", "userPrincipalName", "mail")
# The first of these that a path contains says what it is about. A plain object has none.
_TOPICS = {
    "rolemanagementpolic": "PIM policy",
    "eligibilityschedule": "eligibility",
    "assignmentschedule": "active assignment",
    "approleassign": "app role",
    "roleassignments": "role assignment",
    "roledefinitions": "role look-up",
    "federatedidentitycredentials": "federated credential",
    "/members": "member",
    "/owners": "owner",
    "/manager": "manager",
}


@dataclass
class Lane:
    name: str
    topic: str
    records: list[Record] = field(default_factory=list)


@dataclass(frozen=True)
class _Object:
    key: str
    name: str
    noun: str


Subject = tuple[str, tuple[_Object, ...]]


def lanes_of(tenant: Tenant, records: Sequence[Record]) -> list[Lane]:
    """In the order of each lane's first request."""
    objects = _known_objects(tenant)
    subjects = [_subject(record, objects) for record in records]
    # Some requests name their object only by an id that the service made up when it was written.
    made = {
        _last_segment(change.key): subject
        for record, subject in zip(records, subjects, strict=True)
        for change in record.changes
        if subject[0] and _last_segment(change.key) not in objects and record.method != "DELETE"
    }
    lanes: dict[tuple[str, frozenset[_Object]], Lane] = {}
    for record, subject in zip(records, subjects, strict=True):
        topic, about = made.get(_last_segment(record.path), subject) if subject[0] else subject
        name = " · ".join(each.name for each in about) or "(any)"
        lane = Lane(name, topic or about[0].noun)
        lanes.setdefault((topic, frozenset(about)), lane).records.append(record)
    return list(lanes.values())


def _known_objects(tenant: Tenant) -> dict[str, _Object]:
    """Every object that ever existed, under each key by which a request might name it."""
    objects = {key: _Object(key, name, "role") for name, key in roles.TEMPLATE_IDS.items()}
    for collection in COLLECTIONS:
        for key, versions in tenant.store.versions(collection.table).items():
            rows = [row for _, row in versions if row]
            if rows:
                noun = " ".join(_words(collection.name)).lower()
                guest = rows[-1].get("userType") == "Guest"
                found = _Object(key, rows[-1]["displayName"], "guest" if guest else noun)
                for name in filter(None, (row.get(each) for row in rows for each in _NAMING_KEYS)):
                    objects.setdefault(name.lower(), found)
    return objects


def _subject(record: Record, objects: dict[str, _Object]) -> Subject:
    path = record.path.lower()
    topic = next((topic for word, topic in _TOPICS.items() if word in path), "")
    if record.api == "arm" and _AUTHORIZATION not in path:
        return "", (_resource(record.path),)
    text = f"{path} {record.query.get('$filter', '')}"
    if topic != "PIM policy":  # whose body names approvers, which are not what it is about
        text += " " + record.body.decode(errors="replace")
    named = [objects[key] for key in _GUID_OR_QUOTED.findall(text.lower()) if key in objects]
    if record.api == "arm":
        named.append(_resource(record.path[: path.index(_AUTHORIZATION)]))
    if topic:
        return topic, tuple(dict.fromkeys(named))
    written = [objects[change.key] for change in record.changes if change.key in objects]
    collection = re.split(r"[/(]", f"{record.path}/")[2]
    return "", tuple(written[:1] or named[:1] or [_Object(collection, collection, "other")])


def _resource(path: str) -> _Object:
    type_name, name = ["", "", *path.split("/")][-2:]
    if "operation" in path.lower():
        return _Object("operations", "long operations", "polling")
    if type_name.lower() == "subscriptions":
        return _Object(path.lower(), "subscription", "scope")
    words = " ".join(_words(type_name)[-2:]).lower().removeprefix("assigned ")
    return _Object(path.lower(), name or "tenant", re.sub("ies$", "y", words).removesuffix("s"))


def _words(camel_case: str) -> list[str]:
    return re.split("(?<=[a-z])(?=[A-Z])", camel_case)


def _last_segment(text: str) -> str:
    return text.rpartition("/")[2].lower()
