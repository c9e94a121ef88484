"""The entries that describe Azure's scopes, resources and custom roles."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from entra_sim.tenant_file.schema.entry import Entry, Guid, Name, Text


def _one_segment(name: str) -> str:
    if "/" in name:
        raise ValueError(f"{name!r} has a slash in it. Give the name alone, such as corp")
    return name


Segment = Annotated[Name, AfterValidator(_one_segment)]


class ManagementGroup(Entry):
    shorthand = "name"
    name: Segment
    parent: Name | None = None


class Subscription(Entry):
    shorthand = "display_name"
    display_name: Name
    id: Guid | None = None
    management_group: Name | None = None
    resource_groups: list[Segment] = Field(default=[])


class Identity(Entry):
    type: Literal["None", "SystemAssigned", "UserAssigned", "SystemAssigned, UserAssigned"]
    userAssignedIdentities: dict[str, Any] | None = None  # noqa: N815 - spelled as Resource Manager does


class Resource(Entry):
    shorthand = "id"
    id: str
    location: Name | None = None
    sku: dict[str, Any] | None = None
    identity: Identity | None = None
    properties: dict[str, Any] | None = None
    tags: dict[str, str] | None = None


class CustomAzureRole(Entry):
    shorthand = "display_name"
    display_name: Name
    id: Guid | None = None
    description: Text | None = None
    assignable_scopes: list[Text] = Field(default=[])
    actions: list[Name] = Field(default=[])
    not_actions: list[Name] = Field(default=[])
    data_actions: list[Name] = Field(default=[])
    not_data_actions: list[Name] = Field(default=[])


class DenyAssignment(Entry):
    name: Name
    scope: Text
    actions: list[Name] = Field(default=["*/delete"])
    principals: list[Name] = Field(default=[])
    excluded: list[Name] = Field(default=[])
    reaches_below: bool = True
