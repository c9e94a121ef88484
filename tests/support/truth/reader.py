"""What the reader of every resource has in common, and how a declared value is compared with a true one."""

import re
from datetime import datetime

BY_HAND = "changed by hand"


class Reader:
    unchecked = ()
    """Inputs that the tenant cannot show, or that `values` has already used to find the thing."""

    def __init__(self, tenant, inputs, outputs):
        self.tenant = tenant
        self.inputs = inputs
        self.outputs = outputs

    def values(self):
        """What the tenant holds under the names of the inputs, or None if the thing is absent."""
        raise NotImplementedError

    def facts(self):
        raise NotImplementedError

    def tamper(self):
        return False

    def delete(self):
        return False

    def among(self, name, present):
        """For a list that leaves others alone: the declared items that are there."""
        present = {item.lower() for item in present}
        return [item for item in self.inputs.get(name, []) if item.lower() in present]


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
        return moment(text)
    return seconds(text) or text


def moment(text):
    return datetime.fromisoformat(text).timestamp()


def seconds(duration):
    match = re.fullmatch(r"P(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?)?", duration)
    return match and sum(
        int(n or 0) * unit for n, unit in zip(match.groups(), (86_400, 3600, 60, 1), strict=True)
    )


def guid_in(text):
    match = re.search(r"[0-9a-f-]{36}$", text.lower())
    return match and match[0]
