"""What Pulumi spends on our properties: the guests program, with its inputs and outputs and none of its logic.

It takes our shortcuts in Pulumi's SDK, so that what is left of our time is our own.
"""

from typing import Any

import pulumi
from copying import Copying, originals  # type: ignore[import-not-found]
from pulumi import dynamic

import pulumi_entra as entra
from entra_provider.dynamic import garbage
from pulumi_entra import _private

PREFIX = f"urn:pulumi:{pulumi.get_stack()}::{pulumi.get_project()}::pulumi-python:dynamic/entra"


class Copy(dynamic.Resource):
    user_id: pulumi.Output[str]

    def __init__(self, kind: Any, name: str, **links: pulumi.Output[str]) -> None:
        arguments = kind.__init__.__annotations__.keys() - {"resource_name", "opts", "return"}
        stored = originals()[f"{PREFIX}:{kind.__name__}::{name}"]["inputs"]
        inputs = {key: value for key, value in stored.items() if key != "__provider"}
        properties = dict.fromkeys((*kind._outputs, *arguments)) | inputs | links
        opts = pulumi.ResourceOptions(additional_secret_outputs=list(kind._secrets))
        with _private.pickler_restored():
            super().__init__(Copying(), f"{kind.__name__} {name}", properties, opts)
        _private.await_requests_first()


garbage.collect_less_often()
group = Copy(entra.Group, "partners")
for number in range(pulumi.Config().require_int("guests")):
    address = f"guest{number}@example.org"
    guest = Copy(entra.Invitation, address)
    Copy(entra.GroupMember, address, group_object_id=group.id, member_object_id=guest.user_id)
