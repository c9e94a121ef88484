"""Arguments that become a child resource. pulumi-azuread has them within the parent."""

from collections.abc import Mapping
from typing import Any

import pulumi

from pulumi_entra._generated.application_password import ApplicationPassword
from pulumi_entra._generated.blocks import InlinePassword


class _Password(dict[str, Any]):
    """Programs for pulumi-azuread read it as `password.value`, `password["value"]` and `password[0]["value"]`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]

    def __missing__(self, key: object) -> "_Password":
        if key != 0:
            raise KeyError(key)
        return self


def password(
    application: pulumi.CustomResource, name: str, given: Any
) -> pulumi.Output[Mapping[str, Any] | None]:
    if given is None:
        return pulumi.Output.from_input(None)
    title, keys = f"Application '{name}': password", InlinePassword.__annotations__
    if not isinstance(given, Mapping):
        # Whether there is a child must be known now.
        raise pulumi.RunError(f"{title} must be a dict. Its values can be Outputs, but it cannot be one.")
    if unknown := sorted(given.keys() - keys.keys()):
        raise pulumi.RunError(f"{title} has no key '{unknown[0]}'. It takes {', '.join(keys)}.")
    child = ApplicationPassword(
        f"{name}-password",
        application_id=application.id,
        **given,
        opts=pulumi.ResourceOptions(parent=application),
    )
    outputs = {key: getattr(child, key) for key in (*keys, "key_id", "value")}
    return pulumi.Output.secret(outputs).apply(_Password)
