"""Whether a group is copied to Active Directory. Only beta has these settings."""

from typing import Annotated, Literal

from entra_provider.azure.transport import Api, Json
from entra_provider.endpoints.codec import Wire, from_wire, to_wire
from entra_provider.endpoints.directory import GROUPS
from entra_provider.values.model import Model, Values

_PROPERTY = "writebackConfiguration"

OnPremisesType = Literal[
    "UniversalDistributionGroup", "UniversalMailEnabledSecurityGroup", "UniversalSecurityGroup"
]


class _Settings(Model):
    writeback_enabled: Annotated[bool | None, Wire("isEnabled")]
    # Graph's reference begins these with a small letter, and Terraform sends them with a capital.
    onpremises_group_type: Annotated[
        str | None, Wire("onPremisesGroupType", read=lambda name: name and name[0].upper() + name[1:])
    ]


WRITEBACK = tuple(_Settings.model_fields)


async def read_writeback(graph: Api, group_id: str) -> Values:
    raw = await GROUPS.on_beta.get(graph, group_id, "groupTypes", _PROPERTY)
    values = from_wire(_Settings, raw.get(_PROPERTY) or {})
    # Null means false for a security group. For a Microsoft 365 group, a setting of the tenant's decides.
    if "Unified" not in raw["groupTypes"]:
        values["writeback_enabled"] = bool(values["writeback_enabled"])
    return values


def writeback_in(values: Values) -> Json:
    """The part of a request's body for these settings. Empty if `values` has neither."""
    settings = {name: values[name] for name in WRITEBACK if values.get(name) is not None}
    return {_PROPERTY: to_wire(_Settings, settings)} if settings else {}
