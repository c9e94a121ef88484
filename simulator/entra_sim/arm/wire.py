"""Reads the typed fields of a request body, and spells times, as Resource Manager and PIM do."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any, TypeVar

from entra_sim.core.errors import ApiError
from entra_sim.core.http import Json

Value = TypeVar("Value")


def invalid_content(reason: str) -> ApiError:
    message = f"The request content was invalid and could not be deserialized: '{reason}'."
    return ApiError(400, "InvalidRequestContent", message)


def optional(body: Json, name: str, expected: type[Value]) -> Value | None:
    value = body.get(name)
    if value is not None and not isinstance(value, expected):
        raise invalid_content(f"Error converting value {value!r}. Path '{name}'")
    return value


def required(body: Json, name: str, expected: type[Value]) -> Value:
    value = optional(body, name, expected)
    if value is None:
        raise invalid_content(f"Required property '{name}' not found in JSON")
    return value


def strings(body: Json, name: str) -> list[str]:
    values = optional(body, name, list) or []
    if not all(isinstance(value, str) for value in values):
        raise invalid_content(f"Expected a list of strings. Path '{name}'")
    return values


def only(body: Json, names: Collection[str]) -> Json:
    for name in body:
        if name not in names and not name.startswith("@odata."):
            raise invalid_content(f"Could not find member '{name}'")
    return body


def choice(value: object, options: Collection[str]) -> str | None:
    """The option that `value` names in any letter case."""
    return next((option for option in options if option.lower() == str(value).lower()), None)


def merge(base: Json, changes: Json) -> Json:
    """Objects merge at every depth; anything else is replaced."""
    merged = dict(base)
    for name, value in changes.items():
        both_objects = isinstance(value, dict) and isinstance(base.get(name), dict)
        merged[name] = merge(base[name], value) if both_objects else value
    return merged


def without_nulls(body: dict[str, Any]) -> Json:
    return {name: value for name, value in body.items() if value is not None}


def stamp(seconds: float) -> str:
    """`2026-01-31T09:00:00.25Z`: milliseconds, less any trailing zeros."""
    moment = datetime.fromtimestamp(round(seconds, 3), UTC).replace(tzinfo=None)
    return moment.isoformat(timespec="milliseconds").rstrip("0").rstrip(".") + "Z"
