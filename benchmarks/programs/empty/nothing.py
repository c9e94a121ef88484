"""In a module of its own, so that it is pickled by reference as our provider is."""

from typing import Any

from pulumi import dynamic


class Nothing(dynamic.ResourceProvider):
    serialize_as_secret_always = False

    def create(self, props: dict[str, Any]) -> dynamic.CreateResult:
        return dynamic.CreateResult("nothing", props)
