"""What is kept for as long as a program runs. One process can run many programs, through the Automation API."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

import pulumi
from pulumi.runtime import get_root_resource

T = TypeVar("T")


def once_per_program(make: Callable[[], T]) -> Callable[[], T]:
    """Like `functools.cache`. Outside a program, it keeps nothing."""
    by_root: WeakKeyDictionary[pulumi.Resource, T] = WeakKeyDictionary()

    @wraps(make)
    def kept() -> T:
        if (root := get_root_resource()) is None:
            return make()
        if root not in by_root:
            by_root[root] = make()
        return by_root[root]

    return kept
