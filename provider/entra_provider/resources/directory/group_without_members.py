from dataclasses import replace
from typing import ClassVar

from entra_provider.azure.needs import Need, Needs
from entra_provider.converge.ownership.entity import UndeclaredLink
from entra_provider.resources.directory.group import Group, GroupInputs

_OF_MEMBERS = ("members", "exclusive_members")


class GroupWithoutMembersInputs(GroupInputs):
    # A class variable is no argument, and the rules that `Group` has for these see them as not declared.
    members: ClassVar[None] = None  # type: ignore[misc]
    exclusive_members: ClassVar[None] = None  # type: ignore[misc]


def _without_members(needs: Needs) -> Needs:
    def narrowed(need: Need) -> list[Need]:
        given = tuple(name for name in need.given if name not in _OF_MEMBERS)
        return [replace(need, given=given)] if given or not need.given else []

    return Needs(*(each for need in needs.all for each in narrowed(need)), user_role=needs.user_role)


class GroupWithoutMembers(Group):
    """A `Group` that has no arguments for its members, as in pulumi-azuread.

    A `Group` without `members` leaves the members alone too, so a new program has no need of this class.
    """

    inputs: GroupWithoutMembersInputs
    permissions = _without_members(Group.permissions)

    async def undeclared_links(self, object_id: str) -> list[UndeclaredLink]:
        """With its members, whom a resumed group would give whatever the stack grants it."""
        return await Group(self.context, GroupInputs.stored(self.inputs.declared())).undeclared_links(
            object_id
        )
