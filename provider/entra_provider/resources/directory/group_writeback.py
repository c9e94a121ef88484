"""Whether a group is copied to Active Directory. Only beta has these settings."""

from typing import Annotated, Literal

from entra_provider.azure.transport import Api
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
    raw = await GROUPS.on_beta.get(graph, group_id, "id", _PROPERTY)
    return from_wire(_Settings, raw.get(_PROPERTY) or {})


async def write_writeback(graph: Api, group_id: str, values: Values) -> None:
    """Graph may reset what is left out of a nested object, so `values` should have both settings."""
    settings = {name: values[name] for name in WRITEBACK if values.get(name) is not None}
    await GROUPS.on_beta.patch(graph, group_id, {_PROPERTY: to_wire(_Settings, settings)})
