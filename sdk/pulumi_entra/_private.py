"""The private names of Pulumi's SDK and of Python that we use in the user's program. Each has a way out."""

import asyncio
import pickle
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import pulumi
from pulumi.runtime import mocks, settings, sync_await

T = TypeVar("T")

UPGRADE = "Install a newer pulumi-entra, or version 3.272 of the `pulumi` package."


def addresses() -> tuple[str, str] | None:
    """Of the engine and of its resource monitor. None under mocks. Raises `LookupError` if they are hidden."""
    engine: Any = settings.get_engine()
    monitor: Any = settings.get_monitor()
    if type(engine).__name__ != "EngineStub":
        return None
    try:
        return engine.Log._target.decode(), monitor.RegisterResource._target.decode()
    except AttributeError:
        raise LookupError("this version of grpc does not tell the engine's address") from None


def has_main_returned() -> bool | None:
    """None if we cannot tell."""
    returned: bool | None = getattr(settings.get_root_resource(), "_outputs_registered", None)
    return returned


async def main_returned() -> None:
    """An invoke in the middle of the program lets tasks run before the rest is declared."""
    while has_main_returned() is False:  # noqa: ASYNC110
        await asyncio.sleep(0.02)


def await_requests_first() -> None:
    """Keeps the time that Pulumi's SDK takes to wait for a program linear in its resources.

    When the program returns, the SDK awaits its requests and then its Outputs. If no look-up has let a request start
    by then, it goes straight to the Outputs, and walks through all of them each time that one resolves.
    """
    with suppress(AttributeError, RuntimeError):  # it is only slower then
        if not (requests := settings._get_rpc_manager().rpcs):
            requests.append(asyncio.get_running_loop().create_task(asyncio.sleep(0)))


def is_mocked() -> bool:
    return isinstance(settings.get_monitor(), mocks.MockMonitor)


def value_of(output: pulumi.Output[T]) -> T | None:
    """Waits for it, as Pulumi's own plain invokes do. None if a preview does not know it, or we cannot wait."""
    wait = getattr(sync_await, "_sync_await", None)
    value: T | None = wait(output.future()) if wait else None
    return value


class SeesFinalOptions:
    """A resource whose `_after_transformations` comes after those of its parents and of the stack.

    The resource must list that method among its own transformations. Should Pulumi rename `_transformations`,
    it so still runs, though before the inherited ones.
    """

    def _after_transformations(
        self, args: pulumi.ResourceTransformationArgs
    ) -> pulumi.ResourceTransformationResult | None:
        """Its children inherit it, so `args.resource` may be another."""

    @property
    def _transformations(self) -> list[pulumi.ResourceTransformation]:
        transformations: list[pulumi.ResourceTransformation] = vars(self)["_transformations"]
        return transformations

    @_transformations.setter
    def _transformations(self, given: list[pulumi.ResourceTransformation]) -> None:
        vars(self)["_transformations"] = sorted(given, key=lambda each: each == self._after_transformations)


def descendants(resource: Any) -> list[Any] | None:
    """All that has it as an ancestor, or None if we cannot tell."""
    children = getattr(resource, "_childResources", None)
    if children is None:
        return None
    return [each for child in children for each in (child, *(descendants(child) or ()))]


def type_name_of(cls: type) -> str:
    """`dynamic/entra:Group`, as Pulumi's base class has noted it."""
    name: str | None = getattr(cls, "_resource_type_name", None)
    if name is None:
        raise pulumi.RunError(f"pulumi-entra cannot read a resource's type from Pulumi's SDK. {UPGRADE}")
    return name


def replace_id(resource: pulumi.CustomResource, new_id: pulumi.Output[str]) -> None:
    vars(resource)["id"] = new_id
    if resource.id is not new_id:
        raise pulumi.RunError(f"pulumi-entra cannot set a resource's id in Pulumi's SDK. {UPGRADE}")


@contextmanager
def pickler_restored() -> Iterator[None]:
    """Pulumi wraps a method of the pickler for each dynamic resource, and never unwraps it.

    After a thousand of ours, a user's own dynamic provider would overflow the stack.
    """
    pickler: Any = getattr(pickle, "_Pickler", None)
    original = getattr(pickler, "_batch_setitems", None)
    try:
        yield
    finally:
        if original:
            pickler._batch_setitems = original
