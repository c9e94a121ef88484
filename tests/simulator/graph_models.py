"""Judge Graph traffic by msgraph-sdk, which Microsoft generates from Graph's own schema.

The route is followed through the SDK's request builders, so a route or verb that Graph does not publish is
found too, and the model to parse with is the SDK's choice rather than ours.
"""

import importlib
import inspect
import json
import re
import warnings
from collections.abc import Iterator
from functools import cache
from typing import Any, Literal
from unittest.mock import Mock
from urllib.parse import unquote, urlsplit

from kiota_abstractions.request_adapter import RequestAdapter
from kiota_abstractions.serialization import Parsable
from kiota_serialization_json.json_parse_node import JsonParseNode
from msgraph.generated.base_graph_service_client import BaseGraphServiceClient
from msgraph.generated.models.authentication_method_modes import AuthenticationMethodModes
from msgraph.generated.models.o_data_errors.o_data_error import ODataError

Side = Literal["request", "reply"]

_GUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_COMBINATION = re.compile(r"Combinations\[\d+]$")
_ANY_ID = "00000000-0000-4000-8000-000000000000"
# Recorded replies of the real service have these, although its schema does not.
_SENT_BY_AZURE = {("Group", "creationOptions"), ("ServicePrincipal", "createdDateTime")}


class UnknownRoute(LookupError):
    """Graph v1.0 does not publish this route, or not with this verb."""


def leftovers(method: str, url: str, body: Any, side: Side = "reply") -> list[str]:
    """Return the path of every property or value in `body` that the SDK's model for the route cannot hold."""
    # The SDK takes milliseconds to parse each object, so messages that differ only in ids are judged once.
    path, text = (_GUID.sub(_ANY_ID, each) for each in (urlsplit(url).path, json.dumps(body)))
    return list(_leftovers(method, path, text, side))


@cache
def _leftovers(method: str, path: str, text: str, side: Side) -> list[str]:
    body = json.loads(text)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # each builder warns as it is imported
        operation = _operation(method, path)
    if not body:
        return []
    model = ODataError if side == "reply" and "error" in body else _model(operation, side)
    if model is None:
        return [f"(a {side} body, where the SDK expects none)"]
    return list(_unparsed(JsonParseNode(body).get_object_value(model), body, ""))


@cache
def _client() -> BaseGraphServiceClient:
    return BaseGraphServiceClient(Mock(RequestAdapter, base_url="https://graph.invalid/v1.0"))


def _operation(method: str, path: str) -> Any:
    path = path.replace("/beta/administrativeUnits", "/beta/directory/administrativeUnits")  # its v1.0 path
    path = re.sub(r"^/(v1\.0|beta)", "", path)
    builder: Any = _client()
    for segment in path.strip("/").split("/"):
        builder = _step(builder, unquote(segment))
        if builder is None:
            raise UnknownRoute(f"{path}: no segment {segment!r}")
    if not hasattr(builder, method.lower()):
        raise UnknownRoute(f"{path}: no {method}")
    return getattr(builder, method.lower())


def _step(builder: Any, segment: str) -> Any:
    """Follow one path segment: an alternate key, a fixed name, or else an id."""
    if keyed := re.fullmatch(r"(\w+)\((\w+)='(.*)'\)", segment):
        by_key = getattr(builder, f"{_snake(keyed[1])}_with_{_snake(keyed[2])}", None)
        return by_key and by_key(keyed[3])
    name = _snake(segment.removeprefix("$").replace("microsoft.graph.", "graph_"))
    if isinstance(getattr(type(builder), name, None), property):
        return getattr(builder, name)
    by_id = [name for name in dir(builder) if re.fullmatch(r"by_\w+_id", name)]
    return getattr(builder, by_id[0])(segment) if by_id else None


def _model(operation: Any, side: Side) -> Any:
    """The builders import their models only for type checking, so find the import in their source."""
    annotation = operation.__annotations__.get("body" if side == "request" else "return", "None")
    name = re.sub(r"Optional\[(\w+)]", r"\1", annotation)
    module = inspect.getmodule(operation)
    imported = re.search(rf"from (\S+) import {name}$", inspect.getsource(module), re.MULTILINE)
    return imported and getattr(importlib.import_module(imported[1], module.__package__), name)


def _unparsed(parsed: Any, sent: Any, path: str) -> Iterator[str]:
    if isinstance(parsed, Parsable) and isinstance(sent, dict):
        yield from _unparsed_properties(parsed, sent, path)
    elif isinstance(parsed, list) and isinstance(sent, list) and len(parsed) == len(sent):
        for index, pair in enumerate(zip(parsed, sent, strict=True)):
            yield from _unparsed(*pair, f"{path}[{index}]")
    elif _COMBINATION.search(path) and set(sent.split(",")) <= {
        each.value for each in AuthenticationMethodModes
    }:
        return  # Graph joins these flags with commas, which the SDK cannot parse
    elif sent not in (None, [], "") and (parsed is None or isinstance(sent, list)):
        yield f"{path} = {sent!r}"  # the SDK drops a value of the wrong type, or outside its enum


def _unparsed_properties(parsed: Parsable, sent: dict[str, Any], path: str) -> Iterator[str]:
    known = _property_names(type(parsed))
    attributes = {name.replace("_", ""): name for name in parsed.__dataclass_fields__}
    for key, value in sent.items():
        name, _, annotation = key.partition("@")
        if (type(parsed).__name__, name) in _SENT_BY_AZURE:
            continue
        if name and name not in known:
            yield f"{path}.{key}".lstrip(".")
        elif not annotation:
            attribute = attributes[name.replace("-", "").replace("_", "").lower()]
            yield from _unparsed(getattr(parsed, attribute), value, f"{path}.{key}".lstrip("."))


@cache
def _property_names(model: type[Parsable]) -> frozenset[str]:
    return frozenset(model().get_field_deserializers())


def _snake(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()
