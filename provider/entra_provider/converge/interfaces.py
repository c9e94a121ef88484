"""Optional interfaces. A kind that needs one inherits it, and the lifecycle asks only such kinds."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from entra_provider.access.grants import Access, Target
from entra_provider.azure.errors import ApiError
from entra_provider.azure.spelling import Instant
from entra_provider.converge.resource import Observation, Resource
from entra_provider.values.compare import Path
from entra_provider.values.model import Values


class ChecksCreate(ABC):
    @abstractmethod
    async def obstacle(self) -> str | None:
        """Why the create would fail, such as a missing resource group. Asked before a replacement deletes."""


class ChecksChange(ABC):
    @abstractmethod
    async def refuse_mistakes(self, before: Values) -> None:
        """Stops the preview for what is wrong only if it is new. `before` is empty, or has the last `up`'s inputs."""


class ChecksUpdate(ABC):
    @abstractmethod
    def impossible_changes(self, state: Values) -> Iterator[str]:
        """What Azure would refuse of an update, as far as state shows. It stops the preview."""


class ChecksRefresh(ABC):
    @abstractmethod
    async def concern(self, observed: Observation) -> str | None:
        """A warning although nothing has drifted, such as an expired secret."""


class Slow(ABC):
    @property
    @abstractmethod
    def timeout_s(self) -> float:
        """Its default timeout, where that is longer than the usual ten minutes."""


class Accumulates(ABC):
    @abstractmethod
    def partly_applied(self, stored: Values) -> Values:
        """The state after a write that may have landed: `stored`, plus what the next run may have to remove."""


class Repairable(ABC):
    @abstractmethod
    async def kept_for_repair(self) -> str | None:
        """Why it should stay in state although Azure no longer has it. The text follows "so that"."""


class HasCollateral(ABC):
    @abstractmethod
    async def collateral(self) -> str | None:
        """What else its delete takes away. The text follows "who thereby also lost"."""


class NamesIds(ABC):
    @abstractmethod
    async def names_of_ids(self) -> dict[str, str]:
        """Names for the ids in its label and values that are no directory object's, such as an app role's."""


class DefinesPermissions(ABC):
    @abstractmethod
    def permission_names(self) -> dict[str, str]:
        """By id, the values of the app roles and scopes that it declares. Azure cannot name a new one for a plan."""


class KeyInId(ABC):
    """A grant whose id in Pulumi is spelled otherwise than its key."""

    @classmethod
    @abstractmethod
    def key_in(cls, resource_id: str) -> str: ...


class InArray(ABC):
    """Part of an array that its object's own resource could declare as a whole. Its key begins with `array_key`."""

    @property
    @abstractmethod
    def array_key(self) -> str: ...


class HasArrays(ABC):
    @abstractmethod
    def array_keys(self) -> list[str]:
        """The keys of the arrays that it declares as a whole."""


class Undermined(ABC):
    @abstractmethod
    def undermined(self) -> list[str]:
        """Inputs that another resource's writes have undone since our last, and that count as drift."""


class GivesAccess(ABC):
    """A grant that `audit` and `plan` follow."""

    @abstractmethod
    def access(self, observed: Observation | None = None) -> Access | None:
        """What it gives once it is written over what was `observed`, without a schedule's dates."""


class Governs(ABC):
    """A PIM policy."""

    @property
    @abstractmethod
    def governed(self) -> Target: ...


class ProtectsSignIns:
    """A part of conditional access. Weakening it bears on every role, so `plan --privileged` counts that too."""

    def is_in_force(self, observed: Observation | None) -> bool:
        """Whether deleting it takes a protection away."""
        return False


class Expires(ABC):
    @property
    @abstractmethod
    def ends_at(self) -> float | None:
        """The end that the program gives as a date. A new resource cannot have one in the past."""


class Scheduled(Expires):
    """Access for a term, under a policy. Its desired values are a start and a length, and not its inputs."""

    @property
    @abstractmethod
    def policy_key(self) -> str:
        """The key of the policy that may refuse it."""

    @abstractmethod
    async def explain(self, error: ApiError) -> str:
        """What the policy demands that these inputs do not meet, and the cure."""

    @abstractmethod
    def lapsed(self) -> Observation | None:
        """What to report in place of "not found", if its term has run out as declared."""

    @abstractmethod
    def end_once_written(self) -> Instant | None:
        """When it would end after an update that was sent now. None for never."""

    @abstractmethod
    def changes_between(self, first: Observation, last: Observation) -> list[str]:
        """What our writes did to a schedule that existed, such as "its end from X to Y"."""

    @abstractmethod
    async def outlasting(self) -> str | None:
        """Access that goes on after it is revoked, such as a running activation."""


def access_of(resource: Resource, observed: Observation | None = None) -> Access | None:
    return resource.access(observed) if isinstance(resource, GivesAccess) else None


def lapsed(resource: Resource) -> Observation | None:
    return resource.lapsed() if isinstance(resource, Scheduled) else None


def is_input(resource: Resource, path: Path) -> bool:
    """Whether a path in `desired` is also the place of an input, where a refresh can show drift."""
    return path[0] in resource.Inputs.model_fields and not isinstance(resource, Scheduled)
