"""Puts names in the place of ids, for a person to read. An id that cannot be named stays as it is."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from entra_provider.azure import directory, ids
from entra_provider.azure.error_table import if_readable
from entra_provider.azure.errors import Problem
from entra_provider.azure.transport import Api, Json
from entra_provider.converge.consistency.polling import Failure
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.inputs import given_role, role_of
from entra_provider.converge.interfaces import NamesIds
from entra_provider.converge.resource import Resource
from entra_provider.endpoints.arm import SUBSCRIPTIONS
from entra_provider.endpoints.directory import APPLICATIONS, SERVICE_PRINCIPALS
from entra_provider.values.text import printable

NOT_KNOWN_ID = "ffffffff-ffff-4fff-bfff-ffffffffffff"
"""Stands for a value that only the apply will know."""

_UNREACHABLE = "no name can be read"
_ID = re.compile(
    r'existing_id="[^"]*"|'  # advice to copy into a program, which stays as it is
    r"\b[a-z][a-z0-9+.-]*://\S+|"  # and so does a URI, such as api://{client id}
    rf"(?:[^\s'\"]*/roleDefinitions/)?(?P<subscription>/subscriptions/)?(?P<guid>{ids.GUID})"
    r"(?(subscription)(?P<within>/[^\s,;]+)?)",
    re.IGNORECASE,
)
_MANAGEMENT_GROUP = re.compile(r"/providers/Microsoft\.Management/managementGroups/([^\s,]+)", re.IGNORECASE)


@dataclass(frozen=True)
class Name:
    text: str
    noun: str = ""

    def after(self, words: str) -> str:
        """Without its noun, if the sentence has that already."""
        return self.text if words.rstrip().endswith(self.noun) else f"{self.noun} {self.text}"


class Names:
    """For what is said about one resource. Each id is looked up once in a run."""

    def __init__(self, wait: Wait, stand_ins: Mapping[str, Name] | None = None) -> None:
        """`stand_ins` are made-up ids, of objects that do not exist yet."""
        self._stand_ins = stand_ins or {}
        self._wait, self._resource = wait, wait.resource
        self._own: dict[str, str] | None = None

    async def in_text(self, text: str) -> str:
        """Secrets are masked first, since a name would give a secret id away."""
        text = _MANAGEMENT_GROUP.sub(r"management group '\1'", self._resource.context.report.mask(text))
        matches = list(_ID.finditer(text))
        own = await self._own_names() if matches else {}
        names = iter(await asyncio.gather(*(self._name_at(match, own) for match in matches)))
        # The name of a group may be another resource's secret.
        return printable(_ID.sub(lambda match: _spelt(match, next(names), self._wait.run.mask), text))

    async def in_value(self, value: Any, *, may_ask: bool = True) -> Any:
        """An id within a block is rarely a directory object's: an app role has one too. So none is asked about."""
        if isinstance(value, list):
            return list(await asyncio.gather(*(self.in_value(item, may_ask=may_ask) for item in value)))
        if isinstance(value, dict) and "object_id" in value:
            return await self.in_value(value["object_id"])
        if isinstance(value, dict):
            return {name: await self.in_value(item, may_ask=False) for name, item in value.items()}
        if not isinstance(value, str):
            return value
        if _ID.fullmatch(value) and (may_ask or value.lower() in await self._own_names()):
            return await self.in_text(value)
        return self._resource.context.report.mask(str(value))

    async def is_unnamed(self, object_id: str) -> bool:
        return await self._object(object_id) is None

    async def _object(self, guid: str) -> Name | None:
        name: Name | None = await self._once(
            f"name of {guid}", partial(_directory_object, self._resource, guid)
        )
        return name

    async def _name_at(self, match: re.Match[str], own: dict[str, str]) -> Name | None:
        if not (guid := (match["guid"] or "").lower()):
            return None
        if guid in own:
            return Name(own[guid])
        if guid in self._stand_ins:
            return self._stand_ins[guid]
        if not match["subscription"]:
            return await self._object(guid)
        names: dict[str, Name] = (
            await self._once("subscriptions", partial(_subscriptions, self._resource)) or {}
        )
        return names.get(guid)

    async def _own_names(self) -> dict[str, str]:
        """Of its role, and of the other ids that only its kind can name."""
        if self._own is None:
            resource, own = self._resource, {}
            if isinstance(resource, NamesIds):
                own = dict(await self._ask(resource.names_of_ids) or {})
            if given := given_role(resource):
                (role, note), guid = given, role_of(resource)
                look_up = partial(note.name_of, resource, guid)
                name = await self._once(f"name of role {guid}", look_up) if role.guid else str(role)
                own |= dict.fromkeys({guid, role.guid or guid}, name) if name else {}
            self._own = own | {NOT_KNOWN_ID: "(not known yet)"}
        return self._own

    async def _once(self, key: str, look_up: Callable[[], Awaitable[Any]]) -> Any:
        cache = self._wait.run.cache
        if key not in cache:
            cache[key] = asyncio.ensure_future(self._ask(look_up))
        return await asyncio.shield(cache[key])

    async def _ask(self, look_up: Callable[[], Awaitable[Any]]) -> Any:
        run = self._wait.run
        try:
            if _UNREACHABLE not in run.said:
                await run.connect()
                return await self._wait.for_side_question().read(lambda: if_readable(look_up()))
        except Problem as problem:
            # In an outage, a thousand names would each be waited for.
            if isinstance(problem, Failure) and not problem.is_refusal:
                run.said.add(_UNREACHABLE)
        return None


def _spelt(match: re.Match[str], name: Name | None, mask: Callable[[str], str]) -> str:
    """`/subscriptions/{id}/resourceGroups/web` becomes "resource group 'web' in subscription 'Shop'"."""
    if name is None:
        return match[0]
    if not (segments := (match["within"] or "").split("/")[1:]):
        return mask(name.after(match.string[: match.start()]))
    groups = [] if segments[0].lower() == "providers" else segments[1:2]
    places = [f"resource group '{group}'" for group in groups]
    resource = "/".join(segments[2 * len(groups) + 1 :])
    return " in ".join([*[resource] * bool(resource), *places, name.after("")])


async def _subscriptions(resource: Resource) -> dict[str, Name]:
    listed = await SUBSCRIPTIONS.list(resource.arm, "")
    return {raw["subscriptionId"].lower(): Name(f"'{raw['displayName']}'", "subscription") for raw in listed}


async def _directory_object(resource: Resource, guid: str) -> Name | None:
    graph = resource.graph
    if raw := await directory.find(graph, guid):
        return _name_in(raw)
    if raw := await directory.find_deleted(graph, guid):
        name = _name_in(raw)
        return Name(f"{name.text} (deleted)", name.noun)
    return await _application(graph, guid)


async def _application(graph: Api, client_id: str) -> Name | None:
    for collection in (SERVICE_PRINCIPALS, APPLICATIONS):
        if raw := await if_readable(collection.get_by(graph, "appId", client_id, "displayName")):
            return Name(f"'{raw['displayName']}'", "application")
    return None


def _name_in(raw: Json) -> Name:
    if not (sign_in_name := raw.get("userPrincipalName")):
        return Name(f"'{raw.get('displayName')}'", directory.noun_of(raw))
    is_guest = "#EXT#" in sign_in_name and raw.get("mail")
    return Name(f"{raw.get('displayName')} ({raw['mail'] if is_guest else sign_in_name})")
