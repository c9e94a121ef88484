"""A whole plan: its entries, the access that they change, and the gate's verdict."""

from collections import Counter
from dataclasses import dataclass, field

from entra_provider.commands.plan.access import AccessPlan
from entra_provider.commands.plan.entries import ORDER, Entry
from entra_provider.commands.plan.gate import Gate, Verdict
from entra_provider.converge.inspection.forecast import Action, Forecast


@dataclass
class Plan:
    stack: str
    command: str
    entries: list[Entry]
    notes: list[str] = field(default_factory=list)
    access: list[AccessPlan] = field(default_factory=list)
    """One for each tenant whose access the run may change."""
    unforeseen: list[str] = field(default_factory=list)
    """As in `Steps`."""
    gate: Gate | None = None

    def __post_init__(self) -> None:
        self.entries.sort(key=lambda each: (each.rank, each.urn))

    @property
    def forecasts(self) -> list[Forecast]:
        """With those of links, such as a group's members."""
        return [each for entry in self.entries for each in (entry.forecast, *entry.forecast.links)]

    @property
    def counts(self) -> dict[Action, int]:
        counts = Counter(each.action for each in self.forecasts)
        return {action: counts[action] for action in ORDER}

    @property
    def is_complete(self) -> bool:
        return not any(each.is_unread for each in self.entries)

    @property
    def would_fail(self) -> bool:
        return any(each.action is Action.FAIL for each in self.forecasts)

    @property
    def knows_all_access(self) -> bool:
        has_doubts = self.unforeseen or any(each.gaps or each.doubts for each in self.access)
        return self.is_complete and not has_doubts

    @property
    def verdict(self) -> Verdict | None:
        """Of the gate, if there is one. A plan with a gap, or of a run that would fail, gets no clear one."""
        if self.gate is None:
            return None
        if not self.is_complete or self.would_fail:
            return Verdict.UNKNOWN
        found = self.gate.verdict(self.access)
        return Verdict.UNKNOWN if found is Verdict.PASSES and self.unforeseen else found
