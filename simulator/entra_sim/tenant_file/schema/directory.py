"""The entries that describe directory objects."""

from typing import Literal, Self

from pydantic import Field, model_validator

from entra_sim.tenant_file.schema.entry import Address, Entry, Guid, Name, Text


class User(Entry):
    shorthand = "user_principal_name"
    user_principal_name: Address
    id: Guid | None = None
    display_name: Name | None = None
    mail: Address | None = None
    employee_id: Name | None = None
    account_enabled: bool = True


class Guest(Entry):
    shorthand = "mail"
    mail: Address
    id: Guid | None = None
    display_name: Name | None = None


class Group(Entry):
    shorthand = "display_name"
    display_name: Name
    id: Guid | None = None
    assignable_to_role: bool = False
    membership_rule: Text | None = None
    synchronised: bool = False
    members: list[Name] = Field(default=[])
    owners: list[Name] = Field(default=[])

    @model_validator(mode="after")
    def _has_one_source_of_members(self) -> Self:
        chosen = [
            key for key in ("assignable_to_role", "membership_rule", "synchronised") if getattr(self, key)
        ]
        if len(chosen) > 1:
            raise ValueError(f"a group cannot have both `{chosen[0]}` and `{chosen[1]}`. Remove one")
        return self


class AppRole(Entry):
    shorthand = "value"
    value: Name
    id: Guid | None = None
    allowed_member_types: list[Literal["User", "Application"]] = Field(default=["User", "Application"])


class ServicePrincipal(Entry):
    shorthand = "display_name"
    display_name: Name
    id: Guid | None = None
    client_id: Guid | None = None
    app_roles: list[AppRole] = Field(default=[])


class CustomRole(Entry):
    shorthand = "display_name"
    display_name: Name
    id: Guid | None = None
    pim_id: Guid | None = None
    description: Text | None = None
    actions: list[Name] | None = None


class AdministrativeUnit(Entry):
    shorthand = "display_name"
    display_name: Name
    id: Guid | None = None
    members: list[Name] = Field(default=[])
