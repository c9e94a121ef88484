"""What is known of a tenant's access at one moment."""

from dataclasses import dataclass, field

from entra_provider.access.grants import EVERYWHERE, Access, Over, Target
from entra_provider.access.terms import Protections

EVERYBODY = "00000000-0000-0000-0000-000000000000"
"""Among the principals of a deny assignment."""


@dataclass(frozen=True, slots=True)
class Principal:
    id: str
    name: str
    noun: str = ""
    """Such as `user`, `group` or `service principal`. Empty if the directory does not say."""
    address: str = ""
    """A user's sign-in name, or a guest's own address."""
    flags: tuple[str, ...] = ()
    """Of `deleted`, `disabled`, `guest`, `foreign` and `new`. A group can be `dynamic`, `synchronised` or `public`."""

    @property
    def is_group(self) -> bool:
        return self.noun == "group"


@dataclass(frozen=True)
class Role:
    name: str
    is_privileged: bool | None = None
    """None if its definition could not be read."""
    is_built_in: bool = False


@dataclass(frozen=True)
class Place:
    """A scope with a name of its own."""

    id: str
    name: str
    above: frozenset[str] = frozenset()
    """The management groups above a subscription or another management group, which its id does not show."""


@dataclass(frozen=True)
class Denial:
    """A deny assignment. It takes single actions away, whatever role allows them."""

    name: str
    scope: str
    principals: frozenset[str]
    excluded: frozenset[str] = frozenset()
    reaches_below: bool = True


@dataclass(frozen=True)
class AccessMap:
    """Its keys are in lower case."""

    grants: list[Access] = field(default_factory=list)
    principals: dict[str, Principal] = field(default_factory=dict)
    roles: dict[tuple[Over, str, str], Role] = field(default_factory=dict)
    """By `role_key`."""
    places: dict[str, Place] = field(default_factory=dict)
    policies: dict[Target, Protections] = field(default_factory=dict)
    """Those that govern an eligibility, and could be read."""
    denials: list[Denial] = field(default_factory=list)

    def principal(self, object_id: str) -> Principal:
        return self.principals.get(object_id) or Principal(object_id, object_id)

    def role(self, target: Target) -> Role:
        if target.over is Over.GROUP:
            return Role(target.role, is_privileged=False)
        return self.roles.get(role_key(target)) or Role(target.role)

    def scopes_from(self, over: Over, scope: str) -> list[str]:
        """The scope and all from which a role flows down to it."""
        if over is not Over.AZURE:
            return [scope, EVERYWHERE] if over is Over.ENTRA and scope != EVERYWHERE else [scope]
        segments = scope.split("/")
        within = ["/".join(segments[:length]) for length in range(len(segments), 2, -1)]
        above = [parent for each in within if each in self.places for parent in self.places[each].above]
        return [*within, *sorted(above), EVERYWHERE]

    def covering(self, target: Target) -> list[Target]:
        """The target, and the same role at each scope above."""
        return [target._replace(scope=scope) for scope in self.scopes_from(target.over, target.scope)]


def role_key(target: Target) -> tuple[Over, str, str]:
    """Two applications may each have an app role with the same id."""
    return target.over, target.scope if target.over is Over.APPLICATION else "", target.role
