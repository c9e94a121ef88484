"""PIM for Entra roles."""

import contextlib
from typing import Annotated

from entra_provider.azure import ids
from entra_provider.azure.errors import ApiError
from entra_provider.azure.needs import Need, Needs
from entra_provider.azure.transport import Json
from entra_provider.converge.inputs import role_of
from entra_provider.converge.interfaces import Slow
from entra_provider.converge.ownership.narrowed import Narrowed
from entra_provider.converge.resource import Observation
from entra_provider.endpoints.pim.graph_planes import GRANTING, DirectoryPlane
from entra_provider.endpoints.pim.plane import ScopeWidened
from entra_provider.resources.fields import DirectoryScope, Role
from entra_provider.resources.pim.for_groups import GraphPolicyOutputs
from entra_provider.resources.pim.policy import ABOUT_APPROVERS, RolePolicy
from entra_provider.resources.pim.policy_inputs import PolicyInputs
from entra_provider.resources.pim.schedule import RoleSchedule
from entra_provider.resources.pim.schedule_inputs import (
    GraphScheduleInputs,
    ScheduleInputs,
    ScheduleOutputs,
    Term,
)
from entra_provider.resources.pim.schedule_scopes import ScopedMemory, WidenedSchedule, scope_marker
from entra_provider.resources.roles import ENTRA_ROLE, ROLE_ADMINISTRATOR, public_entra_role
from entra_provider.values.model import FIXED, NotKnownYet

LONGEST_WIDENING_S = 1200
"""Time to wait for a new unit, and twice to wait out the five minutes before a widened schedule can be revoked."""

_READ_ROLES = Need("RoleManagement.Read.Directory", to="look up the role")


class DirectoryRoleManagementPolicyInputs(PolicyInputs):
    role_id: Annotated[Role, FIXED, ENTRA_ROLE]
    """The Entra role, by name or id."""


class DirectoryRoleManagementPolicy(RolePolicy):
    """The PIM policy of an Entra role. It binds everybody who holds that role, in the whole tenant."""

    inputs: DirectoryRoleManagementPolicyInputs
    Outputs = GraphPolicyOutputs
    permissions = Needs(
        "RoleManagementPolicy.ReadWrite.Directory",
        _READ_ROLES,
        *ABOUT_APPROVERS,
        licence=True,
        user_role=ROLE_ADMINISTRATOR,
    )

    @property
    def plane(self) -> DirectoryPlane:
        return DirectoryPlane(self, role_of(self))


class RoleInDirectory(ScheduleInputs):
    role_definition_id: Annotated[Role, FIXED, ENTRA_ROLE]
    """The Entra role, by name or id."""
    directory_scope_id: Annotated[DirectoryScope, FIXED] = "/"
    """`/` for the tenant, `/administrativeUnits/{id}`, or `/{object id}` for one application."""


class DirectoryScheduleInputs(RoleInDirectory, GraphScheduleInputs):
    pass


class DirectorySchedule(RoleSchedule, Narrowed, Slow):
    inputs: RoleInDirectory
    memory: ScopedMemory
    Outputs = ScheduleOutputs

    @property
    def plane(self) -> DirectoryPlane:
        return DirectoryPlane(self, role_of(self), self.inputs.directory_scope_id)

    @property
    def timeout_s(self) -> float:
        with contextlib.suppress(NotKnownYet):
            return LONGEST_WIDENING_S if self.unchecked_scope else 0
        return 0

    @property
    def unchecked_scope(self) -> str | None:
        return self.inputs.directory_scope_id.rpartition("/")[2].lower() or None

    async def lacks_scope(self) -> bool:
        return await self.plane.lacks_scope()

    def widened(self) -> WidenedSchedule | None:
        return WidenedSchedule(self, self.plane, self.memory) if self.unchecked_scope else None

    def disown(self, widened: Observation | None) -> None:
        if widened:
            self.memory.widened, self.memory.disowned = None, widened.raw["createdUsing"]

    async def other_keys(self) -> list[str]:
        role = await public_entra_role(self, self.inputs.role_definition_id)
        return await self.plane.other_keys(self.level, self.principal, role)

    async def remove(self) -> None:
        # PIM might widen this request too, and end a tenant-wide schedule that somebody else made.
        self.removes_unseen = not self.unchecked_scope
        await super().remove()

    async def _request(self, action: str, details: Json) -> None:
        scope = self.inputs.directory_scope_id
        if self.unchecked_scope and action in GRANTING:
            reason = f"{self.inputs.justification or ''} {scope_marker(self, scope)}"
            details = details | {"justification": reason.lstrip()}
        shown = self._live.raw["roleDefinitionId"] if self._live else None
        role = shown or ids.Role(self.inputs.role_definition_id).guid or ""
        try:
            plane = DirectoryPlane(self, role_of(self), scope, named_as=role)
            await plane.request(self.level, action, self.principal, details)
        except ScopeWidened as widened:
            self.memory.widened = widened.request_id
            raise


def _to_schedule(permission: str, *more: Need) -> Needs:
    return Needs(
        permission,
        _READ_ROLES,
        *more,
        Need(
            "AdministrativeUnit.Read.All",
            to="check that a unit exists before a request names it",
            optional=True,
        ),
        Need(
            "RoleManagementPolicy.Read.Directory",
            to="name the limit of a policy that refuses it",
            optional=True,
        ),
        licence=True,
        user_role=ROLE_ADMINISTRATOR,
    )


_SEE_ACTIVATIONS = Need(
    "RoleAssignmentSchedule.Read.Directory", to="warn of an activation that outlasts it", optional=True
)


class DirectoryRoleEligibilitySchedule(DirectorySchedule):
    """Lets a user or a role-assignable group activate an Entra role."""

    inputs: DirectoryScheduleInputs
    permissions = _to_schedule(
        "RoleEligibilitySchedule.ReadWrite.Directory",
        Need(
            "RoleManagement.ReadWrite.Directory",
            to="cancel it",
            given=("start_date",),
            where="an application removes it before that date",
        ),
        _SEE_ACTIVATIONS,
    )
    level = "eligibility"


class PermanentEligibilityInputs(RoleInDirectory):
    ticket_arguments = "ticket_number and ticket_system on a DirectoryRoleEligibilitySchedule"

    def term(self) -> Term:
        return Term(start=None, end=None, length=None)

    def ticket_info(self) -> tuple[None, None]:
        return None, None


class DirectoryRoleEligibilityScheduleRequest(DirectorySchedule):
    """A permanent eligibility for an Entra role. It is another form of `DirectoryRoleEligibilitySchedule`."""

    inputs: PermanentEligibilityInputs
    permissions = _to_schedule("RoleEligibilitySchedule.ReadWrite.Directory", _SEE_ACTIVATIONS)
    level = "eligibility"

    async def explain(self, error: ApiError) -> str:
        hint = " For an end, use DirectoryRoleEligibilitySchedule." * ("ExpirationRule" in error.message)
        return await super().explain(error) + hint


class DirectoryRoleAssignmentSchedule(DirectorySchedule):
    """An active Entra role through PIM, which can have an end."""

    inputs: DirectoryScheduleInputs
    permissions = _to_schedule("RoleAssignmentSchedule.ReadWrite.Directory")
    level = "assignment"
