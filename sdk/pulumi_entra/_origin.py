"""Tells the provider what the engine does not: a resource's URN, its options and its secrets."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from datetime import timedelta
from typing import Any

import durationpy
import pulumi
from pulumi.runtime.config import get_config

from entra_provider.azure.settings import NAMESPACE, VARIABLES
from pulumi_entra import _private
from pulumi_entra._per_program import once_per_program


def sign_in_config() -> dict[str, str]:
    return {key: value for key in VARIABLES if (value := get_config(f"{NAMESPACE}:{key}")) is not None}


@once_per_program
def _sign_in_keys() -> list[str]:
    """Read once, since Pulumi parses all of the config again for each key."""
    return sorted(sign_in_config())


def origin_of(
    type_token: str,
    name: str,
    inputs: Mapping[str, Any],
    opts: pulumi.ResourceOptions,
    on_urn: Callable[[str], None],
    **options: Any,
) -> Awaitable[dict[str, Any]]:
    """A plain awaitable, since an Output would make the resource depend on what it was derived from."""
    known = options | {
        "kind": type_token.rpartition(":")[2],
        "organization": pulumi.get_organization(),
        "salt": get_config("entra:salt"),
        "timeouts": _seconds_in(opts.custom_timeouts),
        "config": [] if options.get("provider") else _sign_in_keys(),
        "in_apply": _private.has_main_returned(),
    }
    prefix = f"urn:pulumi:{pulumi.get_stack()}::{pulumi.get_project()}::"

    async def origin() -> dict[str, Any]:
        urn = f"{prefix}{await _ancestry(opts.parent)}{type_token}::{name}"
        on_urn(urn)
        found = known | {"urn": urn, "secrets": await secret_names(inputs)}
        return {key: value for key, value in found.items() if value}

    return origin()


async def _ancestry(parent: pulumi.Resource | None) -> str:
    types = ((await parent.urn.future()) or "").split("::")[2] if parent else ""
    return "" if types in ("", "pulumi:pulumi:Stack") else f"{types}$"


async def secret_names(inputs: Mapping[str, Any]) -> list[str]:
    """The inputs that contain a secret, and the places within them that do.

    A value that turns secret thus changes the origin, and only an update makes the engine encrypt it.
    """
    paths = [path for name in inputs async for path in _secret_paths(inputs[name], name)]
    return sorted({*paths, *(path.partition(".")[0] for path in paths)})


async def _secret_paths(value: Any, path: str) -> AsyncIterator[str]:
    if isinstance(value, pulumi.Output):
        if await value.is_secret():
            yield path
    elif isinstance(value, Mapping):
        for key, item in value.items():
            async for found in _secret_paths(item, f"{path}.{key}"):
                yield found
    elif isinstance(value, list | tuple):
        # The engine encrypts a list as a whole.
        for item in value:
            async for _ in _secret_paths(item, path):
                yield path


def _seconds_in(timeouts: pulumi.CustomTimeouts | None) -> dict[str, float]:
    names = {"create": "create", "update": "update", "delete": "delete", "refresh": "read"}
    given = {operation: getattr(timeouts, name, None) for operation, name in names.items()}
    return {operation: _seconds(timeout) for operation, timeout in given.items() if timeout}


def _seconds(timeout: str | timedelta) -> float:
    if isinstance(timeout, timedelta):
        return timeout.total_seconds()
    try:
        seconds = durationpy.from_str(timeout).total_seconds()
    except ValueError:
        seconds = None
    if seconds is None or seconds < 0:
        raise pulumi.RunError(f"custom_timeouts has '{timeout}'. Write a duration such as 90s, 30m or 1h30m.")
    return seconds
