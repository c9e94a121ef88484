"""Fills in the ids that a preview leaves unknown: those of what exists, and stand-ins for what does not yet."""

import asyncio
import uuid
from collections.abc import Iterable
from typing import Any

import inflection

from entra_provider.converge.inspection.forecast import Action, Forecast
from entra_provider.converge.inspection.names import Name
from entra_provider.converge.ownership.entity import Entity
from entra_provider.converge.program.manifest import PENDING
from entra_provider.converge.resource import Resource
from entra_provider.resources.custom_roles.base import CustomRole
from entra_provider.values.compare import leaves
from entra_provider.values.model import STABLE, UNKNOWN, Values

_NOUNS = {
    "ApplicationFromTemplate": "application",
    "ApplicationRegistration": "application",
    "GroupWithoutMembers": "group",
}
"""Where a kind's name is not that of its object."""


class Outputs:
    def __init__(self, urns: Iterable[str]) -> None:
        self._by_urn = {urn: asyncio.Future[Values]() for urn in urns}
        self.new_ids: dict[str, Name] = {}
        """The stand-ins. Nothing in Azure can refer to one, so a grant that does is certain to be new."""

    async def filled(self, value: Any) -> Any:
        """Waits for the forecasts of the resources that the value comes from."""
        if isinstance(value, list):
            return [await self.filled(item) for item in value]
        if not isinstance(value, dict):
            return value
        if PENDING not in value:
            return {name: await self.filled(item) for name, item in value.items()}
        urn, output = value[PENDING] or ("", "")
        return (await self._by_urn[urn]).get(output) or UNKNOWN if urn in self._by_urn else UNKNOWN

    def note(self, urn: str, resource: Resource, found: Forecast, *, is_replacement: bool) -> None:
        stable = resource.Outputs.having(STABLE)
        if not (isinstance(resource, Entity) or stable) or found.action in (Action.FAIL, Action.UNKNOWN):
            return
        if found.action is Action.CREATE and isinstance(resource, Entity):
            outputs = {name: self._stand_in(resource, name) for name in ("id", *stable)}
            # An identity that was deleted by hand gets its id again, so its attachment does not change.
            if not is_replacement and (real_id := resource.id_to_be):
                self.new_ids[real_id.lower()], outputs["id"] = self.new_ids[outputs["id"]], real_id
            if isinstance(resource, CustomRole):  # each of its outputs is another spelling of its id
                outputs = dict.fromkeys(outputs, outputs["id"])
                self.new_ids[outputs["id"]] = Name(self.new_ids[outputs["id"]].text, "role")
            resource.memory.id = outputs["id"]
        else:
            known = resource.context.outputs | (found.observed.outputs if found.observed else {})
            outputs = {name: known.get(name) for name in stable} | {"id": resource.id}
            if not found.changes:  # then an entry of a map, such as `app_role_ids.Read`, stays as it is too
                outputs |= {".".join(path): value for path, value in leaves(known) if len(path) > 1}
        self._by_urn[urn].set_result(outputs)

    def close(self, urn: str) -> None:
        """What is not known of it by now stays unknown."""
        if not self._by_urn[urn].done():
            self._by_urn[urn].set_result({})

    def _stand_in(self, resource: Resource, output: str) -> Any:
        origin = resource.context.origin
        stand_in = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{origin.urn} {output}"))
        noun = _NOUNS.get(origin.kind) or inflection.underscore(origin.kind).replace("_", " ")
        self.new_ids[stand_in] = Name(f"{origin.name.removeprefix(origin.kind).strip()} (new)", noun)
        return stand_in
