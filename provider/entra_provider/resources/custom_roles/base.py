"""What the two kinds of custom role share. A role is known by its name, and its description bears the marker."""

import uuid
from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from entra_provider.access.access_map import Role
from entra_provider.access.actions import entries
from entra_provider.access.grants import Target
from entra_provider.azure.errors import Problem
from entra_provider.azure.transport import Json
from entra_provider.converge.inputs import existing_id_of
from entra_provider.converge.ownership.entity import Entity
from entra_provider.converge.ownership.marker import Match
from entra_provider.resources.markers import SuffixOf
from entra_provider.resources.roles import RoleCatalog
from entra_provider.values.compare import Difference


@dataclass(frozen=True)
class Candidate:
    """A role that has the declared name or the declared id."""

    guid: str
    description: str | None
    is_built_in: bool


class CustomRole(Entity):
    """Its id is the role's GUID."""

    catalog: ClassVar[RoleCatalog]

    @property
    @abstractmethod
    def role_name(self) -> str: ...

    @abstractmethod
    async def candidates(self) -> list[Candidate]: ...

    @abstractmethod
    def definition(self) -> tuple[Target, Role]:
        """For `plan`: the role at its own scope, and what it is after the run."""

    @property
    def key(self) -> str:
        # Entra may have two roles of one name, and an export takes over both.
        return self.catalog.key_of(existing_id_of(self) or self.role_name)

    @property
    def label(self) -> str:
        return f"the custom {self.catalog.noun} '{self.role_name}'"

    def describe(self, change: Difference) -> str:
        """Two lists of fifty actions would hide the one in which they differ."""
        is_comparable = isinstance(change.desired, list) and isinstance(change.observed, list)
        if change.name != "permissions" or not is_comparable or change.name in self.context.origin.secrets:
            return super().describe(change)
        desired, observed = entries(change.desired), entries(change.observed)
        moves = [
            f"{verb} {', '.join(texts)}"
            for verb, these, others in (("adds", desired, observed), ("takes away", observed, desired))
            if (texts := [text for key, text in these.items() if key not in others])
        ]
        return f"in permissions, the program {' and '.join(moves)}" if moves else super().describe(change)

    @cached_property
    def new_guid(self) -> str:
        """Never one that an earlier role had, which PIM might remember. Each attempt of a create sends the same."""
        return self.id_to_be or str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def built_in(self, guid: str) -> Problem:
        return Problem(
            f"{self.context.origin.name}: its name or its id is that of the built-in {self.catalog.noun} {guid}. "
            "Choose another. A built-in role can be assigned as it is, and cannot be changed."
        )


class RoleMarker(SuffixOf):
    has_unique_key = True

    def __init__(self) -> None:
        super().__init__("description")

    def name(self, entity: CustomRole) -> str:
        return entity.role_name

    async def matches(self, entity: Any) -> list[Match]:
        """The stack's own comes first."""
        found: list[Candidate] = await entity.candidates()
        if built_in := next((each for each in found if each.is_built_in), None):
            raise entity.built_in(built_in.guid)
        matches = {Match(each.guid, self._marker_in({self.property: each.description})) for each in found}
        return sorted(matches, key=lambda each: (not entity.context.origin.has_made(each.marker), each.id))

    def keep(self, entity: Any, body: Json, live: Json) -> Json:
        """An Azure role is no `GraphEntity`, and has its description in the same form."""
        return super().keep(entity, body, live)


MARKER = RoleMarker()
