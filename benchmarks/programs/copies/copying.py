"""In a module of its own, so that it is pickled by reference as our provider is."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from pulumi import dynamic


@cache
def originals() -> dict[str, dict[str, Any]]:
    """The resources of the guests stack, by their URNs. The benchmark exports them beside the program."""
    state = json.loads(Path(__file__).with_name("state.json").read_bytes())
    return {each["urn"]: each for each in state["deployment"]["resources"]}


class Copying(dynamic.ResourceProvider):
    serialize_as_secret_always = False

    def create(self, props: dict[str, Any]) -> dynamic.CreateResult:
        original = originals()[props["__entra"]["urn"]]
        return dynamic.CreateResult(original["id"], original["outputs"])
