"""A changed named location that weakens the policies which name it, as one more country in a list of allowed ones."""

from dataclasses import dataclass
from typing import Any

from entra_provider.converge.inspection.changes import Change
from entra_provider.inventory.reader import Reader, Wanted
from entra_provider.resources.conditional_access.fields import ALL_TRUSTED
from entra_provider.resources.conditional_access.listed import READ
from entra_provider.resources.conditional_access.named_location import Cidr
from entra_provider.resources.conditional_access.policy import ConditionalAccessPolicy
from entra_provider.resources.conditional_access.policy_inputs import ENABLED
from entra_provider.values.compare import at, first_few
from entra_provider.values.model import Values


@dataclass(frozen=True)
class MovedLocation:
    id: str
    label: str
    was_trusted: bool
    changes: list[Change]
    """Those that do not count as weakening by themselves."""


def _directions(change: Change) -> tuple[bool, bool]:
    """Whether it may grow, and whether it may shrink. A value that is secret or not known yet may do both."""
    before: Any = change.before
    if isinstance(before, list) and isinstance(change.after, list):
        old, new = set(map(Cidr, before)), set(map(Cidr, change.after))
        return not new <= old, not old <= new
    return (change.after, not change.after) if isinstance(change.after, bool) else (True, True)


def _is_weakened(policy: Values, location: MovedLocation, change: Change) -> bool:
    named = at(policy, ("conditions", "locations"))
    if policy["state"] != ENABLED or not named or change.name == "display_name":
        return False
    keys = [*[location.id] * (change.name != "ip.trusted"), *[ALL_TRUSTED] * location.was_trusted]
    grows, shrinks = _directions(change)
    return any(
        (grows and key in named["excluded_locations"]) or (shrinks and key in named["included_locations"])
        for key in keys
    )


async def weakened_by(reader: Reader, locations: list[MovedLocation]) -> list[str] | None:
    """A sentence for each such change. None if the policies cannot be read."""
    if not locations:
        return []
    wanted = Wanted("the conditional access policies", READ)
    if (
        policies := await reader.read(wanted, lambda azure: ConditionalAccessPolicy.list_all(azure.graph))
    ) is None:
        return None
    sentences = []
    for location in locations:
        for change in location.changes:
            weakened = [each.values for each in policies if _is_weakened(each.values, location, change)]
            if names := sorted(f"'{each['display_name']}'" for each in weakened):
                sentences.append(f"{location.label}: {change}, so fewer sign-ins meet {first_few(names)}")
    return sentences
