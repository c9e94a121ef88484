"""Requests and responses, free of any web framework so that tests can call the simulator directly."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import parse_qsl, unquote, urlsplit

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
        parts = urlsplit(url, allow_fragments=False)  # a guest's user principal name contains `#EXT#`
        origin = f"{parts.scheme}://{parts.netloc}" if parts.netloc else ""
        # Clients join a base that ends in a slash to a path that starts with one.
        path = re.sub("//+", "/", unquote(parts.path))
        lowered = {name.lower(): value for name, value in headers.items()}
        return cls(method.upper(), origin, path.rstrip("/") or "/", parse_form(parts.query), lowered, body)


@dataclass(slots=True)
class Response:
    status: int
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""

    def json(self) -> Any:
        return json.loads(self.body)


def parse_form(text: str) -> dict[str, str]:
    return {name.lower(): value for name, value in parse_qsl(text, keep_blank_values=True)}


def reply(body: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    content_type = {"Content-Type": "application/json; charset=utf-8"}
    return Response(status, {**content_type, **(headers or {})}, _encode(body).encode())


def no_content() -> Response:
    return Response(204)
