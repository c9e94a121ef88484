"""Runs the generated look-ups. The dynamic host serves none, so they ask Azure from the program's own process."""

import asyncio
import contextlib
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

import pulumi

from entra_provider.azure.errors import Problem
from pulumi_entra._origin import secret_names, sign_in_config

R = TypeVar("R")
Values = dict[str, Any]


def look_up(name: str, inputs: Values, result: Callable[[Values], R]) -> R:
    if any(isinstance(value, pulumi.Output) for value in inputs.values()):
        raise pulumi.RunError(f"{name} takes plain values. Pass an Output to {name}_output.")
    return result(_answer(_start(name, inputs, [])))


def look_up_output(
    name: str,
    inputs: Values,
    result: Callable[[Values], R],
    opts: pulumi.InvokeOptions | pulumi.InvokeOutputOptions | None,
) -> pulumi.Output[R]:
    async def ask(known: Values) -> R:
        answer = _start(name, known["inputs"], await secret_names(inputs))
        with contextlib.suppress(Problem):
            await asyncio.wrap_future(answer)
        return result(_answer(answer))

    # An id is unknown until its resource exists, which holds the look-up back in a preview too.
    depends_on: Any = getattr(opts, "depends_on", None) or []
    resources: pulumi.Output[Any] = pulumi.Output.from_input(depends_on)
    after: pulumi.Output[list[str]] = resources.apply(_ids_of)
    return pulumi.Output.all(inputs=inputs, after=after).apply(ask)


def _ids_of(resources: Any) -> pulumi.Output[list[str]]:
    listed = resources if isinstance(resources, list | tuple) else [resources]
    return pulumi.Output.all(*(getattr(resource, "id", resource.urn) for resource in listed))


def _start(name: str, inputs: Values, secrets: list[str]) -> Future[Values]:
    # Loading the provider takes a while, and most programs look nothing up.
    from entra_provider.dynamic.program import look_up as start

    return start(name, inputs, sign_in_config(), secrets)


def _answer(future: Future[Values]) -> Values:
    try:
        return future.result()
    except Problem as problem:
        # The engine prints a RunError without a traceback.
        raise pulumi.RunError(str(problem)) from None
