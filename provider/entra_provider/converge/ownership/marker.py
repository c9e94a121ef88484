"""How a run finds an entity whose id it never learned, and tells whether this stack made it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from entra_provider.azure.errors import ApiError
from entra_provider.converge.resource import Resource

R = TypeVar("R", bound=Resource)

MOST_GENERATIONS = 100


@dataclass(frozen=True)
class Match:
    """An object in Azure that a resource's inputs could refer to."""

    id: str
    marker: str | None
    created: float = 0


class Marker(ABC, Generic[R]):
    """Where a kind keeps the text of `Origin.marker`, such as a tag or a group's `uniqueName`."""

    has_unique_key: ClassVar[bool] = True
    """Whether a repeated create finds the first object or is refused. If not, it makes a second."""
    is_stored: ClassVar[bool] = True
    """False for a kind with no place for a marker, whose objects are told apart by their creation time."""
    create_sends_values: ClassVar[bool] = True
    """False if a create sends only the name, as from a template. The values then do not tell whose object it is."""

    @abstractmethod
    def name(self, entity: R) -> str:
        """The name that goes into the marker's digest."""

    @abstractmethod
    async def matches(self, entity: R) -> list[Match]:
        """One read. With a unique key there is at most one match, and a 404 may be left to propagate."""

    def for_entity(self, entity: R) -> "Marker[R]":
        """The marker for these inputs, if a kind has several. A role-assignable group cannot use a group's."""
        return self

    def is_taken(self, entity: R, error: ApiError) -> bool:
        """Without a unique key: whether a create was refused because another object has this marker."""
        return False

    async def first_match(self, entity: R) -> Match | None:
        return next(iter(await self.matches(entity)), None)

    def allows_duplicates(self, entity: R) -> bool:
        """Whether a second object with the same inputs can exist. Two groups can, and two users cannot."""
        return not self.has_unique_key

    async def in_recycle_bin(self, entity: R) -> dict[str, str]:
        """By id, the markers of deleted objects. Azure may or may not let a new object have one of them."""
        return {}

    async def duplicate_names(self, entity: R) -> list[str]:
        """The ids of other objects with its name, if the program sets `prevent_duplicate_names`."""
        return []


def is_marker_of(entity: R, marker: Marker[R], text: str | None) -> bool:
    """Whether the text is this resource's marker, of any generation."""
    any_generation = entity.context.origin.marker(marker.name(entity), 0).removesuffix("0")
    return (text or "").startswith(any_generation)
