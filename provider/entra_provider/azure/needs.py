"""What a kind requires of the signed-in principal. The reference, `doctor` and each 403's message are made from it."""

from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

from entra_provider.azure import ids

NOT_KNOWN = object()
"""Among the values of inputs, one that only the apply will know."""


@dataclass(frozen=True)
class Need:
    name: str
    """A Graph application permission, an Azure action, or the name of an Entra role."""
    _: KW_ONLY
    to: str = ""
    """What it is for, such as "add owners"."""
    given: tuple[str, ...] = ()
    """It is needed only if one of these inputs is set, and neither empty nor false. `api.x` is a block's key."""
    equals: str | None = None
    """The value that the input in `given` must have. With `type_of`, the resource type."""
    type_of: str = ""
    """An input with an Azure resource's id. That resource's type fills `{type}` in the name."""
    where: str = ""
    """A condition that the inputs do not show, such as "the group is role-assignable"."""
    for_users: bool = False
    """An application does without it."""
    optional: bool = False
    """The run succeeds without it, and only a check or a message is left out."""
    at: tuple[str, ...] = ()
    """For an Azure action, the first of these inputs that is set says where it is needed."""
    scope: str | None = ""
    """That input's value, an id or a resource group's name. `for_values` fills it, with None if it is not known."""

    @property
    def is_action(self) -> bool:
        return "/" in self.name

    @property
    def is_role(self) -> bool:
        return " " in self.name

    @property
    def is_certain(self) -> bool:
        """Whether a run fails without it, whatever the inputs and the tenant."""
        return not (self.given or self.type_of or self.where or self.for_users or self.optional)

    @property
    def place(self) -> str:
        """Its scope, for the end of a phrase."""
        if not self.scope:
            return ""
        return f" at {self.scope}" if self.scope.startswith("/") else f" in the resource group {self.scope}"

    def scope_in(self, subscription_id: str) -> str:
        if not self.scope or self.scope.startswith("/"):
            return self.scope or ""
        return subscription_id and f"/subscriptions/{subscription_id}/resourceGroups/{self.scope}"

    def for_values(self, values: Mapping[str, Any]) -> list["Need"]:
        """With its conditions on inputs decided as far as they can be: one for each scope, or none."""
        if (decided := self._decided(values)) is None:
            return []
        if not self.at:
            return [decided]
        places = next(filter(None, map(values.get, self.at)), NOT_KNOWN)
        scopes = map(_as_scope, places if isinstance(places, list) else [places])
        return [replace(decided, scope=_within(values.get("subscription_id"), scope)) for scope in scopes]

    def _decided(self, values: Mapping[str, Any]) -> "Need | None":
        if self.type_of:
            return self._for_resource(values.get(self.type_of))
        found = [_at(values, path) for path in self.given]
        known = [value for value in found if value is not NOT_KNOWN]
        if not found or (any(known) if self.equals is None else self.equals in known):
            return replace(self, given=(), equals=None)
        return self if len(known) < len(found) else None

    def _for_resource(self, resource_id: Any) -> "Need | None":
        try:
            actual = ids.resource_type(ids.resource_id(str(resource_id)))
        except ValueError:
            return self if resource_id else None
        decided = replace(self, name=self.name.format(type=actual), type_of="", equals=None)
        return decided if self.equals is None or actual == self.equals else None

    def condition(self, quote: str = "") -> str:
        """When it is needed, such as "owners is set and one of them is a user". Empty if it always is."""
        inputs = " or ".join(f"{quote}{name}{quote}" for name in self.given or filter(None, [self.type_of]))
        if self.equals is not None:
            on_inputs = f"{inputs} is {'a ' * bool(self.type_of)}{quote}{self.equals}{quote}"
        else:
            on_inputs = f"{inputs} is set" if self.given else ""
        return " and ".join(filter(None, ["a user is signed in" * self.for_users, on_inputs, self.where]))

    def title(self, quote: str = "") -> str:
        """Its name and its purpose."""
        name = f"the Entra role {self.name}" if self.is_role else f"{quote}{self.name}{quote}"
        purpose = f" (to {self.to})" if self.to else ""
        return name + purpose + self.place

    def describe(self, quote: str = "") -> str:
        return " if ".join(filter(None, [self.title(quote), self.condition(quote)]))


def _as_scope(value: Any) -> str | None:
    """None for what is unknown, secret or mistyped. It goes into a URL."""
    if not isinstance(value, str):
        return None
    try:
        return ids.assignment_scope(value)
    except ValueError:
        return value if ids.is_group_name(value) and not ids.is_guid(value) else None


def _within(subscription_id: Any, scope: str | None) -> str | None:
    """A resource group's name becomes its id, if the inputs name the subscription."""
    if subscription_id is None or not scope or scope.startswith("/"):
        return scope
    try:
        return f"/subscriptions/{ids.subscription_id(str(subscription_id))}/resourceGroups/{scope}"
    except ValueError:
        return None


def _at(values: Any, path: str) -> Any:
    for name in path.split("."):
        if values is not NOT_KNOWN:
            values = values.get(name) if isinstance(values, Mapping) else None
    return values


class Needs:
    """A plain name is a `Need` without conditions. Iterating gives the names of those."""

    def __init__(
        self, *needs: str | Need, at: tuple[str, ...] = (), licence: bool = False, user_role: str = ""
    ) -> None:
        """`at` is for each Azure action that has none of its own."""
        given = (Need(need) if isinstance(need, str) else need for need in needs)
        placed = (replace(need, at=need.at or at) if need.is_action else need for need in given)
        self.all = tuple(dict.fromkeys(placed))
        self.licence = licence
        """Whether the tenant needs Entra ID P2 or ID Governance."""
        self.user_role = user_role
        """The least Entra role for a signed-in user, who needs one beside the scopes in the token."""

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(need.name for need in self.all if need.is_certain))

    def for_values(self, *values: Mapping[str, Any]) -> "Needs":
        """What any of these sets of input values needs."""
        decided = (found for need in self.all for each in values for found in need.for_values(each))
        return Needs(*decided, licence=self.licence, user_role=self.user_role)
