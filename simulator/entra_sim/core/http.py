"""Requests and responses, free of any web framework so that tests can call the simulator directly."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import unquote, unquote_plus

Json = dict[str, Any]
Api = Literal["graph", "arm", "open"]
"""`open` routes need no token: metadata, sign-in and the simulator's own."""

_encode = json.JSONEncoder(separators=(",", ":")).encode


class ConnectionDropped(Exception):
    """The request was carried out, and the connection closed before any reply."""


@dataclass(slots=True)
class Request:
    method: str
    origin: str  # scheme and host; empty when the caller gave only a path
    path: str  # percent-decoded
    query: dict[str, str]  # decoded, with names in lower case
    headers: dict[str, str]  # names in lower case
    body: bytes

    @classmethod
    def parse(cls, method: str, url: str, headers: Mapping[str, str], body: bytes) -> "Request":
        target, _, query = url.partition("?")
        origin = "" if target.startswith("/") else "/".join(target.split("/", 3)[:3])
        path = unquote(target[len(origin) :])
        while "//" in path:  # clients join a base that ends in a slash to a path that starts with one
            path = path.replace("//", "/")
        lowered = {name.lower(): value for name, value in headers.items()}
        return cls(method.upper(), origin, path.rstrip("/") or "/", parse_form(query), lowered, body)


@dataclass(slots=True)
class Response:
    status: int
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""

    def json(self) -> Any:
        return json.loads(self.body)


def parse_form(text: str) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in text.split("&") if pair)
    return {unquote_plus(name).lower(): unquote_plus(value) for name, _, value in pairs}


def reply(body: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    content_type = {"Content-Type": "application/json; charset=utf-8"}
    return Response(status, {**content_type, **(headers or {})}, _encode(body).encode())


def no_content() -> Response:
    return Response(204)
