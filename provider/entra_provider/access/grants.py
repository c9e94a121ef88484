"""One grant: a principal has a role, or is a member or an owner of a group."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, StrEnum, auto
from typing import NamedTuple

MEMBER, OWNER = "member", "owner"
EVERYWHERE = "/"
"""The scope of an Entra role for the whole tenant, and the root of Azure's scopes."""
TOLERANCE = timedelta(minutes=1)
"""Azure moves a schedule's times while it processes the request."""


class Over(StrEnum):
    """What the access is over. These words are in the JSON that `audit` and `plan` print."""

    ENTRA = "entra_role"
    AZURE = "azure_role"
    APPLICATION = "app_role"
    GROUP = "group"


class Tenure(Enum):
    STANDING = auto()
    """Active and without an end, whether or not PIM made it."""
    SCHEDULED = auto()
    """Active by an administrator's assignment in PIM, which has an end or is yet to start."""
    ELIGIBLE = auto()
    ACTIVATED = auto()
    """By the principal itself, from an eligibility."""
    INHERITED = auto()
    """From a scope above the one that was listed, or from a group that has the grant."""
    UNKNOWN = auto()
    """Active, and PIM does not say for how long."""


class Target(NamedTuple):
    """What can be held: a role at a scope, or the membership or ownership of a group. It is in lower case."""

    over: Over
    scope: str
    role: str

    @property
    def governed_as(self) -> "Target":
        """Whose PIM policy applies. An Entra role has one for all scopes, and an Azure role one for each."""
        return self._replace(scope=EVERYWHERE) if self.over is Over.ENTRA else self


class Slot(NamedTuple):
    """What one resource can declare: a principal's eligibility for a target, or its active assignment."""

    target: Target
    principal: str
    is_eligibility: bool


@dataclass(frozen=True, slots=True)
class Access:
    over: Over
    scope: str
    """A group's id, a directory scope, an Azure scope, or the id of the service principal that has the app role."""
    role: str
    """`member`, `owner`, or a role's GUID."""
    principal: str
    tenure: Tenure = Tenure.STANDING
    start: datetime | None = None
    """None once it has started."""
    end: datetime | None = None
    condition: str | None = None
    description: str | None = None
    name: str | None = None
    """The GUID of an Azure role assignment."""
    is_foreign: bool = False
    """The principal is a group of another tenant, such as a reseller's."""

    @property
    def key(self) -> tuple[str, str, str]:
        return self.scope.lower(), self.role, self.principal

    @property
    def target(self) -> Target:
        return Target(self.over, self.scope.lower(), self.role)

    @property
    def slot(self) -> Slot | None:
        """An activation has none. It is the principal's own, and outlasts the eligibility."""
        is_activation = self.tenure is Tenure.ACTIVATED
        return None if is_activation else Slot(self.target, self.principal, self.tenure is Tenure.ELIGIBLE)
