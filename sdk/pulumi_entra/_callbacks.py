"""Tells `pulumi-entra plan` of each callback of `apply` that its preview skips, and that could declare our resources.

For a new group, `group.id.apply(lambda id: entra.GroupMember(...))` is in no preview, and would pass the gate.
"""

import contextlib
import functools
import inspect
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType
from typing import Any

import pulumi

from entra_provider.dynamic.relay import VARIABLE, Relay
from pulumi_entra._components.base import Component
from pulumi_entra._manifest import in_background
from pulumi_entra._resource import EntraResource


def watch_under_a_plan() -> None:
    """Any other run leaves Pulumi's class as it is."""
    if VARIABLE not in os.environ:
        return
    plain = pulumi.Output.apply

    @functools.wraps(plain)
    def apply(self: pulumi.Output[Any], func: Callable[[Any], Any], run_with_unknowns: bool = False) -> Any:
        if not run_with_unknowns and may_declare(func):
            caller = inspect.stack(0)[1]
            in_background(_report_if_skipped(self, f"{Path(caller.filename).name}:{caller.lineno}"))
        return plain(self, func, run_with_unknowns)

    pulumi.Output.apply = apply  # type: ignore[method-assign]


async def _report_if_skipped(output: pulumi.Output[Any], place: str) -> None:
    if not await output.is_known():
        Relay(os.environ).skipped(place)


def may_declare(callback: object) -> bool:
    """Whether it names one of our resources or components, or the program's functions and classes that it names do."""
    seen, waiting = dict[int, object](), [callback]
    while waiting:
        thing = waiting.pop()
        if isinstance(thing, type) and issubclass(thing, EntraResource | Component):
            return True
        if id(thing) not in seen:
            seen[id(thing)] = thing
            waiting += _callables_in(thing)
    return False


def _callables_in(thing: object) -> list[Any]:
    if isinstance(thing, functools.partial):
        return [thing.func, *thing.args, *thing.keywords.values()]
    if _is_a_librarys(thing):
        return []
    if inspect.isclass(thing):
        return [*vars(thing).values(), *thing.__bases__]
    if inspect.ismethod(thing):
        return [thing.__func__, type(thing.__self__)]
    if not inspect.isfunction(thing):
        return [type(thing)]
    names = set(_names_in(thing.__code__))
    named = [thing.__globals__[name] for name in names & thing.__globals__.keys()]
    named += [*(thing.__defaults__ or ()), *_captured_by(thing)]
    modules = [*filter(inspect.ismodule, named), *filter(None, map(sys.modules.get, names))]
    return named + [vars(module)[name] for module in modules for name in names & vars(module).keys()]


def _is_a_librarys(thing: object) -> bool:
    """Pulumi's, ours or Python's. None of those declares our resources in a callback."""
    owner = thing if inspect.isclass(thing) or inspect.isroutine(thing) else type(thing)
    package = str(getattr(owner, "__module__", "")).partition(".")[0]
    return package in ("pulumi", "pulumi_entra", "pulumi_azure_native") or package in sys.stdlib_module_names


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _captured_by(function: Any) -> Iterator[object]:
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # the variable gets its value later
            yield cell.cell_contents
