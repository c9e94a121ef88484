"""A group's `administrative_unit_ids`. Each entry is the link that the unit's `members` would declare."""

from entra_provider.converge.inputs import Links, items_of
from entra_provider.converge.ownership.adopted import Grant
from entra_provider.converge.resource import Resource
from entra_provider.resources.directory.administrative_unit import UNIT_MEMBERS
from entra_provider.resources.references import ListEntry


class InUnits(Links):
    are_on_others = True

    def grant(self, resource: Resource, item: str) -> Grant:
        return ListEntry(resource.context, UNIT_MEMBERS, (item, resource.id))

    async def live_items(self, resource: Resource) -> set[str]:
        """Only of the declared units, since to list all that have the group takes another permission."""
        declared = items_of(resource, "administrative_unit_ids")
        return {unit for unit in declared if await UNIT_MEMBERS.has(resource.graph, unit, resource.id)}
