"""Turns the bytes of a tenant file into plain data, however an editor saved them."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

_MAX_BYTES = 2_000_000
_MAX_DEPTH = 20
_MAX_VALUES = 500_000  # YAML aliases can make a small file very large
_TOO_DEEP = f"it is nested more than {_MAX_DEPTH} levels deep. Flatten it."


class TenantFileError(ValueError):
    """The message gives the cause and the cure."""


class _Loader(yaml.SafeLoader):
    """Types only what JSON would, so that `no`, `007` and `2026-01-31` stay text."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012 - PyYAML's own way to configure a loader

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        _require_distinct((key.value, key.start_mark.line + 1) for key, _ in node.value if key.id == "scalar")
        return super().construct_mapping(node, deep)


for _tag, _pattern in (
    ("null", "~|null|"),
    ("bool", "true|True|TRUE|false|False|FALSE"),
    ("int", "0|-?[1-9][0-9]{0,17}"),
    ("merge", "<<"),
):
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), None)


def read(path: Path) -> object:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise TenantFileError(f"cannot be read: {error.strerror}. Check the path.") from None
    if len(data) > _MAX_BYTES:
        raise TenantFileError("it is over 2 MB. Describe only what the stack refers to.")
    try:
        document = _parse(_decode(data))
    except RecursionError:
        raise TenantFileError(_TOO_DEEP) from None
    _check_size(document)
    return document


def _decode(data: bytes) -> str:
    # JSON's own detection: by byte order mark, or else by where the zero bytes fall.
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise TenantFileError(f"line {line} is not valid {encoding.upper()}. Save it as UTF-8.") from None
    # Text pasted from a web page has no-break spaces, which look like spaces and would match nothing.
    return text.lstrip("\ufeff").rstrip("\x1a\x00").replace("\xa0", " ")


def _parse(text: str) -> object:
    try:  # first, because JSON may be indented with tabs and YAML may not
        return json.loads(text, object_pairs_hook=_json_object)
    except TenantFileError:
        raise
    except ValueError:
        pass
    try:
        documents = [document for document in yaml.load_all(text, _Loader) if document is not None]
    except yaml.MarkedYAMLError as error:
        where = f"line {error.problem_mark.line + 1}" if error.problem_mark else "it"
        cure = "Indent with spaces, and quote a value that has ': ' or '#' in it or starts with a symbol."
        raise TenantFileError(f"{where} is not valid YAML or JSON: {error.problem}. {cure}") from None
    except TenantFileError:
        raise
    except (yaml.YAMLError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise TenantFileError(f"it is not YAML or JSON: {reason}. Save it as plain text.") from None
    if len(documents) > 1:
        raise TenantFileError("it has several YAML documents. Join them, and remove the `---` between them.")
    return documents[0] if documents else None


def _json_object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    _require_distinct((key, None) for key, _ in pairs)
    return dict(pairs)


def _require_distinct(keys: Iterable[tuple[str, int | None]]) -> None:
    """Both parsers would silently keep the last."""
    seen = set()
    for key, line in keys:
        if key in seen:
            where = f" on line {line}" if line else ""
            raise TenantFileError(f"the key `{key}` is repeated{where}. Merge the two.")
        seen.add(key)


def _check_size(document: object) -> None:
    level, count = [document], 0
    for _ in range(_MAX_DEPTH):
        collections = [each for each in level if isinstance(each, dict | list)]
        count += sum(map(len, collections))
        if count > _MAX_VALUES:
            raise TenantFileError(f"it expands to over {_MAX_VALUES:,} values. Use fewer aliases.")
        level = [item for each in collections for item in (each.values() if isinstance(each, dict) else each)]
    if level:
        raise TenantFileError(_TOO_DEEP)
