"""Annotations for values that protect something, so that a preview can warn of a change that weakens one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from entra_provider.azure.spelling import parse_duration
from entra_provider.values.compare import Difference, Path, at, satisfies
from entra_provider.values.model import Model, Values


@dataclass(frozen=True)
class Protection:
    """On a block, it judges the whole block for each value within that has no protection of its own."""

    is_weaker: Callable[[Any, Any], bool]
    """Given the value that Azure has, and the one that it would get."""
    only_with: str = ""
    """A switch in the same input, without which it protects nothing: a limit counts only if expiry is required."""


@dataclass(frozen=True)
class OnlyWhile:
    """On an input that protects nothing unless Azure has this value for another: a disabled policy stops nobody."""

    name: str
    value: Any


def _gains(before: list[Any] | None, after: list[Any]) -> bool:
    return not all(any(satisfies(new, old) for old in before or ()) for new in after)


def _loses(before: list[Any] | None, after: list[Any]) -> bool:
    return not all(old in after for old in before or ())


def _is_longer(before: str | None, after: str) -> bool:
    return bool(before) and parse_duration(after) > parse_duration(str(before))


def strongest_first(*values: str) -> Protection:
    return Protection(lambda before, after: before in values and after in values[values.index(before) + 1 :])


def while_not_longer(only_with: str = "") -> Protection:
    return Protection(_is_longer, only_with)


def while_none_is_added(only_with: str = "") -> Protection:
    return Protection(_gains, only_with)


WHILE_TRUE = Protection(lambda before, after: bool(before) and not after)
WHILE_FALSE = Protection(lambda before, after: not before and bool(after))
WHILE_NONE_IS_REMOVED = Protection(_loses)
WHILE_UNCHANGED = Protection(lambda before, _after: bool(before))
"""For a condition or an authentication context. We cannot tell whether another one is as strict."""


def weakens(model: type[Model], change: Difference, live: Values, desired: Values) -> bool:
    """`live` has all the values that Azure showed, and `desired` all that it is to get."""
    if (found := _in_force(model, change.path, live)) is None:
        return False
    place, protection = found
    if place == change.path:
        return protection.is_weaker(change.observed, change.desired)
    return protection.is_weaker(at(live, place), at(desired, place))


def may_weaken(model: type[Model], path: Path, live: Values) -> bool:
    """For a value or a whole block that is not known yet."""
    block = _block_at(model, path)
    within = block.model_fields if block else ()
    return bool(_in_force(model, path, live)) or any(
        may_weaken(model, (*path, name), live) for name in within
    )


def _block_at(model: type[Model], path: Path) -> type[Model] | None:
    block: type[Model] | None = model
    for name in path:
        block = block and block.block_in(name)
    return block


def _in_force(model: type[Model], path: Path, live: Values) -> tuple[Path, Protection] | None:
    """The value's own protection, or else that of the nearest block around it, and where that is."""
    condition = model.annotated(OnlyWhile).get(path[0])
    if condition and live.get(condition.name) != condition.value:
        return None
    for place in (path[:length] for length in range(len(path), 0, -1)):
        block = _block_at(model, place[:-1])
        if protection := block.annotated(Protection).get(place[-1]) if block else None:
            is_off = protection.only_with and not at(live, (path[0], protection.only_with))
            return None if is_off else (place, protection)
    return None
