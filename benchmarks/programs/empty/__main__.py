"""The engine's own floor: the shape of the guests program, from dynamic resources that do nothing."""

from typing import Any

import pulumi
from nothing import Nothing  # type: ignore[import-not-found]
from pulumi import dynamic


class Empty(dynamic.Resource):
    def __init__(self, name: str, **inputs: Any) -> None:
        super().__init__(Nothing(), name, inputs)


group = Empty("group")
for number in range(pulumi.Config().require_int("guests")):
    Empty(f"member{number}", group=group.id, guest=Empty(f"guest{number}").id)
