"""What a plane of PIM offers: one policy, and the schedules of the access that it governs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from entra_provider.access.grants import Target
from entra_provider.azure.error_table import if_readable
from entra_provider.azure.errors import ApiError
from entra_provider.azure.session import Connection
from entra_provider.azure.spelling import format_time, parse_time
from entra_provider.azure.transport import Json

Level = Literal["eligibility", "assignment"]
LEVELS: tuple[Level, ...] = ("eligibility", "assignment")

ENDED_WITHOUT_EFFECT = {
    "failedasresourceislocked",
    "denied",
    "admindenied",
    "canceled",
    "timedout",
    "invalid",
}


class ScopeWidened(Exception):
    """Azure has granted an Entra role for the whole tenant, although the request was for less."""

    def __init__(self, request_id: str | None = None) -> None:
        self.request_id = request_id


@dataclass(frozen=True)
class LiveSchedule:
    start: datetime | None
    end: datetime | None
    """None for a permanent one."""
    created: float
    is_activation: bool
    status: str
    request_id: str
    raw: Json

    def has_started(self, now: float) -> bool:
        # Azure stamps the start when it has finished processing, which its `Date` header may trail.
        return self.start is None or self.start.timestamp() <= now + 5

    def is_current(self, now: float) -> bool:
        """In force, or still to come."""
        is_over = self.status.lower() in {*ENDED_WITHOUT_EFFECT, "failed", "revoked", "expired"}
        return not is_over and (self.end is None or self.end.timestamp() > now)

    def is_running_activation(self, now: float) -> bool:
        return self.is_activation and self.has_started(now)


@dataclass(frozen=True)
class Policy:
    path: str
    """Where to write it. This changes when a group is onboarded, so it is never kept."""
    rules: dict[str, Json]
    modified: float
    """0 for a policy that nobody has edited."""
    outputs: Json


def time_or_none(text: str | None) -> datetime | None:
    return parse_time(text) if text else None


def seconds_or_zero(text: str | None) -> float:
    return parse_time(text).timestamp() if text else 0


class Plane(ABC):
    def __init__(self, azure: Connection) -> None:
        self.azure = azure

    @property
    @abstractmethod
    def target(self) -> str:
        """What is governed, as part of a key."""

    @property
    @abstractmethod
    def held(self) -> Target:
        """The same, as `audit` and `plan` know it."""

    @property
    @abstractmethod
    def label(self) -> str: ...

    @property
    def write_lock_key(self) -> str | None:
        return None

    def key(self, level: Level, principal: str) -> str:
        return f"{self.target}/{level}/{principal}".lower()

    @property
    def policy_key(self) -> str:
        return f"{self.target}/policy".lower()

    @abstractmethod
    async def policy(self) -> Policy | None: ...

    @abstractmethod
    async def write_rules(self, policy: Policy, rules: list[Json]) -> None: ...

    @abstractmethod
    def approver(self, object_id: str, *, is_group: bool) -> Json: ...

    @abstractmethod
    async def listed(self, level: Level, principal: str) -> list[LiveSchedule]:
        """The principal's own schedules here: none that is inherited, or comes through a group."""

    @abstractmethod
    async def send_request(self, level: Level, action: str, principal: str, details: Json) -> str:
        """Returns the request's status. `action` and `details` are in Graph's spelling."""

    @abstractmethod
    async def cancel(self, level: Level, request_id: str) -> None: ...

    async def request(self, level: Level, action: str, principal: str, details: Json) -> None:
        """PIM answers 201 even to a request that it has turned down."""
        status = await self.send_request(level, action, principal, details)
        if status.lower() == "failed":
            raise ApiError(400, "RequestFailed", "PIM took the request and marked it Failed")
        if status.lower() in ENDED_WITHOUT_EFFECT:
            raise ApiError(400, f"Request{status}", f"PIM took the request and marked it {status}")

    async def schedules(self, level: Level, principal: str) -> list[LiveSchedule]:
        """Those in force or still to come, the newest first."""
        found = [each for each in await self.listed(level, principal) if each.is_current(self.azure.now)]
        return sorted(found, key=lambda schedule: -schedule.created)

    async def temporary_access(self, principal: str) -> str | None:
        """Says so if PIM gave this access for a time. It then looks like any standing member or role.

        A tenant without PIM, or a caller who may not read it, gives no answer, and that counts as no.
        """
        schedules = await if_readable(self.schedules("assignment", principal)) or []
        running = [schedule for schedule in schedules if schedule.has_started(self.azure.now)]
        ends = [schedule.end for schedule in running if schedule.end]
        if not ends or len(ends) < len(running):
            return None
        how = "the principal has activated" if running[0].is_activation else "PIM has assigned"
        return f"{how} this access until {format_time(max(ends))}"
