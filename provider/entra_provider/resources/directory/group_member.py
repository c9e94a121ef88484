from typing import Annotated

from entra_provider.resources.directory.links import Link, Reference
from entra_provider.resources.fields import ObjectId
from entra_provider.values.model import FIXED, Model


class GroupMemberInputs(Model):
    group_object_id: Annotated[ObjectId, FIXED]
    """The group."""
    member_object_id: Annotated[ObjectId, FIXED]
    """The user, group or service principal that joins it."""


class GroupMember(Reference[GroupMemberInputs]):
    """One member of a group.

    A role-assignable group also needs the permission `RoleManagement.ReadWrite.Directory`, and a service
    principal as a member also needs `Application.ReadWrite.All`. Only with
    `PrivilegedAssignmentSchedule.Read.AzureADGroup` can the member's own PIM activation be told from a standing
    membership.
    """

    Inputs = GroupMemberInputs
    permissions = ("GroupMember.ReadWrite.All",)
    relation = "member"

    @property
    def ends(self) -> Link:
        return Link.between("groups", self.inputs.group_object_id, self.inputs.member_object_id)

    @property
    def id(self) -> str:
        return f"{self.inputs.group_object_id}/member/{self.inputs.member_object_id}"
