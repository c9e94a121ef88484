"""How a declared value is compared with a true one."""

import re

from tests.support.times import duration_s, epoch


class Snake(dict):
    """Azure's JSON, read with snake_case keys."""

    def __missing__(self, key):
        camel = re.sub(r"_(\w)", lambda letter: letter[1].upper(), key)
        if camel not in self:
            raise KeyError(key)
        return self[camel]


def _wrapped(value):
    if isinstance(value, list):
        return [_wrapped(item) for item in value]
    return Snake(value) if type(value) is dict else value


def mismatches(declared, true, path=""):
    """A declared key that the reader does not know is an error, so that no check passes unmade."""
    for key, wanted in declared.items():
        try:
            found = _wrapped(true[key])
        except KeyError:
            raise NotImplementedError(f"tests/support/truth cannot read {path}{key}") from None
        if isinstance(wanted, dict) and isinstance(found, dict):
            yield from mismatches(wanted, found, f"{path}{key}.")
        elif not _is_same(wanted, found):
            yield f"{path}{key} is {found!r}, not {wanted!r}"


def _is_same(wanted, found):
    if isinstance(wanted, list):
        found = found or []
        return len(wanted) == len(found) and all(any(_is_same(w, f) for f in found) for w in wanted)
    if isinstance(wanted, dict):
        return isinstance(found, dict) and not any(mismatches(wanted, found))
    if isinstance(wanted, str) and isinstance(found, str):
        return _meaning(wanted) == _meaning(found)
    return wanted == found or (wanted == "" and found is None)


def _meaning(text):
    if re.fullmatch(r"/subscriptions/.*|[0-9A-Fa-f-]{36}", text):
        return text.lower()
    if re.fullmatch(r"\d{4}-\d\d-\d\dT.*", text):
        return epoch(text)
    return duration_s(text) or text


def guid_in(text):
    match = re.search(r"[0-9a-f-]{36}$", text.lower())
    return match and match[0]


def without_marker(text):
    """`Text` of `Text [pulumi-…]`."""
    return re.sub(r" ?\[pulumi-[0-9a-f-]+\]$", "", text or "")


def at(raw, path):
    """The value at a dotted path, such as `properties.audiences.0`, or None."""
    for step in path.split("."):
        raw = raw[int(step)] if isinstance(raw, list) else raw.get(step)
        if raw is None:
            return None
    return raw


def nested(values):
    """`{"a": {"b": 1}}` of `{"a.b": 1}`."""
    whole = {}
    for path, value in values.items():
        *blocks, leaf = path.split(".")
        within = whole
        for block in blocks:
            within = within.setdefault(block, {})
        within[leaf] = value
    return whole


def matches(true, wanted):
    """Letter for letter, except that a list may have any order and an object may have further properties."""
    if isinstance(wanted, dict):
        return isinstance(true, dict) and all(matches(true.get(key), item) for key, item in wanted.items())
    if isinstance(wanted, list):
        same_size = isinstance(true, list) and len(true) == len(wanted)
        return same_size and all(any(matches(each, item) for each in true) for item in wanted)
    return true == wanted
