"""Annotations for inputs that list grants or name a role, and what the lifecycle derives from a kind's inputs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from entra_provider.azure.ids import Role
from entra_provider.values.model import ADDITIVE, UNIQUE, Model, Values

if TYPE_CHECKING:
    from entra_provider.converge.ownership.adopted import Grant
    from entra_provider.converge.resource import Resource


class Listed(ABC):
    """On a list of ids, each of which another resource could declare in its place."""

    is_released_first: ClassVar[bool] = False
    """An id must leave the list before its object is deleted, as an identity must leave a VM."""

    @abstractmethod
    def key(self, resource: "Resource", item: str) -> str: ...


class Links(Listed):
    """On a list such as a group's members. Each id is a grant, which the lifecycle adds and removes by itself."""

    are_on_others: ClassVar[bool] = False
    """The ids are of objects that list this one, as a group's units do."""

    @abstractmethod
    def grant(self, resource: "Resource", item: str) -> "Grant": ...

    @abstractmethod
    async def live_items(self, resource: "Resource") -> set[str]:
        """One read of all the ids that Azure has in this list."""

    def key(self, resource: "Resource", item: str) -> str:
        return self.grant(resource, item).key


@dataclass(frozen=True)
class Listing:
    """One read of an exclusive list."""

    grants: list["Grant"]
    """All but the activations."""
    doubtful: set[str] = field(default_factory=set)
    """The keys of those that may be activations all the same, if the directory and PIM are out of step."""


class Exclusive(ABC):
    """On a flag such as `exclusive_members`. While it is set, the lifecycle removes what nothing declares."""

    list_input: ClassVar[str | None] = None
    """The input in which the resource itself can declare these grants."""

    @abstractmethod
    async def read(self, resource: "Resource") -> Listing:
        """Raises unless it has read the whole list."""

    async def last_owner(self, resource: "Resource", going: Sequence["Grant"]) -> str | None:
        """The key of one that must stay, because the object would have no owner without them all."""
        return None


class NamesRole(ABC):
    """On an input that gives a role by name or by id."""

    scope_input: ClassVar[str | None] = None
    """The input that says where to look for the role, if that matters."""
    has_second_ids: ClassVar[bool] = False
    """A role can have two ids, so one that is given by id is looked up too."""

    @abstractmethod
    def is_declared(self, resource: "Resource", role: Role) -> bool | None:
        """Whether the program defines it as a custom role. None if a name that is not known yet may be its."""

    @abstractmethod
    async def guid_of(self, resource: "Resource", role: Role) -> str: ...

    @abstractmethod
    async def name_of(self, resource: "Resource", guid: str) -> str: ...


def items_of(resource: "Resource", name: str) -> list[str]:
    return getattr(resource.inputs, name) or []


def listed_by(resource: "Resource") -> dict[str, tuple[str, str]]:
    """By key, the input and the id of all that it lists."""
    notes = resource.Inputs.annotated(Listed).items()
    return {
        note.key(resource, item): (name, item) for name, note in notes for item in items_of(resource, name)
    }


def links_in(resource: "Resource", name: str) -> dict[str, "Grant"]:
    note = resource.Inputs.annotated(Links)[name]
    grants = (note.grant(resource, item) for item in items_of(resource, name))
    return {grant.key: grant for grant in grants}


def links_of(resource: "Resource") -> dict[str, "Grant"]:
    """By key, the grants in all its lists."""
    names = resource.Inputs.annotated(Links)
    return {key: grant for name in names for key, grant in links_in(resource, name).items()}


def key_of_listed(resource: "Resource", name: str, item: str) -> str:
    return resource.Inputs.annotated(Listed)[name].key(resource, item)


def role_inputs(resource: "Resource") -> set[str]:
    return set(resource.Inputs.annotated(NamesRole))


def given_role(resource: "Resource") -> tuple[Role, NamesRole] | None:
    for name, note in resource.Inputs.annotated(NamesRole).items():
        if (given := getattr(resource.inputs, name)) is not None:
            return Role(str(given)), note
    return None


def has_role_by_name(resource: "Resource") -> bool:
    """Whether `resolve_role` has to ask Azure, as it also does for an id that may be a role's second."""
    given = given_role(resource)
    return given is not None and (given[0].guid is None or given[1].has_second_ids)


async def resolve_role(resource: "Resource") -> None:
    """Puts the GUID of its role into its memory, if it has a role."""
    if given := given_role(resource):
        role, note = given
        resource.memory.role = (
            role.guid if role.guid and not note.has_second_ids else await note.guid_of(resource, role)
        )


def role_of(resource: "Resource") -> str:
    """The GUID of its role. Until a name is resolved, the name in lower case."""
    if resource.memory.role:
        return resource.memory.role
    given = given_role(resource)
    return Role.meaning(given[0]) if given else ""


def existing_id_of(resource: "Resource") -> str | None:
    """The object that the program asks us to take over."""
    return getattr(resource.inputs, "existing_id", None)


def deletes_first(resource: "Resource") -> bool:
    """Whether the SDK has the engine delete the old object before it creates a replacement."""
    given = [getattr(resource.inputs, name) for name in resource.Inputs.having(UNIQUE)]
    return bool(given) and all(given) and existing_id_of(resource) is None


def with_additive(inputs: Model, earlier: Values) -> Model:
    """As `previous` inputs, these make an update remove the tags that `earlier` has and `inputs` lack."""
    return inputs.model_copy(update={name: earlier.get(name) for name in type(inputs).having(ADDITIVE)})
