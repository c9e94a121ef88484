"""Look-ups of one group, of many, and of a group's PIM policy."""

from collections.abc import Iterator
from typing import Annotated, Literal

from entra_provider.azure import ids
from entra_provider.azure.needs import Needs
from entra_provider.azure.transport import Json
from entra_provider.converge.resource import Lookup
from entra_provider.endpoints.codec import LOCAL, Derived, Wire
from entra_provider.endpoints.directory import GROUP_MEMBERS, GROUP_OWNERS, GROUPS
from entra_provider.endpoints.graph import References
from entra_provider.endpoints.pim.graph_planes import GroupPlane
from entra_provider.resources.directory.facts import GroupFacts
from entra_provider.resources.directory.group import RULE
from entra_provider.resources.directory.group_surplus import is_dynamic
from entra_provider.resources.directory.group_writeback import read_writeback
from entra_provider.resources.directory.lookups import (
    ById,
    DirectoryLookup,
    Found,
    FoundMany,
    ManyInputs,
    ManyLookup,
)
from entra_provider.resources.fields import ObjectId, ObjectIds, SearchedName, exactly_one
from entra_provider.resources.references import IF_HIDDEN
from entra_provider.values.model import Model, Values

_TRANSITIVE_MEMBERS = References(GROUPS, "transitiveMember", read_version=GROUP_MEMBERS.read_version)
_RULES = Derived(("groupTypes", *RULE.properties), lambda raw: [RULE.read(raw)] if is_dynamic(raw) else [])


class _Flags(Model):
    security_enabled: bool | None = None
    """Match only groups that can, or cannot, be given access."""
    mail_enabled: bool | None = None
    """Match only groups with, or without, a mailbox."""


class GetGroupInputs(_Flags):
    display_name: SearchedName | None = None
    """Its name."""
    mail_nickname: SearchedName | None = None
    """Its mail alias."""
    object_id: ById = None
    """Its id."""
    include_transitive_members: Annotated[bool | None, LOCAL] = None
    """Also list the members of the groups in it, at any depth."""

    def conflicts(self) -> Iterator[str]:
        return exactly_one(self, "display_name", "mail_nickname", "object_id")


class GetGroupDynamicMembershipResult(Model):
    enabled: bool
    """Whether the rule is being applied."""
    rule: str
    """The rule that picks the members."""


class GetGroupResult(Found, GroupFacts):
    description: str | None
    """What it is for."""
    mail: str | None
    """Its address."""
    mail_nickname: str
    """Its mail alias."""
    mail_enabled: bool
    """Whether it has a mailbox."""
    security_enabled: bool
    """Whether it can be given access."""
    assignable_to_role: Annotated[bool, Wire("isAssignableToRole", read=bool)]
    """Whether it can hold Entra roles."""
    types: Annotated[list[str], Wire("groupTypes")]
    """`Unified`, `DynamicMembership`, both or neither."""
    dynamic_memberships: Annotated[list[GetGroupDynamicMembershipResult], _RULES]
    """One block for a dynamic group, and otherwise none."""
    visibility: str | None
    """Who can see and join it."""
    theme: str | None
    """The colour of a Microsoft 365 group."""
    behaviors: Annotated[list[str], Wire("resourceBehaviorOptions")]
    """Options of a Microsoft 365 group."""
    provisioning_options: Annotated[list[str], Wire("resourceProvisioningOptions")]
    """What is set up with a Microsoft 365 group."""
    onpremises_sync_enabled: Annotated[bool | None, Wire("onPremisesSyncEnabled")]
    """True if it comes from Active Directory. PIM cannot govern such a group."""
    writeback_enabled: Annotated[bool | None, LOCAL]
    """Whether it is marked for copying to Active Directory."""
    onpremises_group_type: Annotated[str | None, LOCAL]
    """The type of that copy."""
    owners: Annotated[list[str], LOCAL]
    """The ids of its owners."""
    members: Annotated[list[str], LOCAL]
    """The ids of its members: the direct ones, unless `include_transitive_members` is set."""
    include_transitive_members: Annotated[bool | None, LOCAL]
    """As it was given."""


class GetGroup(DirectoryLookup):
    """Finds a group."""

    inputs: GetGroupInputs
    Outputs = GetGroupResult
    permissions = Needs("GroupMember.Read.All", IF_HIDDEN)
    endpoint = GROUPS

    async def result_of(self, raw: Json) -> Values:
        is_transitive = self.inputs.include_transitive_members
        return {
            **await super().result_of(raw),
            **await read_writeback(self.graph, raw["id"]),
            "owners": await self.linked(GROUP_OWNERS, raw),
            "members": await self.linked(_TRANSITIVE_MEMBERS if is_transitive else GROUP_MEMBERS, raw),
            "include_transitive_members": is_transitive,
        }


class GetGroupsInputs(_Flags, ManyInputs):
    display_names: list[SearchedName] | None = None
    """Names."""
    display_name_prefix: SearchedName | None = None
    """How the names begin. At least one must, unless `ignore_missing` is set."""
    object_ids: ObjectIds | None = None
    """Ids."""

    def conflicts(self) -> Iterator[str]:
        return self.needs_one_of("display_names", "display_name_prefix", "object_ids")


class GetGroupsGroupResult(Found):
    mail_enabled: bool
    """Whether it has a mailbox."""
    security_enabled: bool
    """Whether it can be given access."""


class GetGroupsResult(FoundMany):
    groups: list[GetGroupsGroupResult]
    """The groups, in the order in which they were listed, or else by id."""
    object_ids: list[str]
    """Their ids."""
    display_names: list[str]
    """Their names."""
    display_name_prefix: str | None
    """As it was given."""
    security_enabled: bool | None
    """As it was given."""
    mail_enabled: bool | None
    """As it was given."""


class GetGroups(ManyLookup):
    """Finds many groups, fifteen to a request."""

    inputs: GetGroupsInputs
    Outputs = GetGroupsResult
    permissions = Needs("GroupMember.Read.All")
    collection = GROUPS
    listed_in = "groups"
    keys = {"display_name": "displayName", "object_id": "id"}  # noqa: RUF012

    @property
    def label(self) -> str:
        prefix = self.inputs.display_name_prefix
        declared = self.inputs.declared()
        flags = " and ".join(f"{name}={declared[name]}" for name in _Flags.model_fields if name in declared)
        named = f"group whose name begins with '{prefix}'" if prefix else super().label
        return f"{named} with {flags}" if flags else named

    async def matches(self) -> list[Json] | None:
        if (prefix := self.inputs.display_name_prefix) is None:
            return await super().matches()
        found = await self.all_of(filter=f"startswith(displayName,{ids.literal(prefix)})")
        return found if found or self.inputs.ignore_missing else None


class GetGroupRoleManagementPolicyInputs(Model):
    group_id: ObjectId
    """The group."""
    role_id: Literal["member", "owner"]
    """Which of its two policies."""


class GetGroupRoleManagementPolicyResult(Model):
    id: str
    """The id that a `GroupRoleManagementPolicy` for it has."""
    group_id: str
    """The group."""
    role_id: str
    """`member` or `owner`."""
    display_name: str | None
    """Azure's name for the policy."""
    description: str | None
    """Azure's description of it."""


class GetGroupRoleManagementPolicy(Lookup):
    """Finds the PIM policy for a group's membership or ownership."""

    inputs: GetGroupRoleManagementPolicyInputs
    Outputs = GetGroupRoleManagementPolicyResult
    permissions = Needs("RoleManagementPolicy.Read.AzureADGroup", licence=True)

    @property
    def _plane(self) -> GroupPlane:
        return GroupPlane(self, self.inputs.group_id, self.inputs.role_id)

    @property
    def label(self) -> str:
        return f"policy for {self._plane.label}"

    async def find(self) -> Values | None:
        if (policy := await self._plane.policy()) is None:
            return None
        texts = {name: policy.outputs.get(name) for name in ("display_name", "description")}
        return self.inputs.declared() | texts | {"id": self._plane.policy_key}
