"""Tells the provider what the engine does not: a resource's URN, its timeouts and its secrets."""

import re
from collections.abc import Awaitable, Mapping
from datetime import timedelta
from typing import Any

import pulumi
from pulumi.runtime.config import get_config

from entra_provider.azure.settings import NAMESPACE, VARIABLES

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400}
_AMOUNT = r"(\d+(?:\.\d+)?)(ms|[smhd])"


def sign_in_config() -> dict[str, str]:
    return {key: value for key in VARIABLES if (value := get_config(f"{NAMESPACE}:{key}")) is not None}


def origin_of(
    type_token: str, name: str, inputs: Mapping[str, Any], opts: pulumi.ResourceOptions
) -> Awaitable[dict[str, Any]]:
    """A plain awaitable, since an Output would make the resource depend on what it was derived from."""
    known = {
        "kind": type_token.rpartition(":")[2],
        "organization": pulumi.get_organization(),
        "salt": get_config("entra:salt"),
        "timeouts": _seconds_in(opts.custom_timeouts),
        "config": sorted(sign_in_config()),
    }
    prefix = f"urn:pulumi:{pulumi.get_stack()}::{pulumi.get_project()}::"

    async def origin() -> dict[str, Any]:
        urn = f"{prefix}{await _ancestry(opts.parent)}{type_token}::{name}"
        found = known | {"urn": urn, "secrets": await secret_names(inputs)}
        return {key: value for key, value in found.items() if value}

    return origin()


async def _ancestry(parent: pulumi.Resource | None) -> str:
    types = ((await parent.urn.future()) or "").split("::")[2] if parent else ""
    return "" if types in ("", "pulumi:pulumi:Stack") else f"{types}$"


async def secret_names(inputs: Mapping[str, Any]) -> list[str]:
    return [name for name in sorted(inputs) if await _holds_secret(inputs[name])]


async def _holds_secret(value: Any) -> bool:
    if isinstance(value, pulumi.Output):
        return await value.is_secret()
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            if await _holds_secret(item):
                return True
    return False


def _seconds_in(timeouts: pulumi.CustomTimeouts | None) -> dict[str, float]:
    given = {operation: getattr(timeouts, operation, None) for operation in ("create", "update", "delete")}
    return {operation: _seconds(timeout) for operation, timeout in given.items() if timeout}


def _seconds(timeout: str | timedelta) -> float:
    if isinstance(timeout, timedelta):
        return timeout.total_seconds()
    if not re.fullmatch(f"(?:{_AMOUNT})+", timeout):
        raise ValueError(f"custom_timeouts has '{timeout}'. Write a duration such as 90s, 30m or 1h30m.")
    return sum(float(amount) * _UNITS[unit] for amount, unit in re.findall(_AMOUNT, timeout))
