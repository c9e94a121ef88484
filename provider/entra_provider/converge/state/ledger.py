"""What one operation has written so far. If it fails, its state and its error are made from this."""

from dataclasses import dataclass, field
from enum import IntEnum

from entra_provider.azure.error_table import MAY_BE_LAG, ErrorClass, classify
from entra_provider.azure.errors import ApiError
from entra_provider.azure.exchange import Exchange
from entra_provider.values.compare import Difference, first_few
from entra_provider.values.model import Values


class Effect(IntEnum):
    NONE = 0
    UNLIKELY = 1
    """Refused as if by a replica that is behind, which has been seen to land: terraform-provider-azuread#1896."""
    UNKNOWN = 2
    """The reply was lost, or we stopped waiting for it."""
    ACCEPTED = 3


def class_of_last_write(error: ApiError, requests: list[Exchange]) -> ErrorClass | None:
    """Of an attempt that ended in `error`. None if that write met no error.

    A write gets 404 and may have landed, say, and the read that looks for the cause gets 429. The 404 counts.
    """
    writes = [each for each in requests if each.method != "GET" and each.was_sent]
    is_later = error.request and (error.request.method == "GET" or not error.request.was_sent)
    own = writes[-1].error if writes and is_later else error
    return classify(own).error_class if own else None


def effect_of(sent: list[bool], error_class: ErrorClass | None) -> Effect:
    """`sent` says of each request of one attempt whether Azure accepted it. `error_class` is that of its error."""
    # PIM answers 201 to a request that it turns down, so an error outranks the last status.
    if any(sent[:-1]) or (sent[-1] and error_class is None):
        return Effect.ACCEPTED
    if error_class in (None, ErrorClass.UNKNOWN):
        return Effect.UNKNOWN
    # PIM has been seen to remove a schedule, and answer that there is none.
    return Effect.UNLIKELY if error_class in (*MAY_BE_LAG, ErrorClass.GONE) else Effect.NONE


@dataclass
class Write:
    """All the attempts at one change."""

    key: str
    what: str
    """Such as "granted member X of group Y"."""
    effect: Effect = Effect.NONE
    at: float = 0
    """Azure's time of the last attempt that may have had an effect."""
    changes: list[Difference] = field(default_factory=list)


@dataclass
class Ledger:
    _writes: dict[tuple[str, str], Write] = field(default_factory=dict)
    outputs: Values = field(default_factory=dict)
    """What replies have told so far. Azure shows a client secret only once."""
    overwritten: Values | None = None
    """The values that Azure had before our first update."""
    has_settled: bool = False
    """The resource's own values were read back, whatever became of its links."""
    confirmed: set[str] = field(default_factory=set)
    """The keys of links that were seen to be added, or that were removed or passed to another resource."""
    adoptions: int = 0
    """How many grants it has adopted."""

    def write(self, key: str, what: str) -> Write:
        return self._writes.setdefault((key, what), Write(key, what))

    @property
    def writes(self) -> list[Write]:
        """Those that had an effect, or may have."""
        return [write for write in self._writes.values() if write.effect]

    def rule_out(self, key: str, up_to: Effect) -> None:
        for write in self._writes.values():
            if write.key == key and write.effect <= up_to:
                write.effect = Effect.NONE

    def summary(self) -> str:
        """Further lines for an error."""
        done = [write.what for write in self.writes if write.effect is Effect.ACCEPTED]
        unsure = [write.what for write in self.writes if write.effect is not Effect.ACCEPTED]
        lines = (("changed:   ", done), ("perhaps:   ", unsure))
        return "".join(f"\n  {title}{first_few(items, '; ')}" for title, items in lines if items)
