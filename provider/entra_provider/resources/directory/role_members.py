"""`DirectoryRoleAssignment` under the older names of pulumi-azuread."""

from typing import Annotated

from entra_provider.resources.directory.role_assignment import StandingRole
from entra_provider.resources.fields import ObjectId, Role
from entra_provider.resources.roles import ENTRA_ROLE
from entra_provider.values.model import FIXED, Model


class DirectoryRoleMemberInputs(Model):
    role_object_id: Annotated[Role, FIXED, ENTRA_ROLE]
    """The Entra role, built in or custom, by name or id."""
    member_object_id: Annotated[ObjectId, FIXED]
    """The user, role-assignable group or service principal that gets the role."""


class DirectoryRoleMember(StandingRole):
    """A standing Entra role in the whole tenant. It is another form of `DirectoryRoleAssignment`."""

    inputs: DirectoryRoleMemberInputs

    @property
    def principal(self) -> str:
        return self.inputs.member_object_id

    @property
    def role_as_given(self) -> str:
        return self.inputs.role_object_id


class AdministrativeUnitRoleMemberInputs(DirectoryRoleMemberInputs):
    administrative_unit_object_id: Annotated[ObjectId, FIXED]
    """The unit that the role is limited to."""


class AdministrativeUnitRoleMember(DirectoryRoleMember):
    """A standing Entra role over one administrative unit. It is another form of `DirectoryRoleAssignment`."""

    inputs: AdministrativeUnitRoleMemberInputs

    @property
    def scope(self) -> str:
        return f"/administrativeUnits/{self.inputs.administrative_unit_object_id}"
