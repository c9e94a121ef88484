"""PIM for Groups."""

from typing import Annotated, Literal

from entra_provider.azure.error_table import LAST_PIM_OWNER, classify
from entra_provider.azure.errors import ApiError
from entra_provider.azure.needs import Need, Needs
from entra_provider.azure.transport import Json
from entra_provider.converge.ownership.adopted import Required
from entra_provider.converge.resource import Observation, Step
from entra_provider.endpoints.pim.graph_planes import GroupPlane
from entra_provider.resources.directory.last_owner import why_last_owner
from entra_provider.resources.fields import ObjectId
from entra_provider.resources.pim.policy import ABOUT_APPROVERS, RolePolicy
from entra_provider.resources.pim.policy_inputs import PolicyInputs
from entra_provider.resources.pim.schedule import RoleSchedule
from entra_provider.resources.pim.schedule_inputs import GraphScheduleInputs, ScheduleOutputs
from entra_provider.resources.roles import ROLE_ADMINISTRATOR
from entra_provider.values.model import FIXED, Model, Values

Access = Annotated[Literal["member", "owner"], FIXED]

HARMLESS_RULE: Json = {
    "@odata.type": "#microsoft.graph.unifiedRoleManagementPolicyNotificationRule",
    "id": "Notification_Approver_Admin_Eligibility",
    "target": {"caller": "Admin", "level": "Eligibility", "operations": ["All"]},
    "notificationType": "Email",
    "recipientType": "Approver",
    "notificationLevel": "All",
    "isDefaultRecipientsEnabled": True,
    "notificationRecipients": [],
}
"""A rule as every new group has it. It is written out because the rules may be unreadable until a first write."""

_READ_POLICY = Need(
    "RoleManagementPolicy.Read.AzureADGroup", to="name the limit of a policy that refuses it", optional=True
)


def _on_a_group(permission: str, *more: Need) -> Needs:
    return Needs(
        permission,
        Need(ROLE_ADMINISTRATOR, for_users=True, where="the group is role-assignable and not theirs"),
        Need("GroupMember.Read.All", to="tell a deleted group from one that is new to PIM", optional=True),
        *more,
        licence=True,
        user_role="Groups Administrator",
    )


class GraphPolicyOutputs(Model):
    display_name: str | None
    """Azure's name for the policy."""
    description: str | None
    """Azure's description of it."""


class GroupRoleManagementPolicyInputs(PolicyInputs):
    group_id: Annotated[ObjectId, FIXED]
    """The group. It cannot be dynamic, or synchronised from on-premises."""
    role_id: Access
    """Which of the group's two policies this is."""


class GroupRoleManagementPolicy(RolePolicy):
    """The PIM policy for a group's members or owners. The first write onboards the group to PIM, for good."""

    inputs: GroupRoleManagementPolicyInputs
    Outputs = GraphPolicyOutputs
    permissions = _on_a_group("RoleManagementPolicy.ReadWrite.AzureADGroup", *ABOUT_APPROVERS)

    _has_onboarded = False

    @property
    def plane(self) -> GroupPlane:
        return GroupPlane(self, self.inputs.group_id, self.inputs.role_id)

    @property
    def subjects(self) -> tuple[str, ...]:
        return self.inputs.group_id, *super().subjects

    async def update(self, observed: Observation, changes: Values) -> Step | None:
        policy = self._policy
        if policy.rules and (policy.modified or self._has_onboarded):
            return await super().update(observed, changes)
        # The write that onboards a group is reported to get lost (terraform-provider-azuread#1517), and to
        # land on the other role's policy (#1491). So it carries nothing that matters.
        await self.plane.write_rules(policy, [policy.rules.get(HARMLESS_RULE["id"], HARMLESS_RULE)])
        self._has_onboarded = True
        return Step.PREPARED


class GroupScheduleInputs(GraphScheduleInputs):
    group_id: Annotated[ObjectId, FIXED]
    """The group."""
    assignment_type: Access
    """Whether this is membership or ownership."""


class GroupSchedule(RoleSchedule):
    inputs: GroupScheduleInputs
    Outputs = ScheduleOutputs

    @property
    def plane(self) -> GroupPlane:
        return GroupPlane(self, self.inputs.group_id, self.inputs.assignment_type)

    @property
    def subjects(self) -> tuple[str, ...]:
        return self.principal, self.inputs.group_id

    async def why_required(self) -> str | None:
        is_owner = (self.level, self.inputs.assignment_type) == ("assignment", "owner")
        return await why_last_owner(self, self.inputs.group_id, any_counts=True) if is_owner else None

    def required_by(self, error: ApiError) -> Required | None:
        why = "Azure does not remove a group's last owner. It ends when the group is deleted."
        return Required(self.inputs.group_id, why) if classify(error) is LAST_PIM_OWNER else None


class PrivilegedAccessGroupEligibilitySchedule(GroupSchedule):
    """Lets a user or a group activate membership or ownership of a group."""

    permissions = _on_a_group(
        "PrivilegedEligibilitySchedule.ReadWrite.AzureADGroup",
        Need(
            "PrivilegedAssignmentSchedule.Read.AzureADGroup",
            to="warn of an activation that outlasts it",
            optional=True,
        ),
        _READ_POLICY,
    )
    level = "eligibility"


class PrivilegedAccessGroupAssignmentSchedule(GroupSchedule):
    """Active membership or ownership of a group, through PIM."""

    permissions = _on_a_group("PrivilegedAssignmentSchedule.ReadWrite.AzureADGroup", _READ_POLICY)
    level = "assignment"
