"""The values that a run changes on something that exists, as a person should see them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from entra_provider.converge.inspection.names import Names
from entra_provider.converge.properties import secret_names
from entra_provider.converge.resource import Observation, Resource
from entra_provider.values.compare import MOST_SHOWN, Difference, differences, satisfies, show
from entra_provider.values.model import FIXED, Values
from entra_provider.values.protections import weakens
from entra_provider.values.text import printable

NAMES = ("display_name", "user_display_name", "user_principal_name")


class Remark(str):
    """Stands in the place of a value, and so is shown without quotes."""


HIDDEN = Remark("[secret]")
UNREADABLE = Remark("(cannot be read)")
NOT_KNOWN_YET = Remark("(not known yet)")


def shown(value: Any) -> str:
    return value if isinstance(value, Remark) else printable(show(value))


@dataclass(frozen=True)
class Change:
    name: str
    before: Any
    after: Any
    sentence: str = ""
    """In place of the values, where the name is no input's."""
    weakens: bool = False
    renames: bool = False

    def __str__(self) -> str:
        before, after = self.before, self.after
        if self.sentence:
            return self.sentence
        if isinstance(before, list) and isinstance(after, list) and max(len(before), len(after)) > MOST_SHOWN:
            # The first ten of two long lists are often the same.
            going, coming = _without(before, after), _without(after, before)
            return f"{self.name} from {shown(going)} to {shown(coming)}, and its other entries stay"
        return f"{self.name} from {shown(before)} to {shown(after)}"

    def as_drift(self) -> str:
        return self.sentence or f"{self.name} is {shown(self.before)}, not {shown(self.after)}"

    async def in_names(self, names: Names) -> "Change":
        async def named(value: Any) -> Any:
            return value if isinstance(value, Remark) else await names.in_value(value)

        if self.sentence:
            return replace(self, before=None, after=None, sentence=await names.in_text(self.sentence))
        return replace(
            self, name=printable(self.name), before=await named(self.before), after=await named(self.after)
        )


def _without(items: list[Any], others: list[Any]) -> list[Any]:
    texts = set(map(show, others))
    return [item for item in items if show(item) not in texts]


def changes_to(resource: Resource, observed: Observation, owed: Iterable[Difference] = ()) -> list[Change]:
    """What the resource would change on what was read. Of `owed`, only what no read can show is added."""
    found = differences(resource.desired(), observed.values)
    shown_paths = {each.path for each in found}
    unreadable = [
        each for each in owed if each.path[0] in resource.write_only and each.path not in shown_paths
    ]
    return [
        *as_changes(resource, found, observed.values),
        *(as_change(resource, replace(each, observed=UNREADABLE), {}) for each in unreadable),
    ]


def as_changes(resource: Resource, found: Iterable[Difference], live: Values) -> list[Change]:
    by_path = {each.path: each for each in found if not satisfies(each.desired, each.observed)}
    return [as_change(resource, each, live) for each in by_path.values()]


def as_change(resource: Resource, difference: Difference, live: Values) -> Change:
    sentence = resource.describe(difference)
    is_secret = difference.path[0] in secret_names(type(resource), resource.context.origin)
    return Change(
        difference.name,
        HIDDEN if is_secret else difference.observed,
        HIDDEN if is_secret else difference.desired,
        sentence if sentence != str(difference) else "",
        weakens=bool(live) and weakens(resource.Inputs, difference, live, resource.desired()),
        renames=difference.name in NAMES and bool(live),
    )


def label_as_seen(resource: Resource, live: Values) -> str:
    """Its label with the name that it has in Azure, which after a wrong id is not the declared one."""
    naming = (*NAMES, *resource.Inputs.having(FIXED))
    names = {name: live.get(name) for name in naming if name in resource.Inputs.model_fields}
    inputs = resource.inputs.model_copy(update={name: text for name, text in names.items() if text})
    return type(resource)(resource.context, inputs).label


def warnings_about(label: str, changes: Iterable[Change], *, has_happened: bool = False) -> list[str]:
    """`label` and `changes` must be in names already."""
    renames, weakened = ("renamed", "weakened") if has_happened else ("renames", "weakens")
    changes = list(changes)
    renaming = [f"This {renames} {label} to {shown(each.after)}." for each in changes if each.renames]
    weakening = "; ".join(str(each) for each in changes if each.weakens)
    return renaming + [f"This {weakened} {label}: {weakening}."] * bool(weakening)
