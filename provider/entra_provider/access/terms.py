"""What stands between a principal and some access, and how that adds up along a path."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from enum import IntEnum
from typing import Any, Self

from entra_provider.azure.spelling import parse_duration

ALWAYS, NEVER = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
NO_LIMIT = timedelta.max


@dataclass(frozen=True)
class Protections:
    """What a PIM policy demands of an activation."""

    approval: bool = False
    mfa: bool = False
    context: str = ""
    longest: timedelta = NO_LIMIT

    def with_rules(self, rules: dict[str, Any]) -> Self:
        """`rules` are some of a policy's `activation_rules`."""
        longest = rules.get("maximum_duration")
        return replace(
            self,
            approval=rules.get("require_approval", self.approval),
            mfa=rules.get("require_multifactor_authentication", self.mfa),
            context=rules.get("required_conditional_access_authentication_context", self.context) or "",
            longest=parse_duration(longest) if longest else self.longest,
        )


class Effort(IntEnum):
    """The most that a principal must do first."""

    NONE = 0
    JOINING = 1
    """An owner adds themselves to the group, which no policy checks."""
    ACTIVATION = 2


@dataclass(frozen=True, slots=True)
class Terms:
    """The defaults are those of standing access."""

    effort: Effort = Effort.NONE
    approval: bool = False
    mfa: bool = False
    contexts: frozenset[str] = frozenset()
    longest: timedelta = NO_LIMIT
    """Of an activation."""
    start: datetime = ALWAYS
    end: datetime = NEVER
    condition: str | None = None
    has_unread_policy: bool = False
    """That policy counts as demanding nothing."""

    @classmethod
    def of_activation(cls, protections: Protections | None) -> Self:
        if protections is None:
            return cls(Effort.ACTIVATION, has_unread_policy=True)
        contexts = frozenset(filter(None, [protections.context]))
        return cls(Effort.ACTIVATION, protections.approval, protections.mfa, contexts, protections.longest)

    def __and__(self, other: "Terms") -> "Terms":
        """Those of a path that has both steps."""
        return Terms(
            max(self.effort, other.effort),
            self.approval or other.approval,
            self.mfa or other.mfa,
            self.contexts | other.contexts,
            min(self.longest, other.longest),
            max(self.start, other.start),
            min(self.end, other.end),
            self.condition or other.condition,
            self.has_unread_policy or other.has_unread_policy,
        )

    @property
    def is_possible(self) -> bool:
        """False if one step ends before another starts."""
        return self.start < self.end

    def covers(self, other: "Terms") -> bool:
        """Whether these give all that the others do, and demand no more.

        Conditions are not parsed, so one never covers another. Nor does MFA cover an authentication context.
        """
        return (
            self.effort <= other.effort
            and self.approval <= other.approval
            and self.mfa <= other.mfa
            and self.contexts <= other.contexts
            and self.longest >= other.longest
            and self.start <= other.start
            and self.end >= other.end
            and self.condition in (None, other.condition)
        )

    @property
    def strength(self) -> tuple[Any, ...]:
        """Sorts the weakest first. What has started comes before what has not, since it can be used today."""
        return (
            self.start,
            self.approval,
            self.mfa + len(self.contexts),
            self.effort,
            self.condition is not None,
            NO_LIMIT - self.longest,
            NEVER - self.end,
        )
