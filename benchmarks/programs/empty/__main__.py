"""The engine's own floor: the shape of the guests program, from dynamic resources that do nothing."""

from typing import Any

import pulumi
from pulumi import dynamic


class Nothing(dynamic.ResourceProvider):
    serialize_as_secret_always = False

    def create(self, props: dict[str, Any]) -> dynamic.CreateResult:
        return dynamic.CreateResult("nothing", props)


class Empty(dynamic.Resource):
    def __init__(self, name: str, **inputs: Any) -> None:
        super().__init__(Nothing(), name, inputs)


group = Empty("group")
for number in range(pulumi.Config().require_int("guests")):
    Empty(f"member{number}", group=group.id, guest=Empty(f"guest{number}").id)
