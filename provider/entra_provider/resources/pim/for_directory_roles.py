"""PIM for Entra roles."""

from typing import Annotated

from entra_provider.endpoints.pim.graph_planes import DirectoryPlane
from entra_provider.resources.fields import DirectoryScope, Role
from entra_provider.resources.pim.for_groups import GraphPolicyOutputs
from entra_provider.resources.pim.policy import RolePolicy
from entra_provider.resources.pim.policy_inputs import PolicyInputs
from entra_provider.resources.pim.schedule import RoleSchedule
from entra_provider.resources.pim.schedule_inputs import GraphScheduleInputs, ScheduleOutputs
from entra_provider.resources.roles import resolve_directory_role, role_of
from entra_provider.values.model import FIXED


class DirectoryRoleManagementPolicyInputs(PolicyInputs):
    role_id: Annotated[Role, FIXED]
    """The Entra role, by name or id."""


class DirectoryRoleManagementPolicy(RolePolicy[DirectoryRoleManagementPolicyInputs]):
    """The PIM policy of an Entra role. It binds everybody who holds that role, in the whole tenant."""

    Inputs = DirectoryRoleManagementPolicyInputs
    Outputs = GraphPolicyOutputs
    permissions = ("RoleManagementPolicy.ReadWrite.Directory", "RoleManagement.Read.Directory")
    role_fields = ("role_id",)

    @property
    def plane(self) -> DirectoryPlane:
        return DirectoryPlane(self, role_of(self, self.inputs.role_id))

    async def prepare(self) -> None:
        await resolve_directory_role(self, self.inputs.role_id)


class DirectoryScheduleInputs(GraphScheduleInputs):
    role_definition_id: Annotated[Role, FIXED]
    """The Entra role, by name or id."""
    directory_scope_id: Annotated[DirectoryScope, FIXED] = "/"
    """`/` for the tenant, `/administrativeUnits/{id}`, or `/{object id}` for one application."""


class DirectorySchedule(RoleSchedule[DirectoryScheduleInputs]):
    Inputs = DirectoryScheduleInputs
    Outputs = ScheduleOutputs
    role_fields = ("role_definition_id",)

    @property
    def plane(self) -> DirectoryPlane:
        return DirectoryPlane(
            self, role_of(self, self.inputs.role_definition_id), self.inputs.directory_scope_id
        )

    async def prepare(self) -> None:
        await resolve_directory_role(self, self.inputs.role_definition_id)


class DirectoryRoleEligibilitySchedule(DirectorySchedule):
    """Lets a user or a role-assignable group activate an Entra role."""

    permissions = ("RoleEligibilitySchedule.ReadWrite.Directory", "RoleManagement.Read.Directory")
    level = "eligibility"


class DirectoryRoleAssignmentSchedule(DirectorySchedule):
    """An active Entra role through PIM, which can have an end."""

    permissions = ("RoleAssignmentSchedule.ReadWrite.Directory", "RoleManagement.Read.Directory")
    level = "assignment"
