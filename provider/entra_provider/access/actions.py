"""Tells whether a custom role would allow something that it does not allow now. Actions ignore letter case."""

from collections.abc import Iterable, Mapping
from typing import Any

Block = Mapping[str, Any]

_AZURE_LISTS = (("actions", "not_actions"), ("data_actions", "not_data_actions"))
_IN_WORDS = {
    "not_actions": "the exception {}",
    "data_actions": "the data action {}",
    "not_data_actions": "the data exception {}",
}


def entra_role_gains(before: list[Block] | None, after: object) -> bool:
    """Only Entra knows what `allProperties` and `allTasks` include, so any new action counts."""
    return not _entra_actions(_blocks(after)) <= _entra_actions(before or [])


def azure_role_gains(before: list[Block] | None, after: object) -> bool:
    """An action that only several of the old patterns cover together counts as new."""
    return any(
        not any(_was_allowed(action, _list(new, denied), old, allowed, denied) for old in before or [])
        for new in _blocks(after)
        for allowed, denied in _AZURE_LISTS
        for action in _list(new, allowed)
    )


def entries(blocks: Iterable[Block]) -> dict[str, str]:
    """Each action and each exception in words, by those words in lower case."""
    found = (
        _IN_WORDS.get(name, "{}").format(action)
        for block in blocks
        for name, actions in block.items()
        for action in actions or ()
    )
    return {text.lower(): text for text in found}


def _blocks(value: object) -> list[Block]:
    """Nothing for a value that is not known yet. The plan has a doubt about that."""
    return value if isinstance(value, list) else []


def _list(block: Block, name: str) -> list[str]:
    return [action.lower() for action in block.get(name) or ()]


def _entra_actions(blocks: Iterable[Block]) -> set[str]:
    return {action for block in blocks for action in _list(block, "allowed_resource_actions")}


def _was_allowed(action: str, exceptions: list[str], old: Block, allowed: str, denied: str) -> bool:
    if _any_covers(exceptions, action):
        return True  # it allows nothing
    lifted = [each for each in _list(old, denied) if not _any_covers(exceptions, each)]
    return _any_covers(_list(old, allowed), action) and not any(_overlap(action, each) for each in lifted)


def _any_covers(patterns: list[str], action: str) -> bool:
    return any(_covers(pattern, action) for pattern in patterns)


def _covers(pattern: str, action: str) -> bool:
    """Whether it matches all that `action` does, which may have a wildcard too."""
    head, star, tail = pattern.partition("*")
    if not star:
        return pattern == action
    return action.startswith(head) and action[len(head) :].endswith(tail)


def _overlap(one: str, other: str) -> bool:
    """Whether some action may match both. Azure also lets `a/*/read` match `a/read`."""
    if "*" not in one and "*" not in other:
        return one == other
    (head, tail), (other_head, other_tail) = _ends(one), _ends(other)
    begin_alike = head.startswith(other_head) or other_head.startswith(head)
    return begin_alike and (tail.endswith(other_tail) or other_tail.endswith(tail))


def _ends(pattern: str) -> tuple[str, str]:
    """What comes before its wildcard and after it. Without one, both are the whole."""
    return pattern.partition("*")[0], pattern.rpartition("*")[2]
